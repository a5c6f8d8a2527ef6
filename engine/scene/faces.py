"""Lists of a shape's faces, from which kernels pick by area."""

from typing import NamedTuple

import numpy as np

from ..device import Array, Resident
from ..kernel.layout import NONE
from ..kernel.maths import ALMOST_ONE
from .boxes import group_boxes, lengths
from .geometry import UNIT_BOX


class Faces(NamedTuple):
    """Chosen faces of a shape, in order of part. The other fields have an entry per part present."""

    faces: Array
    cumulative: Array
    parts: Array
    counts: Array
    areas: Array
    boxes: Array


SPHERE = Faces(
    np.zeros(0, "i4"), np.zeros(0, "f4"), np.array([0]), np.array([0]), np.array([4 * np.pi]), UNIT_BOX[None]
)


def corners_of(shape: Resident, faces: Array) -> Array:
    """(faces, corner, axis)."""
    return np.asarray(shape["packs"]["corners"][faces >> 3, :, faces & 7].reshape(-1, 3, 3))


def chosen_faces(shape: Resident | None, is_chosen: Array) -> Faces:
    """Those of the chosen parts. No shape stands for the sphere."""
    if shape is None:
        return SPHERE
    owners = shape["faces"]["part"]
    faces = np.flatnonzero((owners != NONE) & is_chosen[owners])
    faces = faces[np.argsort(owners[faces], kind="stable")]
    parts, groups, counts = np.unique(owners[faces], return_inverse=True, return_counts=True)
    corners = corners_of(shape, faces).astype("f8")
    each = lengths(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2
    areas = np.bincount(groups, each, len(parts)).astype("f8")  # even if there are none
    cumulative = np.cumsum(each / areas[groups]) - groups
    cumulative = np.minimum(cumulative, ALMOST_ONE)
    cumulative[np.cumsum(counts) - 1] = 1
    boxes = group_boxes(np.repeat(groups, 3), corners.reshape(-1, 3), len(parts))
    return Faces(faces.astype("i4"), cumulative.astype("f4"), parts, counts, areas, boxes)
