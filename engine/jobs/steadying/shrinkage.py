"""Tells signal from noise, scale by scale, in a picture whose variance is known.

Each band of its Laplacian pyramid is kept as far as the band's local energy exceeds what the noise alone
would put there, which is Wiener shrinkage. So what is left out is never much more than the noise, at any
scale. A variance is summed over the channels, and values should be of the order of one.
"""

import numpy as np

from ...device import Array
from .pyramid import BAND_GAINS, blurred, expanded, reduced

# A band is kept where its energy is above so many times that of the noise. At 1.5, chance alone gets there
# often enough to double a floor's flicker.
ENERGY_MARGIN = 2
# A glint is too small to raise that energy. It is kept if its square is so many variances: four deviations.
LONE_MARGIN = 16
# The finest so many bands are kept wherever one above them is, up to 16 pixels. So near any feature the noise
# stays white, and is left to the denoiser, which follows edges. With two, it blurs the sunlight in a room.
NESTED_BANDS = 3
COARSEST = 4  # pixels along the longer side, at which the pyramid ends
TINY = np.float32(1e-30)  # in place of a zero that would be divided by


def squares(values: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", values, values))[..., None]


def unit_of(values: Array, variance: Array) -> np.float32:
    """A scale that keeps squares within float32, however bright or dim the scene is."""
    return np.float32(max(values.max(), -values.min(), np.sqrt(variance.max()), 1e-18))


def measured(variance: Array, values: Array) -> Array:
    """No more than their finest band shows: stratified or correlated samples have less than it says."""
    expected = BAND_GAINS[0] * blurred(variance, 3) + TINY
    return np.asarray(
        variance * (np.minimum(blurred(squares(values - blurred(values, 1)), 3), expected) / expected)
    )


def widened(is_set: Array, levels: int) -> Array:
    """A mask from 0 to 1, which is 1 on every pixel that is set and fades over 2 ** levels round them."""
    return np.maximum((4**levels * blurred(is_set.astype("f4"), levels)).clip(0, 1), is_set)


def _weights(energy: Array, noise: Array, level: int) -> Array:
    """How much of a band to keep. A coarse band is pooled over fewer of its pixels, to stay local."""
    reach = 2 if level < 2 else 1
    limit = ENERGY_MARGIN * blurred(noise, reach) + TINY
    is_lone = energy > LONE_MARGIN * np.maximum(noise, blurred(noise, 1)) + TINY
    return np.maximum(1 - limit / np.maximum(blurred(energy, reach), limit), widened(is_lone, 1))


def significant_part(values: Array, variance: Array, guide: Array, level: int = 0) -> tuple[Array, Array]:
    """What the noise cannot explain; and how much of the finest band, and so of the noise, is kept with it.

    The noise must be independent from pixel to pixel. The signal is taken to be `guide` times something
    smooth, so both must be zero where that is.
    """
    if max(values.shape[:2]) <= COARSEST:
        return values, np.ones_like(variance)
    coarse, coarse_guide = reduced(values), reduced(guide)
    band = values - guide * expanded(coarse / (coarse_guide + TINY), values)
    weights = _weights(squares(band), BAND_GAINS[min(level, len(BAND_GAINS) - 1)] * variance, level)
    coarse, coarse_weights = significant_part(coarse, reduced(variance) / 4, coarse_guide, level + 1)
    if level < NESTED_BANDS:
        weights = np.maximum(weights, expanded(coarse_weights, values))
    # A peak may be kept while the dip round it is dropped. That would add light, so the mean of what is
    # dropped goes back in. Over a narrower blur, it brings back enough noise to flicker.
    dropped = blurred((1 - weights) * band, 3) / (blurred(guide, 3) + TINY)
    return guide * (expanded(coarse / (coarse_guide + TINY), values) + dropped) + weights * band, weights
