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
    """Zero where the picture is empty, so that nothing is blurred into that."""
    return np.asarray((albedo + SHEEN) * (albedo.any(2, keepdims=True) | light.any(2, keepdims=True)))


def with_subpixels(kept: Array, weights: Array, light: Array) -> Array:
    """The subpixels of `light` differ from their pixel only as far as its finest band is kept."""
    return np.asarray(kept[:, :, None] + weights[..., None] * (light - light.mean(2, keepdims=True)))


def smoothed(caustics: Caustics, albedo: Array) -> Array:
    unit = unit_of(*caustics)
    light = caustics.light.mean(2) / unit
    variance = measured(caustics.variance / unit / unit, light)
    kept, weights = significant_part(light, variance, reflectance(albedo, light))
    return with_subpixels(kept * unit, weights, caustics.light)
