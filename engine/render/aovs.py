"""DOC."""

from typing import TypeAlias

from ..device import Array

Layers: TypeAlias = dict[str, Array]
UNMIXED = "depth", "index"  # which keep their first values

PASSES = {  # of `finished_layers`: Blender's name for each, and its channels
    "colour": ("Combined", "RGBA"),
    "depth": ("Depth", "Z"),
    "normal": ("Normal", "XYZ"),
    "index": ("Object Index", "X"),
    "albedo": ("Albedo", "RGB"),
    "noisy": ("Noisy Image", "RGBA"),
    "caustics": ("Caustics", "RGB"),
    "catch": ("Shadow Catcher", "RGB"),
}


def _mixed(old: Layers, new: Layers, share: float) -> Layers:
    """With this share of the new. The variance is that of the mean."""

    def mix(name: str) -> Array:
        power = 2 if name == "variance" else 1
        return old[name] * (1 - share) ** power + new[name] * share**power

    return {name: old[name] if name in UNMIXED else mix(name) for name in new} if old else new


def clipped(layers: Layers) -> Layers:
    """Single wavelengths lie outside RGB, so light is summed with its sign, and clipped only at the end."""
    return layers | {name: layers[name].clip(0) for name in ("colour", "caustics") if name in layers}
