"""From Blender's evaluated scene to the engine's description of it. Nothing here changes the user's data."""

from .camera import final_camera, view_camera
from .library import Library
from .scene import export_scene
from .settings import export_settings

__all__ = ["Library", "export_scene", "export_settings", "final_camera", "view_camera"]
