"""Shades a hit. Eye paths, light paths and shadow rays all do it here, so that they agree."""

from ...device import Vec3, kernel
from ..geometry.surface import Surface
from ..materials.bsdf import Bsdf
from ..materials.shading import shade
from ..media.stack import Interface, MediumStack, find_interface
from ..rays import CAMERA_RAY, HELD_OUT
from ..scene import KernelScene
from .path import Path


@kernel
def shade_hit(
    scene: KernelScene,
    path: Path,
    stack: MediumStack,
    direction: Vec3,
    ray: int,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
) -> None:
    """Fill in the interface and the BSDF, for a ray that has reached `surface` from within `stack`."""
    find_interface(scene, path.wavelengths, path.hero, stack, surface, interface)
    if ray == CAMERA_RAY and not surface.is_front:
        interface.is_void |= scene.materials[surface.part.material].one_sided
    surface.ray, surface.bounces = ray, path.bounces
    shade(scene, path.wavelengths, surface, interface, -direction, bsdf)
    if ray == CAMERA_RAY and surface.visible & HELD_OUT and not interface.is_void:
        bsdf.count, bsdf.holdout = 0, 1.0
