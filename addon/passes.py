"""The passes that a view layer can ask for."""

from typing import NamedTuple

import bpy

from ..engine.render.aovs import AOVS

SOCKETS = {"RGB": "COLOR", "RGBA": "COLOR", "XYZ": "VECTOR"}


class Pass(NamedTuple):
    name: str
    layer: str  # of the film, or of those that a final render adds
    channels: str
    socket: str


def _pass_of(layer: str) -> Pass:
    name, channels = str(AOVS[layer].blender_name), AOVS[layer].channels
    name = "IndexOB" if layer == "index" and bpy.app.version < (5, 0) else name
    return Pass(name, layer, channels, SOCKETS.get(channels, "VALUE"))


def wanted_passes(layer: bpy.types.ViewLayer) -> list[Pass]:
    wanted = {
        "colour": True,
        "depth": layer.use_pass_z,
        "normal": layer.use_pass_normal,
        "index": layer.use_pass_object_index,
        "albedo": layer.cardioid.use_pass_albedo,
        "noisy": layer.cardioid.use_pass_noisy,
        "caustics": layer.cardioid.use_pass_caustics,
        "catch": layer.cardioid.use_pass_shadow_catcher,
    }
    return [_pass_of(name) for name, is_wanted in wanted.items() if is_wanted]
