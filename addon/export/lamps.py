"""Lamps, with their power as Cycles counts it."""

from typing import Any

import bpy
import numpy as np

from ...engine import Area, Array, Blackbody, Bulb, Lamp, Line, Sun, Warn
from ...engine.scene.expressions import (
    Expr,
    Like,
    Op,
    arctan2,
    expr,
    fma,
    length,
    normalize,
    rewritten,
    transformed,
    with_lane,
)
from .context import Context, cycles_setting
from .materials import rgb
from .nodes import tree_of
from .nodes.images import latitude
from .nodes.inputs import NORMAL, POSITION, TO_EYE
from .shaders.shading import Shading
from .shapes.attributes import object_trait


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


def _uv(light: bpy.types.Light, transform: Array) -> Expr:
    """Where on the lamp a ray meets it, as Cycles lays a picture over each kind."""
    to_lamp = np.linalg.pinv(transform)
    if light.type == "AREA":
        return fma(transformed(to_lamp, POSITION) / _size(light), (1, 1, 0), (0.5, 0.5))
    way = normalize(transformed(to_lamp[:3, :3], NORMAL if light.type == "POINT" else TO_EYE))
    if light.type == "POINT":
        return with_lane(fma(arctan2(way["x"], way["y"]), -0.5 / np.pi, 0.5) * (1, 0, 0), 1, latitude(way))
    if light.type == "SPOT":
        return fma(way / (-way["z"] * np.tan(light.spot_size / 2)), (0.5, 0.5, 0), (0.5, 0.5))
    return fma(way / (np.sin(light.angle / 2) * length(way + (0, 0, -1))), (-0.5, -0.5, 0), (0.5, 0.5))


def _tint(item: bpy.types.Object, transform: Array, context: Context, warn: Warn) -> Expr:
    """A lamp is no instance in the engine, so its own space and traits are written into its expression."""

    def place(part: Expr) -> Like | None:
        if part.op in (Op.TO_OBJECT, Op.TO_WORLD):
            forth, back = transform[:3, :3], np.linalg.pinv(transform[:3, :3])
            forth, back = (forth, back) if part.op == Op.TO_WORLD else (back, forth)
            return transformed(back.T if part.details else forth, *part.operands)
        if part.op == Op.TRAIT or (part.op == Op.ATTRIBUTE and part.details == ("uv:", 0)):
            context.is_revised = True
            return object_trait(item, part.details[0]) if part.op == Op.TRAIT else _uv(item.data, transform)
        return transform[:3, 3] if part.op == Op.LOCATION else None

    if not (tree := tree_of(item.data, f'Lamp "{item.data.name}"', context, warn)):
        return expr(1)
    emission = Shading(tree).emission
    tree.finish()
    return rewritten(emission, place) if np.isfinite(transform).all() else emission


def _power(light: bpy.types.Light, transform: Array) -> Array:
    power = np.array(light.color) * light.energy
    if bpy.app.version >= (4, 5):
        power *= 2**light.exposure * np.array(light.temperature_color if light.use_temperature else 1.0)
        power *= 1.0 if light.normalize else _emitting_area(light, transform)
    return np.asarray(power)


def export_lamp(
    item: bpy.types.Object, transform: Array, shared: dict[str, Any], context: Context, warn: Warn
) -> Lamp:
    light, own = item.data, item.data.cardioid
    spectra = {"BLACKBODY": Blackbody(own.temperature), "WAVELENGTH": Line(own.wavelength)}
    common: dict[str, Any] = {
        "name": item.name,
        "transform": transform,
        "power": rgb(_power(light, transform)),
        "tint": _tint(item, transform, context, warn),
        "spectrum": spectra.get(own.spectrum),
        **shared,
        "caustic_strength": own.caustic_strength,
        "casts_shadow": light.use_shadow,
        "is_reflected": cycles_setting(light, "use_multiple_importance_sampling", True),
    }
    if light.type == "SUN":
        return Sun(**common, angle=light.angle)
    if light.type == "AREA":
        return Area(
            **common, size=_size(light), is_round=light.shape in ("DISK", "ELLIPSE"), spread=light.spread
        )
    common |= {"radius": light.shadow_soft_size, "is_soft": light.use_soft_falloff}
    if light.type == "SPOT":
        return Bulb(**common, spot=light.spot_size, blend=light.spot_blend)
    return Bulb(**common)
