"""BVH traversal, on two levels: a BVH of instances, each with a BVH of triangle packs."""

from typing import Annotated

from ...device import Record, Table, Vec3, fma, inlined, kernel, lowest_bit, prefetch
from ..maths import NONE, apply
from ..scene import KernelScene
from .bvh_build import MAX_PENDING
from .intersect import Slabs, enter_boxes, hit_pack, hit_sphere, shear_of, slabs_of
from .records import DONE, BvhNode, Geometry, Part, Shape


class Hit(Record):
    distance: float  # the ray's t_max, if it met nothing
    instance: int
    face: int
    place: Vec3  # barycentric coordinates; on a sphere, the point in its own space


class _Pending(Record):
    child: int
    distance: float


class TraversalStack(Record):
    """The children still to visit, with the distances at which the ray enters them; the nearest is on top."""

    pending: Annotated[Table[_Pending], MAX_PENDING]


@inlined
def pop(stack: TraversalStack, depth: int, t_max: float) -> tuple[int, int]:
    """The next child within `t_max`, or DONE; and the stack's new depth."""
    while depth:
        depth -= 1
        if stack.pending[depth].distance <= t_max:
            return stack.pending[depth].child, depth
    return DONE, 0


@inlined
def descend(
    nodes: Table[BvhNode],
    ray: Slabs,
    t_max: float,
    stack: TraversalStack,
    child: int,
    depth: int,
    nearest: bool,
) -> tuple[int, int]:
    """Go down from `child` to a leaf whose box the ray meets, or DONE. The other children are pushed.

    If `nearest`, they are pushed in order of distance. An any-hit ray does not need that.
    """
    pending = stack.pending
    while child >= 0:
        node = nodes[child]
        lanes, near = enter_boxes(node, ray, t_max)
        if not lanes:
            child, depth = pop(stack, depth, t_max)
            continue
        lane = lowest_bit(lanes)
        child, lanes = node.children[lane], lanes & (lanes - 1)
        if not lanes:
            continue
        distance, floor = near[lane], depth
        while lanes:
            lane = lowest_bit(lanes)
            other, other_distance, lanes = node.children[lane], near[lane], lanes & (lanes - 1)
            if other_distance < distance:
                child, distance, other, other_distance = other, other_distance, child, distance
            slot = depth
            while nearest and slot > floor and pending[slot - 1].distance < other_distance:
                pending[slot] = pending[slot - 1]
                slot -= 1
            pending[slot].child, pending[slot].distance = other, other_distance
            depth += 1
    return child, depth


@inlined
def _trace_shape(shape: Shape, origin: Vec3, direction: Vec3, hit: Hit, nearest: bool) -> bool:
    stack, slabs, shear = TraversalStack(), slabs_of(origin, direction), shear_of(origin, direction)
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
def _nearest_in_shape(shape: Shape, origin: Vec3, direction: Vec3, hit: Hit) -> bool:
    return _trace_shape(shape, origin, direction, hit, True)


@kernel
def _any_in_shape(shape: Shape, origin: Vec3, direction: Vec3, hit: Hit) -> bool:
    return _trace_shape(shape, origin, direction, hit, False)


@kernel
def _trace_sphere(origin: Vec3, direction: Vec3, hit: Hit) -> bool:
    distance = hit_sphere(origin, direction, 1.0)
    if distance >= hit.distance:
        return False
    hit.distance, hit.face, hit.place = distance, NONE, fma(direction, distance, origin)
    return True


@kernel
def _trace_instances(
    geometry: Geometry, origin: Vec3, direction: Vec3, kind: int, hit: Hit, nearest: bool
) -> None:
    stack, slabs = TraversalStack(), slabs_of(origin, direction)
    child, depth = 0, 0
    while True:
        child, depth = descend(geometry.nodes, slabs, hit.distance, stack, child, depth, True)
        if child == DONE:
            return
        instance = geometry.instances[~child]
        if instance.visible & kind:
            start = apply(instance.to_object, origin - instance.position)
            heading = apply(instance.to_object, direction)
            if instance.shape == NONE:
                found = _trace_sphere(start, heading, hit)
            elif nearest:
                found = _nearest_in_shape(geometry.shapes[instance.shape], start, heading, hit)
            else:
                found = _any_in_shape(geometry.shapes[instance.shape], start, heading, hit)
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
        return _nearest_in_shape(geometry.shapes[0], origin, direction, hit)
    _trace_instances(geometry, origin, direction, kind, hit, True)
    return hit.distance < t_max


@inlined
def any_hit(geometry: Geometry, origin: Vec3, direction: Vec3, t_max: float, kind: int, hit: Hit) -> bool:
    """As `nearest_hit`, but content with the first surface that it comes across."""
    hit.distance, hit.instance = t_max, 0
    if geometry.is_flat:
        return _any_in_shape(geometry.shapes[0], origin, direction, hit)
    _trace_instances(geometry, origin, direction, kind, hit, False)
    return hit.distance < t_max


@kernel
def part_of(geometry: Geometry, hit: Hit) -> Part:
    instance = geometry.instances[hit.instance]
    within = 0 if hit.face == NONE else geometry.shapes[instance.shape].faces[hit.face].part
    return geometry.parts[instance.first_part + within]


@inlined
def is_opaque(scene: KernelScene, hit: Hit) -> bool:
    """Whether a shadow ray must stop here. Most scenes need not fetch the face to tell."""
    return scene.is_all_opaque or not part_of(scene.geometry, hit).is_see_through
