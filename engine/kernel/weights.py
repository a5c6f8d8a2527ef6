"""How eye paths, shadow rays and light paths share a caustic, by the power heuristic.

A caustic path runs from a lamp through one or more *casters* to a rough vertex, where a light path
*lands*: as a splat if the camera sees that vertex directly, and otherwise as a photon to be merged.
In projected solid angle, the densities with which the two directions cross a caster cancel. So, with
ρ the density of light paths per area and projected solid angle at the first caster, the techniques
have these relative densities:

    the eye path runs into the lamp     1 / ρ, or 0 if the lamp has no size
    a shadow ray from the first caster  that, times the usual ratio of lamp to lobe
    landing at a vertex                 paths × catching area / the lobe's projected density

An eye path sums the squares of its landings in `MisState.landing_sum`; a light path sums those of all the
techniques behind it in `mis_sum`. Both must compute the same numbers, but any error that they share
costs only noise. So catching areas are rough functions of position, and indices are left out.
"""

from typing import NamedTuple

from ..device import Float8, Vec3, fma, inlined, kernel, maximum, minimum, single, to_float
from .bsdf import Bsdf, BsdfSample, evaluate_lobe, ray_from
from .camera import pixel_width
from .feedback import record_visit
from .layout import CAMERA_RAY, TRANSMISSION_RAY, KernelScene
from .maths import PI, dot, length, mean
from .mist import MediumCoefficients
from .path import Path
from .photon_grid import LEVELS, paths_at, radius_at
from .surface import Surface, is_shadowless, offset_origin

UNSEEN_BLUR, MIST_BLUR = (
    single(0.6),
    single(1.2),
)  # radii per metre from a diffuse bounce, and from one in mist
MIST_GAIN = single(8.0)  # both sides sample points in mist more densely than light scatters there


class LandingAreas(NamedTuple):
    """Paths times catching area, for receivers and for casters; and the eye path's landings."""

    area: float
    caster_area: float
    caster_landing_sum: float


@inlined
def splatted_paths(scene: KernelScene) -> float:
    return to_float(scene.photons.paths) / to_float(scene.photons.splat_stride)


@kernel
def splat_area(scene: KernelScene, point: Vec3, cos_eye: float) -> float:
    width = pixel_width(scene.camera, point)
    return scene.photons.mis_scale * splatted_paths(scene) * width * width / maximum(abs(cos_eye), 0.05)


@kernel
def merge_area(scene: KernelScene, point: Vec3, level: int) -> float:
    radius = radius_at(scene, point, level)
    return scene.photons.mis_scale * to_float(paths_at(scene.photons, level)) * PI * radius * radius


@inlined
def is_splatted(scene: KernelScene, path: Path) -> bool:
    return path.ray == CAMERA_RAY and scene.photons.splat_stride > 0


@kernel
def _blur_at(path: Path, point: Vec3) -> float:
    return fma(path.mis.spread, length(point - path.vertex), path.mis.blur)


@kernel
def level_at(scene: KernelScene, path: Path, point: Vec3) -> int:
    """The widest merging whose blur the eye path's earlier bounces hide."""
    level, pixels = 0, _blur_at(path, point) / pixel_width(scene.camera, point)
    while pixels > 4.0 and level < LEVELS - 1:
        level, pixels = level + 1, 0.25 * pixels
    return level


@kernel
def landing_areas(scene: KernelScene, path: Path, surface: Surface, level: int) -> LandingAreas:
    """A light path passes casters without knowing the eye path's level, so theirs is taken as 0."""
    point = surface.position
    if is_splatted(scene, path):
        area = splat_area(scene, point, dot(path.direction, surface.normal))
        return LandingAreas(area, area, 0.0)
    return LandingAreas(merge_area(scene, point, level), merge_area(scene, point, 0), path.mis.landing_sum)


@kernel
def merge_in_medium_at(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, point: Vec3
) -> tuple[int, float, float]:
    """The level, the radius and the catching area at a point in mist."""
    if is_splatted(scene, path):
        return 0, 0.0, MIST_GAIN * splat_area(scene, point, 1.0)
    least = min(scene.photons.mist_level + (2 if path.mis.receiver_count else 0), LEVELS - 1)
    level = max(level_at(scene, path, point), least)
    widest = 0.25 / mean(coefficients.extinction)  # light changes within a free path
    while level and radius_at(scene, point, level - 1) > widest:
        level -= 1
    radius = minimum(radius_at(scene, point, level), widest)
    paths = scene.photons.mis_scale * to_float(paths_at(scene.photons, level))
    return (
        level,
        radius,
        MIST_GAIN * paths * mean(coefficients.scattering) * (4.0 / 3.0 * PI) * radius * radius * radius,
    )


@kernel
def mis_term(area: float, cos: float, pdf_solid: float) -> float:
    density = minimum(area * cos / pdf_solid, 1e18) if pdf_solid > 0.0 else 0.0
    return density * density


@kernel
def mis_weight(own: float, mis_sum: float) -> float:
    return own / (own + mis_sum) if own > 0.0 else 0.0


@inlined
def evaluate_landing(bsdf: Bsdf, to_light: Vec3, rays: int, mis_sum: float, landing: LandingAreas) -> Float8:
    """The value of the rough lobes for a light path that lands, less its rivals' shares."""
    result, cos = Float8(0.0), abs(dot(to_light, bsdf.normal))
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        if lobe.alpha > 0.0 and rays & ray_from(bsdf, lobe, to_light):
            value, pdf_solid = evaluate_lobe(bsdf, lobe, to_light)
            own = mis_term(landing.caster_area if lobe.casts else landing.area, cos, pdf_solid)
            result += value * mis_weight(own, mis_sum + landing.caster_landing_sum if lobe.casts else mis_sum)
    return result


@inlined
def update_mis_at_surface(
    scene: KernelScene, path: Path, surface: Surface, bsdf: Bsdf, bsdf_sample: BsdfSample
) -> None:
    """Update an eye path's chain, before it follows a bounce."""
    mis, lobe, point = path.mis, bsdf.lobes[bsdf_sample.lobe], surface.position
    mis.is_unlit = mis.receiver_count > 0 and is_shadowless(surface)
    if scene.photons.is_pilot and not (mis.receiver_count or lobe.casts):
        scene.guide.view_points[path.pixel] = offset_origin(surface, bsdf_sample.direction)
    mis.receiver_count, mis.is_cast = mis.receiver_count + (not lobe.casts), lobe.casts
    path.is_sharp &= lobe.alpha == 0.0
    mis.is_refracted = lobe.casts and (mis.is_refracted or bsdf_sample.ray == TRANSMISSION_RAY)
    if not scene.photons.paths:
        return
    cos, own = abs(dot(bsdf_sample.direction, surface.normal)), 0.0
    if lobe.alpha > 0.0:
        landing = landing_areas(scene, path, surface, level_at(scene, path, point))
        own = mis_term(landing.caster_area if lobe.casts else landing.area, cos, bsdf_sample.pdf_solid)
    mis.caster_landing_sum = mis.landing_sum if lobe.casts else 0.0
    if mis.caster_landing_sum > 0.0:
        mis.location, mis.cos = surface.location, cos
        if scene.photons.is_pilot:
            record_visit(scene, surface.location)
    mis.landing_sum, mis.blur = mis.caster_landing_sum + own, _blur_at(path, point)
    mis.spread = maximum(mis.spread, UNSEEN_BLUR * lobe.alpha)


@kernel
def update_mis_in_medium(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, distance: float
) -> float:
    """Update an eye path's chain, before it scatters. Returns the catching area there."""
    mis, point = path.mis, fma(path.direction, distance, path.origin)
    mis.receiver_count, mis.is_cast, mis.is_unlit = mis.receiver_count + 1, False, False
    path.is_sharp = mis.is_refracted = False
    if not scene.photons.paths:
        return 0.0
    area = merge_in_medium_at(scene, path, coefficients, point)[2]
    mis.caster_landing_sum, mis.blur, mis.spread = 0.0, _blur_at(path, point), MIST_BLUR
    return area
