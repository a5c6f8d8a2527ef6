"""Cardioid's panels, and those of Blender's own that suit it."""

import bpy

from . import data, material, rainbow_guide, render
from .panel import ENGINE

PANELS = (*render.PANELS, *material.PANELS, *data.PANELS)
BORROWED = {
    "DATA_PT_EEVEE_light",
    "DATA_PT_spot",
    "EEVEE_MATERIAL_PT_context_material",
    "EEVEE_WORLD_PT_surface",
    "EEVEE_WORLD_PT_volume",
}
UNSUITED = {
    "DATA_PT_light",
    "DATA_PT_preview",
    "MATERIAL_PT_preview",
    "RENDER_PT_freestyle",
    "VIEWLAYER_PT_freestyle",
}


def _shared_panels() -> list[type]:
    """Blender marks the panels that suit any engine with BLENDER_RENDER."""
    return [
        panel
        for panel in bpy.types.Panel.__subclasses__()
        if panel.__name__ in BORROWED
        or ("BLENDER_RENDER" in getattr(panel, "COMPAT_ENGINES", ()) and panel.__name__ not in UNSUITED)
    ]


def register() -> None:
    for panel in PANELS:
        bpy.utils.register_class(panel)
    for panel in _shared_panels():
        panel.COMPAT_ENGINES.add(ENGINE)  # type: ignore[attr-defined]
    rainbow_guide.register()


def unregister() -> None:
    rainbow_guide.unregister()
    for panel in _shared_panels():
        panel.COMPAT_ENGINES.discard(ENGINE)  # type: ignore[attr-defined]
    for panel in reversed(PANELS):
        bpy.utils.unregister_class(panel)
