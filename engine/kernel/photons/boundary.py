"""Boundary correction: for a merge kernel that reaches through a wall, or past the end of its surface.

Density estimation divides by the kernel's whole area. Where part of it can hold no photons the estimate is
too dark, and where it reaches behind a wall light leaks. A point of the kernel is *open* if it lies on a
surface that keeps photons, and is visible from the merge point. Rays estimate the open share.
"""

from ...device import Vec3, fma, inlined, kernel, maximum, minimum, sqrt, to_float
from ..geometry.records import Hit
from ..geometry.surface import Surface, origin_beyond
from ..geometry.traverse import any_hit, is_opaque, nearest_hit, part_of
from ..maths import dot, from_local, in_disc, length
from ..rays import BOUNCED_RAYS
from ..sampler import Sampler, side_4d
from ..scene import KernelScene
from .merge_kernel import MergeKernel, kernel_offset
from .tuning import MOST_BOUNDARY_TRIES, PLANE_THICKNESS

MOST_CROSSED = 8  # surfaces that a probe looks past. A kernel is small, so it seldom meets more than two


@inlined
def thickness_of(merge_kernel: MergeKernel, surface: Surface) -> float:
    """How far off the surface's tangent plane a photon may lie."""
    return maximum(PLANE_THICKNESS * merge_kernel.radius, surface.offset)


@inlined
def is_occluded(scene: KernelScene, start: Vec3, end: Vec3) -> bool:
    """Whether an opaque surface lies between two points. Panes, cut-outs and mist do not count."""
    hit = Hit()
    if not any_hit(scene.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit):
        return False
    for _ in range(MOST_CROSSED):  # that hit may be a pane or mist, with a wall before or behind it
        if is_opaque(scene, hit):
            return True
        if not nearest_hit(scene.geometry, start, end - start, 1.0, BOUNCED_RAYS, hit):
            return False
        start = origin_beyond(scene.geometry, hit, end - start)
    return is_opaque(scene, hit)


@kernel
def _depth_of_receiver(scene: KernelScene, start: Vec3, down: Vec3) -> float:
    """How many times `down` it is to the first surface that keeps photons; 2 if none is so near."""
    hit, depth = Hit(), 0.0
    for _ in range(MOST_CROSSED):
        if not nearest_hit(scene.geometry, start, down, 2.0 - depth, BOUNCED_RAYS, hit):
            break
        depth += hit.distance
        if scene.materials[part_of(scene.geometry, hit).material].keeps_photons:
            return depth
        start = origin_beyond(scene.geometry, hit, down)
    return 2.0


@kernel
def _is_visible(scene: KernelScene, surface: Surface, landing: Vec3) -> bool:
    """Whether a photon on the same surface can be seen from the merge point.

    The ray is lifted just over any bulge between them, and by 2% of its length for a coarse mesh. Any
    higher, it might start above a low wall.
    """
    offset = landing - surface.position
    bulge = 0.5 * maximum(-dot(offset, surface.normal), 0.0)
    lift = surface.normal * (bulge + fma(0.02, length(offset), 2.0 * surface.offset))
    return not is_occluded(scene, surface.position + lift, landing + lift)


@kernel
def _is_open(scene: KernelScene, surface: Surface, merge_kernel: MergeKernel, offset: Vec3) -> bool:
    """Whether a photon that landed at this offset from the kernel's centre would be merged."""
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
    """Count random points until one is open, or its opposite is.

    The count is geometrically distributed, so it estimates one over the share of such pairs without bias,
    but for its cap (as in Qin et al., "Unbiased Photon Gathering for Light Transport Simulation", 2015).
    """
    for tries in range(1, MOST_BOUNDARY_TRIES):
        u = side_4d(sampler, tries)
        offset = kernel_offset(merge_kernel, from_local(surface.normal, in_disc(1.0 - sqrt(1.0 - u.x), u.y)))
        if _is_open(scene, surface, merge_kernel, offset) or _is_open(scene, surface, merge_kernel, -offset):
            return to_float(tries)
    return to_float(MOST_BOUNDARY_TRIES)


@inlined
def boundary_correction(
    scene: KernelScene, sampler: Sampler, surface: Surface, merge_kernel: MergeKernel, landing: Vec3
) -> float:
    """The factor on a photon at `landing`: 0 behind a wall, and otherwise on average 1 / the open share.

    If the point opposite the photon is closed, the photon counts for both. That corrects for one straight
    edge with little noise. Only corners and narrow surfaces have pairs that are both closed.
    """
    if not _is_visible(scene, surface, landing):
        return 0.0
    opposite = merge_kernel.centre - landing
    opposite = fma(surface.normal, -dot(opposite, surface.normal), opposite)
    gain = 1.0 if _is_open(scene, surface, merge_kernel, opposite) else 2.0
    return gain * _tries_for_a_pair(scene, sampler, surface, merge_kernel)
