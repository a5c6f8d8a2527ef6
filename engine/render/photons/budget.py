"""How many light paths an iteration traces, and how many of those splat."""

from typing import NamedTuple

import numpy as np

from .tuning import FEWEST_PATHS, MOST_STORED, SPLAT_COST, WIDEST_SPLAT_STRIDE


class Budget(NamedTuple):
    """Light paths for each pixel."""

    whole: float = 1.0
    for_splats: float = 1.0  # what splats alone would want. Only they gain by paths beyond MOST_STORED

    def paths(self, pixels: int) -> int:
        wanted = max(min(self.whole * pixels, MOST_STORED), self.for_splats * pixels, FEWEST_PATHS)
        return 1 << round(np.log2(wanted))

    def splat_stride(self, paths_per_pixel: float) -> int:
        """One path in so many splats. Where few caustics are in plain view, as under water, few need to."""
        return 1 << int(
            np.log2(np.clip(SPLAT_COST * paths_per_pixel / self.for_splats, 1, WIDEST_SPLAT_STRIDE))
        )
