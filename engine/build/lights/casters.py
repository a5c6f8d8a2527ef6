"""The surfaces that light paths may start on, and the lamps that they may come from."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...device import Array
from ...kernel.lights.records import LampKind
from ...kernel.maths import NONE
from ...kernel.photons.records import Patch
from ...kernel.rays import SHADOW_RAY
from ..geometry.instances import Built, Group
from ..transforms import determinants, lengths, moved_boxes
from .mesh_lights import is_on_strands

MOST_BINS = 1 << 20  # of the emission guide, past which lamps share fewer groups
MOST_ALONE = 16  # lamps with a group of their own: more than a studio set has
# The slope of a beam's edge, 22°. Wider beams light enough of a caster to be found unaided.
STEEPEST_PROBED = 0.4


class Roots(NamedTuple):
    """The roots of the emission guide's patch trees: one for each casting part of each instance."""

    patches: Array
    areas: Array  # in the object's own space
    stretches: Array  # about the area in the world over that
    centres: Array
    radii: Array
    faces: Array
    face_cdf: Array


class Casters(NamedTuple):
    roots: Roots
    lamps: Array  # the strongest first
    group_starts: Array  # where each starts in `lamps`, and where the last one ends
    beams: Array  # the lamps whose light is narrow


def _casting_groups(built: Built, casts: list[Array]) -> Iterator[tuple[Group, Array]]:
    """With their parts that cast. Linked duplicates become one group, and so share a list of faces."""
    bodies, visible = built.geometry["parts"]["body"], built.geometry["instances"]["visible"]
    chosen = [
        (
            group,
            flags if visible[group.instances[0]] & SHADOW_RAY else flags & (bodies[group.parts] == 0).all(0),
        )
        for group, flags in zip(built.groups, casts, strict=True)
    ]  # without shadows, bodies cast nothing: see `is_shadowless`
    for _, run in itertools.groupby(chosen, lambda each: (each[0].faces_of, each[1].tobytes())):
        groups, flags = zip(*run, strict=True)
        if flags[0].any():
            names = "transforms", "instances", "parts"
            tables = {name: np.concatenate([getattr(each, name) for each in groups]) for name in names}
            yield groups[0]._replace(**tables), flags[0]


def _roots(built: Built, casts: list[Array]) -> Roots | None:
    """Also gives the parts and the instances their numbers."""
    parts, instances = built.geometry["parts"], built.geometry["instances"]
    blocks, patch_count, face_count = [], 0, 0
    for group, is_chosen in _casting_groups(built, casts):
        found = group.faces_of(is_chosen)
        shape = len(group.instances), len(found.parts)
        patches = Patch.zeros(shape[0] * shape[1]).reshape(shape)
        patches["uv_box"], patches["instance"] = (0, 0, 1, 1), group.instances[:, None]
        patches["faces"] = found.counts
        patches["first_face"] = face_count + np.cumsum(found.counts) - found.counts
        parts["patch"][group.parts[:, found.parts]] = np.arange(shape[1])
        instances["first_patch"][group.instances] = patch_count + shape[1] * np.arange(shape[0])
        boxes = moved_boxes(group.transforms, found.boxes).reshape(-1, 2, 3)
        stretches = np.repeat(abs(determinants(group.transforms)) ** (2 / 3), shape[1])
        places = boxes.mean(1), lengths(boxes[:, 1] - boxes[:, 0]) / 2
        blocks.append(Roots(patches.ravel(), np.tile(found.areas, shape[0]), stretches, *places, *found[:2]))
        patch_count, face_count = patch_count + patches.size, face_count + len(found.faces)
    if not patch_count:
        return None
    return Roots(*(np.concatenate(column, dtype=column[0].dtype) for column in zip(*blocks, strict=True)))


def _group_starts(lamps: int, roots: int) -> Array:
    """The strongest lamps have a group each, and the rest share groups that double in size."""
    most = max(MOST_BINS // roots, 1)
    starts = np.concatenate([np.arange(MOST_ALONE), MOST_ALONE + (1 << np.arange(32, dtype="i8")) - 1])
    return np.append(starts[starts < lamps][:most], lamps).astype("i4")


def find_casters(built: Built, casts: list[Array], lamps: Array, intensities: Array) -> Casters | None:
    """None if nothing can make a caustic. `casts` flags each group's parts. Gives lamps their groups."""
    lamps["guide_group"] = NONE
    order = np.lexsort([-intensities, lamps["kind"] < LampKind.SUN]).astype("i4")
    order = order[lamps["casts_shadow"][order] != 0]  # the light of the others gets past glass already
    order = order[~is_on_strands(lamps)[order]]
    roots = _roots(built, casts) if len(order) else None
    if roots is None:
        return None
    group_starts = _group_starts(len(order), len(roots.patches))
    lamps["guide_group"][order] = np.repeat(np.arange(len(group_starts) - 1), np.diff(group_starts))
    slopes = lamps["beam_slope"][order]
    return Casters(roots, order, group_starts, order[(slopes > 0) & (slopes < STEEPEST_PROBED)])
