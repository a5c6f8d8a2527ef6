"""What a pilot teaches, kept so that the next frames of an animation or of the viewport can skip theirs.

A lesson serves while the settings, the camera, the lamps, and the casters' faces and places are as they were.
Other things may move and materials may change, since a guide that is out of date costs only noise, until an
epoch corrects it. A missed overlap costs more, so a frame with no pilot seeks them in its first epoch.
Each frame starts from the lesson itself, and not from the frame before, so what is still keeps its noise.
"""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...build.lights.casters import Casters
from ...device import Array, Resident
from ...scene.description import Settings
from .budget import Budget
from .guide import GuideLearner
from .splitting import SplittingLearner

# Frames that one pilot serves. That saves nearly all of its time, and a door that opens is soon noticed.
MOST_USES = 8
KEPT = 4  # lessons: the viewport has a sketch and a picture, and a frame may have two views


class Lesson(NamedTuple):
    guide: GuideLearner
    splits: SplittingLearner
    budget: Budget
    has_overlaps: bool | None  # None if it is not known
    peaks: Array  # these two are as in `Photons`
    outlier_limits: Array

    def copy(self) -> "Lesson":
        """For a render, which goes on learning."""
        return self._replace(guide=self.guide.copy(), splits=self.splits.copy(), peaks=self.peaks.copy())


def circumstances(kernel_scene: Resident, casters: Casters, settings: Settings) -> bytes:
    """A digest of all that must be the same for a lesson to serve."""
    camera, lamps = kernel_scene["camera"], kernel_scene["lamps"]
    placed = kernel_scene["geometry"]["instances"][casters.roots.patches["instance"]]
    whole = hashlib.sha256(repr(replace(settings, threads=0)).encode())
    for values in (
        *casters.roots,
        *casters[1:],
        placed["to_world"],
        placed["position"],
        lamps["lamps"],
        lamps.storage["sky"],
        *(camera.storage[name] for name in ("position", "axes", "corner", "pixel", "width", "height")),
    ):
        whole.update(_numbers(np.asarray(values)))
    return whole.digest()


def _numbers(values: Array) -> bytes:
    """Without the gaps between a record's fields, which may hold anything."""
    return (
        b"".join(_numbers(values[name]) for name in values.dtype.names)
        if values.dtype.names
        else values.tobytes()
    )


class Lessons:
    """The latest few, by their circumstances."""

    def __init__(self) -> None:
        self._kept: dict[bytes, list[Lesson]] = {}

    def recall(self, key: bytes) -> Lesson | None:
        uses = self._kept.get(key)
        return uses.pop().copy() if uses else None

    def keep(self, key: bytes, lesson: Lesson) -> None:
        kept = lesson.copy()._replace(has_overlaps=lesson.has_overlaps or None)
        self._kept = dict([*self._kept.items()][1 - KEPT :]) | {key: [kept] * (MOST_USES - 1)}
