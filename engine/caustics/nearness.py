"""How near each entry's photons land to what the camera sees.

Noise says nothing of photons that all miss the view, as when a close-up is lit through a huge window.
A near miss does: it leads the aim, round by round, to the one patch of the window that matters.
"""

import numpy as np

from ..device import Array

SIGHTS, JUDGED = 32, 1 << 12  # points in view; photons' slots


def nearness(slots: Array, sights: Array, entries: int) -> Array:
    """Each entry's power, blurred on to some of the points in view by a kernel with a long tail."""
    sights = np.unique(sights[np.isfinite(sights[:, 0])], axis=0).astype("f8")
    if len(sights) < 2:
        return np.zeros(entries)
    sights = np.random.default_rng(0).choice(sights, min(len(sights), SIGHTS), replace=False)
    spacings = np.partition(((sights[:, None] - sights) ** 2).sum(-1), 1)[:, 1]  # squared
    judged = slots[:: max(len(slots) // JUDGED, 1)]
    photons = judged[judged["rays"] != 0]
    squares = sum((photons["position"][:, axis, None] - sights[:, axis]) ** 2 for axis in range(3)) + spacings
    powers = abs(photons["power"]).mean(1) * abs((photons["normal"] * photons["to_light"]).sum(1))
    # No matrix product: BLAS would leave its threads spinning beside the kernels.
    blurred = powers * (np.sqrt(spacings / squares) / squares).sum(1)
    return np.bincount(photons["entry"], np.nan_to_num(blurred, posinf=0), entries) / len(judged)
