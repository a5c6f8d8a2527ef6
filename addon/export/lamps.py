"""Lamps, with their power as Cycles counts it."""

from typing import Any

import bpy
import numpy as np

from ...engine import Area, Array, Blackbody, Bulb, Lamp, Line, Rays, Sun, Warn
from ...engine.scene.expressions import Expr, Like, Op, expr, rewritten, transformed
from .materials import rgb
from .nodes import Images, Shading, tree_of


def _emitting_area(light: bpy.types.Light, transform: Array) -> float:
    """What power is divided by when the lamp is normalised."""
    if light.type == "SUN":
        return float(np.pi * np.sin(min(light.angle, np.pi) / 2) ** 2) or 1.0
    if light.type != "AREA":
        return float(4 * np.pi * light.shadow_soft_size**2) or 4.0
    area = np.prod(_size(light)) * np.linalg.norm(np.cross(transform[:3, 0], transform[:3, 1]))
    return float(area * (np.pi / 4 if light.shape in ("DISK", "ELLIPSE") else 1))


def _size(light: bpy.types.Light) -> tuple[float, float]:
    return light.size, light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size


def _tint(light: bpy.types.Light, transform: Array, images: Images, warn: Warn) -> Expr:
    """A lamp is no instance in the engine, so its own space is written into its expression."""

    def place(part: Expr) -> Like | None:
        if part.op == Op.TO_OBJECT:
            return transformed(
                transform[:3, :3].T if part.details else np.linalg.pinv(transform[:3, :3]), *part.operands
            )
        return transform[:3, 3] if part.op == Op.LOCATION else None

    if not (tree := tree_of(light, f'Lamp "{light.name}"', images, warn)):
        return expr(1)
    emission = Shading(tree).emission
    tree.report()
    return rewritten(emission, place) if np.isfinite(transform).all() else emission


def _power(light: bpy.types.Light, transform: Array) -> Array:
    power = np.array(light.color) * light.energy
    if bpy.app.version >= (4, 5):
        power *= 2**light.exposure * np.array(light.temperature_color if light.use_temperature else 1.0)
        power *= 1.0 if light.normalize else _emitting_area(light, transform)
    return np.asarray(power)


def export_lamp(
    item: bpy.types.Object, transform: Array, visibility: Rays, images: Images, warn: Warn
) -> Lamp:
    light, own = item.data, item.data.cardioid
    spectra = {"BLACKBODY": Blackbody(own.temperature), "WAVELENGTH": Line(own.wavelength)}
    common: dict[str, Any] = {
        "name": item.name,
        "transform": transform,
        "power": rgb(_power(light, transform)),
        "tint": _tint(light, transform, images, warn),
        "spectrum": spectra.get(own.spectrum),
        "visibility": visibility,
        "casts_shadow": light.use_shadow,
    }
    if light.type == "SUN":
        return Sun(**common, angle=light.angle)
    if light.type == "AREA":
        return Area(
            **common, size=_size(light), is_round=light.shape in ("DISK", "ELLIPSE"), spread=light.spread
        )
    if light.type == "SPOT":
        return Bulb(**common, radius=light.shadow_soft_size, spot=light.spot_size, blend=light.spot_blend)
    return Bulb(**common, radius=light.shadow_soft_size)
