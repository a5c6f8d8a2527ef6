"""The table of AOVs: what each is called, where the film keeps it, and how renders of it are combined."""

import enum
import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from ..device import Array
from ..kernel.camera.aovs import ALBEDO_ROW, CAUSTICS_ROW, DATA_ROW, GUIDE_ROW, NORMAL_ROW
from ..kernel.camera.subpixels import SUBPIXELS
from ..scene.description import SceneError
from .bands import in_bands
from .outliers import REACH, Doubts
from .passes.cryptomatte import merged_ids
from .passes.shares import trusted_parts
from .subpixels import SUBPIXEL_CHANNELS, fine_layers

Layers: TypeAlias = dict[str, Array]  # AOVs by their keys in the table, as (height, width, channels)


class Merge(enum.Enum):
    """How the AOVs of two sample ranges make that of both."""

    MEAN = enum.auto()
    LIGHT = enum.auto()  # the mean too. It has the splats added, and is kept signed until it is shown
    VARIANCE = enum.auto()  # of the mean, so it goes by the squares of the weights
    FIRST = enum.auto()  # a mean of depths or of ids would be one that is nowhere in the scene
    IDS = enum.auto()  # a Cryptomatte's, whose coverages are merged id by id
    NEVER = enum.auto()  # it is made from the others, once they are merged


class Source(enum.Enum):
    FILM = enum.auto()  # the settings' other switches decide whether the film has it
    LIGHT = enum.auto()  # this and the next are had only if `Settings.passes` asks: see passes/rows.py
    DATA = enum.auto()
    MATTE = enum.auto()


class Aov(NamedTuple):
    blender_name: str | None  # None if only the denoiser or the firefly filter reads it
    channels: str
    merge: Merge
    row: int | None = None  # of the film's `aovs`, if kernels write it there
    first_lane: int = 0
    source: Source = Source.FILM
    whole: str = ""  # those that share one are parts of the picture, which never count the same light twice


def _light(name: str, whole: str) -> Aov:
    return Aov(name, "RGB", Merge.LIGHT, source=Source.LIGHT, whole=whole)


def _data(name: str, channels: str, merge: Merge = Merge.MEAN) -> Aov:
    return Aov(name, channels, merge, source=Source.DATA)


BOUNCES = "diffuse", "glossy", "transmission", "volume"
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
    "caustic_light": Aov(None, "RGB", Merge.MEAN),  # these three are CAUSTIC_LAYERS
    "subpixel_caustics": Aov(None, "RGB" * SUBPIXELS, Merge.MEAN),
    "caustic_variance": Aov(None, "Y", Merge.VARIANCE),
    "noisy": Aov("Noisy Image", "RGBA", Merge.NEVER),
    "caustics": Aov("Caustics", "RGB", Merge.LIGHT, CAUSTICS_ROW, whole="caustics"),
    "catch": Aov("Shadow Catcher", "RGB", Merge.NEVER),
    "noisy_catch": Aov("Noisy Shadow Catcher", "RGB", Merge.NEVER),
    "catch_apart": Aov(None, "", Merge.NEVER),  # asks for a picture without what the catchers catch
    "denoising_albedo": Aov("Denoising Albedo", "RGB", Merge.NEVER),
    "denoising_normal": Aov("Denoising Normal", "XYZ", Merge.NEVER),
    "denoising_depth": Aov("Denoising Depth", "Z", Merge.NEVER),
    "specular_albedo": Aov("Denoising Specular Albedo", "RGB", Merge.NEVER),
    "emission": _light("Emission", "bounces"),
    "environment": _light("Environment", "bounces"),
    **{
        f"{kind}_{way}": _light(f"{kind} {way}".title(), "bounces")
        for kind in BOUNCES
        for way in ("direct", "indirect")
    },
    "dispersed": _light("Dispersion", "dispersed"),
    "matte": Aov("Transmission Matte", "RGB", Merge.MEAN, source=Source.LIGHT),
    "shift": Aov("Background Shift", "XYZ", Merge.MEAN, source=Source.LIGHT),  # times its weight, which is Z
    **{f"{kind}_colour": _data(f"{kind.title()} Color", "RGB") for kind in BOUNCES[:3]},
    "roughness": _data("Denoising Roughness", "X"),
    "mist": _data("Mist", "Z"),  # one less it. From here to "value", materials give them as textures
    "position": _data("Position", "XYZ", Merge.FIRST),
    "vector": _data("Vector", "XYZW"),
    "uv": _data("UV", "UVA"),
    "material_index": _data("Material Index", "X", Merge.FIRST),
    "occlusion": _data("Ambient Occlusion", "RGB"),
    # The keys of these go on after a colon: with a name, or with a Cryptomatte's levels.
    "shader": _data("{}", "RGBA"),
    "value": _data("{}", "X"),
    "group": _light("Combined_{}", "groups"),
    **{
        f"crypto_{kind}": Aov(f"Crypto{name}", "rgba", Merge.IDS, source=Source.MATTE)
        for kind, name in dict(
            object="Object", material="Material", asset="Asset", behind="BehindGlass"
        ).items()
    },
}
# In the order of `LightRows.of_pass`.
LIGHT_KEYS = [key for key, aov in AOVS.items() if aov.source is Source.LIGHT and key != "group"]
MOST_LEVELS = 8  # of a Cryptomatte, as in Blender. Each holds two ids
# The parts of "colour" that the firefly filter judges, if it is on: see outliers.py.
OUTLIERS = "fireflies", "firefly_squares", "fire", "fire_squares"
# The caustics in "colour", or else in "subpixels", and their variance: see buffers/caustics.py.
CAUSTIC_LAYERS = "caustic_light", "subpixel_caustics", "caustic_variance"


def kind_of(key: str) -> str:
    return key.partition(":")[0]


def aov_of(key: str) -> Aov:
    if kind_of(key) not in AOVS:
        raise SceneError(f'There is no pass "{key}"')
    return AOVS[kind_of(key)]


def levels_of(key: str) -> int:
    """Of a Cryptomatte."""
    levels = key.partition(":")[2]
    return min(max(int(levels), 1), MOST_LEVELS) if levels.isdecimal() else 3


def layer_channels(key: str) -> int:
    if key == "subpixels":
        return SUBPIXEL_CHANNELS
    return len(aov_of(key).channels) * (levels_of(key) if aov_of(key).merge is Merge.IDS else 1)


class Pass(NamedTuple):
    """A layer, or four channels of one, as a compositor knows it."""

    name: str
    layer: str
    channels: str
    first: int = 0

    def pixels(self, layers: Layers) -> Array:
        return layers[self.layer][..., self.first : self.first + len(self.channels)]


def passes_of(key: str) -> list[Pass]:
    aov = aov_of(key)
    if aov.merge is Merge.IDS:
        return [
            Pass(f"{aov.blender_name}{level:02}", key, aov.channels, 4 * level)
            for level in range(levels_of(key))
        ]
    return (
        [Pass(aov.blender_name.format(key.partition(":")[2]), key, aov.channels)] if aov.blender_name else []
    )


def merged(old: Layers, new: Layers, share: float) -> Layers:
    """The AOVs of two ranges, of which the new one has this share of the weight.

    A pass that only one has stands for both, as when it was ticked after a checkpoint was made. Subpixels do
    so only if their range is the heavier, since the denoised picture comes from them. Caustic layers
    never do: they would not be the part of the picture that they are taken for.
    """

    def merge(key: str) -> Array:
        if (rule := aov_of(key).merge) in (Merge.FIRST, Merge.IDS):
            return old[key] if rule is Merge.FIRST else merged_ids(old[key], new[key], share)
        power = 2 if rule is Merge.VARIANCE else 1
        return old[key] * (1 - share) ** power + new[key] * share**power

    if not old:
        return new
    if any((key in old) != (key in new) for key in CAUSTIC_LAYERS):
        old, new = ({key: each[key] for key in each if key not in CAUSTIC_LAYERS} for each in (old, new))
    lighter, heavier = (old, new) if share > 0.5 else (new, old)
    passes = {key: each for key, each in lighter.items() if key != "subpixels" and key not in OUTLIERS}
    return passes | heavier | {key: merge(key) for key in new if key in old}


def wholes(keys: Iterable[str]) -> list[list[str]]:
    """The keys that are parts of the picture, in the sets that add up to it."""
    sets = defaultdict(list)
    for key in keys:
        sets[aov_of(key).whole].append(key)
    return [parts for whole, parts in sets.items() if whole]


def _doubts(layers: Layers, band: slice) -> Doubts | None:
    return Doubts(*(layers[name][band] for name in ("colour", *OUTLIERS))) if OUTLIERS[0] in layers else None


def trusted_layers(layers: Layers, band: slice) -> Layers:
    """Some rows of "colour" and its parts, less what the firefly filter doubts, and clipped at zero."""
    colour, doubted, result = layers["colour"][band], _doubts(layers, band), Layers()
    colour = (
        doubted.removed_from(colour, *(layers[name][band] for name in OUTLIERS[::2]))
        if doubted
        else colour.copy()
    )
    if "caustic_light" in layers:  # it takes the clipping, so the colour less it is still the other light
        result["caustic_light"] = layers["caustic_light"][band] - colour[..., :3].clip(max=0)
    colour.clip(0, out=colour)
    colour[..., 3].clip(0, 1, out=colour[..., 3])  # shared samples can overshoot
    for keys in wholes(layers):
        parts = trusted_parts(
            [layers[key][band] for key in keys], layers["colour"][band][..., :3], colour[..., :3]
        )
        result |= dict(zip(keys, parts, strict=True))
    return result | {"colour": colour}


def _trusted(layers: Layers, rows: range) -> Layers:
    return in_bands(functools.partial(trusted_layers, layers), rows, layers["colour"].shape[1], REACH)


def shown_colour(layers: Layers, rows: range) -> Array:
    return _trusted({key: layers[key] for key in ("colour", *OUTLIERS) if key in layers}, rows)["colour"]


def shown(layers: Layers) -> Layers:
    """Single wavelengths lie outside RGB, so light is summed with its sign, and clipped only at the end."""
    fine = Layers()
    if "subpixels" in layers:
        fine = fine_layers(layers["subpixels"], layers.get("subpixel_caustics"), _doubts(layers, slice(None)))
    result = {key: each for key, each in layers.items() if key not in ("subpixels", *OUTLIERS)}
    return result | _trusted(layers, range(len(layers["colour"]))) | fine
