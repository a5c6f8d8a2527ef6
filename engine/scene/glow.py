"""Glowing meshes as lamps: one for each glowing part of each instance."""

from typing import NamedTuple

import numpy as np

from ..device import Array, Resident
from ..kernel import layout
from ..kernel.layout import NONE, LampKind
from .boxes import determinants, group_boxes, lengths, moved_boxes
from .description import Rays
from .geometry import UNIT_BOX, Built


class Glow(NamedTuple):
    lamps: Array
    boxes: Array
    intensities: Array
    faces: Array
    cumulative: Array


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


def _faces(shape: Resident, is_chosen: Array) -> Faces:
    owners = shape["faces"]["part"]
    faces = np.flatnonzero((owners != NONE) & is_chosen[owners])
    faces = faces[np.argsort(owners[faces], kind="stable")]
    parts, groups, counts = np.unique(owners[faces], return_inverse=True, return_counts=True)
    corners = corners_of(shape, faces).astype("f8")
    each = lengths(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2
    areas = np.bincount(groups, each, len(parts))
    cumulative = np.cumsum(each / areas[groups]) - groups
    boxes = group_boxes(np.repeat(groups, 3), corners.reshape(-1, 3), len(parts))
    return Faces(faces.astype("i4"), cumulative.astype("f4"), parts, counts, areas, boxes)


def gather_glow(built: Built, emissions: Array) -> Glow:
    """Make the lamps, and give the parts their numbers. `emissions` has a colour per material."""
    parts, instances = built.geometry["parts"], built.geometry["instances"]
    blocks = [Glow(layout.Lamp.zeros(0), np.zeros((0, 2, 3)), np.zeros(0), SPHERE.faces, SPHERE.cumulative)]
    lamp_count = face_count = 0
    for group in built.groups:
        colours = emissions[parts["material"][group.parts[0]]]
        if not colours.any():
            continue
        found = _faces(group.shape, colours.any(1)) if group.shape else SPHERE
        shape = len(group.instances), len(found.parts)
        lamps = layout.Lamp.zeros(shape[0] * shape[1]).reshape(shape)
        boxes = moved_boxes(group.transforms, found.boxes)
        lamps["kind"], lamps["spectrum"], lamps["casts_shadow"] = LampKind.MESH, 1, True
        lamps["colour"], lamps["size"], lamps["position"] = colours[found.parts], found.areas, boxes.mean(2)
        lamps["instance"] = group.instances[:, None]
        lamps["visible"] = instances["visible"][group.instances, None] & int(Rays.ALL)
        lamps["faces"], lamps["first_face"] = (
            found.counts,
            face_count + np.cumsum(found.counts) - found.counts,
        )
        parts["lamp"][group.parts[:, found.parts]] = lamp_count + np.arange(lamps.size).reshape(shape)
        stretch = np.maximum(abs(determinants(group.transforms)), 1e-30) ** (2 / 3)
        intensities = stretch[:, None] * found.areas / 2 * abs(colours[found.parts]).mean(1)
        blocks.append(Glow(lamps.ravel(), boxes.reshape(-1, 2, 3), intensities.ravel(), *found[:2]))
        lamp_count, face_count = lamp_count + lamps.size, face_count + len(found.faces)
    return Glow(*(np.concatenate(column, dtype=column[0].dtype) for column in zip(*blocks, strict=True)))
