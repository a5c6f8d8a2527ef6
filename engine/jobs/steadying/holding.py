"""Keeps the noise of a caustic from one frame to the next, for as long as the caustic is still.

The result is the earlier frame plus the significant part of the change. Each frame is compared with what is
being held, so a slow change shows as soon as it adds up to more than the noise, and the lag never grows.
A pixel is renewed outright where its surface has changed, where the caustic has shifted, faded or changed its
colour, and where the new frame is much cleaner.
"""

from typing import NamedTuple

import numpy as np

from ...device import Array
from .pyramid import BLUR_GAIN, blurred
from .shrinkage import TINY, measured, significant_part, squares, unit_of, widened
from .smoothing import SHEEN, Caustics, reflectance, with_subpixels

# A surface is the same if its albedo and normal change by less, which allows for a sample or two that differ.
SAME_GUIDES = 0.02
NEIGHBOURHOOD = 4  # levels of blur, over which even a sparse caustic has a brightness and a deviation
# These three are ranges, over which a pixel goes from held to renewed. The first is of the share by which a
# channel has changed since the noise was drawn: old noise would show in a caustic that has faded.
STALE_DRIFTS = 0.25, 0.5
# The second is of a χ² with two degrees of freedom, which by chance passes its ends 5% and 0.25% of the time.
SHIFT_SCORES = 6, 12
# The third is of the held variance over the new. Each frame learns its own guide, which alone can double it.
VARIANCE_RATIOS = 2.5, 5


class Held(NamedTuple):
    """Of a frame, for the next."""

    caustics: Caustics
    guides: Array  # the albedo and the normal, as they were when the noise was drawn
    drift: Array  # the RGB that the caustics have gained since


def _significant_change(change: Array, variance: Array, guide: Array) -> tuple[Array, Array]:
    """It is judged in units of the local deviation, or a bright caustic's would leak into a faint one."""
    deviation = np.sqrt(blurred(variance / (guide.mean(2, keepdims=True) + SHEEN) ** 2, NEIGHBOURHOOD))
    deviation += np.float32(1e-8)
    kept, weights = significant_part(change / deviation, variance / deviation**2, guide)
    return kept * deviation, weights


def _shift_score(change: Array, variance: Array, light: Array) -> Array:
    """How far the change follows the caustic's own slopes, as in optical flow (Lucas and Kanade 1981).

    That adds up the evidence along an edge, and so finds a shift that shows only once it is denoised.
    """
    padded, score = np.pad(light, [(1, 1), (1, 1), (0, 0)], "reflect"), np.zeros_like(variance)
    for slope in padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]:
        match = blurred((change * slope).sum(2, keepdims=True), NEIGHBOURHOOD, "constant")
        noise = blurred(variance * squares(slope), NEIGHBOURHOOD) * (BLUR_GAIN / 4**NEIGHBOURHOOD)
        score += match**2 / (noise + TINY)
    return score


def _ramp(values: Array, ends: tuple[float, float]) -> Array:
    return np.asarray((values - ends[0]) / (ends[1] - ends[0])).clip(0, 1)


def held(earlier: Held, fresh: Caustics, guides: Array, albedo: Array) -> Held:
    """`albedo` is by subpixel."""
    old, is_same = earlier.caustics, (abs(guides - earlier.guides) < SAME_GUIDES).all(2, keepdims=True)
    unit, subpixel_change = max(unit_of(*old), unit_of(*fresh)), fresh.light - old.light
    change, light = subpixel_change.mean(2) / unit, (old.light + fresh.light).mean(2) / (2 * unit)
    comparable = change * is_same
    variance = measured((old.variance + fresh.variance) / unit / unit * is_same, comparable)
    kept, weights = _significant_change(comparable, variance, reflectance(guides[..., :3], change) * is_same)
    drift = earlier.drift / unit + kept
    brightness = blurred(light.max(2, keepdims=True).clip(0), NEIGHBOURHOOD)
    before, now = (blurred(each.variance / unit / unit, NEIGHBOURHOOD + 1) for each in (old, fresh))
    renewed = np.maximum.reduce(
        [
            widened(np.asarray(~is_same), 1),
            _ramp(abs(drift).max(2, keepdims=True) / (brightness + TINY), STALE_DRIFTS),
            _ramp(_shift_score(comparable, variance, light), SHIFT_SCORES),
            _ramp(before / (now + TINY), VARIANCE_RATIOS),
        ]
    )
    kept += renewed * (change - kept)
    weights += renewed * (1 - weights)
    caustics = Caustics(
        old.light + with_subpixels(kept * unit, weights, subpixel_change, albedo),
        old.variance + weights * (fresh.variance - old.variance),
    )
    return Held(caustics, earlier.guides + weights * (guides - earlier.guides), drift * (1 - weights) * unit)
