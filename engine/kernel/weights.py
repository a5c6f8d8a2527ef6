"""How eye paths, shadow rays and light paths share a caustic, by the power heuristic.

A caustic path runs from a lamp through one or more *casters* to a rough vertex, where a light path
*lands*: as a splat if the camera sees that vertex directly, and otherwise as a photon to be merged.
In projected solid angle, the densities with which the two directions cross a caster cancel. So, with
ρ the density of light paths per area and projected solid angle at the first caster, the techniques
have these relative densities:

    the eye path runs into the lamp     1 / ρ, or 0 if the lamp has no size
    a shadow ray from the first caster  that, times the usual ratio of lamp to lobe
    landing at a vertex                 paths × catching area / the lobe's projected density

An eye path sums the squares of its landings in `Chain.landings`; a light path sums those of all the
techniques behind it in `rivals`. Both must compute the same numbers, but any error that they share
costs only noise. So catching areas are rough functions of position, and indices are left out.
"""

from typing import NamedTuple

from ..device import Float8, Vec3, fma, inlined, kernel, maximum, minimum, single, to_float
from .bsdf import Bounce, Bsdf, evaluate_lobe, ray_from
from .camera import footprint
from .feedback import note_visit
from .layout import CAMERA_RAY, TRANSMISSION_RAY, Stage
from .maths import PI, dot, length, mean
from .mist import Haze
from .path import Path
from .photon_grid import LEVELS, paths_at, radius_at
from .surface import Surface, is_shadowless, leave

UNSEEN_BLUR, MIST_BLUR = (
    single(0.6),
    single(1.2),
)  # radii per metre from a diffuse bounce, and from one in mist
MIST_GAIN = single(8.0)  # both sides sample points in mist more densely than light scatters there


class Landing(NamedTuple):
    """Paths times catching area, for receivers and for casters; and the eye path's landings."""

    area: float
    caster_area: float
    earlier: float


@inlined
def splatted_paths(stage: Stage) -> float:
    return to_float(stage.photons.paths) / to_float(stage.photons.splat_stride)


@kernel
def splat_area(stage: Stage, point: Vec3, cos_eye: float) -> float:
    width = footprint(stage.camera, point)
    return stage.photons.boldness * splatted_paths(stage) * width * width / maximum(abs(cos_eye), 0.05)


@kernel
def merge_area(stage: Stage, point: Vec3, level: int) -> float:
    radius = radius_at(stage, point, level)
    return stage.photons.boldness * to_float(paths_at(stage.photons, level)) * PI * radius * radius


@inlined
def is_splatted(stage: Stage, path: Path) -> bool:
    return path.ray == CAMERA_RAY and stage.photons.splat_stride > 0


@kernel
def _blur_at(path: Path, point: Vec3) -> float:
    return fma(path.chain.spread, length(point - path.vertex), path.chain.blur)


@kernel
def level_at(stage: Stage, path: Path, point: Vec3) -> int:
    """The widest merging whose blur the eye path's earlier bounces hide."""
    level, pixels = 0, _blur_at(path, point) / footprint(stage.camera, point)
    while pixels > 4.0 and level < LEVELS - 1:
        level, pixels = level + 1, 0.25 * pixels
    return level


@kernel
def landing_at(stage: Stage, path: Path, surface: Surface, level: int) -> Landing:
    """A light path passes casters without knowing the eye path's level, so theirs is taken as 0."""
    point = surface.position
    if is_splatted(stage, path):
        area = splat_area(stage, point, dot(path.direction, surface.normal))
        return Landing(area, area, 0.0)
    return Landing(merge_area(stage, point, level), merge_area(stage, point, 0), path.chain.landings)


@kernel
def mist_reach(stage: Stage, path: Path, haze: Haze, point: Vec3) -> tuple[int, float, float]:
    """The level, the radius and the catching area at a point in mist."""
    if is_splatted(stage, path):
        return 0, 0.0, MIST_GAIN * splat_area(stage, point, 1.0)
    least = min(stage.photons.mist_level + (2 if path.chain.receivers else 0), LEVELS - 1)
    level = max(level_at(stage, path, point), least)
    widest = 0.25 / mean(haze.extinction)  # light changes within a free path
    while level and radius_at(stage, point, level - 1) > widest:
        level -= 1
    radius = minimum(radius_at(stage, point, level), widest)
    paths = stage.photons.boldness * to_float(paths_at(stage.photons, level))
    return (
        level,
        radius,
        MIST_GAIN * paths * mean(haze.scattering) * (4.0 / 3.0 * PI) * radius * radius * radius,
    )


@kernel
def landing_term(area: float, cos: float, pdf_solid: float) -> float:
    density = minimum(area * cos / pdf_solid, 1e18) if pdf_solid > 0.0 else 0.0
    return density * density


@kernel
def landing_share(own: float, rivals: float) -> float:
    return own / (own + rivals) if own > 0.0 else 0.0


@inlined
def received(bsdf: Bsdf, to_light: Vec3, rays: int, rivals: float, landing: Landing) -> Float8:
    """The value of the rough lobes for a light path that lands, less its rivals' shares."""
    result, cos = Float8(0.0), abs(dot(to_light, bsdf.normal))
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        if lobe.alpha > 0.0 and rays & ray_from(bsdf, lobe, to_light):
            value, pdf_solid = evaluate_lobe(bsdf, lobe, to_light)
            own = landing_term(landing.caster_area if lobe.casts else landing.area, cos, pdf_solid)
            result += value * landing_share(own, rivals + landing.earlier if lobe.casts else rivals)
    return result


@inlined
def note_turn(stage: Stage, path: Path, surface: Surface, bsdf: Bsdf, bounce: Bounce) -> None:
    """Update an eye path's chain, before it follows a bounce."""
    chain, lobe, point = path.chain, bsdf.lobes[bounce.lobe], surface.position
    chain.is_unlit = chain.receivers > 0 and is_shadowless(surface)
    if stage.photons.is_scouting and not (chain.receivers or lobe.casts):
        stage.aim.sights[chain.pixel] = leave(surface, bounce.direction)
    chain.receivers, chain.is_cast = chain.receivers + (not lobe.casts), lobe.casts
    chain.is_sharp &= lobe.alpha == 0.0
    chain.is_refracted = lobe.casts and (chain.is_refracted or bounce.ray == TRANSMISSION_RAY)
    if not stage.photons.paths:
        return
    cos, own = abs(dot(bounce.direction, surface.normal)), 0.0
    if lobe.alpha > 0.0:
        landing = landing_at(stage, path, surface, level_at(stage, path, point))
        own = landing_term(landing.caster_area if lobe.casts else landing.area, cos, bounce.pdf_solid)
    chain.earlier = chain.landings if lobe.casts else 0.0
    if chain.earlier > 0.0:
        chain.spot, chain.cos = surface.spot, cos
        if stage.photons.is_scouting:
            note_visit(stage, surface.spot)
    chain.landings, chain.blur = chain.earlier + own, _blur_at(path, point)
    chain.spread = maximum(chain.spread, UNSEEN_BLUR * lobe.alpha)


@kernel
def note_mist(stage: Stage, path: Path, haze: Haze, distance: float) -> float:
    """Update an eye path's chain, before it scatters. Returns the catching area there."""
    chain, point = path.chain, fma(path.direction, distance, path.origin)
    chain.receivers, chain.is_cast, chain.is_unlit = chain.receivers + 1, False, False
    chain.is_sharp = chain.is_refracted = False
    if not stage.photons.paths:
        return 0.0
    area = mist_reach(stage, path, haze, point)[2]
    chain.earlier, chain.blur, chain.spread = 0.0, _blur_at(path, point), MIST_BLUR
    return area
