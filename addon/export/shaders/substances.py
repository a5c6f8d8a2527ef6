"""What a material's panel says of the glass itself, whether the rest comes from the panel or from nodes."""

from pathlib import Path

import bpy

from ....engine import PRESETS, Absorption, Cauchy, Fiery, Medium, Warn
from ....engine.scene.absorption_csv import read_absorption
from ....engine.scene.indices import Curve
from ....engine.scene.pigments import PIGMENTS
from ....engine.scene.values import altered


def _spectrum(material: bpy.types.Material, warn: Warn) -> Absorption | None:
    own = material.cardioid
    if own.pigment != "FILE":
        return PIGMENTS.get(own.pigment)
    try:
        path = Path(bpy.path.abspath(own.spectrum_path, library=material.library))
        return read_absorption(path.read_text("utf-8-sig", "replace"))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        warn(f'Material "{material.name}" was rendered without its spectrum "{own.spectrum_path}": {cause}')
        return None


def of_substance(medium: Medium, material: bpy.types.Material, ior: float, abbe: float, warn: Warn) -> Medium:
    """The medium, with the panel's index, fire and pigment. A preset replaces `ior` and `abbe`."""
    own, spectrum = material.cardioid, _spectrum(material, warn)
    spectrum, fire = spectrum and spectrum.times(own.concentration), own.fire
    if curve := PRESETS.get(own.preset):
        index: Curve = curve if fire == 1 else Fiery(curve, fire)
    else:
        index = Cauchy(ior, abbe / fire if fire else 0.0)
    return altered(medium, index=index, spectrum=spectrum, is_liquid=own.is_liquid)
