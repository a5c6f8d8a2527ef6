"""From the layers of a shot's parts to the passes that a compositor gets."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from ..device import Array
from ..render.aovs import BOUNCES, Layers, Merge, aov_of, kind_of, wholes
from ..render.passes.cryptomatte import metadata
from ..render.passes.shares import scaled_to
from ..scene.description import Scene, Settings
from .catchers import catch, composed, is_see_through, laid_in

DARKEST = np.float32(1e-4)  # the least that a colour pass is where there is light to divide by it


class Denoiser(Protocol):
    """Each raises InterruptedError if the user has cancelled."""

    def picture(self, layers: Layers) -> Array:
        """Their "colour", denoised."""

    def like(self, layers: Layers) -> Callable[[Array], Array]:
        """What denoises any RGB that was rendered with these layers, by their "albedo" and "guide"."""


def _denoised_parts(layers: Layers, colour: Array, smooth: Callable[[Array], Array]) -> Layers:
    """Each is denoised alone, with the rest of its whole. They are then scaled to add up to the picture."""
    result = Layers()
    for keys in wholes(layers):
        rest = (layers["colour"][..., :3] - sum(layers[key] for key in keys)).clip(0)
        parts = [
            smooth(part) if part.max() > 1e-5 * colour.max() else part
            for part in (*(layers[key] for key in keys), rest)
        ]
        result |= dict(zip(keys, scaled_to(parts, colour[..., :3]), strict=False))
    return result


def _denoised_subject(layers: Layers, colour: Array, settings: Settings, denoiser: Denoiser) -> Layers:
    """`colour` has been denoised already."""
    result = Layers()
    if wholes(layers) or is_see_through(settings):
        smooth = denoiser.like(layers)
        result = _denoised_parts(layers, colour, smooth)
    if is_see_through(settings):  # whose alpha is as noisy as its light
        alpha = colour[..., 3:]
        colour[..., 3:] = np.where(
            (alpha == 0) | (alpha == 1), alpha, 1 - smooth((1 - alpha).clip(0).repeat(3, 2))[..., :1]
        ).clip(0, 1)
        if "matte" in layers:
            result["matte"] = np.where(
                layers["colour"][..., 3:] == 0, layers["matte"], smooth(layers["matte"].clip(0))
            )
    return layers | result | {"colour": colour}


def _denoised(
    parts: Mapping[str, Layers], steady: Mapping[str, Layers], settings: Settings, denoiser: Denoiser
) -> tuple[Layers, Array | None]:
    """The catchers' factor is denoised itself, with no albedo. Their texture then never shows in it."""
    layers = _denoised_subject(parts["subject"], denoiser.picture(steady["subject"]), settings, denoiser)
    colours = {part: each["colour"] for part, each in parts.items()} | {"subject": layers["colour"]}
    colours |= {part: denoiser.picture(steady[part]) for part in parts.keys() & {"bare", "backdrop"}}
    factor = None
    if "caught" in parts:
        factor = catch(steady["bare"], steady["caught"])
        plain = {"albedo": np.ones_like(factor), "guide": parts["caught"]["guide"]}
        factor = np.where(parts["caught"]["colour"][..., 3:] > 0, denoiser.like(plain)(factor), np.float32(1))
    return layers | {"colour": composed(colours, factor, settings)}, factor


def _in_cycles_terms(layers: Layers) -> Layers:
    """A light pass is divided by its colour pass, so that a compositor can change that."""
    layers = layers.copy()
    for kind in BOUNCES[:3]:
        lights = [key for key in (f"{kind}_direct", f"{kind}_indirect") if key in layers]
        if lights and f"{kind}_colour" in layers:
            colour = layers[f"{kind}_colour"] = np.maximum(
                layers[f"{kind}_colour"], DARKEST * (sum(layers[key] for key in lights) > 0)
            )
            layers |= {key: layers[key] / np.where(colour > 0, colour, np.float32(1)) for key in lights}
    derived: dict[str, tuple[tuple[str, ...], Callable[..., Array]]] = {
        "mist": (("mist",), lambda clear: 1 - clear),
        "shift": (
            ("shift",),
            lambda sums: sums / np.maximum(sums[..., 2:], 1e-6) * np.array([1, 1, 0], "f4"),
        ),
        "denoising_albedo": (("albedo",), np.asarray),
        "denoising_normal": (("guide",), np.asarray),
        "denoising_depth": (("depth",), lambda depth: depth * (depth < 1e10)),
        "specular_albedo": (("glossy_colour", "transmission_colour"), np.add),
    }
    return layers | {
        key: make(*(layers[each] for each in needs))
        for key, (needs, make) in derived.items()
        if layers.keys() >= set(needs)
    }


def _as_passes(layers: Layers, factor: Array | None, noisy: Array, noisy_factor: Array | None) -> Layers:
    white = np.broadcast_to(np.float32(1), noisy[..., :3].shape)
    factors = {
        key: white if each is None else each
        for key, each in (("catch", factor), ("noisy_catch", noisy_factor))
    }
    return _in_cycles_terms(layers) | factors | {"noisy": noisy}


def finished_layers(parts: Mapping[str, Layers], settings: Settings) -> Layers:
    """The subject's layers, with the catchers laid in, and with those that are made from others."""
    noisy, factor = laid_in(parts, settings)
    layers = parts["subject"] | {"colour": noisy}
    if "caustics" in parts.get("caught", ()):
        layers["caustics"] = layers["caustics"] + parts["caught"]["caustics"]
    return _as_passes(layers, factor, noisy, factor)


def denoised_layers(
    parts: Mapping[str, Layers], steady: Mapping[str, Layers], settings: Settings, denoiser: Denoiser
) -> Layers:
    """Likewise. The picture is made from `steady`: the same parts, with their caustics steadied."""
    layers, factor = _denoised(parts, steady, settings, denoiser)
    if "caustics" in parts.get("caught", ()):
        layers["caustics"] = layers["caustics"] + denoiser.like(parts["caught"])(parts["caught"]["caustics"])
    return _as_passes(layers, factor, *laid_in(parts, settings))


def matte_metadata(prefix: str, scene: Scene, settings: Settings) -> dict[str, str]:
    """The header fields of its Cryptomattes, whose passes' names start with `prefix`."""
    fields = dict[str, str]()
    for key in (key for key in settings.passes if aov_of(key).merge is Merge.IDS):
        names = {
            "crypto_material": (material.name for item in scene.objects for material in item.materials),
            "crypto_asset": (item.asset or item.name for item in scene.objects),
        }.get(kind_of(key), (item.name for item in scene.objects))
        fields |= metadata(f"{prefix}{aov_of(key).blender_name}", names)
    return fields
