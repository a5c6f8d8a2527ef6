"""The renderer as a library. It needs numpy and numba, and never imports bpy."""

from .device import Array, set_cache_folder
from .film import Film
from .kernel.sampler import MAX_SAMPLES
from .refiner import Refiner
from .scene.camera import check_pixels
from .scene.description import (
    RGB, Area, Blackbody, Bulb, Camera, Clear, Coat, Diffuse, Glass, Lamp, Line, Lobe, Material, Medium, Mesh, Metal, Object, Pane, Rays, Scene, SceneError, Settings, Sphere, Sun, Warn, World,
)
from .scene.indices import PRESETS, Cauchy, Curve
from .scene.placements import check_size
from .session import Progress, Session

__all__ = [
"MAX_SAMPLES","RGB","Array","Curve","Film","Lamp","Lobe","Refiner","Warn","check_pixels","check_size","set_cache_folder",
"PRESETS", "Area", "Blackbody", "Bulb", "Camera", "Cauchy", "Clear", "Coat", "Diffuse", "Glass", "Line", "Material", "Medium", "Mesh", "Metal", "Object", "Pane", "Progress", "Rays", "Scene", "SceneError", "Session", "Settings", "Sphere", "Sun", "World",
]
