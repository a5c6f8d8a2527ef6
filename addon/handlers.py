"""What is done when Blender loads a file, changes a scene or ends an animation."""

import bpy
from bpy.app.handlers import persistent

from ..engine import load_kernels, stop_loading
from . import diagram, report
from .driver import driver
from .render_engine import CardioidEngine


@persistent
def _warm_up(*_: object) -> None:
    """Start compiling as soon as the engine is chosen."""
    if not bpy.app.background and any(
        scene.render.engine == CardioidEngine.bl_idname for scene in bpy.data.scenes
    ):
        load_kernels()


@persistent
def _forget_file(*_: object) -> None:
    report.publish([])
    diagram.traced.clear()


@persistent
def _free_meshes(*_: object) -> None:
    driver.store = None


HANDLERS = (
    ("depsgraph_update_post", _warm_up),
    ("load_post", _warm_up),
    ("load_post", _forget_file),
    ("render_complete", _free_meshes),
    ("render_cancel", _free_meshes),
)


def register() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    stop_loading()
    driver.store = None
