"""Corrects a merge whose window reaches through a wall, or past the end of its surface."""

from ...device import Vec3, fma, inlined, kernel, maximum, minimum, sqrt, to_float
from ..geometry.surface import Surface, offset_origin, surface_at_hit
from ..geometry.traverse import Hit, any_hit, is_opaque, nearest_hit, part_of
from ..maths import dot, from_local, in_disc, length
from ..rays import BOUNCED_RAYS
from ..sampler import Sampler, next_4d
from ..scene import KernelScene
from .merge_kernel import MergeKernel, kernel_offset

MOST_TRIES = 6
MOST_CROSSED = 8  # surfaces that a probe looks past. A window is small, so it seldom meets more than two


@inlined
def thickness_of(merge_kernel: MergeKernel, surface: Surface) -> float:
    """How far off the surface's plane a photon may lie."""
    return maximum(0.25 * merge_kernel.radius, surface.offset)


@kernel
def is_occluded(scene: KernelScene, start: Vec3, end: Vec3) -> bool:
    hit, surface = Hit(), Surface()
    if not any_hit(scene.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit):
        return False
    for _ in range(MOST_CROSSED):  # that hit may be a pane or mist, with a wall before or behind it
        if is_opaque(scene, hit):
            return True
        if not nearest_hit(scene.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit):
            return False
        surface_at_hit(scene.geometry, hit, end - start, surface)
        start = offset_origin(surface, end - start)
    return is_opaque(scene, hit)


@kernel
def _depth_of_receiver(scene: KernelScene, start: Vec3, down: Vec3) -> float:
    """How many times `down` it is to the first surface that keeps photons; 2 if none is so near."""
    hit, surface, depth = Hit(), Surface(), 0.0
    for _ in range(MOST_CROSSED):
        if not nearest_hit(scene.geometry, start, down, 2.0 - depth, BOUNCED_RAYS, hit):
            break
        depth += hit.distance
        if scene.materials[part_of(scene.geometry, hit).material].keeps_photons:
            return depth
        surface_at_hit(scene.geometry, hit, down, surface)
        start = offset_origin(surface, down)
    return 2.0


@kernel
def _is_visible(scene: KernelScene, surface: Surface, landing: Vec3) -> bool:
    """The line is lifted just over a bulge between them. Any higher, it might start beyond a wall."""
    offset = landing - surface.position
    bulge = 0.5 * maximum(-dot(offset, surface.normal), 0.0)
    lift = surface.normal * (bulge + fma(0.02, length(offset), 2.0 * surface.offset))
    return not is_occluded(scene, surface.position + lift, landing + lift)


@kernel
def _is_open(scene: KernelScene, surface: Surface, merge_kernel: MergeKernel, offset: Vec3) -> bool:
    """Whether a photon would count that came down at this offset from the window's centre."""
    point, lift = merge_kernel.centre + offset, surface.normal * thickness_of(merge_kernel, surface)
    height = 1.0 - _depth_of_receiver(scene, point + lift, -lift)
    if height <= -1.0:
        return False
    if _is_visible(scene, surface, fma(lift, minimum(height, 0.0), point)):
        return True  # whatever was met above it, such as a fallen leaf
    return height > 0.0 and _is_visible(scene, surface, fma(lift, height, point))  # the surface curves up


@inlined
def _tries_for_a_pair(
    scene: KernelScene, sampler: Sampler, surface: Surface, merge_kernel: MergeKernel
) -> float:
    """To find a point that is open, or whose opposite is. Their mean is one over the share of such points."""
    for tries in range(1, MOST_TRIES):
        u = next_4d(sampler)
        offset = kernel_offset(merge_kernel, from_local(surface.normal, in_disc(1.0 - sqrt(1.0 - u.x), u.y)))
        if _is_open(scene, surface, merge_kernel, offset) or _is_open(scene, surface, merge_kernel, -offset):
            return to_float(tries)
    return to_float(MOST_TRIES)


@kernel
def boundary_correction(
    scene: KernelScene, sampler: Sampler, surface: Surface, merge_kernel: MergeKernel, landing: Vec3
) -> float:
    """The factor on a photon: 0 behind a wall, and otherwise on average one over the window's open share.

    A photon stands for the opposite point too if that is closed, which makes up for one straight edge with
    little noise. Only corners and narrow surfaces have pairs of closed points.
    """
    if not _is_visible(scene, surface, landing):
        return 0.0
    opposite = merge_kernel.centre - landing
    opposite = fma(surface.normal, -dot(opposite, surface.normal), opposite)
    gain = 1.0 if _is_open(scene, surface, merge_kernel, opposite) else 2.0
    return gain * _tries_for_a_pair(scene, sampler, surface, merge_kernel)
