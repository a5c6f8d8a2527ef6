"""Daylight from sunlight scattered in a round atmosphere (Nishita et al. 1993)."""

import functools
from typing import NamedTuple

import numpy as np

from ..device import Array
from .colour import matching
from .expressions import Image

GROUND, TOP = 6360e3, 6420e3
NANOMETRES = np.linspace(400, 700, 11)
SUNLIGHT = 1.72 * (550 / NANOMETRES) ** 5 * np.expm1(2490 / 550) / np.expm1(2490 / NANOMETRES)  # W/m²/nm
RAYLEIGH, MIE, FORWARDNESS = 13.0e-6 * (550 / NANOMETRES) ** 4.05, 2e-5, 0.76
OZONE = 2.7e-6 * np.exp(-(((NANOMETRES - 592) / 72) ** 2))
REGLOW = 0.85  # fitted to Cycles, as are the strength of the sunlight and the share of dust
ROWS, COLUMNS, STEPS = 64, 32, 24  # of the sky's image, which is smooth; and steps along each ray


class Air(NamedTuple):
    altitude: float = 0.0
    density: float = 1.0
    dust: float = 1.0
    ozone: float = 1.0
    scatters_again: bool = (
        False  # else it is Cycles' older model, with coarse steps and no ozone before the sun
    )


def _march(radius: Array, rise: Array, crowding: float = 2) -> tuple[Array, Array, Array]:
    """Distances along rays, the lengths of their steps, and which rays end on the ground."""
    middle, miss = -radius * rise, radius**2 * (1 - rise**2)
    is_grounded = (rise < 0) & (miss < GROUND**2)
    span = middle + np.where(is_grounded, -np.sqrt(abs(GROUND**2 - miss)), np.sqrt(abs(TOP**2 - miss)))
    edges = np.maximum(span, 0)[..., None] * np.linspace(0, 1, STEPS + 1) ** crowding
    return (edges[..., 1:] + edges[..., :-1]) / 2, np.diff(edges), is_grounded


def _amounts(air: Air, radius: Array, rise: Array, distances: Array) -> tuple[Array, Array]:
    """The radii of points along rays; and there, the air, the dust and the ozone."""
    radii = np.sqrt(radius[..., None] ** 2 + distances * (distances + 2 * (radius * rise)[..., None]))
    heights = np.maximum(radii - GROUND, 0)
    layers = np.exp(-heights / 8e3), np.exp(-heights / 1200), np.maximum(1 - abs(heights - 25e3) / 15e3, 0)
    return radii, np.stack(layers, -1) * (
        air.density,
        air.dust * (0.4 if air.scatters_again else 1),
        air.ozone,
    )


def _kept(amounts: Array) -> Array:
    return np.asarray(np.exp(-amounts @ np.stack([RAYLEIGH, 0 * RAYLEIGH + 1.11 * MIE, OZONE])))


def _sunlight_at(air: Air, radius: Array, rise: Array) -> Array:
    distances, steps, is_grounded = _march(radius, rise)
    amounts = (_amounts(air, radius, rise, distances)[1] * steps[..., None]).sum(-2)
    return np.asarray(SUNLIGHT * _kept(amounts) * ~is_grounded[..., None])


@functools.lru_cache(4)
def daylight(air: Air, elevation: float) -> tuple[Image, Array]:
    """The sky's radiance, and the sun's irradiance.

    Columns go by the root of the angle round from the sun; rows by the signed root of the elevation.
    """
    roots = (np.arange(ROWS)[:, None] + 0.5) / ROWS * 2 - 1
    heights, asides = np.pi / 2 * roots * abs(roots), np.pi * ((np.arange(COLUMNS) + 0.5) / COLUMNS) ** 2
    cos = np.sin(heights) * np.sin(elevation) + np.cos(heights) * np.cos(elevation) * np.cos(asides)
    eye, rise = np.array(GROUND + np.clip(air.altitude, 1, 59e3)), np.sin(heights)
    distances, steps, _ = _march(eye, rise, 2 if air.scatters_again else 1.1)
    radii, amounts = _amounts(air, eye, rise, distances)
    amounts = amounts * steps[..., None]
    sun_rises = (eye * np.sin(elevation) + distances * cos[..., None]) / radii
    arriving = _sunlight_at(air, np.broadcast_to(radii, sun_rises.shape), sun_rises)
    seen = _kept(amounts.cumsum(-2) - amounts * 0.5 * air.scatters_again)
    g, cos = FORWARDNESS, cos[..., None]
    by_air = (seen * arriving * amounts[..., :1]).sum(-2) * RAYLEIGH
    by_dust = (seen * arriving * amounts[..., 1:2]).sum(-2) * MIE
    lobe = 2 * (1 - g * g) / (2 + g * g) / (1 + g * g - 2 * g * cos) ** 1.5
    radiance = 3 / (16 * np.pi) * (1 + cos**2) * (by_air + by_dust * lobe)
    sunlight = _sunlight_at(
        air._replace(ozone=air.ozone * air.scatters_again), eye, np.sin(np.array(elevation))
    )
    if air.scatters_again:  # an even glow, from the ground and from the first scattering
        solid_angles = np.cos(heights) * np.gradient(heights, axis=0) * 2 * np.gradient(asides)
        ground = 0.3 / np.pi * sunlight * max(np.sin(elevation), 0)
        glow = np.tensordot(solid_angles, radiance, 2) / (2 * np.pi) + ground / 2
        scattering = (seen * (amounts[..., :1] * RAYLEIGH + amounts[..., 1:2] * MIE)).sum(-2)
        radiance += REGLOW * glow * scattering
    else:  # the horizon's colour fades downwards
        radiance[: ROWS // 2] = radiance[ROWS // 2] * np.maximum(1 + 2.5 * rise[: ROWS // 2, None], 0) ** 3
    to_rgb = matching(NANOMETRES) * (NANOMETRES[1] - NANOMETRES[0])
    return Image(
        np.pad(np.maximum(radiance @ to_rgb, 0), ((0, 0), (0, 0), (0, 1))).astype("f4")
    ), sunlight @ to_rgb
