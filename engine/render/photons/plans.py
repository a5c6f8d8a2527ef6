"""The plan for an epoch's paths, and whether an earlier frame's may stand in for it."""

from typing import NamedTuple

import numpy as np

from ...device import Array
from .budget import Budget
from .guide import GuideLearner
from .splitting import SplittingLearner

# The factor by which the variance of eye paths or of light paths may change before the plans are out of date.
# Each counts a tenth of the other's too, or one that hardly shows would change by more through chance alone.
STALE_CHANGE, OTHERS_SHARE = 1.5, 0.1
# They are also out of date if this share of the light paths is wanted elsewhere, as for a small new caustic.
STALE_SHIFT = 0.1
# The factor by which a graft may miss the best number of light paths. Two pilots of one scene can differ by
# two, and this costs at most a third more time for the same noise.
GRAFT_BUDGET = 3


def _are_within(factor: float, first: tuple[float, float], second: tuple[float, float]) -> bool:
    ours, theirs = (np.add(each, OTHERS_SHARE * sum(each)) for each in (first, second))
    return bool((np.maximum(ours, theirs) <= factor * np.minimum(ours, theirs)).all())


class Plan(NamedTuple):
    guide: GuideLearner
    splits: SplittingLearner
    budget: Budget
    variances: tuple[float, float] = 0, 0  # of the eye paths and of the light paths, in the epoch before

    def copy(self) -> "Plan":
        """For a render that is no pilot, and goes on learning."""
        return self._replace(guide=self.guide.copy(), splits=self.splits.copy())

    def is_like(self, other: "Plan") -> bool:
        """Both must come from an epoch under the same plan."""
        shift = self.guide.shift_from(other.guide.last_wanted)
        return shift <= STALE_SHIFT and _are_within(STALE_CHANGE, self.variances, other.variances)

    def grafted(self, earlier: "Plan", is_still: Array) -> "Plan | None":
        """One that repeats the light paths of the roots that are still. None if that costs too much noise."""
        if not _are_within(GRAFT_BUDGET, self.budget, earlier.budget):
            return None
        guide = self.guide.grafted(earlier.guide, is_still)
        if not guide or self.guide.variance_factor(guide) > STALE_CHANGE:
            return None
        return Plan(guide, earlier.splits, earlier.budget, self.variances)
