"""Builds an 8-wide BVH by the binned surface area heuristic (SAH; Wald 2007), over any boxes.

A box is one vector, (low x, y, z, 0, minus high x, y, z, 0), so a union is one `minimum`. Each node splits
its largest child until it has eight, with no binary tree in between.
"""

from typing import Annotated

from ...device import (
    Float8,
    Record,
    Table,
    entry,
    kernel,
    maximum,
    minimum,
    set_lane,
    swap_halves,
    to_float,
    to_int,
)
from ..maths import FAR, NONE
from .records import DONE, BvhNode

BINS = 16  # along each axis. Wald found that more barely improve the tree
SAMPLE = 1024  # boxes, which are enough to choose where any more are split
FULL_NODE = 56  # triangles, which mostly fit in the eight leaves of one node
HALVING_DEPTH = 24  # below this depth spans are halved blindly, which bounds the tree's depth
# The deepest stack: seven siblings on each level, where 28 halvings reach any count of boxes.
MAX_PENDING = 7 * (HALVING_DEPTH + 28) + 1


class BvhBuild(Record):
    """The input, which is reordered, and room for the output."""

    boxes: Table[Float8]
    order: Table[int]
    count: int
    leaf_size: int
    depth: int  # of the root, in a larger tree
    is_root_only: bool  # its children are left as leaves, for trees of their own
    nodes: Table[BvhNode]
    leaves: Table[int]  # the start and stop of each in `order`
    totals: Table[int]  # of nodes and of leaves


class Span(Record):
    """A run of boxes, with their union and the box of their doubled centres."""

    box: Float8
    centres: Float8
    start: int
    stop: int
    node: int
    depth: int


class _Spans(Record):
    pending: Annotated[Table[Span], MAX_PENDING]
    children: Annotated[Table[Span], 8]


class _Bins(Record):
    boxes: Annotated[Table[Float8], 3 * BINS]
    counts: Annotated[Table[int], 3 * BINS]
    costs_above: Annotated[Table[float], BINS]


def most_nodes(count: int, leaf_size: int) -> int:
    """A node has eight children; or only leaves; or over FULL_NODE items, in children that have no more."""
    return count // 7 + count // (leaf_size + 1) + count // FULL_NODE + 2


@kernel
def _area(box: Float8) -> float:
    size = box + swap_halves(box)
    return size[0] * (size[1] + size[2]) + size[1] * size[2]


@kernel
def _measure(build: BvhBuild, span: Span, start: int, stop: int) -> None:
    union, centres = Float8(FAR), Float8(FAR)
    for item in range(start, stop):
        box = build.boxes[item]
        union, centres = minimum(union, box), minimum(centres, box - swap_halves(box))
    span.box, span.centres, span.start, span.stop = union, centres, start, stop


@kernel
def _bin_scale(span: Span) -> Float8:
    return (to_float(BINS) - 0.01) / maximum(-(span.centres + swap_halves(span.centres)), Float8(1e-30))


@kernel
def _cost(build: BvhBuild, box: Float8, count: int) -> float:
    """The SAH cost of a side: its area times its leaves. A pack costs the same however full it is."""
    leaves = (count + 7) >> 3 if build.leaf_size == 8 else count
    return _area(box) * to_float(leaves) if count else FAR


@kernel
def _fill_bins(build: BvhBuild, span: Span, bins: _Bins, stride: int) -> Float8:
    """With one box in every `stride`, whose union is returned."""
    scale, union = _bin_scale(span), Float8(FAR)
    for slot in range(3 * BINS):
        bins.boxes[slot], bins.counts[slot] = Float8(FAR), 0
    for item in range(span.start, span.stop, stride):
        box = build.boxes[item]
        place, union = (box - swap_halves(box) - span.centres) * scale, minimum(union, box)
        for axis in range(3):
            slot = axis * BINS + (to_int(place[axis]) & BINS - 1)  # in range even for a box of NaN
            bins.boxes[slot] = minimum(bins.boxes[slot], box)
            bins.counts[slot] += stride
    return union


@kernel
def _best_plane(build: BvhBuild, span: Span) -> tuple[int, int]:
    """The axis and the first bin above the cheapest split; NONE if all centres coincide."""
    bins = _Bins()
    sampled = _fill_bins(build, span, bins, 1 + (span.stop - span.start) // SAMPLE)
    if _area(sampled) < 0.8 * _area(span.box):  # the sample missed some large or outlying box
        _fill_bins(build, span, bins, 1)
    best_cost, best_axis, best_bin = FAR, NONE, 0
    for axis in range(3):
        box, count = Float8(FAR), 0
        for above in range(BINS - 1, 0, -1):
            box = minimum(box, bins.boxes[axis * BINS + above])
            count += bins.counts[axis * BINS + above]
            bins.costs_above[above] = _cost(build, box, count)
        box, count = Float8(FAR), 0
        for above in range(1, BINS):
            box = minimum(box, bins.boxes[axis * BINS + above - 1])
            count += bins.counts[axis * BINS + above - 1]
            cost = _cost(build, box, count) + bins.costs_above[above]
            if cost < best_cost:
                best_cost, best_axis, best_bin = cost, axis, above
    return best_axis, best_bin


@kernel
def _partition(build: BvhBuild, span: Span, axis: int, above: int) -> int:
    """Move the boxes below the plane to the front, without branching, and return where they end."""
    boxes, order = build.boxes, build.order
    low, scale, middle = span.centres[axis], _bin_scale(span)[axis], span.start
    for item in range(span.start, span.stop):
        box, index = boxes[item], order[item]
        boxes[item], order[item] = boxes[middle], order[middle]
        boxes[middle], order[middle] = box, index
        middle += to_int((box[axis] - box[axis + 4] - low) * scale) < above
    return middle


@kernel
def _is_to_split(build: BvhBuild, parent: Span, size: int, siblings: int) -> bool:
    """A child that fills one node stays whole, unless its leaves fit beside its siblings."""
    if (
        parent.stop - parent.start > FULL_NODE
        and build.leaf_size == 8
        and 8 * (8 - siblings) < size <= FULL_NODE
    ):
        return False
    return size > build.leaf_size


@kernel
def _divide(build: BvhBuild, parent: Span, children: Table[Span]) -> int:
    """Split `parent` into as many as eight children, and return how many."""
    children[0] = parent
    for count in range(1, 8):
        chosen, largest = NONE, -1.0
        for lane in range(count):
            span = children[lane]
            if _is_to_split(build, parent, span.stop - span.start, count) and _area(span.box) > largest:
                chosen, largest = lane, _area(span.box)
        if chosen == NONE:
            return count
        span = children[chosen]
        axis, above = _best_plane(build, span)
        middle = (span.start + span.stop) >> 1
        if axis != NONE and parent.depth < HALVING_DEPTH:
            middle = _partition(build, span, axis, above)
        _measure(build, children[count], middle, span.stop)
        _measure(build, span, span.start, middle)
    return 8


@entry
def build_bvh(build: BvhBuild) -> None:
    spans = _Spans()
    root = spans.pending[0]
    _measure(build, root, 0, build.count)
    root.node, root.depth = 0, build.depth
    pending, nodes, leaves = 1, 1, 0
    while pending:
        pending -= 1
        parent = spans.pending[pending]
        node, depth = build.nodes[parent.node], parent.depth
        count = _divide(build, parent, spans.children) if build.count else 0
        for lane in range(8):
            span = spans.children[lane]
            box = span.box if lane < count else Float8(FAR)
            for axis in range(3):
                set_lane(node.planes, 2 * axis, lane, box[axis])
                set_lane(node.planes, 2 * axis + 1, lane, -box[axis + 4])
            if lane >= count:
                node.children[lane] = DONE
            elif span.stop - span.start > build.leaf_size and not build.is_root_only:
                node.children[lane], span.node, span.depth = nodes, nodes, depth + 1
                spans.pending[pending] = span
                pending, nodes = pending + 1, nodes + 1
            else:
                node.children[lane] = ~leaves
                build.leaves[2 * leaves], build.leaves[2 * leaves + 1] = span.start, span.stop
                leaves += 1
    build.totals[0], build.totals[1] = nodes, leaves
