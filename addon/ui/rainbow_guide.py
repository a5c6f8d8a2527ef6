"""Draws, in the viewport, the rings on which the scene's camera would see a sun's rainbows."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...engine import Array
from .panel import ENGINE

BOWS = {42.0: (1.0, 0.45, 0.2, 1.0), 51.0: (0.45, 0.6, 1.0, 1.0)}  # degrees from the shadow of one's head
_handlers: list[object] = []


def ring(camera: bpy.types.Object, sun: bpy.types.Object, degrees: float) -> Array:
    """Points at that angle from the sunlight's direction, as seen by the camera."""
    distance = min(10 * (camera.data.clip_start * camera.data.clip_end) ** 0.5, camera.data.clip_end / 2)
    turn, angle = np.linspace(0, 2 * np.pi, 257), np.radians(degrees)
    local = np.stack(
        [np.sin(angle) * np.cos(turn), np.sin(angle) * np.sin(turn), np.full(257, -np.cos(angle))], 1
    )
    x, _, z = np.array(sun.matrix_world.to_3x3().normalized()).T
    return np.asarray(distance * local @ [x, np.cross(z, x), z] + camera.matrix_world.translation, "f4")


def _draw() -> None:
    context = bpy.context
    scene, camera = context.scene, context.scene.camera
    is_shown = (
        context.engine == ENGINE
        and scene.cardioid.show_rainbow_guide
        and context.space_data.overlay.show_overlays
    )
    if not (is_shown and camera and camera.type == "CAMERA"):
        return
    suns = [item for item in context.visible_objects if item.type == "LIGHT" and item.data.type == "SUN"]
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2.0)
    for sun in suns:
        for degrees, colour in BOWS.items():
            shader.uniform_float("color", colour)
            batch_for_shader(shader, "LINE_STRIP", {"pos": ring(camera, sun, degrees)}).draw(shader)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
