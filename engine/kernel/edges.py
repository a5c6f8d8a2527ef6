"""Corrects a merge whose window reaches through a wall, or past the end of its surface."""

from ..device import Vec3, fma, inlined, kernel, maximum, minimum, sqrt, to_float
from .layout import BOUNCED_RAYS, Stage
from .maths import about, dot, in_disc, length
from .sampler import Sampler, draw
from .surface import Surface
from .traverse import Hit, any_hit, is_opaque, nearest_hit
from .window import Window, offset_in

MOST_TRIES = 6


@inlined
def thickness_of(window: Window, surface: Surface) -> float:
    """How far off the surface's plane a photon may lie."""
    return maximum(0.25 * window.radius, surface.offset)


@kernel
def is_walled_off(stage: Stage, start: Vec3, end: Vec3) -> bool:
    hit = Hit()
    return any_hit(stage.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit) and is_opaque(stage, hit)


@kernel
def _is_in_sight(stage: Stage, surface: Surface, landing: Vec3) -> bool:
    """The line is lifted just over a bulge between them. Any higher, it might start beyond a wall."""
    offset = landing - surface.position
    bulge = 0.5 * maximum(-dot(offset, surface.normal), 0.0)
    lift = surface.normal * (bulge + fma(0.02, length(offset), 2.0 * surface.offset))
    return not is_walled_off(stage, surface.position + lift, landing + lift)


@kernel
def _is_open(stage: Stage, surface: Surface, window: Window, offset: Vec3) -> bool:
    """Whether a photon would count that came down at this offset from the window's centre."""
    hit, point, lift = Hit(), window.centre + offset, surface.normal * thickness_of(window, surface)
    if not nearest_hit(stage.geometry, point + lift, -lift, 2.0, BOUNCED_RAYS, hit):
        return False
    height = 1.0 - hit.distance
    if _is_in_sight(stage, surface, fma(lift, minimum(height, 0.0), point)):
        return True  # whatever was met above it, such as shallow water
    return height > 0.0 and _is_in_sight(stage, surface, fma(lift, height, point))  # the surface curves up


@inlined
def _tries_for_a_pair(stage: Stage, sampler: Sampler, surface: Surface, window: Window) -> float:
    """To find a point that is open, or whose opposite is. Their mean is one over the share of such points."""
    for tries in range(1, MOST_TRIES):
        u = draw(sampler)
        offset = offset_in(window, about(surface.normal, in_disc(1.0 - sqrt(1.0 - u.x), u.y)))
        if _is_open(stage, surface, window, offset) or _is_open(stage, surface, window, -offset):
            return to_float(tries)
    return to_float(MOST_TRIES)


@kernel
def edge_gain(stage: Stage, sampler: Sampler, surface: Surface, window: Window, landing: Vec3) -> float:
    """The factor on a photon: 0 behind a wall, and otherwise on average one over the window's open share.

    A photon stands for the opposite point too if that is closed, which makes up for one straight edge with
    little noise. Only corners and narrow surfaces have pairs of closed points.
    """
    if not _is_in_sight(stage, surface, landing):
        return 0.0
    opposite = window.centre - landing
    opposite = fma(surface.normal, -dot(opposite, surface.normal), opposite)
    gain = 1.0 if _is_open(stage, surface, window, opposite) else 2.0
    return gain * _tries_for_a_pair(stage, sampler, surface, window)
