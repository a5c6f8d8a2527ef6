"""The density estimation kernel of a merge: a ball, or behind smooth casters an ellipse that fits the pixel.

It is Epanechnikov's, 1 - (d / r)². Glass magnifies and shears a pixel's image on a receiver, so each pixel
tracks the covariance of its own merge points, and the kernel takes that shape.
"""

from typing import NamedTuple

from ...device import Vec3, fma, inlined, maximum, minimum, rotate, sqrt, to_float
from ..maths import clamp, dot, length, tangents
from .records import Footprint
from .tuning import (
    LEAST_KERNEL_SCALE,
    MOST_KERNEL_SCALE,
    MOST_KERNEL_STRETCH,
    PRIOR_PER_RADIUS,
    PRIOR_PER_VARIANCE,
    WIDEST_FOOTPRINT,
)


class MergeKernel(NamedTuple):
    """Stretched along `axis` and narrowed across it by the same factor, so that it keeps its area."""

    centre: Vec3
    radius: float
    axis: Vec3
    stretch: float


@inlined
def round_kernel(centre: Vec3, radius: float) -> MergeKernel:
    return MergeKernel(centre, radius, Vec3(0.0), 1.0)


@inlined
def kernel_weight(merge_kernel: MergeKernel, point: Vec3) -> float:
    """The kernel's value: 1 at the centre, and negative outside."""
    offset, square = point - merge_kernel.centre, merge_kernel.stretch * merge_kernel.stretch
    along, per_area = dot(offset, merge_kernel.axis), 1.0 / (merge_kernel.radius * merge_kernel.radius)
    return (
        1.0 - dot(offset, offset) * (square * per_area) + along * along * ((square - 1.0 / square) * per_area)
    )


@inlined
def kernel_offset(merge_kernel: MergeKernel, place: Vec3) -> Vec3:
    """Map a point of the unit disc to an offset within the kernel."""
    narrow = 1.0 / merge_kernel.stretch
    return (
        fma(
            merge_kernel.axis, dot(place, merge_kernel.axis) * (merge_kernel.stretch - narrow), place * narrow
        )
        * merge_kernel.radius
    )


@inlined
def kernel_half_sides(merge_kernel: MergeKernel, normal: Vec3, thickness: float) -> Vec3:
    """Half the sides of the box round the part of the kernel that is within `thickness` of a plane."""
    square, along = merge_kernel.stretch * merge_kernel.stretch, merge_kernel.axis * merge_kernel.axis
    section = sqrt(maximum(fma(along, square, (1.0 - normal * normal - along) / square), Vec3(0.0)))
    return minimum(
        fma(section, merge_kernel.radius, abs(normal) * thickness),
        Vec3(merge_kernel.radius * merge_kernel.stretch),
    )


@inlined
def add_to_footprint(footprint: Footprint, point: Vec3, pixel: float) -> bool:
    """Update the running mean and covariance (Welford 1962). Returns whether the point belongs.

    A pixel on a silhouette sees two distant places. Its footprint is the one that most of its points are
    in, by the majority vote of Boyer and Moore.
    """
    if not (footprint.count and length(point - footprint.middle) < WIDEST_FOOTPRINT * pixel):
        footprint.strays += 1
        if footprint.strays <= footprint.count:
            return False
        footprint.count = footprint.strays = footprint.checks = 0
        footprint.middle, footprint.has_boundary = point, False
    footprint.count += 1
    share, offset = 1.0 / to_float(footprint.count), point - footprint.middle
    footprint.middle = fma(offset, share, footprint.middle)
    footprint.squares += (offset * offset * (1.0 - share) - footprint.squares) * share
    footprint.products += (offset * rotate(offset) * (1.0 - share) - footprint.products) * share
    return True


@inlined
def _covariance(footprint: Footprint, a: Vec3, b: Vec3) -> float:
    return dot(footprint.squares, a * b) + dot(footprint.products, fma(a, rotate(b), rotate(a) * b))


@inlined
def _principal_axes(footprint: Footprint, normal: Vec3) -> tuple[Vec3, float, float]:
    """In the tangent plane: the covariance's major axis, and the variances along it and across it."""
    first, second = tangents(normal)
    xx, yy, xy = (
        _covariance(footprint, first, first),
        _covariance(footprint, second, second),
        _covariance(footprint, first, second),
    )
    middle = 0.5 * (xx + yy)
    x, y = (0.5 * (xx - yy) / middle, xy / middle) if middle > 0.0 else (0.0, 0.0)
    excess = sqrt(x * x + y * y)
    axis = fma(first, x + excess + 1e-9, second * y) if x >= 0.0 else fma(first, y, second * (excess - x))
    return axis / sqrt(dot(axis, axis)), middle * (1.0 + excess), middle * maximum(1.0 - excess, 0.0)


@inlined
def _shrinkage(radius: float, variance: float) -> float:
    """The shrinkage towards the mean that takes from the points the kernel's own variance, radius² / 6."""
    return 1.0 - sqrt(maximum(1.0 - radius * radius / (6.0 * variance), 0.0))


@inlined
def fitted_kernel(
    footprint: Footprint, point: Vec3, normal: Vec3, radius: float, pixel: float
) -> MergeKernel:
    """The kernel for a point just added to the footprint. `radius` suits a square, undistorted pixel.

    The pixel filter spreads the points, and the kernel would spread their light again. Moving its centre
    towards their mean keeps the total variance that of the filter alone (kernel shrinkage: Liu and West
    2001).
    """
    axis, widest, narrowest = _principal_axes(footprint, normal)
    prior = (PRIOR_PER_RADIUS * radius * radius + PRIOR_PER_VARIANCE * widest) / to_float(footprint.count)
    long, short = sqrt(widest + prior), sqrt(narrowest + prior)
    radius *= clamp(
        sqrt(long * short / (pixel * pixel / 12.0 + prior)), LEAST_KERNEL_SCALE, MOST_KERNEL_SCALE
    )
    stretch = clamp(sqrt(long / short), 1.0, MOST_KERNEL_STRETCH)
    offset = point - footprint.middle
    along = axis * dot(offset, axis)
    across = fma(normal, -dot(offset, normal), offset - along)
    shift = along * _shrinkage(radius * stretch, widest) + across * _shrinkage(radius / stretch, narrowest)
    return MergeKernel(point - shift if length(shift) < radius * stretch else point, radius, axis, stretch)
