"""Tells signal from noise, scale by scale, in a picture whose variance is known.

The picture is split into a Laplacian pyramid (Burt and Adelson 1983). Each band is kept as far as its local
energy exceeds what the noise alone would put there, which is Wiener shrinkage. So what is left out is never
much more than the noise, at any scale. Arrays are [row, column, channel].
"""

import numpy as np

from ..device import Array

# A band is kept where its energy is above so many times that of the noise, which chance seldom reaches.
ENERGY_MARGIN = 2
# A glint is too small to raise that energy. It is kept if its square is so many variances: four deviations.
LONE_MARGIN = 16
# The finest so many bands are kept wherever one above them is, up to 16 pixels. So near any sharp feature the
# noise stays white, and is left to the denoiser, which follows edges. With two, it blurs a room's sunlight.
NESTED_BANDS = 3
# The variance of each band of white noise, times 4 ** its level. The last serves for all that follow.
BAND_GAINS = 0.857, 0.277, 0.214, 0.2
COARSEST = 4  # pixels along the longer side, at which the pyramid ends
TINY = np.float32(1e-30)


def _reduced(values: Array) -> Array:
    """At half the size, by the binomial filter 1 3 3 1."""
    for _ in range(2):
        rows = np.pad(values, [(1, 1 + len(values) % 2), (0, 0), (0, 0)], "edge")
        values = (0.125 * (rows[:-3:2] + rows[3::2]) + 0.375 * (rows[1:-2:2] + rows[2:-1:2])).swapaxes(0, 1)
    return values


def _expanded(values: Array, like: Array) -> Array:
    """Back to the size before `_reduced`, by linear interpolation."""
    for size in like.shape[:2]:
        rows = 0.25 * np.pad(values, [(1, 1), (0, 0), (0, 0)], "edge")
        values = np.repeat(0.75 * values, 2, 0)
        values[::2] += rows[:-2]
        values[1::2] += rows[2:]
        values = values[:size].swapaxes(0, 1)
    return values


def blurred(values: Array, levels: int) -> Array:
    """Over about 2 ** levels pixels to each side."""
    return _expanded(blurred(_reduced(values), levels - 1), values) if levels else values


def _squares(values: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", values, values))[..., None]


def _weights(energy: Array, noise: Array, level: int) -> Array:
    """How much of a band to keep. A coarse band is pooled over fewer of its pixels, to stay local."""
    reach = 2 if level < 2 else 1
    wiener = 1 - ENERGY_MARGIN * blurred(noise, reach) / (blurred(energy, reach) + TINY)
    is_lone = energy > LONE_MARGIN * np.maximum(noise, blurred(noise, 1)) + TINY
    return np.asarray(wiener.clip(0) + 16 * blurred(is_lone.astype("f4"), 1)).clip(0, 1)


def _shrunk(values: Array, variance: Array, guide: Array, level: int) -> tuple[Array, Array]:
    if max(values.shape[:2]) <= COARSEST:
        return values, np.ones_like(variance)
    coarse, coarse_guide = _reduced(values), _reduced(guide)
    band = values - guide * _expanded(coarse / (coarse_guide + TINY), values)
    energy, gain = _squares(band), BAND_GAINS[min(level, len(BAND_GAINS) - 1)]
    if not level:  # stratified or correlated samples have less noise than their squares say
        variance = variance * (blurred(energy, 3) / (gain * blurred(variance, 3) + TINY)).clip(0, 1)
    weights = _weights(energy, gain * variance, level)
    coarse, coarse_weights = _shrunk(coarse, _reduced(variance) / 4, coarse_guide, level + 1)
    if level < NESTED_BANDS:
        weights = np.maximum(weights, _expanded(coarse_weights, values))
    return guide * _expanded(coarse / (coarse_guide + TINY), values) + weights * band, weights


@np.errstate(over="ignore")  # a ratio that overflows is clipped
def significant_part(values: Array, variance: Array, guide: Array) -> tuple[Array, Array]:
    """What the noise cannot explain; and how much of the finest band, and so of the noise, is kept with it.

    `variance` is summed over the channels, and the noise must be independent from pixel to pixel. The signal
    is taken to be `guide` times something smooth, and is zero where that is.
    """
    return _shrunk(values, variance, guide, 0)
