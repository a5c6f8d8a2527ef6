"""The buffers of sample sharing, and how much of its gain each tile takes: see kernel/camera/sharing.py.

The shares of a sample are random, so sharing adds noise of its own. Where stratification has left little, as
on a floor under one soft lamp, that is more than it removes. The gain is a control variate, so its best
weight is -Cov(unshared mean, gain) / Var(gain). How the two have changed since half the samples gives both.
"""

from collections.abc import Iterator

import numpy as np

from ...device import Array, Device, Resident, paged_zeros
from ...kernel.camera.records import Offer, Sharing
from ...kernel.camera.sharing import SHARING_TILE
from ..convergence import BAND, around, tiles

LONGEST_RUN = 1 << 18  # pixels that the ring has room for at least: a GPU's launch, or a step of many cores
FEWEST_SAMPLES = 4  # in a half. Fewer are hardly stratified
DARKEST = 1e-4  # added to a brightness that an error is divided by


class SharingFilm:
    """It is false if samples are not shared. Detail is the caustics' AOV and alpha."""

    def __init__(self, width: int, height: int, is_shared: bool, has_fire: bool, has_detail: bool) -> None:
        rows, size = is_shared * (1 + has_fire) * (1 + has_detail), (height * is_shared, width)
        self.lag = width + 1  # pixels, from the latest offer back to one whose neighbours all have theirs
        ring = 1 << (min(size[0] * width, LONGEST_RUN) + 2 * self.lag).bit_length() if is_shared else 0
        self.longest_run = ring - 2 * self.lag if is_shared else width * height
        self._earlier = np.zeros((2, *size), "f4")  # the unshared mean and the gain, when last judged
        weights = np.ones([-(-side // SHARING_TILE) for side in size], "f4")
        self.resident = Resident(
            Sharing,
            offers=paged_zeros(ring, Offer.dtype()),
            offered=paged_zeros(ring * rows, ("f4", 4)),
            ring_mask=ring - 1,
            usual=np.zeros((*size, rows, 4), "f4"),
            rows=rows,
            fire_row=int(has_fire),
            detail_row=has_detail * (1 + has_fire),
            detail_fire_row=3 * (has_detail and has_fire),
            gains=np.zeros(size, "f4"),
            gain_weights=weights,
            tile_columns=weights.shape[1],
        )

    def __bool__(self) -> bool:
        return bool(self.resident["rows"])

    def _moments(self, device: Device, band: slice) -> Array:
        """The covariance and the variance in each tile of some rows, by how much they would show."""
        usual, gains = (device.read(self.resident[name], band)[band] for name in ("usual", "gains"))
        light, (rows, columns) = (
            usual[:, :, : 1 + self.resident["fire_row"]],
            np.indices(gains.shape, sparse=True),
        )
        channels = (band.start + rows + columns) % 3
        now = np.array([light[rows, columns, :, channels].sum(2), gains], "f8")
        change = now - self._earlier[:, band]
        self._earlier[:, band] = now
        *moments, brightness = (
            tiles(each, SHARING_TILE).mean((1, 3)) for each in (*change * change[1], now[0])
        )
        return np.asarray(moments / (abs(brightness) + DARKEST))

    def learn(self, device: Device, samples: int) -> Iterator[None]:
        """Run it whenever the samples have doubled; it yields after each band of rows."""
        if not self or samples < FEWEST_SAMPLES:
            return
        moments, weights = [], self.resident["gain_weights"]
        for top in range(0, len(self.resident["gains"]), BAND):
            moments.append(self._moments(device, slice(top, top + BAND)))
            yield
        if samples > FEWEST_SAMPLES:
            covariances, variances = (around(each).sum((2, 3)) for each in np.hstack(moments))
            np.copyto(weights, (-covariances / (variances + 1e-300)).clip(0, 1), where=variances > 0)
            device.write(weights)
