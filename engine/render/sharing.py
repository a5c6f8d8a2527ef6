"""Moves between neighbouring pixels the light that their samples share: see kernel/camera/sharing.py."""

import numpy as np

from ..device import Array
from ..kernel.camera.sharing import ABOVE, BELOW, LEFT, RIGHT

# The two pixels of each pair, as slices of a picture, and the side of each on which the other lies.
PAIRS = (np.s_[:, :-1], RIGHT, np.s_[:, 1:], LEFT), (np.s_[:-1], ABOVE, np.s_[1:], BELOW)


def net_inflow(flows: Array, counts: Array) -> Array:
    """The RGB that each pixel gains. `flows` is the film's, and sums `counts` samples.

    Two pixels hand each other equal shares only on average. The light that they have in common serves as a
    control variate for the difference, so an even picture stays exactly even.
    """
    sums = flows.sum(2)
    has_samples, gains = sums[..., 3:] > 0, np.zeros_like(sums[..., :3])
    means = sums[..., :3] / np.where(has_samples, sums[..., 3:], 1)
    for first, onward, second, back in PAIRS:
        net = flows[first][:, :, onward] / counts[first] - flows[second][:, :, back] / counts[second]
        common = np.minimum(means[first], means[second]).clip(0)
        flow = (net[..., :3] - common * net[..., 3:]) * (has_samples[first] & has_samples[second])
        gains[first] -= flow
        gains[second] += flow
    return np.asarray(gains)
