"""BVH traversal, on two levels: a BVH of instances, each with a BVH of triangle packs."""

from ...device import Table, Vec3, aside, fma, inlined, kernel, prefetch, rest_of, stage
from ..maths import NONE, apply
from ..rays import ON_STRANDS
from ..scene import KernelScene
from .descent import Pending, TraversalStack, descend, pop
from .intersect import hit_pack, hit_sphere, shear_of, slabs_of
from .records import DONE, Geometry, Hit, Part, Shape
from .strands import trace_strands


@inlined
def _trace_shape(
    shape: Shape, origin: Vec3, direction: Vec3, hit: Hit, stack: Table[Pending], nearest: bool
) -> bool:
    slabs, shear = slabs_of(origin, direction), shear_of(origin, direction)
    nodes, packs, t_max = shape.nodes, shape.packs, hit.distance
    child, depth, found = 0, 0, False
    while True:
        child, depth = descend(nodes, slabs, t_max, stack, child, depth, nearest)
        if child == DONE:
            return found
        lane, t_max, u, v = hit_pack(packs[~child], shear, t_max)
        if lane != NONE:
            hit.distance, hit.face, hit.place, found = t_max, 8 * ~child + lane, Vec3(u, v, 0.0), True
            if not nearest:
                return True
            prefetch(shape.faces[hit.face])
        child, depth = pop(stack, depth, t_max)


@kernel
def _nearest_in_shape(shape: Shape, origin: Vec3, direction: Vec3, hit: Hit, stack: Table[Pending]) -> bool:
    return _trace_shape(shape, origin, direction, hit, stack, True)


@kernel
def _any_in_shape(shape: Shape, origin: Vec3, direction: Vec3, hit: Hit, stack: Table[Pending]) -> bool:
    return _trace_shape(shape, origin, direction, hit, stack, False)


@kernel
def _trace_sphere(origin: Vec3, direction: Vec3, hit: Hit) -> bool:
    distance = hit_sphere(origin, direction, 1.0)
    if distance >= hit.distance:
        return False
    hit.distance, hit.face, hit.place = distance, NONE, fma(direction, distance, origin)
    return True


@stage
def _trace_mesh(shape: Shape, origin: Vec3, direction: Vec3, hit: Hit, nearest: bool) -> bool:
    stack = TraversalStack().pending
    if nearest:
        return _nearest_in_shape(shape, origin, direction, hit, stack)
    return _any_in_shape(shape, origin, direction, hit, stack)


@aside
def _trace_instances(
    geometry: Geometry, origin: Vec3, direction: Vec3, kind: int, hit: Hit, nearest: bool
) -> None:
    stack, slabs = TraversalStack().pending, slabs_of(origin, direction)
    child, depth = 0, 0
    while True:
        child, depth = descend(geometry.nodes, slabs, hit.distance, stack, child, depth, True)
        if child == DONE:
            return
        instance = geometry.instances[~child]
        if instance.visible & kind:
            start = apply(instance.to_object, origin - instance.position)
            heading, rest = apply(instance.to_object, direction), rest_of(stack, depth)
            if instance.shape == NONE:
                found = _trace_sphere(start, heading, hit)
            elif instance.visible & ON_STRANDS:
                found = trace_strands(geometry.shapes[instance.shape], start, heading, hit, rest, nearest)
            elif nearest:
                found = _nearest_in_shape(geometry.shapes[instance.shape], start, heading, hit, rest)
            else:
                found = _any_in_shape(geometry.shapes[instance.shape], start, heading, hit, rest)
            if found:
                hit.instance = ~child
                if not nearest:
                    return
        child, depth = pop(stack, depth, hit.distance)


@inlined
def nearest_hit(geometry: Geometry, origin: Vec3, direction: Vec3, t_max: float, kind: int, hit: Hit) -> bool:
    """Find the closest surface within `t_max` that a ray of this kind can see."""
    hit.distance, hit.instance = t_max, 0
    if geometry.is_flat:
        return _trace_mesh(geometry.shapes[0], origin, direction, hit, True)
    _trace_instances(geometry, origin, direction, kind, hit, True)
    return hit.distance < t_max


@inlined
def any_hit(geometry: Geometry, origin: Vec3, direction: Vec3, t_max: float, kind: int, hit: Hit) -> bool:
    """As `nearest_hit`, but content with the first surface that it comes across."""
    hit.distance, hit.instance = t_max, 0
    if geometry.is_flat:
        return _trace_mesh(geometry.shapes[0], origin, direction, hit, False)
    _trace_instances(geometry, origin, direction, kind, hit, False)
    return hit.distance < t_max


@kernel
def nearest_on_instance(
    geometry: Geometry, number: int, origin: Vec3, direction: Vec3, t_max: float, hit: Hit
) -> bool:
    """As `nearest_hit`, but blind to all but one instance, which is not hair."""
    instance, hit.distance, hit.instance = geometry.instances[number], t_max, number
    start, heading = (
        apply(instance.to_object, origin - instance.position),
        apply(instance.to_object, direction),
    )
    if instance.shape == NONE:
        return _trace_sphere(start, heading, hit)
    return _trace_mesh(geometry.shapes[instance.shape], start, heading, hit, True)


@kernel
def part_of(geometry: Geometry, hit: Hit) -> Part:
    instance = geometry.instances[hit.instance]
    has_faces = hit.face != NONE and not instance.visible & ON_STRANDS
    within = geometry.shapes[instance.shape].faces[hit.face].part if has_faces else 0
    return geometry.parts[instance.first_part + within]


@inlined
def is_opaque(scene: KernelScene, hit: Hit) -> bool:
    """Whether a shadow ray must stop here. Most scenes need not fetch the face to tell."""
    return scene.is_all_opaque or not part_of(scene.geometry, hit).is_see_through
