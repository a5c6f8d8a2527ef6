"""Where a merge gathers: a ball of photons, or behind smooth casters an ellipse that fits the pixel."""

from typing import NamedTuple

from ..device import Vec3, fma, inlined, maximum, minimum, rotate, single, sqrt, to_float
from .layout import Patch
from .maths import clamp, dot, tangents

MOST_STRETCH = single(2.0)  # of the longer axis over the radius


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
    return 1.0 - dot(offset, offset) * (square * per_area) + along * along * ((square - 1.0 / square) * per_area)


@inlined
def point_in(window: Window, offset: Vec3) -> Vec3:
    """The image of a point in the unit disc."""
    narrow = 1.0 / window.stretch
    stretched = fma(window.axis, dot(offset, window.axis) * (window.stretch - narrow), offset * narrow)
    return fma(stretched, window.radius, window.centre)


@inlined
def reach_on(window: Window, normal: Vec3) -> Vec3:
    """Half the sides of the box round its section with a plane."""
    square, along = window.stretch * window.stretch, window.axis * window.axis
    return sqrt(maximum(fma(along, square, (1.0 - normal * normal - along) / square), Vec3(0.0))) * window.radius


@inlined
def _note_landing(patch: Patch, point: Vec3) -> None:
    patch.count += 1
    share, offset = 1.0 / to_float(patch.count), point - patch.middle
    patch.middle = fma(offset, share, patch.middle)
    patch.squares += (offset * offset * (1.0 - share) - patch.squares) * share
    patch.products += (offset * rotate(offset) * (1.0 - share) - patch.products) * share


@inlined
def _covariance(patch: Patch, a: Vec3, b: Vec3) -> float:
    return dot(patch.squares, a * b) + dot(patch.products, fma(a, rotate(b), rotate(a) * b))


@inlined
def _principal_axes(patch: Patch, normal: Vec3) -> tuple[Vec3, float, float]:
    """The direction in a plane along which the landings spread most; their variance along it, and across."""
    first, second = tangents(normal)
    xx, yy, xy = _covariance(patch, first, first), _covariance(patch, second, second), _covariance(patch, first, second)
    middle = 0.5 * (xx + yy)
    x, y = (0.5 * (xx - yy) / middle, xy / middle) if middle > 0.0 else (0.0, 0.0)
    excess = sqrt(x * x + y * y)
    axis = fma(first, x + excess + 1e-9, second * y) if x >= 0.0 else fma(first, y, second * (excess - x))
    return axis / sqrt(dot(axis, axis)), middle * (1.0 + excess), middle * maximum(1.0 - excess, 0.0)


@inlined
def fitted(patch: Patch, point: Vec3, normal: Vec3, radius: float) -> Window:
    """A window that adds as little blur as its area allows, to the pixel whose paths land in the patch.

    It takes the shape of the landings. The pixel's filter spreads them, and the kernel would spread them
    again; drawing them towards their middle keeps the sum of the variances (Liu and West 2001).
    """
    _note_landing(patch, point)
    axis, widest, narrowest = _principal_axes(patch, normal)
    blur = radius * radius / 6.0  # the kernel's variance along an axis
    doubt = 4.0 * (blur + 0.5 * widest) / to_float(patch.count)
    square = clamp(sqrt((widest + doubt) / (narrowest + doubt)), 1.0, MOST_STRETCH * MOST_STRETCH)
    offset = point - patch.middle
    along = axis * dot(offset, axis)
    across = fma(normal, -dot(offset, normal), offset - along)
    kept_along = sqrt(maximum(1.0 - blur * square / widest, 0.0))
    kept_across = sqrt(maximum(1.0 - blur / (square * narrowest), 0.0))
    shift = fma(along, kept_along - 1.0, across * (kept_across - 1.0))
    is_near = dot(shift, shift) < radius * radius * square
    return Window(point + shift if is_near else point, radius, axis, sqrt(square))
