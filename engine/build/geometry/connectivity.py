"""Which triangles of a mesh hang together, and which way each must face, in linear time."""

from typing import NamedTuple

import numpy as np

from ...device import Array
from ...kernel.geometry.topology import join_items, label_keys
from ...kernel.maths import NONE

WELD = 2e-6  # of a mesh's size: a few times the rounding of float32 vertices that an exporter has split


class Connectivity(NamedTuple):
    kept: Array  # the triangles that welding has not collapsed; the rest is about these
    corners: Array  # their welded vertices
    shells: Array  # of each, counted from 0
    flips: Array  # which to turn over, so that each shell faces one way
    loose: Array  # the edges (3 × triangle + corner) that have no single partner


def label_rows(*columns: Array) -> Array:
    """For each row of up to four integers, the index of the first row that equals it."""
    count = len(columns[0])
    keys, labels = np.zeros((count, 4), "u4"), np.empty(count, "i4")
    for index, column in enumerate(columns):
        keys[:, index] = column
    slots = np.full(1 << (count + count // 2).bit_length(), NONE, "i4")
    label_keys(keys, count, slots, len(slots) - 1, labels)
    return labels


def numbered(labels: Array) -> tuple[Array, Array]:
    """Labels that point at a group's first item, as group numbers; and those first items."""
    is_first = labels == np.arange(len(labels))
    return (np.cumsum(is_first, dtype="i4") - 1)[labels], np.flatnonzero(is_first)


def join(links: Array, count: int) -> tuple[Array, Array]:
    """Each item's first relative under rows of (item, item, flip), and whether it is flipped."""
    parents, flips = np.arange(count, dtype="i4"), np.zeros(count, "i4")
    join_items(np.ascontiguousarray(links, "i4"), len(links), parents, flips, count)
    return parents, flips.astype(bool)


def edge_ends(triangles: Array) -> tuple[Array, Array]:
    return triangles.ravel(), triangles[:, [1, 2, 0]].ravel()


def label_edges(starts: Array, ends: Array, *more: Array) -> tuple[Array, Array]:
    """Each edge's label, whichever way it runs, and how many edges share that."""
    labels = label_rows(np.minimum(starts, ends), np.maximum(starts, ends), *more)
    return labels, np.bincount(labels)[labels]


def _weld(points: Array, vertices: Array) -> Array:
    """For every point, the one that stands for it. Two grids catch pairs that straddle a cell."""
    near = points[vertices].astype("f8")
    near -= near.min(0)
    cells = near / max(WELD * near.max(), 1e-30)
    own = np.arange(len(vertices))
    links = [
        np.stack([own, label_rows(*(cells + shift).astype("u4").T), 0 * own], 1) for shift in (0.25, 0.75)
    ]
    welded = np.arange(len(points), dtype="i4")
    welded[vertices] = vertices[join(np.concatenate(links), len(vertices))[0]]
    return welded


def _pair(edges: Array, starts: Array, labels: Array, counts: Array) -> tuple[Array, Array]:
    """Links between the triangles of edges that come in twos, and the other edges."""
    seconds = np.flatnonzero((counts == 2) & (labels != np.arange(len(labels))))
    firsts = labels[seconds]
    links = np.stack([edges[firsts] // 3, edges[seconds] // 3, starts[firsts] == starts[seconds]], 1)
    return links, edges[counts != 2]


def connect(points: Array, triangles: Array, slots: Array) -> Connectivity:
    """Pair edges as modelled; then by position within a material; then by position alone.

    That order keeps a liquid apart from the glass that it touches, even in one mesh.
    """
    kept, corners = np.arange(len(triangles)), triangles
    starts, ends = edge_ends(triangles)
    labels, counts = label_edges(starts, ends)
    if (counts != 2).any():
        is_open = np.zeros(len(points), bool)
        is_open[starts[counts != 2]] = is_open[ends[counts != 2]] = True
        corners = _weld(points, np.flatnonzero(is_open))[triangles]
        kept = np.flatnonzero((corners != corners[:, [1, 2, 0]]).all(1))
        if len(kept) < len(triangles):
            corners, slots = corners[kept], slots[kept]
            starts, ends = edge_ends(triangles[kept])
            labels, counts = label_edges(starts, ends)
    modelled, loose = _pair(np.arange(len(starts), dtype="i4"), starts, labels, counts)
    starts, ends = edge_ends(corners)
    alike, loose = _pair(loose, starts[loose], *label_edges(starts[loose], ends[loose], slots[loose // 3]))
    unlike, loose = _pair(loose, starts[loose], *label_edges(starts[loose], ends[loose]))
    # Faces of one material that crowd an edge are one body, and are trusted to face the right way.
    labels = label_edges(starts[loose], ends[loose], slots[loose // 3])[0]
    crowded = np.stack([loose[labels] // 3, loose // 3, 0 * loose], 1)
    roots, flips = join(np.concatenate([modelled, alike, unlike, crowded]), len(kept))
    return Connectivity(kept, corners, numbered(roots)[0], flips, loose)
