"""Hair: Catmull-Rom curves, met as ribbons that face the ray and shaded as round fibres.

`Shape.points` holds each curve's points, with the radius in the last lane. The radius of a curve's last point
is negative, which marks where the curve ends. A segment is known by its first point. A BVH leaf is a segment,
and several leaves may share one, since the box of a slanting hair is mostly empty.
"""

from typing import NamedTuple

from ...device import (
    Float4,
    Float8,
    Table,
    Vec3,
    at_most,
    below,
    blend,
    copysign,
    entry,
    fma,
    inlined,
    kernel,
    lowest_bit,
    maximum,
    minimum,
    single,
    smallest,
    sqrt,
    to_float,
    total,
)
from ..features import STRANDS
from ..maths import FAR, NONE, apply, clamp, cross, dot, length, narrowed, normalize, tangents, widened
from .descent import Pending, descend, pop
from .intersect import slabs_of
from .records import DONE, Hit, Instance, Shape

PIECES = 8  # straight pieces of a segment, which are tested at once
# A ray that starts within so many radii of a piece's axis has just left that hair, and cannot meet it.
OWN_RADII = single(1.25)


class _Cubic(NamedTuple):
    """The coefficients of a segment's place and radius, from the constant term up."""

    a: Float4
    b: Float4
    c: Float4
    d: Float4


@inlined
def _point(points: Table[Float4], index: int) -> Float4:
    return blend(7, points[index], abs(points[index]))


@inlined
def _cubic_of(points: Table[Float4], first: int) -> _Cubic:
    start, end = _point(points, first), _point(points, first + 1)
    before = points[first - 1] if first and points[first - 1].w > 0.0 else start
    after = _point(points, first + 2) if points[first + 1].w > 0.0 else end
    leaving, arriving, chord = 0.5 * (end - before), 0.5 * (after - start), end - start
    return _Cubic(start, leaving, 3.0 * chord - 2.0 * leaving - arriving, leaving + arriving - 2.0 * chord)


@inlined
def _along(cubic: _Cubic, axis: Float4, shares: Float8) -> Float8:
    """One coordinate of the segment, at eight shares of its length."""
    a, b, c, d = total(cubic.a * axis), total(cubic.b * axis), total(cubic.c * axis), total(cubic.d * axis)
    return fma(shares, fma(shares, fma(shares, d, c), b), a)


@inlined
def _hit_segment(cubic: _Cubic, across: Float4, up: Float4, ahead: Float4, t_max: float) -> Vec3:
    """The distance, share and offset of the nearest hit, for a ray from zero. FAR for none."""
    starts = Float8(0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0) / to_float(PIECES)
    ends, thickness = starts + 1.0 / to_float(PIECES), Float4(0.0, 0.0, 0.0, 1.0)
    x, y = _along(cubic, across, starts), _along(cubic, up, starts)
    dx, dy = _along(cubic, across, ends) - x, _along(cubic, up, ends) - y
    span = fma(dx, dx, dy * dy)
    within = minimum(maximum(-fma(x, dx, y * dy) / span, Float8(0.0)), Float8(1.0))
    x, y, shares = fma(dx, within, x), fma(dy, within, y), fma(within, 1.0 / to_float(PIECES), starts)
    square, radius = fma(x, x, y * y), _along(cubic, thickness, shares)
    lanes = below(square, radius * radius)
    if not lanes:
        return Vec3(FAR)
    z = _along(cubic, ahead, starts)
    dz = _along(cubic, ahead, ends) - z
    z = fma(dz, within, z)
    slide = fma(x, dx, fma(y, dy, z * dz))
    off_axis = fma(z, z, square) - slide * slide / fma(dz, dz, span)
    lanes &= (
        below(Float8(0.0), z) & below(z, t_max) & below(OWN_RADII * OWN_RADII * radius * radius, off_axis)
    )
    if not lanes:
        return Vec3(FAR)
    lane = lowest_bit(lanes & at_most(z, smallest(blend(lanes, z, Float8(FAR)))))
    return Vec3(z[lane], shares[lane], copysign(sqrt(square[lane]) / radius[lane], (x * dy - y * dx)[lane]))


@STRANDS.kernel
def trace_strands(
    shape: Shape, origin: Vec3, direction: Vec3, hit: Hit, stack: Table[Pending], nearest: bool
) -> bool:
    slabs, scale = slabs_of(origin, direction), length(direction)
    ahead = direction / scale
    across, up = tangents(ahead)
    child, depth, found, tested = 0, 0, False, NONE
    while True:
        child, depth = descend(shape.nodes, slabs, hit.distance, stack, child, depth, nearest)
        if child == DONE:
            return found
        if ~child != tested:
            tested, cubic = ~child, _cubic_of(shape.points, ~child)
            cubic = _Cubic(cubic.a - widened(origin), cubic.b, cubic.c, cubic.d)
            met = _hit_segment(cubic, widened(across), widened(up), widened(ahead), hit.distance * scale)
            if met.x < FAR:
                hit.distance, hit.face, hit.place, found = (
                    met.x / scale,
                    tested,
                    Vec3(met.y, met.z, 0.0),
                    True,
                )
                if not nearest:
                    return True
        child, depth = pop(stack, depth, hit.distance)


@kernel
def strand_normal(tangent: Vec3, to_eye: Vec3, offset: float) -> Vec3:
    """Of a round fibre, where it is seen so many radii to the side of its axis."""
    side = cross(tangent, to_eye)
    side = normalize(side) if dot(side, side) > 1e-12 else tangents(tangent)[0]
    offset = clamp(offset, -0.999, 0.999)
    return fma(side, offset, cross(side, tangent) * sqrt(1.0 - offset * offset))


@STRANDS.kernel
def point_on_strand(instance: Instance, shape: Shape, hit: Hit, direction: Vec3) -> tuple[Vec3, Vec3, Vec3]:
    """In the world: the point of the axis, from which no ray meets this hair; the normal; and the tangent."""
    cubic, share = _cubic_of(shape.points, hit.face), hit.place.x
    point = fma(fma(fma(cubic.d, share, cubic.c), share, cubic.b), share, cubic.a)
    tangent = apply(
        instance.to_world, narrowed(fma(fma(cubic.d, 3.0 * share, 2.0 * cubic.c), share, cubic.b))
    )
    tangent = normalize(tangent) if dot(tangent, tangent) > 1e-36 else tangents(direction)[0]
    position = apply(instance.to_world, narrowed(point)) + instance.position
    return position, strand_normal(tangent, normalize(-direction), hit.place.y), tangent


@entry
def box_strands(
    points: Table[Float4], segments: Table[int], cuts: int, boxes: Table[Float8], start: int, stop: int
) -> None:
    """For each of a run of segments, `cuts` boxes that hold its pieces between them."""
    for index in range(start, stop):
        cubic = _cubic_of(points, segments[index])
        for cut in range(cuts):
            box = Float8(FAR)
            for step in range(cut * PIECES // cuts, (cut + 1) * PIECES // cuts + 1):
                share = to_float(step) / to_float(PIECES)
                point = fma(fma(fma(cubic.d, share, cubic.c), share, cubic.b), share, cubic.a)
                low, high = point - abs(point.w), point + abs(point.w)
                box = minimum(box, Float8(low.x, low.y, low.z, 0.0, -high.x, -high.y, -high.z, 0.0))
            boxes[index * cuts + cut] = box
