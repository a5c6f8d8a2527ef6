"""What the kernels measure so that the host can aim the next photons better.

Noise is a squared contribution to a pixel, times the attention that the pixel deserves. It is summed
in fixed point, so that the order of the threads never changes the image.
"""

from ...device import Float8, atomic_add, inlined, kernel, minimum, single, to_int, total
from ..geometry.surface import Location
from ..integrators.path import Path
from ..maths import FAR, NONE, clamp
from ..scene import KernelScene
from .emission import leaf_at

VARIANCE_UNIT = 1 << 26
LOUDEST = single(3.0)  # an error of five times the picture's mean, in a pixel of that brightness


@inlined
def is_finite(scene: KernelScene, light: Float8) -> bool:
    """Light that is infinite or NaN must not reach the film. It is counted, so that it cannot go unseen."""
    if total(abs(light)) < FAR:
        return True
    atomic_add(scene.non_finite, 0, 1)
    return False


@kernel
def importance_at(scene: KernelScene, column: int, row: int) -> float:
    if not scene.photons.paths:
        return 0.0
    block = scene.photons.block
    return scene.photons.importance[row // block * ((scene.camera.width - 1) // block + 1) + column // block]


@inlined
def tile_at(scene: KernelScene, column: int, row: int) -> int:
    """In the grid of splits; NONE if there is none."""
    splits, camera = scene.splits, scene.camera
    if not (splits.rows and scene.may_split):
        return NONE
    return row * splits.rows // camera.height * splits.columns + column * splits.columns // camera.width


@kernel
def fixed_variance(importance: float, square: float) -> int:
    return to_int(clamp(importance * square, 0.0, 1e3) * VARIANCE_UNIT)


@inlined
def eye_variance(path: Path, error: float) -> int:
    """It is capped, or the few pixels that catch a glint would count for more than all the others."""
    return fixed_variance(1.0, minimum(path.importance * error * error, LOUDEST))


@kernel
def record_variance(scene: KernelScene, guide_bin: int, importance: float, square: float) -> int:
    """Count a contribution against the entry that its photon came from. Returns its noise."""
    variance = fixed_variance(importance, square)
    atomic_add(scene.guide.variances, guide_bin, variance)
    return variance


@inlined
def record_branch(scene: KernelScene, path: Path, tile: int, light: float, cost: int) -> None:
    """Its noise shows in how it differs from the pixel's last."""
    splits, lights, pixel = scene.splits, scene.photons.branch_radiances, path.pixel
    change, lights[pixel] = light - lights[pixel], light
    if path.importance > 0.0:
        atomic_add(splits.sums, tile, eye_variance(path, change) // 2)
        atomic_add(splits.sums, splits.rows * splits.columns + tile, cost)


@kernel
def record_visit(scene: KernelScene, location: Location) -> None:
    if location.patch != NONE:
        atomic_add(scene.guide.visits, leaf_at(scene.guide, location), 1)
