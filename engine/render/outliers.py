"""The firefly filter: it holds back the light that too few samples vouch for.

kernel/camera/outliers.py sums the doubtful parts of each sample. A pixel shows each part in full once enough
samples round it agree, and a share of it until then. So the bias is gone, and not merely small, when a
highlight or a flash of fire has been found a few times. This follows Zirr et al., "Reweighting Firefly
Samples for Improved Finite-Sample Monte Carlo Estimates", 2018, with one bucket in place of their cascade.

The eye sees less detail in colour than in brightness. So a pixel takes the hue of its fire from its
neighbourhood, until its own samples agree on one.
"""

import numpy as np

from ..device import Array

# Samples within so many pixels vouch for each other. Farther ones would let a spray of dots vouch for itself.
REACH = 1
# A bright sample is kept whole if so many more of its size are in its own pixel, or so many within the reach.
# Asking for twice as many leaves a seventh less variance on a ring, and takes as much more of its light.
OWN_SUPPORT, FIREFLY_SUPPORT = 3, 12
# Colour from dispersion is kept whole if so many more samples agree on it. Noise alone gives an effective
# count near one, and seldom above three.
FIRE_SUPPORT = 12
TENT = 0.5  # the weight of a neighbour's hue, for each step away
# A pixel takes no more fire from them than so many of its own standard errors. So white beside a fringe
# converges to white, and a gem never tints what is beside it.
MOST_BORROWED = 2
BLURRED_SAMPLES = 32  # which have nearly the whole blur of glints: fewer are too few to find any
TINY = np.float32(1e-36)  # in place of a zero that would be divided by


def regularisation(sample: int) -> float:
    """The factor on the blur of kernel/lights/glints.py. It converges for powers above -1/2."""
    return float((1 + sample / BLURRED_SAMPLES) ** (-1 / 3))


def _pooled(values: Array, falloff: float = 1) -> Array:
    """The sum over a square round each pixel. Running sums would lose faint light beside a firefly."""
    for _ in range(2):
        sums = values.copy()
        for shift in range(1, REACH + 1):
            weighted = values * falloff**shift
            sums[shift:] += weighted[:-shift]
            sums[:-shift] += weighted[shift:]
        values = sums.swapaxes(0, 1)
    return values


def lengths(rgb: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", rgb, rgb)))[..., None]


def _brightness(rgb: Array) -> Array:
    return np.asarray(np.einsum("...i->...", rgb.clip(0)))[..., None]


def _trusted(sums: Array, squares: Array, support: int) -> Array:
    """By the effective count, (Σ term)² / Σ term²: nothing for one sample, and all for `support` more."""
    return np.asarray((np.nan_to_num(sums**2 / (squares + TINY)) - 1) / support).clip(0, 1)


class Doubts:
    """What to hold back of some rows. The squares sum the squared lengths of the terms of each mean."""

    @np.errstate(all="ignore")  # a count that overflows is enough
    def __init__(
        self, colour: Array, fireflies: Array, firefly_squares: Array, fire: Array, fire_squares: Array
    ) -> None:
        sizes = lengths(fireflies)
        self._firefly_share = 1 - np.fmax(
            _trusted(sizes, firefly_squares, OWN_SUPPORT),
            _trusted(_pooled(sizes), _pooled(firefly_squares), FIREFLY_SUPPORT),
        )
        self._has_fire = fire_squares.any()
        if not self._has_fire:
            return
        undispersed, own = colour[..., :3] - fire, _trusted(lengths(fire), fire_squares, FIRE_SUPPORT)
        agreed = _trusted(lengths(_pooled(fire)), _pooled(fire_squares), FIRE_SUPPORT)
        # Fire is the colour of the undispersed light, so it is dimmed with that.
        kept = np.nan_to_num(1 - sizes * self._firefly_share / (lengths(undispersed) + TINY)).clip(0)
        hue = np.nan_to_num(_pooled(fire, TENT) / _pooled(_brightness(undispersed), TENT), posinf=0, neginf=0)
        hue *= (1 - own) * agreed * kept
        room = (
            MOST_BORROWED * np.sqrt(fire_squares.clip(0)) / (lengths(hue) * _brightness(undispersed) + TINY)
        )
        self._fire_share, self._hue = 1 - own * kept, hue * np.fmin(room, 1)

    def removed_from(self, colour: Array, fireflies: Array, fire: Array) -> Array:
        """A copy of `colour`, of which the others are parts. They may have an axis of subpixels."""
        where, result = np.s_[:, :, None] if colour.ndim > 3 else np.s_[:, :], colour.copy()
        result[..., :3] -= fireflies * self._firefly_share[where]
        if self._has_fire:
            nearby = self._hue[where] * _brightness(colour[..., :3] - fire)
            result[..., :3] += nearby - fire * self._fire_share[where]
        return result
