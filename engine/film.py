"""The picture as it accumulates."""

import numpy as np

from .device import Array


class Film:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.means = np.zeros((height, width, 4), "f4")

    def pixels(self, rows: range | None = None) -> Array:
        """Linear, premultiplied RGBA, with the bottom row first.

        Single wavelengths lie outside RGB, so sums are signed, and are clipped only here.
        """
        rows = rows or range(self.height)
        return np.asarray(np.maximum(self.means[rows.start : rows.stop], 0))
