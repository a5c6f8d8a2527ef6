"""Transforms, boxes and vectors on the host. A box is (low, high) along the last axis but one."""

import numpy as np

from ..device import Array

UNIT_BOX = np.array([[-1.0] * 3, [1.0] * 3])
MOST_PAIRS = 1 << 19  # of boxes, which take some 20 ms and 20 MB to compare


def moved_points(transforms: Array, points: Array) -> Array:
    """Every point under every transform: (transforms, points, 3)."""
    return points @ transforms[:, :3, :3].swapaxes(1, 2) + transforms[:, None, :3, 3]


def moved_boxes(transforms: Array, boxes: Array) -> Array:
    """Every box under every transform, grown to allow for rounding: (transforms, boxes, 2, 3).

    Here and above, there may be a separate list for each transform.
    """
    centres = moved_points(transforms, boxes.mean(-2, dtype="f8"))
    reach = (boxes[..., 1, :] - boxes[..., 0, :]) / 2 @ abs(transforms[:, :3, :3]).swapaxes(1, 2)
    reach += 1e-6 * (abs(centres) + reach)
    return np.stack([centres - reach, centres + reach], 2)


def group_boxes(groups: Array, points: Array, count: int) -> Array:
    """The box round each group's points."""
    boxes = np.full((2, 3, count), np.inf, points.dtype)
    for axis in range(3):
        np.minimum.at(boxes[0, axis], groups, points[:, axis])
        np.minimum.at(boxes[1, axis], groups, -points[:, axis])
    boxes[1] *= -1
    return boxes.transpose(2, 0, 1)


def may_touch(low: Array, high: Array) -> Array:
    """Whether each box meets another, by sweep and prune. All may, if too many pairs are left to compare."""
    sweeps = []
    for axis in range(3):
        order = np.argsort(low[:, axis])
        later = np.searchsorted(low[order, axis], high[order, axis], "right") - np.arange(len(low)) - 1
        sweeps.append((order, later.clip(0)))
    order, later = min(sweeps, key=lambda each: each[1].sum(dtype="i8"))
    if later.sum(dtype="i8") > MOST_PAIRS:
        return np.ones(len(low), bool)
    first = np.arange(len(low)).repeat(later)
    second = first + 1 + np.arange(len(first)) - (np.cumsum(later) - later).repeat(later)
    for starts, ends in zip(low[order].T.copy(), high[order].T.copy(), strict=True):
        meets = (starts[first] <= ends[second]) & (starts[second] <= ends[first])
        first, second = first[meets], second[meets]
    touches = np.zeros(len(low), bool)
    touches[order[first]] = touches[order[second]] = True
    return touches


def group_sums(groups: Array, vectors: Array, count: int) -> Array:
    return np.stack([np.bincount(groups, column, count) for column in vectors.T], 1)


def cofactors(transforms: Array) -> Array:
    """The matrices that carry normals: the inverse transposes, times the determinants."""
    rows = transforms[..., :3, :3]
    after, before = rows[..., [1, 2, 0], :], rows[..., [2, 0, 1], :]
    return np.asarray(
        after[..., [1, 2, 0]] * before[..., [2, 0, 1]] - after[..., [2, 0, 1]] * before[..., [1, 2, 0]]
    )


def determinants(transforms: Array) -> Array:
    return np.asarray(np.linalg.det(transforms[..., :3, :3]))


def lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def unit(vectors: Array) -> Array:
    """Zero vectors stay zero."""
    return np.asarray(vectors / np.maximum(lengths(vectors), 1e-30)[..., None])


def set_axes(axes: Array, matrices: Array) -> None:
    """Fill `Axes` records from the columns of matrices."""
    for column, name in enumerate("xyz"):
        axes[name] = matrices[..., :3, column]


def vertex_normals(points: Array, triangles: Array) -> Array:
    """Weighted by angle, so that a sharp corner moves away from all its faces."""
    corners = np.take(points, triangles, 0)
    sides = corners[:, [1, 2, 0]] - corners
    normals = np.cross(sides[:, 0], sides[:, 1])
    angles = np.arctan2(lengths(normals)[:, None], -np.einsum("tci,tci->tc", sides, sides[:, [2, 0, 1]]))
    weighted = angles[..., None] * unit(normals)[:, None]
    return unit(group_sums(triangles.ravel(), weighted.reshape(-1, 3), len(points)))
