"""The table of AOVs: what each is called, where the film keeps it, and how renders of it are combined."""

import enum
from typing import NamedTuple, TypeAlias

from ..device import Array
from ..kernel.camera.aovs import ALBEDO_ROW, CAUSTICS_ROW, DATA_ROW, GUIDE_ROW, NORMAL_ROW
from .outliers import REACH, doubted

Layers: TypeAlias = dict[str, Array]  # AOVs by their keys in the table, as (height, width, channels)


class Merge(enum.Enum):
    """How the AOVs of two sample ranges make that of both."""

    MEAN = enum.auto()
    LIGHT = enum.auto()  # the mean too. It has the splats added, and is kept signed until it is shown
    VARIANCE = enum.auto()  # of the mean, so it goes by the squares of the weights
    FIRST = enum.auto()  # a mean of depths or of ids would be one that is nowhere in the scene
    NEVER = enum.auto()  # it is made from the others, once they are merged


class Aov(NamedTuple):
    blender_name: str | None  # None if only the denoiser or the firefly filter reads it
    channels: str
    merge: Merge
    row: int | None = None  # of the film's `aovs`, if kernels write it there
    first_lane: int = 0


AOVS = {  # checkpoints store these keys
    "colour": Aov("Combined", "RGBA", Merge.LIGHT),
    "depth": Aov("Depth", "Z", Merge.FIRST, DATA_ROW),
    "normal": Aov("Normal", "XYZ", Merge.MEAN, NORMAL_ROW),
    "index": Aov("Object Index", "X", Merge.FIRST, DATA_ROW, 1),
    "albedo": Aov("Albedo", "RGB", Merge.MEAN, ALBEDO_ROW),
    "guide": Aov(None, "XYZ", Merge.MEAN, GUIDE_ROW),  # the normal that goes with that albedo
    "variance": Aov(None, "Y", Merge.VARIANCE),
    "fireflies": Aov(None, "RGB", Merge.MEAN),  # these four are OUTLIERS
    "firefly_squares": Aov(None, "Y", Merge.VARIANCE),
    "fire": Aov(None, "RGB", Merge.MEAN),
    "fire_squares": Aov(None, "Y", Merge.VARIANCE),
    "noisy": Aov("Noisy Image", "RGBA", Merge.NEVER),
    "caustics": Aov("Caustics", "RGB", Merge.LIGHT, CAUSTICS_ROW),
    "catch": Aov("Shadow Catcher", "RGB", Merge.NEVER),
}
# The parts of "colour" that the firefly filter judges, if it is on: see outliers.py.
OUTLIERS = "fireflies", "firefly_squares", "fire", "fire_squares"


def merged(old: Layers, new: Layers, share: float) -> Layers:
    """The AOVs of two ranges, of which the new one has this share of the weight."""

    def merge(name: str) -> Array:
        power = 2 if AOVS[name].merge is Merge.VARIANCE else 1
        is_kept = AOVS[name].merge is Merge.FIRST
        return old[name] if is_kept else old[name] * (1 - share) ** power + new[name] * share**power

    return {name: merge(name) for name in new} if old else new


def shown_colour(layers: Layers, rows: range) -> Array:
    """Some rows of "colour", without the light that the firefly filter doubts, and clipped at zero."""
    colour, first = layers["colour"][rows.start : rows.stop].copy(), max(rows.start - REACH, 0)
    if OUTLIERS[0] in layers:
        parts = [layers[name][first : rows.stop + REACH, :, :3] for name in ("colour", *OUTLIERS)]
        colour[..., :3] -= doubted(*parts)[rows.start - first :][: len(colour)]
    return colour.clip(0, out=colour)


def shown(layers: Layers) -> Layers:
    """Single wavelengths lie outside RGB, so light is summed with its sign, and clipped only at the end."""
    colour = shown_colour(layers, range(len(layers["colour"])))
    return {"colour": colour} | {
        name: each.clip(0) if AOVS[name].merge is Merge.LIGHT else each
        for name, each in layers.items()
        if name not in ("colour", *OUTLIERS)
    }
