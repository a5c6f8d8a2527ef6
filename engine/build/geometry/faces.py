"""Lists of a shape's faces, from which kernels pick by area."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...device import Array, Resident, paged_zeros
from ...kernel.geometry.face_lists import FaceList, list_faces
from ..transforms import UNIT_BOX
from .bvh import root_box


class Faces(NamedTuple):
    """Chosen faces of a shape, in order of part. The other fields have an entry per part present."""

    faces: Array
    cdf: Array
    parts: Array
    counts: Array
    areas: Array
    boxes: Array


FaceLister: TypeAlias = Callable[[Array], Faces]  # given which parts are chosen
USES = 3  # of a shape's lists: for its glowing parts, those that may cast caustics, and those that do
SPHERE = Faces(
    np.zeros(0, "i4"), np.zeros(0, "f4"), np.array([0]), np.array([0]), np.array([4 * np.pi]), UNIT_BOX[None]
)


def corners_of(shape: Resident, faces: Array) -> Array:
    """(faces, corner, axis)."""
    return np.asarray(shape["packs"]["corners"][faces >> 3, :, faces & 7].reshape(-1, 3, 3))


def _listed(shape: Resident, is_chosen: Array) -> Faces:
    if "points" in shape:  # hair, which has no area to sample
        return SPHERE._replace(areas=np.zeros(1), boxes=root_box(shape["nodes"])[None])
    lists, most = FaceList.zeros(len(is_chosen)), len(shape["faces"])
    lists["is_chosen"], faces, cdf = is_chosen, paged_zeros(most, "i4"), paged_zeros(most, "f4")
    listed, parts = list_faces(shape, most, lists, len(lists), faces, cdf), np.flatnonzero(lists["count"])
    found = lists[parts]
    boxes = np.stack([found["low"], found["high"]], 1, dtype="f8")
    return Faces(faces[:listed], cdf[:listed], parts, found["count"], found["area"].astype("f8"), boxes)


def face_lister(shape: Resident) -> FaceLister:
    """It remembers its lists, which spares the later scenes of a store that keeps it."""
    listed = functools.lru_cache(USES)(lambda flags: _listed(shape, np.frombuffer(flags, bool)))
    return lambda is_chosen: listed(is_chosen.astype(bool).tobytes())
