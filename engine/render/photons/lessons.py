"""What one frame learns of its light paths, kept for the next frames of an animation or of the viewport.

A lesson serves while the settings, the camera, the lamps, and the casters' faces and places are as they were.
Other things may move and materials may change, since a guide that is out of date costs only noise. A missed
overlap costs more, so a frame with no pilot seeks them in its first epoch.

Learning is chaotic: one photon that lands elsewhere changes the guide, and with it every later light path.
So later frames follow the first frame's plan for each epoch, and a caustic that is still keeps its noise.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...build.lights.casters import Casters
from ...device import Array, Resident
from ...scene.description import Settings
from .budget import Budget
from .guide import GuideLearner
from .splitting import SplittingLearner

# The factor by which the variance of eye paths or of light paths may change before the plans are out of date.
# Each counts a tenth of the other's too, or one that hardly shows would change by more through chance alone.
STALE_CHANGE, OTHERS_SHARE = 1.5, 0.1
# They are also out of date if this share of the light paths is wanted elsewhere, as for a small new caustic.
STALE_SHIFT = 0.1
KEPT = 4  # lessons: the viewport has a sketch and a picture, and a frame may have two views


class Plan(NamedTuple):
    """For an epoch."""

    guide: GuideLearner
    splits: SplittingLearner
    budget: Budget
    variances: tuple[float, float] = 0, 0  # of the eye paths and of the light paths, in the epoch before

    def copy(self) -> "Plan":
        """For a render that is no pilot, and goes on learning."""
        return self._replace(guide=self.guide.copy(), splits=self.splits.copy())

    def is_like(self, other: "Plan") -> bool:
        """Both must come from an epoch under the same plan."""
        if self.guide.shift_from(other.guide.last_wanted) > STALE_SHIFT:
            return False
        ours, theirs = (np.add(each.variances, OTHERS_SHARE * sum(each.variances)) for each in (self, other))
        return bool((np.maximum(ours, theirs) <= STALE_CHANGE * np.minimum(ours, theirs)).all())


@dataclass
class Lesson:
    """What a pilot has found, and what the frames since have made of it."""

    plans: list[Plan]  # for each epoch that any of them has reached
    has_overlaps: bool | None  # None if it is not known
    peaks: Array  # these two are as in `Photons`
    outlier_limits: Array
    is_stale: bool = False

    def follow_or_record(self, epoch: int, own: Plan) -> Plan:
        """An earlier frame's plan in place of this frame's own, unless the scene has changed too much.

        That shows from the second epoch on. The first has no picture by which to weigh its variances.
        """
        if not self.is_stale and epoch == len(self.plans):
            self.plans.append(own.copy())
            return own
        self.is_stale = self.is_stale or not own.is_like(self.plans[epoch])
        return own if self.is_stale else self.plans[epoch].copy()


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
        self._kept: dict[bytes, Lesson] = {}

    def recall(self, key: bytes) -> Lesson | None:
        lesson = self._kept.get(key)
        if not lesson or lesson.is_stale:
            return None
        lesson.has_overlaps = lesson.has_overlaps or None
        return lesson

    def keep(self, key: bytes, lesson: Lesson) -> None:
        self._kept = dict([*self._kept.items()][1 - KEPT :]) | {key: lesson}
