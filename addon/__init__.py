"""All that speaks to Blender."""

import bpy

from ..engine import set_cache_folder
from . import diagram, handlers, properties, ui, viewport
from .render_engine import CardioidEngine


def register() -> None:
    package = __name__.rpartition(".")[0]
    if package.startswith("bl_ext."):
        set_cache_folder(bpy.utils.extension_path_user(package, path="kernels"))
    properties.register()
    bpy.utils.register_class(CardioidEngine)
    ui.register()
    diagram.register()
    handlers.register()


def unregister() -> None:
    viewport.close_all()
    handlers.unregister()
    diagram.unregister()
    ui.unregister()
    bpy.utils.unregister_class(CardioidEngine)
    properties.unregister()
