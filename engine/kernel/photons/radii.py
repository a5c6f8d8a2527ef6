"""DOC."""

from ...device import Vec3, fma, inlined, kernel, maximum, minimum, single, to_float
from ..camera.lens import pixel_width
from ..integrators.path import Path
from ..maths import PI, length, mean
from ..media.free_flight import MediumCoefficients
from ..rays import CAMERA_RAY
from ..scene import KernelScene
from .grid import LEVELS, paths_at, radius_at

UNSEEN_BLUR, MIST_BLUR = (
    single(0.6),
    single(1.2),
)  # radii per metre from a diffuse bounce, and from one in mist

MIST_GAIN = single(8.0)  # both sides sample points in mist more densely than light scatters there


@inlined
def splatted_paths(scene: KernelScene) -> float:
    return to_float(scene.photons.paths) / to_float(scene.photons.splat_stride)


@kernel
def splat_area(scene: KernelScene, point: Vec3, cos_eye: float) -> float:
    width = pixel_width(scene.camera, point)
    return scene.photons.mis_scale * splatted_paths(scene) * width * width / maximum(abs(cos_eye), 0.05)


@kernel
def merge_area(scene: KernelScene, point: Vec3, level: int) -> float:
    radius = radius_at(scene, point, level)
    return scene.photons.mis_scale * to_float(paths_at(scene.photons, level)) * PI * radius * radius


@inlined
def is_splatted(scene: KernelScene, path: Path) -> bool:
    return path.ray == CAMERA_RAY and scene.photons.splat_stride > 0


@kernel
def _blur_at(path: Path, point: Vec3) -> float:
    return fma(path.mis.spread, length(point - path.vertex), path.mis.blur)


@kernel
def level_at(scene: KernelScene, path: Path, point: Vec3) -> int:
    """The widest merging whose blur the eye path's earlier bounces hide."""
    level, pixels = 0, _blur_at(path, point) / pixel_width(scene.camera, point)
    while pixels > 4.0 and level < LEVELS - 1:
        level, pixels = level + 1, 0.25 * pixels
    return level


@kernel
def merge_in_medium_at(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, point: Vec3
) -> tuple[int, float, float]:
    """The level, the radius and the catching area at a point in mist."""
    if is_splatted(scene, path):
        return 0, 0.0, MIST_GAIN * splat_area(scene, point, 1.0)
    least = min(scene.photons.mist_level + (2 if path.mis.receiver_count else 0), LEVELS - 1)
    level = max(level_at(scene, path, point), least)
    widest = 0.25 / mean(coefficients.extinction)  # light changes within a free path
    while level and radius_at(scene, point, level - 1) > widest:
        level -= 1
    radius = minimum(radius_at(scene, point, level), widest)
    paths = scene.photons.mis_scale * to_float(paths_at(scene.photons, level))
    return (
        level,
        radius,
        MIST_GAIN * paths * mean(coefficients.scattering) * (4.0 / 3.0 * PI) * radius * radius * radius,
    )
