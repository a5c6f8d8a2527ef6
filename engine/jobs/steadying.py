"""Steadies the caustics of a picture before it is denoised.

An eye path that meets nothing new repeats its noise in every frame. Light paths start on the casters, so
they are all drawn anew when one of those moves, and the denoiser turns their noise into blotches that
flicker. Two steps work on the caustics alone, with their own variance:

    hold      The frame before is kept, noise and all, and takes only the change that stands out of the noise.
    smooth    Where a caustic has no feature for many pixels round, it is blurred far wider than a denoiser
              would blur it. This also serves frames that are rendered apart.
"""

import weakref
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..build.store import Store
from ..device import Array
from ..render.aovs import Layers
from ..render.shrinkage import TINY, blurred, significant_part
from ..render.subpixels import unpacked
from ..scene.description import Camera, Settings

# Added to the albedo, by which a caustic is taken to be textured: black paint still has a sheen.
SHEEN = 0.02
# A pixel is still if its albedo and normal change by less, which allows for a sample or two that differ.
STILL_GUIDES = 0.02
NEIGHBOURHOOD = 4  # levels of blur, over which even a sparse caustic has a brightness and a deviation
# Old noise no longer suits a caustic whose brightness has changed by the first share since it was drawn.
# By the second it is wholly replaced.
STALE_DRIFTS = 0.25, 0.5


class Caustics(NamedTuple):
    light: Array  # [row, column, subpixel, RGB], with one subpixel or four
    variance: Array  # of a pixel's mean, summed over RGB


class Held(NamedTuple):
    """Of a frame, for the next."""

    caustics: Caustics
    drift: Array  # the brightness that has been added to its noise since that was drawn
    guides: Array


def _unit(values: Array) -> np.float32:
    """A scale that keeps squares within float32, however bright or dim the scene is."""
    return np.float32(abs(values).mean(dtype="f8") + 1e-18)


def _reflectance(albedo: Array) -> Array:
    """Zero where the picture is empty, so that nothing is blurred into that."""
    return np.asarray((albedo + np.float32(SHEEN)) * albedo.any(2, keepdims=True))


def _with_subpixels(kept: Array, weights: Array, light: Array) -> Array:
    """Subpixels differ from their pixel only as far as its finest band is kept."""
    return np.asarray(kept[:, :, None] + weights[..., None] * (light - light.mean(2, keepdims=True)))


def smoothed(caustics: Caustics, albedo: Array) -> Array:
    unit = _unit(caustics.light)
    kept, weights = significant_part(
        caustics.light.mean(2) / unit, caustics.variance / unit / unit, _reflectance(albedo)
    )
    return _with_subpixels(kept * unit, weights, caustics.light)


def _significant_change(change: Array, variance: Array, reflectance: Array) -> tuple[Array, Array]:
    """It is judged in units of the local deviation, or a bright caustic's would leak into a faint one."""
    unit = _unit(change)
    variance = variance / unit / unit
    deviation = np.sqrt(blurred(variance / (reflectance.mean(2, keepdims=True) + SHEEN) ** 2, NEIGHBOURHOOD))
    deviation += np.float32(1e-6)
    kept, weights = significant_part(change / unit / deviation, variance / deviation**2, reflectance)
    return kept * deviation * unit, weights


def held(earlier: Held, fresh: Caustics, guides: Array) -> Held:
    """`guides` has the albedo and then the normal."""
    is_still = (abs(guides - earlier.guides) < STILL_GUIDES).all(2, keepdims=True)
    old, change = earlier.caustics, fresh.light - earlier.caustics.light
    kept, weights = _significant_change(
        change.mean(2) * is_still,
        (old.variance + fresh.variance) * is_still,
        _reflectance(guides[..., :3]) * is_still,
    )
    drift = earlier.drift + kept.mean(2, keepdims=True)
    level = blurred((old.light + fresh.light).mean((2, 3))[..., None].clip(0) / 2, NEIGHBOURHOOD)
    staleness = np.interp(abs(drift) / (level.astype("f8") + TINY), STALE_DRIFTS, (0, 1)).astype("f4")
    renewed = np.maximum(staleness, ~is_still)
    kept += renewed * (change.mean(2) - kept)
    weights += renewed * (1 - weights)
    light = old.light + _with_subpixels(kept, weights, change)
    variance = old.variance + weights * (fresh.variance - old.variance)
    return Held(Caustics(light, variance), drift * (1 - weights), guides)


class History:
    """What the frame before left of one shot's parts."""

    def __init__(self, circumstances: str = "") -> None:
        self.circumstances, self._parts = circumstances, dict[str, Held]()

    def steadied(self, parts: Mapping[str, Layers]) -> dict[str, Layers]:
        """With the denoiser's colours replaced. The parts themselves are not changed."""
        earlier, self._parts = self._parts, {}
        return {
            part: self._steadied(part, layers, earlier.get(part)) if "caustic_variance" in layers else layers
            for part, layers in parts.items()
        }

    def _steadied(self, part: str, layers: Layers, earlier: Held | None) -> Layers:
        light = layers["subpixel_caustics" if "fine_colour" in layers else "caustic_light"]
        fresh = Caustics(light.reshape(*light.shape[:2], -1, 3), layers["caustic_variance"])
        guides = np.dstack([layers["albedo"], layers["guide"]])
        if earlier and earlier.caustics.light.shape == fresh.light.shape:
            self._parts[part] = held(earlier, fresh, guides)
        else:
            self._parts[part] = Held(fresh, np.zeros_like(fresh.variance), guides)
        change = smoothed(self._parts[part].caustics, layers["albedo"]) - fresh.light
        result = layers | {"colour": _added(layers["colour"], change.mean(2))}
        if "fine_colour" in layers:
            result["fine_colour"] = _added(layers["fine_colour"], unpacked(change))
        return result


def _added(colour: Array, change: Array) -> Array:
    return np.dstack([(colour[..., :3] + change).clip(0), colour[..., 3]])


_histories: "weakref.WeakKeyDictionary[Store, dict[str, History]]" = weakref.WeakKeyDictionary()


def history_of(store: Store | None, shot: str, camera: Camera, settings: Settings) -> History:
    """Frames that share a store share one, while the camera and the settings stay as they are."""
    if store is None:
        return History()
    kept, circumstances = _histories.setdefault(store, {}), repr((camera, settings))
    if shot not in kept or kept[shot].circumstances != circumstances:
        kept[shot] = History(circumstances)
    return kept[shot]
