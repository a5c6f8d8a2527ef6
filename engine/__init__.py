"""The renderer as a library. It needs numpy and numba, and never imports bpy."""

from .scene.description import (
    Area, Blackbody, Bulb, Camera, Clear, Coat, Diffuse, Glass, Line, Material, Medium, Mesh, Metal, Object, Pane, Rays, Scene, SceneError, Settings, Sphere, Sun, World,
)
from .scene.indices import PRESETS, Cauchy
from .session import Progress, Session

__all__ = [
"PRESETS", "Area", "Blackbody", "Bulb", "Camera", "Cauchy", "Clear", "Coat", "Diffuse", "Glass", "Line", "Material", "Medium", "Mesh", "Metal", "Object", "Pane", "Progress", "Rays", "Scene", "SceneError", "Session", "Settings", "Sphere", "Sun", "World",
]
