"""Learns into how many branches eye paths should split, in each tile of the picture.

Beside a caustic lies a shadow, whose only light has bounced and is noisy. The count that minimises variance
× cost is √(a branch's variance / its cost × the whole's cost / its variance) (Rath et al., "EARS:
Efficiency-Aware Russian Roulette and Splitting", 2022).

A picture that will be denoised is not split. Bounced light is what a denoiser cleans best, and the time is
better spent on more camera rays, which its guides and the fine detail need.
"""

import copy
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...device import Array, Device, Resident
from ...kernel.integrators.tuning import MOST_BRANCHES
from ...kernel.photons.records import SplittingGrid
from .tuning import BRANCH_VARIANCE_GAIN, FORGETTING, SPLITTING_TILES


def _smoothed(values: Array) -> Array:
    return np.asarray(sliding_window_view(np.pad(values, 1, "edge"), (3, 3)).sum((2, 3)))


def _forecast(total: int, changes: Array) -> float:
    """A total after some changes. They come from first branches alone, so an outlier could exceed it."""
    return float(max(total + changes.sum(), total / MOST_BRANCHES))


class SplittingLearner:
    """Its tiles are shares of the picture, so what a pilot taught serves a film of any size."""

    def __init__(self, width: int, height: int, is_denoised: bool = False) -> None:
        self._is_denoised = is_denoised
        side = max(np.sqrt(width * height / SPLITTING_TILES), 1)
        rows, columns = (max(int(size / side), 1) for size in (height, width))
        self._sums = np.zeros((2, rows, columns))
        self.resident = Resident(SplittingGrid, rows=rows, columns=columns)
        self._start(np.ones((rows, columns)))

    def copy(self) -> Self:
        """Between epochs."""
        twin = copy.copy(self)
        twin.resident = self.resident.replace(sums=np.zeros_like(self.resident["sums"]))
        return twin

    def _start(self, branches: Array) -> None:
        self.resident.update(branches=branches.astype("i4"), sums=np.zeros(self._sums.shape, "i8"))

    def learn(self, device: Device, variance: int, cost: int) -> None:
        """From the first branches' statistics, and the variance and cost of the whole eye paths."""
        fresh, earlier = device.read(self.resident["sums"]), self.resident["branches"]
        branches = earlier
        if variance and fresh.any() and not self._is_denoised:
            self._sums = self._sums * FORGETTING + fresh
            ratios = _smoothed(self._sums[0]) / np.maximum(_smoothed(self._sums[1]), 1)
            for _ in range(2):
                new_variance = _forecast(variance, fresh[0] * (1 / branches - 1 / earlier))
                new_cost = _forecast(cost, fresh[1] * (branches - earlier))
                branches = np.round(np.sqrt(BRANCH_VARIANCE_GAIN * ratios * new_cost / new_variance)).clip(
                    1, MOST_BRANCHES
                )
        self._start(branches)
