"""Finds what has stayed as it was between two frames, of all that light paths depend on."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...build.lights.casters import Casters, Roots
from ...device import Array, Resident
from ...scene.description import Settings


class Situation(NamedTuple):
    """Of one frame. Nothing that it learns serves a frame with another digest."""

    digest: bytes  # of the settings, the camera, the lamps, and the casters' order and counts of faces
    roots: Roots
    transforms: Array  # a record for each root

    def still_since(self, earlier: "Situation") -> Array:
        """Whether each root has the same shape and place. The digests must be equal."""
        ours, theirs, first = self.roots, earlier.roots, self.roots.patches["first_face"]
        changes = np.append(0, np.cumsum((ours.faces != theirs.faces) | (ours.face_cdf != theirs.face_cdf)))
        is_alike = (changes[first + ours.patches["faces"]] == changes[first]) & (ours.areas == theirs.areas)
        is_in_place = (self.transforms == earlier.transforms) & (ours.centres == theirs.centres).all(1)
        return np.asarray(is_alike & is_in_place)


def situation_of(kernel_scene: Resident, casters: Casters, settings: Settings) -> Situation:
    camera, lamps, patches = kernel_scene["camera"], kernel_scene["lamps"], casters.roots.patches
    whole = hashlib.sha256(repr(replace(settings, threads=0)).encode())
    for values in (
        patches,
        *casters[1:],
        lamps["lamps"],
        lamps.storage["sky"],
        *(camera.storage[name] for name in ("position", "axes", "corner", "pixel", "width", "height")),
    ):
        whole.update(_numbers(np.asarray(values)))
    transforms = kernel_scene["geometry"]["instances"][["to_world", "position"]]
    return Situation(whole.digest(), casters.roots, transforms[patches["instance"]])


def _numbers(values: Array) -> bytes:
    """Without the gaps between a record's fields, which may hold anything."""
    return (
        b"".join(_numbers(values[name]) for name in values.dtype.names)
        if values.dtype.names
        else values.tobytes()
    )
