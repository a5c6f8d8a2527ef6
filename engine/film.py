"""The picture as it accumulates."""

import numpy as np

from .device import Array
from .kernel.splat import SPLAT_UNIT

BLOCKS = 2048  # about how many `block_levels` gives


class Film:
    """Eye paths keep running means. Splats land anywhere, and are summed apart, in fixed point."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.means = np.zeros((height, width, 4), "f4")
        self.light_passes = 0.0
        self._splats: Array | None = None

    def splats(self) -> Array:
        if self._splats is None:
            self._splats = np.zeros((self.height, self.width, 3), "i8")
        return self._splats

    def _develop(self, *where: slice) -> Array:
        """Single wavelengths lie outside RGB, so sums are signed, and are clipped only here."""
        pixels = self.means[where].copy()
        if self._splats is not None and self.light_passes:
            pixels[..., :3] += self._splats[where].astype("f4") * np.float32(
                1 / (SPLAT_UNIT * self.light_passes)
            )
        return np.asarray(np.maximum(pixels, 0, out=pixels))

    def pixels(self, rows: range | None = None) -> Array:
        """Linear, premultiplied RGBA, with the bottom row first."""
        return self._develop(slice(rows.start, rows.stop) if rows else slice(None))

    def block_levels(self) -> tuple[int, Array]:
        """The side of a square block of pixels, and each block's brightness, from up to 16 of them."""
        step = int(np.sqrt(self.width * self.height / BLOCKS) / 4) + 1
        levels = self._develop(*[slice(None, None, step)] * 2)[..., :3].mean(2)
        levels = np.pad(levels, [(0, -side % 4) for side in levels.shape], "edge")
        return 4 * step, levels.reshape(len(levels) // 4, 4, -1, 4).mean((1, 3))
