"""One picture from several renders: moments of a shutter, and the parts of a shadow catcher."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .device import Array
from .film import Film
from .scene.description import Scene, Settings

Layers: TypeAlias = dict[str, Array]
UNMIXED = "depth", "index"  # which keep their first values


class Exposure:
    """The mean of some films, the last of which may still be filling."""

    def __init__(self, film: Film) -> None:
        self._sums: Layers = {}
        self._count = 0
        self._film = film

    def show(self, film: Film) -> None:
        """A new film counts in full, so give it only when each of its pixels has a sample."""
        if film is not self._film:
            self._sums, self._count = self._added(self._film.layers()), self._count + 1
        self._film = film

    def _added(self, layers: Layers) -> Layers:
        return layers | {
            name: old if name in UNMIXED else old + layers[name] for name, old in self._sums.items()
        }

    def pixels(self, rows: range) -> Array:
        if not self._count:
            return self._film.pixels(rows)
        return (self._sums["colour"][rows.start : rows.stop] + self._film.pixels(rows)) / np.float32(
            self._count + 1
        )

    def layers(self) -> Layers:
        sums = self._added(self._film.layers())
        return {
            name: each if name in UNMIXED or not self._count else each / np.float32(self._count + 1)
            for name, each in sums.items()
        }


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


def composed(parts: Layers) -> Array:
    """Shadows become alpha, and caustics light that has none, so that both lie over any background."""
    pixels = parts["subject"]
    if "caught" in parts:
        caught, factor = parts["caught"], catch(parts["bare"], parts["caught"])
        kept = factor.min(2, keepdims=True).clip(max=1)
        pixels = pixels + np.dstack([caught[..., :3] * (1 - kept / factor), caught[..., 3:] * (1 - kept)])
    return pixels + parts["backdrop"] * (1 - pixels[..., 3:]).clip(0) if "backdrop" in parts else pixels
