"""Merging: the caustic light at an eye path's vertex, from the photons round it."""

from ..device import (
    Float4,
    Float8,
    Vec3,
    aside,
    fma,
    inlined,
    kernel,
    minimum,
    single,
    sqrt,
    to_float,
)
from .bsdf import Bsdf
from .camera import footprint
from .edges import edge_gain, is_walled_off, thickness_of
from .feedback import blame
from .layout import NONE, SCATTER_RAY, Patch, Photon, Stage
from .maths import PI, decay, dot, mean
from .media import Interface
from .mist import Haze, sample_towards
from .path import Path, own_lane_only
from .phase import evaluate_phase
from .photon_grid import MOST_TESTED, Found, find_photons, is_in_mist, paths_at, radius_at
from .sampler import draw
from .surface import Surface
from .weights import is_splatted, landing_at, landing_share, landing_term, level_at, mist_reach, received
from .window import Window, ball, fitted, note_landing, reach_of

FEW_TESTED, FEWEST_TESTED = 32, 8  # photons, for light that is seen after one diffuse bounce; after more
MIST_POINTS = 3
TRUSTED_AFTER, SPOT_CHECKS = 6, single(0.2)  # checks that met no edge; and the share checked after those
VIGILANCE = single(16.0)  # light of about a fifth of the pixel's is always checked


@inlined
def may_merge(stage: Stage, path: Path) -> bool:
    return stage.photons.stored > 0 and not is_splatted(stage, path)


@inlined
def _most_tested(path: Path) -> int:
    receivers = path.chain.receivers
    return MOST_TESTED if receivers == 0 else FEW_TESTED if receivers == 1 else FEWEST_TESTED


@inlined
def _fits(stage: Stage, path: Path, photon: Photon) -> bool:
    return photon.bounces + path.bounces <= stage.max_bounces


@inlined
def _chosen(found: Found, share: float) -> int:
    """The photon at this place among the weights, which by now are what each brought."""
    for index in range(found.count):
        share -= found.weights[index]
        if share < 0.0:
            return index
    return NONE


@inlined
def _settle(stage: Stage, path: Path, found: Found, chosen: int, light: Float8, factor: Float8) -> Float8:
    """Scale the photons' light to radiance, and blame its noise on the chosen one's entry."""
    scale, entry = mean(path.weight * factor), stage.photons.slots[found.slots[chosen]].entry
    light *= to_float(found.stride)
    blame(stage, entry, path.chain.attention, mean(light) * found.weights[chosen] * scale * scale)
    return light * factor


@inlined
def _check_chance(path: Path, patch: Patch, is_on_patch: bool, brightness: float) -> float:
    """Edges are seldom looked for where a pixel has met none, or where the light is faint."""
    if is_on_patch:
        return 1.0 if patch.has_edge or patch.checks < TRUSTED_AFTER else SPOT_CHECKS
    strength = brightness * sqrt(path.chain.attention)
    return minimum(VIGILANCE * strength, 1.0) if strength > 0.0 else 1.0


@inlined
def _window_for(stage: Stage, path: Path, surface: Surface, patch: Patch, level: int) -> tuple[Window, bool]:
    """And whether the point is on the pixel's patch."""
    point = surface.position
    radius, pixel = radius_at(stage, point, level), footprint(stage.camera, point)
    if path.chain.is_sharp and note_landing(patch, point, pixel):
        return fitted(patch, point, surface.normal, radius, pixel), True
    return ball(point, radius), False


@aside
def merge_on_surface(stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf) -> Float8:
    photons, point, normal = stage.photons, surface.position, surface.normal
    level, patch = level_at(stage, path, point), photons.patches[path.chain.pixel]
    window, is_on_patch = _window_for(stage, path, surface, patch, level)
    found, u, thickness = Found(), draw(path.sampler), thickness_of(window, surface)
    reach = reach_of(window, normal, thickness)
    find_photons(stage, window, reach, level, False, _most_tested(path), u.y, found)
    if not found.count:
        return Float8(0.0)
    landing, light = landing_at(stage, path, surface, level), Float8(0.0)
    for index in range(found.count):
        photon, brought = photons.slots[found.slots[index]], Float8(0.0)
        facing = dot(photon.normal, normal)
        is_on_plane = abs(facing) >= 0.7 and abs(dot(photon.position - point, normal)) <= thickness
        if is_on_plane and facing * dot(photon.to_light, normal) > 0.0 and _fits(stage, path, photon):
            brought = photon.power * received(bsdf, photon.to_light, photon.rays, photon.rivals, landing)
            brought *= own_lane_only(path) if facing < 0.0 and interface.is_dispersive else Float8(1.0)
            brought *= found.weights[index]
        light, found.weights[index] = light + brought, mean(brought)
    chosen = _chosen(found, u.x * mean(light))
    if chosen == NONE:
        return Float8(0.0)
    density = 2.0 / PI / (window.radius * window.radius * to_float(paths_at(photons, level)))
    chance = _check_chance(
        path, patch, is_on_patch, mean(light * path.weight) * density * to_float(found.stride)
    )
    if u.z < chance:
        gain = edge_gain(stage, path.sampler, surface, window, photons.slots[found.slots[chosen]].position)
        density *= 1.0 + (gain - 1.0) / chance
        patch.checks += is_on_patch
        patch.has_edge |= is_on_patch and gain != 1.0
        path.effort += 3
    return _settle(stage, path, found, chosen, light, Float8(density))


@inlined
def _merge_at(stage: Stage, path: Path, haze: Haze, point: Vec3, factor: Float8, u: Float4) -> Float8:
    photons, found, light = stage.photons, Found(), Float8(0.0)
    level, radius, area = mist_reach(stage, path, haze, point)
    find_photons(stage, ball(point, radius), Vec3(radius), level, True, _most_tested(path), u.z, found)
    for index in range(found.count):
        photon, brought = photons.slots[found.slots[index]], Float8(0.0)
        if is_in_mist(photon) and photon.rays & SCATTER_RAY and _fits(stage, path, photon):
            cos = dot(photon.to_light, path.direction)
            phase, pdf_solid = evaluate_phase(stage.bodies, haze.medium, path.colours, cos)
            share = landing_share(landing_term(area, 1.0, pdf_solid), photon.rivals)
            brought = photon.power * phase * (share * found.weights[index])
        light, found.weights[index] = light + brought, mean(brought)
    chosen = _chosen(found, u.y * mean(light))
    if chosen == NONE or is_walled_off(stage, point, photons.slots[found.slots[chosen]].position):
        return Float8(0.0)
    density = 15.0 / (8.0 * PI) / (radius * radius * radius * to_float(paths_at(photons, level)))
    return _settle(stage, path, found, chosen, light, factor * density)


@kernel
def merge_in_mist(stage: Stage, path: Path, haze: Haze, span: float) -> Float8:
    """The caustic light that is scattered into the ray, from points along its span."""
    radiance, u, extinction = Float8(0.0), draw(path.sampler), mean(haze.extinction)
    count = MIST_POINTS if path.chain.is_sharp else 1
    for step in range(count):
        share = (to_float(step) + u.x) / to_float(count)
        distance, pdf_length = sample_towards(
            path.origin, path.direction, span, extinction, path.origin, False, share
        )
        if pdf_length > 0.0:
            factor = haze.scattering * decay(haze.extinction * distance) / (pdf_length * to_float(count))
            radiance += _merge_at(stage, path, haze, fma(path.direction, distance, path.origin), factor, u)
    return radiance
