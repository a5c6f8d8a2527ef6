"""The passes that a view layer can ask for."""

from typing import NamedTuple

import bpy


class Pass(NamedTuple):
    name: str
    layer: str  # of the film, or of those that a final render adds
    channels: str
    socket: str


def wanted_passes(layer: bpy.types.ViewLayer) -> list[Pass]:
    own, index = layer.cardioid, "Object Index" if bpy.app.version >= (5, 0) else "IndexOB"
    passes = {
        Pass("Combined", "colour", "RGBA", "COLOR"): True,
        Pass("Depth", "depth", "Z", "VALUE"): layer.use_pass_z,
        Pass("Normal", "normal", "XYZ", "VECTOR"): layer.use_pass_normal,
        Pass(index, "index", "X", "VALUE"): layer.use_pass_object_index,
        Pass("Albedo", "albedo", "RGB", "COLOR"): own.use_pass_albedo,
        Pass("Noisy Image", "noisy", "RGBA", "COLOR"): own.use_pass_noisy,
        Pass("Caustics", "caustics", "RGB", "COLOR"): own.use_pass_caustics,
        Pass("Shadow Catcher", "catch", "RGB", "COLOR"): own.use_pass_shadow_catcher,
    }
    return [each for each, is_wanted in passes.items() if is_wanted]
