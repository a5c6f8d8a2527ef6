"""Adaptive sampling's stopping rule, and the variance that it measures on the way."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..device import Array

FEWEST_JUDGED = 16  # samples, before which the variance is taken to be infinite: two halves of 8 say little
BAND = 128  # rows, which at 4K take about one step
TILE = 4  # pixels that stop together. With its neighbours a tile has 144, so one lucky pixel stops nothing
FEWEST_SAMPLES = 32  # before any may stop, so that a light that few paths find has been seen


def tiles(values: Array, side: int) -> Array:
    values = np.pad(values, [(0, -size % side) for size in values.shape], "edge")
    return values.reshape(len(values) // side, side, -1, side)


def around(values: Array) -> Array:
    """Each value's 3 × 3 neighbourhood, as two more axes. Beyond the edge it is zero."""
    return sliding_window_view(np.pad(values, 1), (3, 3))


class Convergence:
    def __init__(self, width: int, height: int) -> None:
        self.stopped_at = np.zeros((height, width), "i4")  # the samples at which each pixel stopped; or 0
        self.variance = np.zeros((height, width), "f4")  # of one sample, if `is_measured`
        self.is_measured = False
        self._earlier = np.zeros((2, height, width), "f4")  # brightness and alpha when last judged

    def judge(self, pixels_in: Callable[[slice], Array], samples: int, threshold: float) -> Iterator[None]:
        """Run it whenever the samples have doubled; it yields after each band of rows.

        The change since the last time estimates the error. A tile stops when it and its neighbours have
        changed by less than threshold × √brightness. Its splats stop with it: MIS weights change from epoch
        to epoch, and add up to one only over the same iterations.
        """
        if 2 * samples < FEWEST_JUDGED:
            return
        errors, (height, width) = [], self.stopped_at.shape
        for band in (slice(top, top + BAND) for top in range(0, height, BAND)):
            pixels, earlier = pixels_in(band), self._earlier[:, band]
            now = pixels[..., :3].clip(0).mean(2), pixels[..., 3]
            change = now - earlier
            if samples >= FEWEST_JUDGED:
                variance = np.minimum(abs(change[0]), 1e15) ** 2 * samples  # within float32
                np.copyto(self.variance[band], variance, where=self.stopped_at[band] == 0)
            error = abs(change[0] + change[1] / 3) / np.sqrt(now[0] + 1e-4)
            errors.append(tiles(error, TILE).max((1, 3)))
            earlier[:] = now
            yield
        self.is_measured = samples >= FEWEST_JUDGED
        if samples >= FEWEST_SAMPLES:
            worst = around(np.vstack(errors)).max((2, 3))
            is_clean = (worst < threshold).repeat(TILE, 0).repeat(TILE, 1)[:height, :width]
            np.copyto(self.stopped_at, samples, where=is_clean & (self.stopped_at == 0))
