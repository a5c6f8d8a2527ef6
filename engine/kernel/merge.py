"""Merging: the caustic light at an eye path's vertex, from the photons round it."""

from ..device import (
    Float4,
    Float8,
    Record,
    Vec3,
    fma,
    inlined,
    kernel,
    maximum,
    minimum,
    sqrt,
    to_float,
    to_int,
)
from .bsdf import Bsdf
from .feedback import blame
from .layout import BOUNCED_RAYS, NONE, SCATTER_RAY, Stage
from .maths import ALMOST_ONE, PI, about, clamp, decay, dot, in_disc, mean
from .media import Interface
from .mist import Haze, sample_towards
from .path import Path, own_lane_only
from .phase import evaluate_phase
from .photon_grid import LEVELS, Runs, find_runs, is_in_mist, paths_at, radius_at
from .sampler import draw
from .surface import Surface
from .traverse import Hit, any_hit, part_of
from .weights import is_splatted, landing_at, landing_share, landing_term, level_at, mist_reach, received

MOST_TESTED = 64  # of a run's photons; more are sampled
MIST_POINTS = 3


class _Haul(Record):
    """The sum over some photons, and one of them, picked in proportion to what it brought."""

    light: Float8
    whole: float
    chosen: int
    brought: float
    u: float


@inlined
def may_merge(stage: Stage, path: Path) -> bool:
    return stage.photons.stored > 0 and not is_splatted(stage, path)


@inlined
def _start(haul: _Haul, u: float) -> None:
    haul.light, haul.whole, haul.chosen, haul.u = Float8(0.0), 0.0, NONE, u


@inlined
def _add(haul: _Haul, slot: int, light: Float8, stride: int) -> None:
    brought = mean(light)
    if brought > 0.0:
        haul.light = fma(light, to_float(stride), haul.light)
        haul.whole += brought * to_float(stride)
        share = brought * to_float(stride) / haul.whole
        if haul.u < share:
            haul.chosen, haul.brought, haul.u = slot, brought, haul.u / share
        else:
            haul.u = clamp((haul.u - share) / (1.0 - share), 0.0, ALMOST_ONE)


@inlined
def _stride(runs: Runs, run: int, u: float) -> tuple[int, int, int]:
    """A start, stop and step that visit all of a short run, and a sample of a long one."""
    start, stop = runs.bounds[2 * run], runs.bounds[2 * run + 1]
    stride = 1 + (stop - start - 1) // MOST_TESTED
    return start + to_int(u * to_float(stride)), stop, stride


@inlined
def _nearness(item: Float4, point: Vec3, per_square: float, level: int) -> tuple[float, int]:
    """Epanechnikov's kernel, which is 1 at the point and not above 0 out of reach; and the slot."""
    offset, code = Vec3(item.x, item.y, item.z) - point, to_int(item.w)
    return 1.0 - dot(offset, offset) * per_square if code % LEVELS == level else 0.0, code // LEVELS


@kernel
def _is_walled_off(stage: Stage, start: Vec3, end: Vec3) -> bool:
    hit = Hit()
    return (
        any_hit(stage.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit)
        and not part_of(stage.geometry, hit).may_pass
    )


@kernel
def _settle(stage: Stage, path: Path, haul: _Haul, factor: Float8) -> Float8:
    """Scale a haul to radiance, and blame its noise on the chosen photon's entry."""
    scale = mean(path.weight * factor)
    entry = stage.photons.slots[haul.chosen].entry
    blame(stage, entry, path.chain.attention, haul.whole * haul.brought * scale * scale)
    return haul.light * factor


@kernel
def _edge_gain(stage: Stage, path: Path, surface: Surface, radius: float) -> float:
    """One over the share of the kernel that lies on open surface, not past an edge or a wall.

    It is the number of tries that it takes to find such a point, which has that mean.
    """
    hit, lift = Hit(), surface.normal * maximum(0.25 * radius, surface.offset)
    above = surface.position + lift
    for tries in range(1, 8):
        u = draw(path.sampler)
        tried = fma(about(surface.normal, in_disc(1.0 - sqrt(1.0 - u.x), u.y)), radius, above)
        is_over_surface = any_hit(stage.geometry, tried, -lift, 2.0, BOUNCED_RAYS, hit)
        if is_over_surface and not _is_walled_off(stage, above, tried):
            return to_float(tries)
    return 8.0


@kernel
def merge_on_surface(stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf) -> Float8:
    photons, point, normal, runs, haul = stage.photons, surface.position, surface.normal, Runs(), _Haul()
    level = level_at(stage, path, point)
    radius = radius_at(stage, point, level)
    thickness = maximum(0.25 * radius, surface.offset)
    reach = minimum(
        fma(sqrt(maximum(1.0 - normal * normal, Vec3(0.0))), radius, abs(normal) * thickness), Vec3(radius)
    )
    find_runs(stage, point, reach, level, False, runs)
    if not runs.count:
        return Float8(0.0)
    u, landing, per_square = (
        draw(path.sampler),
        landing_at(stage, path, surface, level),
        1.0 / (radius * radius),
    )
    _start(haul, u.x)
    for run in range(runs.count):
        start, stop, stride = _stride(runs, run, u.y)
        while start < stop:
            nearness, slot = _nearness(photons.items[start], point, per_square, level)
            photon, start = photons.slots[slot], start + stride
            if nearness <= 0.0 or photon.bounces + path.bounces > stage.max_bounces:
                continue
            facing = dot(photon.normal, normal)
            if abs(facing) < 0.7 or abs(dot(photon.position - point, normal)) > thickness:
                continue
            if facing * dot(photon.to_light, normal) > 0.0:
                light = photon.power * received(bsdf, photon.to_light, photon.rays, photon.rivals, landing)
                light *= own_lane_only(path) if facing < 0.0 and interface.is_dispersive else Float8(1.0)
                _add(haul, slot, light * nearness, stride)
    if haul.chosen == NONE:
        return Float8(0.0)
    lift = normal * (1.05 * thickness)
    if _is_walled_off(stage, point + lift, photons.slots[haul.chosen].position + lift):
        return Float8(0.0)
    density = 2.0 / PI * per_square / to_float(paths_at(photons, level))
    return _settle(stage, path, haul, Float8(density)) * _edge_gain(stage, path, surface, radius)


@inlined
def _merge_at(stage: Stage, path: Path, haze: Haze, point: Vec3, factor: Float8, u: Float4) -> Float8:
    photons, runs, haul = stage.photons, Runs(), _Haul()
    level, radius, area = mist_reach(stage, path, haze, point)
    find_runs(stage, point, Vec3(radius), level, True, runs)
    per_square = 1.0 / (radius * radius)
    _start(haul, u.y)
    for run in range(runs.count):
        start, stop, stride = _stride(runs, run, u.z)
        while start < stop:
            nearness, slot = _nearness(photons.items[start], point, per_square, level)
            photon, start = photons.slots[slot], start + stride
            if nearness <= 0.0 or photon.bounces + path.bounces > stage.max_bounces:
                continue
            if is_in_mist(photon) and photon.rays & SCATTER_RAY:
                cos = dot(photon.to_light, path.direction)
                phase, pdf_solid = evaluate_phase(stage.bodies, haze.medium, path.colours, cos)
                share = landing_share(landing_term(area, 1.0, pdf_solid), photon.rivals)
                _add(haul, slot, photon.power * phase * (share * nearness), stride)
    if haul.chosen == NONE or _is_walled_off(stage, point, photons.slots[haul.chosen].position):
        return Float8(0.0)
    density = 15.0 / (8.0 * PI) * per_square / (radius * to_float(paths_at(photons, level)))
    return _settle(stage, path, haul, factor * density)


@kernel
def merge_in_mist(stage: Stage, path: Path, haze: Haze, span: float) -> Float8:
    """The caustic light that is scattered into the ray, from points along its span."""
    radiance, u, extinction = Float8(0.0), draw(path.sampler), mean(haze.extinction)
    count = MIST_POINTS if path.chain.spread == 0.0 else 1
    for step in range(count):
        share = (to_float(step) + u.x) / to_float(count)
        distance, pdf_length = sample_towards(
            path.origin, path.direction, span, extinction, path.origin, False, share
        )
        if pdf_length > 0.0:
            factor = haze.scattering * decay(haze.extinction * distance) / (pdf_length * to_float(count))
            radiance += _merge_at(stage, path, haze, fma(path.direction, distance, path.origin), factor, u)
    return radiance
