"""Where a merge gathers: a ball of photons, or behind smooth casters an ellipse that fits the pixel."""

from typing import NamedTuple

from ..device import Vec3, fma, inlined, maximum, minimum, rotate, single, sqrt, to_float
from .layout import Patch
from .maths import clamp, dot, length, tangents

LEAST_SCALE, MOST_SCALE, MOST_STRETCH = single(0.6), single(1.6), single(2.0)  # see MOST_RUNS
WIDEST_PATCH = single(6.0)  # in pixels' footprints


class Window(NamedTuple):
    """Epanechnikov's kernel, stretched along `axis` and narrowed across it, so that it keeps its area."""

    centre: Vec3
    radius: float
    axis: Vec3
    stretch: float


@inlined
def ball(centre: Vec3, radius: float) -> Window:
    return Window(centre, radius, Vec3(0.0), 1.0)


@inlined
def weight_in(window: Window, point: Vec3) -> float:
    """1 at the centre, and negative outside."""
    offset, square = point - window.centre, window.stretch * window.stretch
    along, per_area = dot(offset, window.axis), 1.0 / (window.radius * window.radius)
    return (
        1.0 - dot(offset, offset) * (square * per_area) + along * along * ((square - 1.0 / square) * per_area)
    )


@inlined
def offset_in(window: Window, place: Vec3) -> Vec3:
    """From its centre to the image of a place in the unit disc."""
    narrow = 1.0 / window.stretch
    return (
        fma(window.axis, dot(place, window.axis) * (window.stretch - narrow), place * narrow) * window.radius
    )


@inlined
def reach_of(window: Window, normal: Vec3, thickness: float) -> Vec3:
    """Half the sides of the box round the part of it that is so near a plane."""
    square, along = window.stretch * window.stretch, window.axis * window.axis
    section = sqrt(maximum(fma(along, square, (1.0 - normal * normal - along) / square), Vec3(0.0)))
    return minimum(fma(section, window.radius, abs(normal) * thickness), Vec3(window.radius * window.stretch))


@inlined
def note_landing(patch: Patch, point: Vec3, pixel: float) -> bool:
    """Returns whether it belongs. A patch is the one place where most of a pixel's paths land."""
    if not (patch.count and length(point - patch.middle) < WIDEST_PATCH * pixel):
        patch.strays += 1
        if patch.strays <= patch.count:
            return False
        patch.count = patch.strays = patch.checks = 0
        patch.middle, patch.has_edge = point, False
    patch.count += 1
    share, offset = 1.0 / to_float(patch.count), point - patch.middle
    patch.middle = fma(offset, share, patch.middle)
    patch.squares += (offset * offset * (1.0 - share) - patch.squares) * share
    patch.products += (offset * rotate(offset) * (1.0 - share) - patch.products) * share
    return True


@inlined
def _covariance(patch: Patch, a: Vec3, b: Vec3) -> float:
    return dot(patch.squares, a * b) + dot(patch.products, fma(a, rotate(b), rotate(a) * b))


@inlined
def _principal_axes(patch: Patch, normal: Vec3) -> tuple[Vec3, float, float]:
    """The direction in a plane along which the landings spread most; their variance along it, and across."""
    first, second = tangents(normal)
    xx, yy, xy = (
        _covariance(patch, first, first),
        _covariance(patch, second, second),
        _covariance(patch, first, second),
    )
    middle = 0.5 * (xx + yy)
    x, y = (0.5 * (xx - yy) / middle, xy / middle) if middle > 0.0 else (0.0, 0.0)
    excess = sqrt(x * x + y * y)
    axis = fma(first, x + excess + 1e-9, second * y) if x >= 0.0 else fma(first, y, second * (excess - x))
    return axis / sqrt(dot(axis, axis)), middle * (1.0 + excess), middle * maximum(1.0 - excess, 0.0)


@inlined
def _pull(reach: float, variance: float) -> float:
    """The share of the way to the middle that takes as much variance from the landings as the kernel has."""
    return 1.0 - sqrt(maximum(1.0 - reach * reach / (6.0 * variance), 0.0))


@inlined
def fitted(patch: Patch, point: Vec3, normal: Vec3, radius: float, pixel: float) -> Window:
    """The window that blurs least, for a point that was just noted. `radius` suits a square, unbent pixel.

    It takes the shape of the landings. The pixel's filter spreads them, and the kernel would spread them
    again; drawing them towards their middle keeps the sum of the variances (Liu and West 2001).
    """
    axis, widest, narrowest = _principal_axes(patch, normal)
    doubt = (0.5 * radius * radius + 1.5 * widest) / to_float(patch.count)  # few landings tell little
    long, short = sqrt(widest + doubt), sqrt(narrowest + doubt)
    radius *= clamp(sqrt(long * short / (pixel * pixel / 12.0 + doubt)), LEAST_SCALE, MOST_SCALE)
    stretch = clamp(sqrt(long / short), 1.0, MOST_STRETCH)
    offset = point - patch.middle
    along = axis * dot(offset, axis)
    across = fma(normal, -dot(offset, normal), offset - along)
    shift = along * _pull(radius * stretch, widest) + across * _pull(radius / stretch, narrowest)
    return Window(point - shift if length(shift) < radius * stretch else point, radius, axis, stretch)
