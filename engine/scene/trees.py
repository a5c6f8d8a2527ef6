"""Drives the tree builder, for triangles and for any other boxes."""

from collections.abc import Iterable

import numpy as np

from ..device import Array, Resident, table_of
from ..kernel.layout import Attribute, Face, Node, Pack, Shape
from ..kernel.tree_build import Build, build_tree
from ..kernel.triangles import Soup, box_triangles, fill_packs
from .pieces import Piece


def _build(boxes: Array, order: Array, leaf_size: int) -> tuple[Array, Array]:
    """Nodes, and the span of `order` in each leaf."""
    count = len(order)
    nodes = Node.zeros(count // (leaf_size + 1) + count // 7 + 2)
    leaves, totals = np.empty((count + 1, 2), "i4"), np.zeros(2, "i4")
    build_tree(
        Resident(
            Build,
            boxes=boxes,
            order=order,
            count=count,
            leaf_size=leaf_size,
            nodes=nodes,
            leaves=leaves,
            totals=totals,
        )
    )
    return nodes[: totals[0]], leaves[: totals[1]].copy()


def tree_over(boxes: Array) -> Array:
    """A tree whose leaves are single boxes, numbered as they are given."""
    packed, order = np.zeros((len(boxes), 8), "f4"), np.arange(len(boxes), dtype="i4")
    packed[:, :3], packed[:, 4:7] = boxes[:, 0], -boxes[:, 1]
    nodes, leaves = _build(packed, order, 1)
    children = nodes["children"]
    children[children < 0] = ~order[leaves[~children[children < 0], 0]]
    return nodes


def root_box(nodes: Array) -> Array:
    planes = nodes["planes"][0]
    return np.array([planes[0::2].min(1), planes[1::2].max(1)])


def build_shape(piece: Piece) -> Resident:
    """A mesh's tree and packs, without the triangles that have no area or no finite place."""
    count = len(piece.triangles)
    soup = Resident(
        Soup,
        points=piece.points,
        corners=piece.triangles,
        normal_indices=piece.normal_indices,
        parts=piece.parts,
        count=count,
    )
    boxes, order = np.empty((count, 8), "f4"), np.empty(count, "i4")
    kept = box_triangles(soup, boxes, order)
    nodes, leaves = _build(boxes, order[:kept], 8)
    del boxes
    packs, faces = Pack.zeros(len(leaves)), Face.zeros(8 * len(leaves))
    fill_packs(soup, order, leaves, len(leaves), packs, faces)
    return Resident(Shape, nodes=nodes, packs=packs, faces=faces, normals=piece.normals)


def with_attributes(shape: Resident, piece: Piece, attributes: Iterable[str]) -> Resident:
    columns = [
        Resident(Attribute, values=piece.attributes[name], is_present=True)
        if name in piece.attributes
        else Resident(Attribute)
        for name in attributes
    ]
    return shape.replace(attributes=table_of(Attribute, columns))
