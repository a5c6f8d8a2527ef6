"""The film's sums of splats, which land anywhere and from any thread, and so are kept in fixed point."""

import numpy as np

from ...device import Array, Device, paged_zeros
from ...kernel.camera.splats import SQUARE_SCALE
from ..outliers import lengths

# The brightest splat so far is about 2 ** SPLAT_BITS in fixed point. That leaves 31 bits for a pixel's sum,
# and 32 for fainter splats. The unit changes only once it is wrong by more than SPLAT_SLACK bits.
SPLAT_BITS, SPLAT_SLACK = 32, 6


class Splats:
    """The arrays are `Photons.splats`, `Photons.splat_outliers` and `Photons.splat_squares`."""

    def __init__(
        self, device: Device, stopped_at: Array, rows: int, outlier_rows: int, has_squares: bool
    ) -> None:
        self._device, self._stopped_at = device, stopped_at
        self.sums = np.zeros((*stopped_at.shape, rows, 3), "i8")
        self.outliers = paged_zeros(stopped_at.size * outlier_rows, ("i8", 4)).reshape(
            *stopped_at.shape, outlier_rows, 4
        )  # most stay zero
        self.squares = np.zeros((*stopped_at.shape, int(has_squares), 1), "i8")
        self.unit, self.iterations = 2.0**SPLAT_BITS, 0.0

    def fit(self, brightest: float) -> None:
        """Choose the fixed point's unit, so that no scene is too dim or too bright for it."""
        unit = min(2.0**SPLAT_BITS / brightest, 2.0**120)
        if abs(np.log2(unit / self.unit)) <= SPLAT_SLACK:
            return
        for sums, powers in (self.sums, 1), (self.squares, 2), (self.outliers, np.array([1, 1, 1, 0.5])):
            used = self._device.read(sums).any(3)
            sums[used] = (sums[used] * (unit / self.unit) ** powers).clip(-(2.0**62), 2.0**62)
            self._device.write(sums)
        self.unit = unit

    def _means(self, sums: Array, *where: slice) -> Array:
        stopped_at, light = self._stopped_at[where][..., None, None], sums.astype("f4")
        light *= np.float32(1 / self.unit)
        light /= np.where(stopped_at, stopped_at, self.iterations or 1).astype("f4")
        return np.asarray(light)

    def light(self, rows: slice, *where: slice) -> Array:
        """What some of its rows add to the picture, as [row, column, its row, RGB]."""
        return self._means(self.sums[where][:, :, rows], *where)

    def fireflies(self, band: slice) -> Array:
        """The part of that which lies above the outlier limit, by subpixel."""
        return self._means(self.outliers[band][..., :3], band)

    def variance(self) -> Array:
        """Of a pixel's light below the outlier limit, summed over RGB, if its splats were independent."""
        roots = np.sqrt(self._device.read(self.squares).clip(0).astype("f4")) / np.float32(SQUARE_SCALE)
        return np.asarray(np.minimum(self._means(roots, slice(None)), 1e15) ** 2)[:, :, 0]

    def firefly_squares(self, band: slice) -> Array:
        """Squares would overflow, so this is the sum's square over the count (Σ √term)² / Σ term."""
        sums = self.outliers[band].sum(2, keepdims=True).astype("f4")
        length, roots = lengths(sums[..., :3] / np.float32(2**32)) * np.float32(2**32), sums[..., 3:]
        counts = (roots**2 / np.maximum(length, 1)).clip(1)
        return np.asarray(np.minimum(self._means(length, band), 1e15) ** 2 / counts)[:, :, 0]
