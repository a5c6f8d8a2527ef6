"""The firefly filter: it holds back the light that too few samples vouch for.

kernel/camera/outliers.py sums the doubtful parts of each sample. A pixel shows each part in full once enough
samples round it agree, and a share of it until then. So the bias is gone, and not merely small, when a
highlight or a flash of fire has been found a few times. This follows Zirr et al., "Reweighting Firefly
Samples for Improved Finite-Sample Monte Carlo Estimates", 2018, with one bucket in place of their cascade.
"""

import numpy as np

from ..device import Array

# A bright sample is kept whole if the outliers within so many pixels add up to so many more of its size.
# Asking for twice as many, or looking half as far, visibly dims the sparkle of small stones.
FIREFLY_REACH, FIREFLY_SUPPORT = 4, 4
# Colour from dispersion is kept whole if so many more samples within so many pixels agree on it. Noise alone
# gives an effective count near one, and seldom above three. The reach is small, as flashes of fire are.
FIRE_REACH, FIRE_SUPPORT = 1, 6
REACH = max(FIREFLY_REACH, FIRE_REACH)
TINY = np.float32(1e-36)  # in place of a zero that would be divided by


def _pooled(values: Array, reach: int) -> Array:
    """The sum over a square round each pixel. Running sums would lose faint light beside a firefly."""
    for _ in range(2):
        sums = values.copy()
        for shift in range(1, reach + 1):
            sums[shift:] += values[:-shift]
            sums[:-shift] += values[shift:]
        values = sums.swapaxes(0, 1)
    return values


def _squared_lengths(rgb: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", rgb, rgb))[..., None]


def _doubted(count: Array, support: int) -> Array:
    """All that rests on one sample, and none of what `support` more agree with."""
    return np.asarray(1 - (np.nan_to_num(count) - 1) / support).clip(0, 1)


@np.errstate(over="ignore", invalid="ignore")  # a count that overflows is enough
def doubted_fireflies(means: Array, squares: Array) -> Array:
    """The light to hold back. `squares` is the sum of the squared lengths of the terms of `means`."""
    lengths = np.sqrt(_squared_lengths(means))
    one_sample = (squares + TINY) / (lengths + TINY)
    return np.asarray(means * _doubted(_pooled(lengths, FIREFLY_REACH) / one_sample, FIREFLY_SUPPORT))


@np.errstate(over="ignore", invalid="ignore")
def doubted_fire(means: Array, squares: Array) -> Array:
    """The colour to hold back, by the effective count of samples that agree: |Σ term|² / Σ |term|²."""
    own = _squared_lengths(means) / (squares + TINY)
    pooled = _squared_lengths(_pooled(means, FIRE_REACH)) / (_pooled(squares, FIRE_REACH) + TINY)
    return np.asarray(means * _doubted(np.fmax(own, pooled), FIRE_SUPPORT))
