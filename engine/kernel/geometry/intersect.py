"""A ray against eight boxes, eight triangles or a sphere."""

from typing import NamedTuple

from ...device import (
    Float8,
    Vec3,
    at_most,
    below,
    blend,
    copysign,
    fma,
    inlined,
    kernel,
    lowest_bit,
    maximum,
    minimum,
    smallest,
    sqrt,
)
from ..maths import FAR, NONE, dot
from .records import BvhNode, TrianglePack


class Slabs(NamedTuple):
    """A ray prepared for the slab test. `x`, `y` and `z` index the planes of a node that it meets first."""

    origin: Vec3
    inverse: Vec3
    x: int
    y: int
    z: int


class Shear(NamedTuple):
    """A ray prepared for the watertight test, with its axes permuted so that it runs mostly along z."""

    origin: Vec3
    slope: Vec3  # x and y per unit of z, and distance per unit of z
    x: int
    y: int
    z: int


@inlined
def slabs_of(origin: Vec3, direction: Vec3) -> Slabs:
    inverse = 1.0 / copysign(maximum(abs(direction), Vec3(1e-20)), direction)
    backwards = below(inverse, 0.0)
    return Slabs(origin, inverse, backwards & 1, 2 + (backwards >> 1 & 1), 4 + (backwards >> 2))


@inlined
def enter_boxes(node: BvhNode, ray: Slabs, t_max: float) -> tuple[int, Float8]:
    """A bit for each box that the ray meets, and the distances at which it enters them."""
    planes, origin, inverse = node.planes, ray.origin, ray.inverse
    near = maximum(
        maximum((planes[ray.x] - origin.x) * inverse.x, Float8(0.0)),
        maximum((planes[ray.y] - origin.y) * inverse.y, (planes[ray.z] - origin.z) * inverse.z),
    )  # in this order it is NaN for a ray of NaN, which so meets no box
    far = minimum(
        minimum((planes[ray.x ^ 1] - origin.x) * inverse.x, (planes[ray.y ^ 1] - origin.y) * inverse.y),
        minimum((planes[ray.z ^ 1] - origin.z) * inverse.z, Float8(t_max)),
    )
    return at_most(near, far * 1.0000005), near  # rounding must never lose a box (Ize 2013)


@inlined
def shear_of(origin: Vec3, direction: Vec3) -> Shear:
    size = abs(direction)
    z = 2 if size.z > maximum(size.x, size.y) else 1 if size.y > size.x else 0
    x = 0 if z == 2 else z + 1
    y = 3 - x - z
    slope = Vec3(direction[x], direction[y], 1.0) / direction[z]
    return Shear(Vec3(origin[x], origin[y], origin[z]), slope, x, y, z)


@inlined
def _seen_along(pack: TrianglePack, corner: int, ray: Shear) -> tuple[Float8, Float8]:
    """A corner of each triangle, in the plane where the ray is the origin."""
    rows, row = pack.corners, 3 * corner
    depth = ray.origin.z - rows[row + ray.z]
    return (
        fma(depth, ray.slope.x, rows[row + ray.x] - ray.origin.x),
        fma(depth, ray.slope.y, rows[row + ray.y] - ray.origin.y),
    )


@inlined
def _plane_distances(pack: TrianglePack, ray: Shear) -> Float8:
    """The distance to each triangle's plane, from its equation: exact for a level floor of any size."""
    rows = pack.corners
    ax, ay, az = rows[ray.x], rows[ray.y], rows[ray.z]
    ux, uy, uz = rows[3 + ray.x] - ax, rows[3 + ray.y] - ay, rows[3 + ray.z] - az
    vx, vy, vz = rows[6 + ray.x] - ax, rows[6 + ray.y] - ay, rows[6 + ray.z] - az
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    height = fma(nx, ax - ray.origin.x, fma(ny, ay - ray.origin.y, nz * (az - ray.origin.z)))
    return height * ray.slope.z / fma(nx, ray.slope.x, fma(ny, ray.slope.y, nz))


@inlined
def hit_pack(pack: TrianglePack, ray: Shear, t_max: float) -> tuple[int, float, float, float]:
    """The nearest triangle's lane (or NONE), distance and barycentric coordinates.

    Neighbours compute the same value for the edge they share, so no ray slips between them
    (Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", 2013).
    """
    ax, ay = _seen_along(pack, 0, ray)
    bx, by = _seen_along(pack, 1, ray)
    cx, cy = _seen_along(pack, 2, ray)
    w, u, v = cx * by - cy * bx, ax * cy - ay * cx, bx * ay - by * ax
    lanes = at_most(Float8(0.0), minimum(w, minimum(u, v))) | at_most(maximum(w, maximum(u, v)), 0.0)
    if lanes:
        distances, area = _plane_distances(pack, ray), w + u + v
        lanes &= below(Float8(0.0), minimum(abs(area), distances)) & below(distances, t_max)
        if lanes:
            if lanes & (lanes - 1):
                lanes &= at_most(distances, smallest(blend(lanes, distances, Float8(FAR))))
            lane = lowest_bit(lanes)
            return lane, distances[lane], (u / area)[lane], (v / area)[lane]
    return NONE, t_max, 0.0, 0.0


@kernel
def hit_sphere(origin: Vec3, direction: Vec3, radius: float) -> float:
    """The distance to a sphere about zero, or FAR; precise from afar too (Haines et al. 2019)."""
    square = dot(direction, direction)
    middle = -dot(origin, direction) / square
    closest = fma(direction, middle, origin)
    half_chord = (radius * radius - dot(closest, closest)) / square
    if half_chord <= 0.0:
        return FAR
    first = middle + copysign(sqrt(half_chord), middle)
    second = (dot(origin, origin) - radius * radius) / (square * first)
    near, far = minimum(first, second), maximum(first, second)
    return near if near > 0.0 else far if far > 0.0 else FAR
