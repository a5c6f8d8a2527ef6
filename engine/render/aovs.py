"""The table of AOVs: what each is called, where the film keeps it, and how renders of it are combined."""

import enum
from typing import NamedTuple, TypeAlias

from ..device import Array
from ..kernel.camera.aovs import ALBEDO_ROW, CAUSTICS_ROW, DATA_ROW, GUIDE_ROW, NORMAL_ROW
from .outliers import REACH, doubts
from .subpixels import fine_layers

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
    "subpixels": Aov(None, "", Merge.MEAN),  # see subpixels.py. The next three are made from it
    "fine_colour": Aov(None, "RGBA", Merge.NEVER),
    "fine_albedo": Aov(None, "RGB", Merge.NEVER),
    "fine_guide": Aov(None, "XYZ", Merge.NEVER),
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

    if not old:
        return new
    layers = {name: merge(name) for name in new if name in old}
    # A range of under four samples has no subpixels, and nor has one from an earlier release.
    heavier = new if share > 0.5 else old
    return {name: heavier[name] for name in heavier.keys() & {"subpixels"}} | layers


def _doubts(layers: Layers, band: slice) -> tuple[Array, Array] | None:
    return doubts(*(layers[name][band] for name in ("colour", *OUTLIERS))) if OUTLIERS[0] in layers else None


def _trusted_colour(layers: Layers, band: slice, held: tuple[Array, Array] | None) -> Array:
    colour = layers["colour"][band].copy()
    for name, doubt in zip(OUTLIERS[::2], held or (), strict=False):
        colour[..., :3] -= layers[name][band] * doubt
    return colour.clip(0, out=colour)


def shown_colour(layers: Layers, rows: range) -> Array:
    """Some rows of "colour", without the light that the firefly filter doubts, and clipped at zero."""
    band = slice(max(rows.start - REACH, 0), rows.stop + REACH)
    return _trusted_colour(layers, band, _doubts(layers, band))[rows.start - band.start :][: len(rows)]


def shown(layers: Layers) -> Layers:
    """Single wavelengths lie outside RGB, so light is summed with its sign, and clipped only at the end."""
    held = _doubts(layers, slice(None))
    fine = fine_layers(layers["subpixels"], held) if "subpixels" in layers else {}
    others = {
        name: each.clip(0) if AOVS[name].merge is Merge.LIGHT else each
        for name, each in layers.items()
        if name not in ("colour", "subpixels", *OUTLIERS)
    }
    return {"colour": _trusted_colour(layers, slice(None), held)} | others | fine
