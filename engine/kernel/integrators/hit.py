"""Shades a hit. Eye paths, light paths and shadow rays all do it here, so that they agree."""

from ...device import Float8, Vec3, inlined, kernel, stage
from ..geometry.surface import Surface
from ..materials.records import Bsdf
from ..materials.shading import shade, transparency
from ..media.stack import Interface, MediumStack, find_interface
from ..rays import CAMERA_RAY, HELD_OUT, TRANSMISSION_RAY
from ..scene import KernelScene
from ..textures.program import DEPTH_BITS, IS_SINGULAR
from .path import Path


@stage
def _arrive(
    scene: KernelScene, path: Path, stack: MediumStack, ray: int, surface: Surface, interface: Interface
) -> bool:
    """Fill in the interface, and what programs may ask about the ray. Returns whether it is held out."""
    find_interface(scene, path.wavelengths, path.hero, stack, surface, interface)
    if ray == CAMERA_RAY and not surface.is_front:
        interface.is_void |= scene.materials[surface.part.material].one_sided
    is_singular = path.bounces > 0 and path.mis.pdf_solid == 0.0
    surface.ray, surface.bounces = ray, path.bounces
    surface.depths = path.depths | is_singular << DEPTH_BITS * IS_SINGULAR
    is_seen = ray == CAMERA_RAY or (ray == TRANSMISSION_RAY and path.shows_background)
    return surface.visible & HELD_OUT != 0 and is_seen and not interface.is_void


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
    is_held_out = _arrive(scene, path, stack, ray, surface, interface)
    shade(scene, path.wavelengths, surface, interface, -direction, bsdf)
    if is_held_out:
        bsdf.count, bsdf.holdout = 0, 1.0


@inlined
def transparency_at_hit(
    scene: KernelScene,
    path: Path,
    stack: MediumStack,
    direction: Vec3,
    ray: int,
    surface: Surface,
    interface: Interface,
) -> Float8:
    """As `shade_hit`, for a shadow ray: the share of light that goes straight on."""
    if _arrive(scene, path, stack, ray, surface, interface):
        return Float8(0.0)
    return transparency(scene, path.wavelengths, surface, interface, -direction)
