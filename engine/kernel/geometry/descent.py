"""The walk down a BVH to the leaves whose boxes a ray meets, whatever those leaves hold."""

from typing import Annotated

from ...device import Record, Room, Table, inlined, lowest_bit
from .bvh_build import MAX_PENDING
from .intersect import Slabs, enter_boxes
from .records import DONE, BvhNode

# Usually enough for a million triangles among some dozens of objects. A tree's level takes up to seven.
PENDING = Room(80, 2 * MAX_PENDING)


class Pending(Record):
    child: int
    distance: float


class TraversalStack(Record):
    """The children still to visit, with the distances at which the ray enters them; the nearest is on top.

    An instance's BVH goes on where the top level's entries end.
    """

    pending: Annotated[Table[Pending], PENDING]


@inlined
def pop(stack: Table[Pending], depth: int, t_max: float) -> tuple[int, int]:
    """The next child within `t_max`, or DONE; and the stack's new depth."""
    while depth:
        depth -= 1
        if stack[depth].distance <= t_max:
            return stack[depth].child, depth
    return DONE, 0


@inlined
def descend(
    nodes: Table[BvhNode],
    ray: Slabs,
    t_max: float,
    stack: Table[Pending],
    child: int,
    depth: int,
    nearest: bool,
) -> tuple[int, int]:
    """Go down from `child` to a leaf whose box the ray meets, or DONE. The other children are pushed.

    If `nearest`, they are pushed in order of distance. An any-hit ray does not need that.
    """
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
            while nearest and slot > floor and stack[slot - 1].distance < other_distance:
                stack[slot] = stack[slot - 1]
                slot -= 1
            stack[slot].child, stack[slot].distance = other, other_distance
            depth += 1
    return child, depth
