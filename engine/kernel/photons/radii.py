"""How wide a merge is, and the areas with which splats and merges enter the MIS weights.

A merge's radius is about a pixel's width, times 4 for each level of the grid. An eye path uses the widest
level whose blur its earlier rough bounces hide, which it tracks as a ray cone.

An *area* here is the number of light paths × the area within which one is accepted (Georgiev et al., "Light
Transport Simulation with Vertex Connection and Merging", 2012).
"""

from ...device import Vec3, fma, inlined, kernel, maximum, minimum, to_float
from ..camera.lens import pixel_width
from ..integrators.path import Path
from ..maths import PI, clamp, length, mean
from ..media.free_flight import MediumCoefficients
from ..rays import CAMERA_RAY
from ..scene import KernelScene
from .grid import paths_at, radius_at
from .tuning import (
    FULL_WEIGHT_ALPHA,
    INDIRECT_MIST_LEVELS,
    LEAST_PHOTON_WEIGHT,
    LEAST_SPLAT_COSINE,
    LEVELS,
    MIST_MIS_GAIN,
    WIDEST_FREE_PATH_SHARE,
)


@inlined
def splatted_paths(scene: KernelScene) -> float:
    """How many of an iteration's light paths are splatted."""
    return to_float(scene.photons.paths) / to_float(scene.photons.splat_stride)


@kernel
def splat_area(scene: KernelScene, point: Vec3, cos_eye: float) -> float:
    """A splat is accepted within the pixel's footprint on the surface."""
    width = pixel_width(scene.camera, point)
    return (
        scene.photons.mis_scale
        * splatted_paths(scene)
        * width
        * width
        / maximum(abs(cos_eye), LEAST_SPLAT_COSINE)
    )


@kernel
def merge_area(scene: KernelScene, point: Vec3, level: int) -> float:
    """A photon is accepted within the disc of this level's radius."""
    radius = radius_at(scene, point, level)
    return scene.photons.mis_scale * to_float(paths_at(scene.photons, level)) * PI * radius * radius


@inlined
def caster_photon_weight(alpha: float) -> float:
    """How likely a landing on a casting lobe is to be kept as a photon, beside one on a receiver."""
    return clamp(alpha / FULL_WEIGHT_ALPHA, LEAST_PHOTON_WEIGHT, 1.0)


@inlined
def is_splatted(scene: KernelScene, path: Path) -> bool:
    """Whether splats, and not merges, bring the caustics of the eye path's next vertex."""
    return path.ray == CAMERA_RAY and scene.photons.splat_stride > 0


@kernel
def cone_radius_at(path: Path, point: Vec3) -> float:
    """The radius of the eye path's ray cone at a point."""
    return fma(path.mis.spread, length(point - path.vertex), path.mis.blur)


@kernel
def level_at(scene: KernelScene, path: Path, point: Vec3) -> int:
    """The widest level of the grid whose blur the ray cone hides."""
    level, pixels = 0, cone_radius_at(path, point) / pixel_width(scene.camera, point)
    while pixels > 4.0 and level < LEVELS - 1:
        level, pixels = level + 1, 0.25 * pixels
    return level


@kernel
def merge_in_medium_at(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, point: Vec3
) -> tuple[int, float, float]:
    """The level, radius and area for a point in mist, where a ball's volume × σs stands for a disc."""
    if is_splatted(scene, path):
        return 0, 0.0, MIST_MIS_GAIN * splat_area(scene, point, 1.0)
    least = min(
        scene.photons.mist_level + (INDIRECT_MIST_LEVELS if path.mis.receiver_count else 0), LEVELS - 1
    )
    level = max(level_at(scene, path, point), least)
    widest = WIDEST_FREE_PATH_SHARE / mean(coefficients.extinction)
    while level and radius_at(scene, point, level - 1) > widest:
        level -= 1
    radius = minimum(radius_at(scene, point, level), widest)
    paths = scene.photons.mis_scale * to_float(paths_at(scene.photons, level))
    return (
        level,
        radius,
        MIST_MIS_GAIN * paths * mean(coefficients.scattering) * (4.0 / 3.0 * PI) * radius * radius * radius,
    )
