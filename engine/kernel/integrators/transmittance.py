"""Shadow rays: the transmittance along a straight line.

They go through media, alpha and thin panes. Glass that refracts stops them, since its light arrives as a
caustic, and would otherwise be counted twice.
"""

from ...device import Float8, Vec3, aside, assign, inlined, kernel, largest, minimum
from ..geometry.records import Hit
from ..geometry.surface import Surface, offset_origin, surface_at_hit
from ..geometry.traverse import any_hit, is_opaque, nearest_hit
from ..materials.layers import LARGEST_ALBEDO
from ..maths import exp_negative
from ..media.fields import field_transmittance
from ..media.free_flight import coefficients_in
from ..media.stack import MAX_CROSSINGS, Interface, MediumStack
from ..rays import SHADOW_RAY
from ..scene import KernelScene
from .hit import transparency_at_hit
from .path import Path


@kernel
def attenuation(
    scene: KernelScene, path: Path, stack: MediumStack, origin: Vec3, direction: Vec3, distance: float
) -> Float8:
    """By the media of one stack: Beer and Lambert's law."""
    if stack.is_clear:
        return Float8(1.0)
    if stack.fields:
        return field_transmittance(scene, path, stack, origin, direction, distance)
    return exp_negative(coefficients_in(scene, path.wavelengths, stack).extinction * distance)


@aside
def stepwise_transmittance(
    scene: KernelScene,
    path: Path,
    stack: MediumStack,
    origin: Vec3,
    direction: Vec3,
    t_max: float,
    ray: int,
    hit: Hit,
) -> Float8:
    """The transmittance along a line, found by shading each surface on it in turn. `hit` is scratch space."""
    surface, interface, here, kept = Surface(), Interface(), MediumStack(), Float8(1.0)
    assign(here, stack)
    for _ in range(MAX_CROSSINGS):
        path.cost += 1
        found = nearest_hit(scene.geometry, origin, direction, t_max, ray, hit)
        kept *= attenuation(scene, path, here, origin, direction, hit.distance)
        if not found:
            return kept
        if is_opaque(scene, hit):
            break
        surface_at_hit(scene.geometry, hit, direction, surface)
        clear = transparency_at_hit(scene, path, here, direction, min(ray, SHADOW_RAY), surface, interface)
        kept = minimum(kept * clear, Float8(LARGEST_ALBEDO))  # or colours above one would compound
        if largest(kept) == 0.0:
            break
        if surface.part.body:
            assign(here, interface.far_stack)
        origin, t_max = offset_origin(surface, direction), t_max - hit.distance
    return Float8(0.0)


@inlined
def transmittance(
    scene: KernelScene, path: Path, stack: MediumStack, origin: Vec3, direction: Vec3, t_max: float, ray: int
) -> Float8:
    """From a point within `stack`. An any-hit ray settles most lines without shading anything."""
    hit, path.cost = Hit(), path.cost + 1
    if stack.count and not stack.solid:  # in a body of mist, whose surface is most likely on the way
        return stepwise_transmittance(scene, path, stack, origin, direction, t_max, ray, hit)
    if not any_hit(scene.geometry, origin, direction, t_max, ray, hit):
        return Float8(1.0) if stack.is_clear else attenuation(scene, path, stack, origin, direction, t_max)
    if is_opaque(scene, hit):
        return Float8(0.0)
    return stepwise_transmittance(scene, path, stack, origin, direction, t_max, ray, hit)
