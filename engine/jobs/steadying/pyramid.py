"""The steps of an image pyramid (Burt and Adelson 1983). Arrays are [row, column, channel]."""

from typing import Literal

import numpy as np

from ...device import Array

Beyond = Literal["edge", "constant"]  # the second is zero, which keeps BLUR_GAIN true at the edges
# The variance of white noise after `blurred`, times 4 ** levels; within 6% from two levels on.
BLUR_GAIN = 0.16
# That of each of its Laplacian bands, times 4 ** level. The last serves for all that follow.
BAND_GAINS = 0.857, 0.277, 0.214, 0.2


def reduced(values: Array) -> Array:
    """At half the size, by the binomial filter 1 3 3 1.

    Beyond the edge is zero. To repeat the edge would count its noise twice, and take that for signal.
    """
    for _ in range(2):
        rows = np.pad(values, [(1, 1 + len(values) % 2), (0, 0), (0, 0)])
        values = (0.125 * (rows[:-3:2] + rows[3::2]) + 0.375 * (rows[1:-2:2] + rows[2:-1:2])).swapaxes(0, 1)
    return values


def expanded(values: Array, like: Array, beyond: Beyond = "edge") -> Array:
    """Back to the size before `reduced`, by linear interpolation."""
    for size in like.shape[:2]:
        rows = 0.25 * np.pad(values, [(1, 1), (0, 0), (0, 0)], beyond)
        values = np.repeat(0.75 * values, 2, 0)
        values[::2] += rows[:-2]
        values[1::2] += rows[2:]
        values = values[:size].swapaxes(0, 1)
    return values


def blurred(values: Array, levels: int, beyond: Beyond = "edge") -> Array:
    """Over about 2 ** levels pixels to each side."""
    return expanded(blurred(reduced(values), levels - 1, beyond), values, beyond) if levels else values
