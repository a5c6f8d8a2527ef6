"""How near each bin's photons land to what the camera sees.

Variance says nothing of photons that all miss the view, as when a close-up is lit through a huge window. A
near miss does: it leads the guide, round by round, to the one patch of the window that matters. In a view
of half a degree, that halves the error; on ordinary views it changes nothing.
"""

import numpy as np

from ...device import Array

# Points in view, and photons, that are paired. More would take longer than the round itself.
VIEW_POINTS, JUDGED = 32, 1 << 12


def nearness(slots: Array, view_points: Array, bins: int) -> Array:
    """Each bin's power, spread on to some of the points in view by a kernel that falls as 1 / distance³."""
    seen = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(view_points[:, 0])))
    view_points = np.unique(view_points[seen[:VIEW_POINTS]], axis=0).astype("f8")
    if len(view_points) < 2:
        return np.zeros(bins)
    spacings = np.partition(((view_points[:, None] - view_points) ** 2).sum(-1), 1)[:, 1]  # squared
    judged = slots[:: max(len(slots) // JUDGED, 1)]
    photons = judged[judged["rays"] != 0]
    squares = np.tile(spacings[:, None], len(photons))
    for own, viewed in zip(photons["position"].T.astype("f8", "C"), view_points.T, strict=True):
        squares += np.square(own - viewed[:, None])
    powers = abs(photons["power"]).mean(1) * abs((photons["normal"] * photons["to_light"]).sum(1))
    # No matrix product: BLAS would leave its threads spinning beside the kernels.
    blurred = powers * (np.sqrt(spacings[:, None] / squares) / squares).sum(0)
    return np.bincount(photons["guide_bin"], np.nan_to_num(blurred, posinf=0), bins) / len(judged)
