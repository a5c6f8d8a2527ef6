"""The film's sums of the light that depends on light paths, which jobs/steadying/ treats apart.

That is what reaches a rough surface through casters, by any technique. It leaves out what the firefly
filter judges: light above the outlier limit, and the colour that dispersion gives to eye paths.
"""

import numpy as np

from ...device import Array, Device
from ...kernel.camera.outliers import LARGEST_SQUARE
from ...kernel.camera.subpixels import SUBPIXELS
from ..aovs import Layers
from .splats import Splats


class CausticFilm:
    """`sums` is `Film.caustics`. It is false if it has no rows."""

    def __init__(self, width: int, height: int, rows: int) -> None:
        self.sums = np.zeros((height, width, rows, 4), "f4")

    def __bool__(self) -> bool:
        return bool(self.sums.size)

    def layers(self, device: Device, splats: Splats, counts: Array, subpixel_counts: Array | None) -> Layers:
        """The counts are the samples of each pixel, and of each subpixel if the picture has those."""
        sums = device.read(self.sums)
        light = splats.light(slice(sums.shape[2]), slice(None))
        if splats.outliers.size:
            light -= splats.fireflies(slice(None))
        means = sums.sum(2) / counts
        # One sample says nothing of its mean, so its whole square counts.
        mean_squares = np.square(means[..., :3].clip(-1e15, 1e15)).sum(2, keepdims=True) * (counts > 1)
        variance = (means[..., 3:] - mean_squares).clip(0) / np.maximum(counts - 1, 1)
        variance = np.minimum(variance + splats.variance(), np.float32(LARGEST_SQUARE))
        if subpixel_counts is None:
            return {"caustic_light": means[..., :3] + light.sum(2), "caustic_variance": variance}
        light = SUBPIXELS * light + sums[..., :3] / np.maximum(subpixel_counts, 1)
        return {"subpixel_caustics": light.reshape(*light.shape[:2], -1), "caustic_variance": variance}
