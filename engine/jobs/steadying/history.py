"""Gives the denoiser a shot's colours with steadied caustics, and keeps those for the next frame."""

import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass, field

import numpy as np

from ...build.store import Store
from ...device import Array, in_background
from ...render.aovs import Layers
from ...render.progressive import STEP_SECONDS
from ...render.subpixels import packed, unpacked
from ...scene.description import Camera, Settings
from .holding import Held, held
from .smoothing import Caustics, smoothed


@dataclass
class History:
    """What the frame before left of one shot."""

    circumstances: str = ""
    parts: dict[str, Held] = field(default_factory=dict)

    def hold(self, part: str, fresh: Caustics, layers: Layers, albedo: Array) -> Caustics:
        earlier, guides = self.parts.pop(part, None), np.dstack([layers["albedo"], layers["guide"]])
        if earlier and earlier.caustics.light.shape == fresh.light.shape:
            self.parts[part] = held(earlier, fresh, guides, albedo)
        else:
            self.parts[part] = Held(fresh, guides, np.zeros_like(fresh.variance))
        return self.parts[part].caustics


_histories: "weakref.WeakKeyDictionary[Store, dict[str, History]]" = weakref.WeakKeyDictionary()


def history_of(store: Store, shot: str, camera: Camera, settings: Settings) -> History:
    """Frames that share a store share one, while the camera and the settings stay as they are."""
    kept, circumstances = _histories.setdefault(store, {}), repr((camera, settings))
    if shot not in kept or kept[shot].circumstances != circumstances:
        kept[shot] = History(circumstances)
    return kept[shot]


def steadied(part: str, layers: Layers, history: History | None) -> Layers:
    """With another "fine_colour" if they have one, and otherwise another "colour"."""
    if "caustic_variance" not in layers:
        if history:
            history.parts.pop(part, None)
        return layers
    is_fine = "subpixel_caustics" in layers
    light, key = layers["subpixel_caustics" if is_fine else "caustic_light"], "fine_" * is_fine + "colour"
    fresh = Caustics(light.reshape(*light.shape[:2], -1, 3), layers["caustic_variance"])
    albedo = packed(layers["fine_albedo"]) if is_fine else layers["albedo"][:, :, None]
    change = smoothed(history.hold(part, fresh, layers, albedo) if history else fresh, albedo) - fresh.light
    colour = layers[key].copy()
    colour[..., :3] += unpacked(change) if is_fine else change[:, :, 0]
    return layers | {key: colour.clip(0, out=colour)}


def steadied_parts(
    parts: Mapping[str, Layers], history: History | None, is_wanted: Callable[[], bool]
) -> dict[str, Layers]:
    """On another thread, since a 4K frame takes seconds. Raises InterruptedError once it is not wanted."""
    (result,) = in_background(
        "steadying", lambda: {part: steadied(part, layers, history) for part, layers in parts.items()}
    )
    while is_wanted():
        if wait([result], STEP_SECONDS).done:
            return result.result()
    raise InterruptedError
