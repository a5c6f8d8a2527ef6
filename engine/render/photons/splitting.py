"""Learns how many branches and samples of the lamps eye paths should take, in each tile of the picture.

Beside a caustic lies a shadow, whose only light has bounced and is noisy. Under a softbox it is the direct
light that is noisy, and that is cheap to sample again. The count that minimises variance × cost is
√(a sample's variance / its cost × the whole's cost / its variance) (Rath et al., "EARS:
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
from ...kernel.photons.records import LAMP_SAMPLES, SplittingGrid
from .tuning import FORGETTING, SPLITTING_TILES, VARIANCE_EXPONENTS, VARIANCE_GAINS


def _smoothed(sums: Array) -> Array:
    """Over 3 × 3 tiles."""
    padded = np.pad(sums, ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
    return np.asarray(sliding_window_view(sliding_window_view(padded, 3, 1), 3, 2).sum((4, 5)))


def _forecast(total: int, changes: Array) -> float:
    """A total after some changes. They come from single samples, so an outlier could exceed it."""
    return float(max(total + changes.sum(), total / MOST_BRANCHES))


class SplittingLearner:
    """Its tiles are shares of the picture, so what a pilot taught serves a film of any size."""

    def __init__(self, width: int, height: int, is_denoised: bool = False) -> None:
        self._is_denoised = is_denoised
        side = max(np.sqrt(width * height / SPLITTING_TILES), 1)
        rows, columns = (int(np.clip(size / side, 1, SPLITTING_TILES)) for size in (height, width))
        self._sums = np.zeros((2, rows, columns, 2))
        self.resident = Resident(
            SplittingGrid, rows=rows, columns=columns, fewest_lamp_samples=1 if is_denoised else 2
        )
        self._start(np.ones((2, rows, columns)))

    def copy(self) -> Self:
        """Between epochs, for a render that is no pilot."""
        twin = copy.copy(self)
        twin.resident = self.resident.replace(
            sums=np.zeros_like(self.resident["sums"]), fewest_lamp_samples=1
        )
        return twin

    def _start(self, counts: Array) -> None:
        self.resident.update(counts=counts.astype("i4"), sums=np.zeros(self._sums.shape, "i8"))

    def learn(self, device: Device, variance: int, cost: int, iterations: int) -> None:
        """From the single samples' statistics, and the variance and cost of the whole eye paths."""
        fresh, counts = device.read(self.resident["sums"]), self.resident["counts"]
        if variance and fresh.any() and not self._is_denoised:
            earlier = counts.copy()
            earlier[LAMP_SAMPLES] = earlier[LAMP_SAMPLES].clip(self.resident["fewest_lamp_samples"])
            self._sums, counts = self._sums * FORGETTING + fresh, earlier
            smooth = _smoothed(self._sums)
            gains = np.multiply(VARIANCE_GAINS, np.power(float(iterations), VARIANCE_EXPONENTS))
            ratios = gains[:, None, None] * smooth[..., 0] / np.maximum(smooth[..., 1], 1e-3)
            for _ in range(2):
                new_variance = _forecast(variance, fresh[..., 0] * (1 / counts - 1 / earlier))
                new_cost = _forecast(cost, fresh[..., 1] * (counts - earlier))
                counts = np.round(np.sqrt(ratios * new_cost / new_variance)).clip(1, MOST_BRANCHES)
        self._start(counts)
