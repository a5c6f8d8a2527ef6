"""Blurs a caustic wherever its noise is all that a blur would remove."""

from typing import NamedTuple

import numpy as np

from ...device import Array
from .shrinkage import measured, significant_part, unit_of

# Added to the albedo, by which a caustic is taken to be textured: black paint still has a sheen.
SHEEN = np.float32(0.02)


class Caustics(NamedTuple):
    light: Array  # [row, column, subpixel, RGB], with one subpixel or four
    variance: Array  # of a pixel's mean, summed over RGB


def reflectance(albedo: Array, light: Array) -> Array:
    """Zero where nothing at all is seen, as on a transparent film, so that no light is blurred into that."""
    return np.asarray((albedo + SHEEN) * (albedo.any(2, keepdims=True) | light.any(2, keepdims=True)))


def with_subpixels(kept: Array, weights: Array, light: Array, albedo: Array) -> Array:
    """Subpixels share a pixel by their albedo; or as in `light`, as far as its finest band is kept."""
    if light.shape[2] == 1:
        return kept[:, :, None]
    shares = (albedo + SHEEN) / (albedo.mean(2, keepdims=True) + SHEEN)
    return np.asarray(shares * (kept - weights * light.mean(2))[:, :, None] + weights[..., None] * light)


def smoothed(caustics: Caustics, albedo: Array) -> Array:
    """`albedo` is by subpixel."""
    unit = unit_of(*caustics)
    light = caustics.light.mean(2) / unit
    variance = measured(caustics.variance / unit / unit, light)
    kept, weights = significant_part(light, variance, reflectance(albedo.mean(2), light))
    return with_subpixels(kept * unit, weights, caustics.light, albedo)
