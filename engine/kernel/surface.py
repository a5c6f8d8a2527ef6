"""The point that a ray hit: where it is, how it faces, and how to leave it without hitting it again.

The offset for leaving bounds the rounding in the point and in the next intersection, axis by axis.
It has no absolute term, so it suits a scene of any size, and it is zero on a floor at z = 0.
"""

from ..device import Record, Vec3, copysign, fma, inlined, kernel, maximum, rotate, single, sqrt
from .layout import NONE, Axes, Geometry, Instance, Part, Shape
from .maths import apply, apply_transposed, cross, dot, length, normalize
from .traverse import Hit, part_of
from .triangles import corner_of

ROUNDING = single(4 * 2**-24)


class Surface(Record):
    position: Vec3
    normal: Vec3  # of the face, on the side that the ray came from
    shading: Vec3  # the smooth normal, on the same side
    is_front: bool  # whether that side is the outside
    offset: float
    thickness: float  # of an air gap behind it that counts as closed
    stretch: float  # area in the world over area in the object
    part: Part


@inlined
def _on_triangle(shape: Shape, hit: Hit, surface: Surface) -> Vec3:
    """Describe the point in the object's space. Returns the size of its coordinates."""
    pack, lane, u, v = shape.packs[hit.face >> 3], hit.face & 7, hit.place.x, hit.place.y
    a, b, c = corner_of(pack, lane, 0), corner_of(pack, lane, 1), corner_of(pack, lane, 2)
    first, second = b - a, c - a
    normal = cross(first, second)
    per_area = 1.0 / length(normal)
    surface.position = a + fma(first, u, second * v)
    surface.normal = surface.shading = normal * per_area
    # The normal of a sliver is itself uncertain, which tilts the plane across the triangle.
    first, second = abs(first), abs(second)
    tilt = rotate(first * rotate(second) + rotate(first) * second)
    surface.offset = 0.5 * dot(tilt, first + second) * per_area
    indices = shape.faces[hit.face].normals
    if indices[0] != NONE:
        normals = shape.normals
        smooth = fma(normals[indices[1]], u, normals[indices[2]] * v)
        smooth = fma(normals[indices[0]], 1.0 - u - v, smooth)
        if dot(smooth, smooth) > 1e-8:
            surface.shading = smooth * copysign(1.0 / length(smooth), dot(smooth, normal))
    return maximum(abs(a), maximum(abs(b), abs(c)))


@kernel
def _largest_image(axes: Axes, size: Vec3) -> Vec3:
    return fma(abs(axes.x), size.x, fma(abs(axes.y), size.y, abs(axes.z) * size.z))


@kernel
def _to_world(instance: Instance, size: Vec3, surface: Surface) -> None:
    size = _largest_image(instance.to_world, size) + abs(instance.position)
    offset = surface.offset + dot(abs(surface.normal), _largest_image(instance.to_object, size))
    normal = apply_transposed(instance.to_object, surface.normal)
    squeeze = sqrt(dot(normal, normal))
    surface.position = apply(instance.to_world, surface.position) + instance.position
    surface.normal = normal * (1.0 / squeeze)
    surface.shading = normalize(apply_transposed(instance.to_object, surface.shading))
    surface.offset, surface.stretch = offset / squeeze, squeeze * instance.volume


@kernel
def locate(geometry: Geometry, hit: Hit, direction: Vec3, surface: Surface) -> None:
    """Fill in the surface that a ray travelling along `direction` has hit."""
    instance = geometry.instances[hit.instance]
    if hit.face == NONE:
        surface.position = surface.normal = surface.shading = normalize(hit.place)
        surface.offset, size = 1.0, Vec3(1.0)
    else:
        size = _on_triangle(geometry.shapes[instance.shape], hit, surface)
    surface.offset += dot(abs(surface.normal), size)
    surface.stretch, surface.thickness = 1.0, 0.0
    if not geometry.is_flat:
        _to_world(instance, size, surface)
    surface.offset *= ROUNDING
    surface.part = part_of(geometry, hit)
    faces_ray = dot(direction, surface.normal) < 0.0
    surface.is_front = faces_ray != surface.part.is_hollow
    if not faces_ray:
        surface.normal, surface.shading = -surface.normal, -surface.shading


@kernel
def leave(surface: Surface, direction: Vec3) -> Vec3:
    """Where a ray starts that leaves the surface along `direction`."""
    goes_through = dot(direction, surface.normal) < 0.0
    height = -surface.offset - surface.thickness if goes_through else surface.offset
    return fma(surface.normal, height, surface.position)
