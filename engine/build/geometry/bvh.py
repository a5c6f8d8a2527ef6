"""Drives the BVH builder, for triangles and for any other boxes."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ...device import Array, Resident, Workers, paged_zeros, table_of
from ...kernel.geometry.bvh_build import BvhBuild, build_bvh, most_nodes
from ...kernel.geometry.records import DONE, Attribute, BvhNode, Face, Shape, TrianglePack
from ...kernel.geometry.triangles import box_triangles, fill_packs
from .pieces import Piece, soup_of

LARGE = 20_000  # boxes, above which the root's branches are built on several threads. Fewer take milliseconds
SMALL = 2000  # triangles, up to which a mesh takes more of Python's time than of its kernels'


def is_leaf(children: Array) -> Array:
    return (children < 0) & (children != DONE)


def _build(
    boxes: Array, order: Array, leaf_size: int, depth: int = 0, is_root_only: bool = False
) -> tuple[Array, Array]:
    """Nodes, and the span of `order` in each leaf."""
    count = len(order)
    nodes = paged_zeros(most_nodes(count, leaf_size), BvhNode.dtype())
    leaves, totals = paged_zeros(count + 1, ("i4", 2)), np.zeros(2, "i4")
    tables = dict(boxes=boxes, order=order, nodes=nodes, leaves=leaves, totals=totals)
    build_bvh(
        Resident(BvhBuild, count=count, leaf_size=leaf_size, depth=depth, is_root_only=is_root_only, **tables)
    )
    used = BvhNode.zeros(totals[0])
    used[:] = nodes[: totals[0]]
    return used, leaves[: totals[1]].copy()


def _build_branches(boxes: Array, order: Array, workers: Workers) -> tuple[Array, Array]:
    """As `_build`, for packs of triangles."""
    root, spans = _build(boxes, order, 8, is_root_only=True)
    branches = workers.map(lambda span: _build(boxes[slice(*span)], order[slice(*span)], 8, 1), spans)
    nodes, node_count, leaf_count = BvhNode.zeros(1 + sum(len(own) for own, _ in branches)), 1, 0
    nodes[0] = root[0]
    for lane, (own, leaves) in enumerate(branches):
        children = own["children"]
        children += np.where(is_leaf(children), -leaf_count, node_count * (children > 0))
        nodes["children"][0, lane], nodes[node_count : node_count + len(own)] = node_count, own
        leaves += spans[lane, 0]
        node_count, leaf_count = node_count + len(own), leaf_count + len(leaves)
    return nodes, np.concatenate([leaves for _, leaves in branches])


def bvh_of_packed(boxes: Array, labels: Array) -> Array:
    """A BVH whose leaves are single boxes, known by their labels. Both arrays are reordered."""
    nodes, leaves = _build(boxes, labels, 1)
    children = nodes["children"]
    children[is_leaf(children)] = ~labels[leaves[~children[is_leaf(children)], 0]]
    return nodes


def packed_boxes(boxes: Array) -> Array:
    """As the kernels have them."""
    packed = np.zeros((len(boxes), 8), "f4")
    packed[:, :3], packed[:, 4:7] = boxes[:, 0], -boxes[:, 1]
    return packed


def bvh_over(boxes: Array) -> Array:
    """The same for boxes as the host has them, numbered as they are given."""
    return bvh_of_packed(packed_boxes(boxes), np.arange(len(boxes), dtype="i4"))


def root_box(nodes: Array) -> Array:
    planes = nodes["planes"][0]
    return np.array([planes[0::2].min(1), planes[1::2].max(1)])


class Packing(NamedTuple):
    """What `fill_packs` needs to fill a shape's packs again."""

    soup: Resident
    order: Array
    leaves: Array


def build_shape(piece: Piece, workers: Workers) -> tuple[Resident, Packing]:
    """A mesh's BVH and packs, without the triangles that have no area or no finite place."""
    count, soup = len(piece.triangles), soup_of(piece)
    boxes, order = paged_zeros(count, ("f4", 8)), paged_zeros(count, "i4")
    order = order[: box_triangles(soup, boxes, order)]
    nodes, leaves = _build_branches(boxes, order, workers) if count > LARGE else _build(boxes, order, 8)
    del boxes
    packs, faces = TrianglePack.zeros(len(leaves)), Face.zeros(8 * len(leaves))
    launch = workers.launch if count > LARGE else workers.launch_in_order
    launch(fill_packs, range(len(leaves)), soup, order, leaves, packs, faces)
    shape = Resident(Shape, nodes=nodes, packs=packs, faces=faces, normals=piece.normals)
    return shape, Packing(soup, order, leaves)


def with_attributes(shape: Resident, given: Mapping[str, Array], attributes: Collection[str]) -> Resident:
    if not attributes:
        return shape
    columns = [
        Resident(Attribute, values=given[name], is_present=True) if name in given else Resident(Attribute)
        for name in attributes
    ]
    return shape.replace(attributes=table_of(Attribute, columns))
