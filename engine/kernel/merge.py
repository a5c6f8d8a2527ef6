"""Merging: the caustic light at an eye path's vertex, from the photons round it."""

from ..device import (
    Float4,
    Float8,
    Vec3,
    fma,
    inlined,
    kernel,
    maximum,
    minimum,
    sqrt,
    to_float,
)
from .bsdf import Bsdf
from .feedback import blame
from .layout import BOUNCED_RAYS, NONE, SCATTER_RAY, Photon, Stage
from .maths import PI, about, decay, dot, in_disc, length, mean
from .media import Interface
from .mist import Haze, sample_towards
from .path import Path, own_lane_only
from .phase import evaluate_phase
from .photon_grid import MOST_TESTED, Found, find_photons, is_in_mist, paths_at, radius_at
from .sampler import draw
from .surface import Surface
from .traverse import Hit, any_hit, is_opaque, nearest_hit
from .weights import is_splatted, landing_at, landing_share, landing_term, level_at, mist_reach, received
from .window import Window, ball, fitted, point_in, reach_on

FEW_TESTED = 32  # photons, for light that is seen only after a diffuse bounce
MIST_POINTS = 3


@inlined
def may_merge(stage: Stage, path: Path) -> bool:
    return stage.photons.stored > 0 and not is_splatted(stage, path)


@inlined
def _most_tested(path: Path) -> int:
    return MOST_TESTED if path.chain.receivers == 0 else FEW_TESTED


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


@kernel
def _is_walled_off(stage: Stage, start: Vec3, end: Vec3) -> bool:
    hit = Hit()
    return any_hit(stage.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit) and is_opaque(stage, hit)


@inlined
def _is_out_of_sight(stage: Stage, surface: Surface, landing: Vec3) -> bool:
    """The line is lifted just over a bulge between them. Any higher, it might start beyond a wall."""
    offset = landing - surface.position
    bulge = 0.5 * maximum(-dot(offset, surface.normal), 0.0)
    lift = surface.normal * (bulge + fma(0.02, length(offset), 2.0 * surface.offset))
    return _is_walled_off(stage, surface.position + lift, landing + lift)


@inlined
def _settle(stage: Stage, path: Path, found: Found, chosen: int, light: Float8, factor: Float8) -> Float8:
    """Scale the photons' light to radiance, and blame its noise on the chosen one's entry."""
    scale, entry = mean(path.weight * factor), stage.photons.slots[found.slots[chosen]].entry
    light *= to_float(found.stride)
    blame(stage, entry, path.chain.attention, mean(light) * found.weights[chosen] * scale * scale)
    return light * factor


@kernel
def _edge_gain(stage: Stage, path: Path, surface: Surface, window: Window) -> float:
    """One over the share of the kernel that lies on open surface, not past an edge or a wall.

    It is the number of tries that it takes to find such a point, which has that mean.
    """
    hit, lift = Hit(), surface.normal * maximum(0.25 * window.radius, surface.offset)
    for tries in range(1, 8):
        u = draw(path.sampler)
        tried = point_in(window, about(surface.normal, in_disc(1.0 - sqrt(1.0 - u.x), u.y)))
        if not nearest_hit(stage.geometry, tried + lift, -lift, 2.0, BOUNCED_RAYS, hit):
            continue
        height = 1.0 - hit.distance
        if not _is_out_of_sight(stage, surface, fma(lift, minimum(height, 0.0), tried)):
            return to_float(tries)  # whatever was met above it, such as shallow water
        if height > 0.0 and not _is_out_of_sight(stage, surface, fma(lift, height, tried)):
            return to_float(tries)  # the surface curves up
    return 8.0


@kernel
def merge_on_surface(stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf) -> Float8:
    photons = stage.photons
    point = surface.position
    normal = surface.normal
    found = Found()
    u = draw(path.sampler)
    level = level_at(stage, path, point)
    radius = radius_at(stage, point, level)
    window = ball(point, radius)
    if path.chain.is_sharp:
        window = fitted(photons.patches[path.chain.pixel], point, normal, radius)
    thickness = maximum(0.25 * radius, surface.offset)
    reach = minimum(fma(abs(normal), thickness, reach_on(window, normal)), Vec3(radius * window.stretch))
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
    if _is_out_of_sight(stage, surface, photons.slots[found.slots[chosen]].position):
        return Float8(0.0)
    path.effort += 2
    density = 2.0 / PI / (radius * radius * to_float(paths_at(photons, level)))
    light = _settle(stage, path, found, chosen, light, Float8(density))
    return light * _edge_gain(stage, path, surface, window)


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
    if chosen == NONE or _is_walled_off(stage, point, photons.slots[found.slots[chosen]].position):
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
