"""The surface at a hit: its position and normals, and the offset that keeps a new ray from hitting it again.

The offset bounds the rounding error in the point and in the next intersection, axis by axis. It has no
absolute term, so it suits a scene of any size, and it is zero on a floor at z = 0.
"""

import math

from ...device import (
    Long,
    Record,
    Short,
    Vec3,
    aside,
    copysign,
    fma,
    inlined,
    kernel,
    maximum,
    rotate,
    single,
    sqrt,
)
from ..maths import NONE, PI, Axes, apply, apply_transposed, cross, direction_in_cone, dot, length, normalize
from ..rays import DEFORMING, ON_STRANDS, SHADOW_RAY
from .records import Geometry, Hit, Instance, Part, Shape
from .strands import point_on_strand
from .traverse import part_of
from .triangles import corner_of

# Four units in the last place: the roundings of one interpolation and one transform.
ROUNDING = single(4 * 2**-24)


class Location(Record):
    """A point by its place on its object, which is how the emission guide knows it."""

    place: Vec3  # barycentric coordinates; on a sphere, the point in its own space
    face: int
    patch: int  # the root of its part in the emission guide, or NONE
    stretch: float  # area in the world over area in the object


class Surface(Record):
    position: Vec3
    normal: Vec3  # the geometric normal, on the side that the ray came from
    shading: Vec3  # the shading normal, on the same side
    tangent: Vec3  # along a strand; not set on anything else
    location: Location
    depths: Long  # these four are of the ray that came, for programs to read: see `Path`
    distance: float
    ray: Short
    bounces: Short
    offset: float
    thickness: float  # of an air gap behind it that counts as closed
    visible: int
    instance: int
    part: Part
    is_front: bool  # whether the side that the ray came from is the outside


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
    surface.offset, surface.location.stretch = offset / squeeze, squeeze * instance.volume


@aside
def _growth(shape: Shape, face: int) -> float:
    """A face's area now, over its area at rest."""
    pack, lane = shape.packs[face >> 3], face & 7
    a, b, c = corner_of(pack, lane, 0), corner_of(pack, lane, 1), corner_of(pack, lane, 2)
    return 0.5 * length(cross(b - a, c - a)) / shape.rest_areas[face]


@aside
def _on_strand(geometry: Geometry, hit: Hit, direction: Vec3, surface: Surface) -> None:
    instance, location = geometry.instances[hit.instance], surface.location
    surface.position, surface.normal, surface.tangent = point_on_strand(
        instance, geometry.shapes[instance.shape], hit, direction
    )
    surface.shading, surface.is_front, surface.offset, surface.thickness = surface.normal, True, 0.0, 0.0
    location.place, location.face, location.stretch, location.patch = hit.place, hit.face, 1.0, NONE
    surface.visible, surface.instance, surface.distance = instance.visible, hit.instance, hit.distance
    surface.part = geometry.parts[instance.first_part]


@kernel
def surface_at_hit(geometry: Geometry, hit: Hit, direction: Vec3, surface: Surface) -> None:
    """Fill in the surface that a ray travelling along `direction` has hit."""
    instance = geometry.instances[hit.instance]
    if hit.face == NONE:
        surface.position = surface.normal = surface.shading = normalize(hit.place)
        surface.offset, size = 1.0, Vec3(1.0)
    elif instance.visible & ON_STRANDS:
        _on_strand(geometry, hit, direction, surface)
        return
    else:
        size = _on_triangle(geometry.shapes[instance.shape], hit, surface)
    surface.offset += dot(abs(surface.normal), size)
    location = surface.location
    location.place, location.face, location.stretch = hit.place, hit.face, 1.0
    surface.thickness, surface.visible = 0.0, instance.visible
    surface.instance, surface.distance = hit.instance, hit.distance
    if not geometry.is_flat:
        _to_world(instance, size, surface)
        if instance.visible & DEFORMING:
            location.stretch *= _growth(geometry.shapes[instance.shape], hit.face)
    surface.offset *= ROUNDING
    surface.part = part_of(geometry, hit)
    location.patch = NONE if surface.part.patch == NONE else instance.first_patch + surface.part.patch
    surface.is_front = not surface.part.is_hollow
    if dot(direction, surface.normal) >= 0.0:
        flip_surface(surface)


@aside
def origin_beyond(geometry: Geometry, hit: Hit, direction: Vec3) -> Vec3:
    """Where a ray starts that goes straight on from a hit."""
    surface = Surface()
    surface_at_hit(geometry, hit, direction, surface)
    return offset_origin(surface, direction)


@kernel
def surface_at_uv(geometry: Geometry, instance: int, face: int, u: float, v: float, surface: Surface) -> None:
    """Fill in a point of a face or a sphere, over whose area `u` and `v` spread evenly."""
    hit = Hit()
    hit.instance, hit.face, hit.distance = instance, face, 0.0
    hit.place = (
        direction_in_cone(Vec3(0.0, 0.0, 1.0), 2.0 * u, v)
        if face == NONE
        else Vec3(v, 1.0 - v, 0.0) * sqrt(u)
    )
    surface_at_hit(geometry, hit, Vec3(0.0), surface)


@kernel
def coordinates_of(location: Location) -> tuple[float, float]:
    """The `u` and `v` for which `surface_at_uv` gives this location."""
    place = location.place
    if location.face == NONE:
        return 0.5 - 0.5 * place.z / length(place), 0.5 + math.atan2(-place.y, -place.x) * (0.5 / PI)
    root = place.x + place.y
    return root * root, place.x / root


@kernel
def flip_surface(surface: Surface) -> None:
    """Describe the same point from the other side."""
    surface.normal = -surface.normal
    surface.shading = -surface.shading
    surface.is_front = not surface.is_front


@kernel
def is_shadowless(surface: Surface) -> bool:
    """Lamps shine straight through glass that casts no shadow, so it must cast no caustic either."""
    return surface.part.body != 0 and not surface.visible & SHADOW_RAY


@kernel
def offset_origin(surface: Surface, direction: Vec3) -> Vec3:
    """The origin of a ray that leaves the surface along `direction`."""
    goes_through = dot(direction, surface.normal) < 0.0
    height = -surface.offset - surface.thickness if goes_through else surface.offset
    return fma(surface.normal, height, surface.position)
