"""What one frame learns of its light paths, kept for the next frames of an animation or of the viewport.

A lesson serves while the settings, the camera, the lamps, and the casters' faces and places are as they were.
Other things may move and materials may change, since a guide that is out of date costs only noise. A missed
overlap costs more, so a frame with no pilot seeks them in its first epoch.

Learning is chaotic: one photon that lands elsewhere changes the guide, and with it every later light path.
So later frames follow the first frame's plan for each epoch, and a caustic that is still keeps its noise.
A frame in which only some casters have moved runs its own pilot, and grafts the others' earlier plans on.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import numpy as np

from ...device import Array
from .plans import Plan
from .stillness import Situation

KEPT = 4  # lessons: the viewport has a sketch and a picture, and a frame may have two views


@dataclass
class Lesson:
    """What a pilot has found, and what the frames since have made of it."""

    plans: list[Plan]  # for each epoch that any of them has reached
    has_overlaps: bool | None  # None if it is not known
    peaks: Array  # these two are as in `Photons`
    outlier_limits: Array
    is_stale: bool = False
    _earlier: list[Plan] = field(default_factory=list)  # these two are as `graft` was given them
    _is_still: Array = field(default_factory=lambda: np.zeros(0, bool))

    def graft(self, earlier: list[Plan], is_still: Array) -> None:
        """Follow another lesson's plans on the roots that are still, up to the first that does not serve."""
        self._earlier, self._is_still = earlier, is_still
        self.plans[0] = self._grafted(0, self.plans[0])

    def _grafted(self, epoch: int, own: Plan) -> Plan:
        if epoch < len(self._earlier) and (plan := own.grafted(self._earlier[epoch], self._is_still)):
            return plan
        self._earlier = []
        return own

    def follow_or_record(self, epoch: int, own: Plan) -> Plan:
        """An earlier frame's plan in place of this frame's own, unless the scene has changed too much.

        That shows from the second epoch on. The first has no picture by which to weigh its variances.
        """
        if not self.is_stale and epoch == len(self.plans):
            self.plans.append(self._grafted(epoch, own))
        else:
            self.is_stale = self.is_stale or not own.is_like(self.plans[epoch])
        return own if self.is_stale else self.plans[epoch].copy()


Piloting = Generator[range, None, Lesson]  # in steps, as a `ProgressiveRender` gives them


class Lessons:
    """The latest few, by the digests of their situations."""

    def __init__(self) -> None:
        self._kept: dict[bytes, tuple[Lesson, Situation]] = {}

    def recall_or_learn(self, situation: Situation, pilot: Callable[[], Piloting]) -> Piloting:
        earlier, before = self._kept.get(situation.digest, (None, situation))
        is_still = situation.still_since(before)
        if earlier and not earlier.is_stale and is_still.all():
            earlier.has_overlaps = earlier.has_overlaps or None  # something else may lie on a caster now
            return earlier
        lesson = yield from pilot()
        if earlier and not earlier.is_stale and is_still.any():
            lesson.graft(earlier.plans, is_still)
        others = [each for each in self._kept.items() if each[0] != situation.digest]
        self._kept = dict(others[1 - KEPT :]) | {situation.digest: (lesson, situation)}
        return lesson
