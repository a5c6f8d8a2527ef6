"""How near each entry's photons land to what the camera sees.

Noise says nothing of photons that all miss the view, as when a close-up is lit through a huge window.
A near miss does: it leads the aim, round by round, to the one patch of the window that matters.
"""

import numpy as np

from ..device import Array

SIGHTS, JUDGED = 32, 1 << 14  # points in view; photons' slots


def nearness(judged: Array, sights: Array, entries: int) -> Array:
    """Each entry's power, blurred on to some of the points in view by a kernel with a long tail."""
    sights = np.unique(sights[np.isfinite(sights[:, 0])], axis=0).astype("f8")
    if len(sights) < 2:
        return np.zeros(entries)
    sights = np.random.default_rng(0).choice(sights, min(len(sights), SIGHTS), replace=False)
    spacings = np.partition(((sights[:, None] - sights) ** 2).sum(-1), 1)[:, 1]  # squared
    photons = judged[judged["rays"] != 0]
    landings, sights = photons["position"] - sights[0], sights - sights[0]
    squares = (landings**2).sum(1)[:, None] - 2 * landings @ sights.T + (sights**2).sum(1)
    squares = np.maximum(squares, 0) + spacings
    powers = abs(photons["power"]).mean(1) * abs((photons["normal"] * photons["to_light"]).sum(1))
    blurred = powers * (1 / (squares * np.sqrt(squares)) @ np.sqrt(spacings))
    return np.bincount(photons["entry"], np.nan_to_num(blurred, posinf=0), entries) / len(judged)
