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

from ...device import Float8, Vec3, fma, inlined, kernel, maximum, minimum
from ..geometry.surface import Surface, is_shadowless, offset_origin
from ..materials.bsdf import Bsdf, BsdfSample, evaluate_lobe, ray_from
from ..maths import dot
from ..media.free_flight import MediumCoefficients
from ..photons.radii import cone_radius_at, is_splatted, level_at, merge_area, merge_in_medium_at, splat_area
from ..photons.statistics import record_visit
from ..photons.tuning import HIDDEN_BLUR, HIDDEN_BLUR_IN_MEDIUM
from ..rays import TRANSMISSION_RAY
from ..scene import KernelScene
from .path import Path


class LandingAreas(NamedTuple):
    """Paths times catching area, for receivers and for casters; and the eye path's landings."""

    area: float
    caster_area: float
    caster_landing_sum: float


@kernel
def landing_areas(scene: KernelScene, path: Path, surface: Surface, level: int) -> LandingAreas:
    """A light path passes casters without knowing the eye path's level, so theirs is taken as 0."""
    point = surface.position
    if is_splatted(scene, path):
        area = splat_area(scene, point, dot(path.direction, surface.normal))
        return LandingAreas(area, area, 0.0)
    return LandingAreas(merge_area(scene, point, level), merge_area(scene, point, 0), path.mis.landing_sum)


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
    mis.landing_sum, mis.blur = mis.caster_landing_sum + own, cone_radius_at(path, point)
    mis.spread = maximum(mis.spread, HIDDEN_BLUR * lobe.alpha)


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
    mis.caster_landing_sum, mis.blur, mis.spread = 0.0, cone_radius_at(path, point), HIDDEN_BLUR_IN_MEDIUM
    return area
