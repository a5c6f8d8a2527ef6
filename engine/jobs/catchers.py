"""Shadow catchers: the renders that one takes, and how they make a picture."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..device import Array
from ..render.aovs import AOVS, Layers, Merge
from ..scene.description import Scene, Settings


def parts_of(scene: Scene, settings: Settings) -> Iterator[tuple[str, Scene, Settings]]:
    """The renders that make up a scene's picture. Without a shadow catcher there is only the "subject"."""
    catchers = [item for item in scene.objects if item.is_catcher]
    if not catchers:
        yield "subject", scene, settings
        return

    def seen(is_catcher: bool) -> Scene:
        return replace(
            scene,
            objects=[
                replace(item, is_holdout=item.is_holdout or item.is_catcher != is_catcher)
                for item in scene.objects
            ],
        )

    clear = replace(settings, is_transparent=True, time_limit=settings.time_limit / 3)
    if not settings.is_transparent:
        yield (
            "backdrop",
            replace(scene, objects=(), lamps=()),
            replace(clear, is_transparent=False, samples=min(settings.samples, 16)),
        )
    yield "subject", seen(False), clear
    yield "bare", replace(scene, objects=catchers), clear
    yield "caught", seen(True), clear


def catch(bare: Array, caught: Array) -> Array:
    """The factor that the subject puts on the catchers' light: below 1 in shadow, above it in a caustic."""
    expected = bare[..., :3] * (caught[..., 3:] / np.maximum(bare[..., 3:], 1e-6))
    return np.asarray((caught[..., :3] + 1e-5) / (expected + 1e-5))


def composed(parts: Mapping[str, Array]) -> Array:
    """Shadows become alpha, and caustics light that has none, so that both lie over any background."""
    pixels = parts["subject"]
    if "caught" in parts:
        caught, factor = parts["caught"], catch(parts["bare"], parts["caught"])
        kept = factor.min(2, keepdims=True).clip(max=1)
        pixels = pixels + np.dstack([caught[..., :3] * (1 - kept / factor), caught[..., 3:] * (1 - kept)])
    return pixels + parts["backdrop"] * (1 - pixels[..., 3:]).clip(0) if "backdrop" in parts else pixels


def finished_layers(parts: Mapping[str, Layers], denoised: Mapping[str, Array]) -> Layers:
    """The subject's layers, with "noisy" and "catch", and with the catchers laid in."""
    noisy = {part: layers["colour"] for part, layers in parts.items()}
    colours = noisy | dict(denoised)
    layers = parts["subject"] | {"noisy": composed(noisy), "colour": composed(colours)}
    layers["catch"] = np.broadcast_to(np.float32(1), layers["noisy"][..., :3].shape)
    if "caught" in parts:
        layers["catch"] = catch(colours["bare"], colours["caught"])
        for name, caught in parts["caught"].items():
            if AOVS[name].merge is Merge.LIGHT and name != "colour":
                layers[name] = layers[name] + caught
    return layers
