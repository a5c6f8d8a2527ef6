"""The variances and costs that kernels measure, from which the host plans the next epoch's paths.

A variance here is a squared contribution to a pixel, times that pixel's importance: the squared slope of a
display curve at its brightness. They are summed in fixed point, so that the order of the threads never
changes the picture.
"""

from ...device import Long, atomic_add, inlined, kernel, single, to_int
from ..geometry.surface import Location
from ..integrators.path import Path
from ..maths import NONE, clamp
from ..scene import KernelScene
from .emission import leaf_at
from .records import BRANCHES, Photons, SplittingGrid
from .tuning import OUTLIER_VARIANCE

# The fixed point's one, and the cap on a term. They leave room for 10⁸ of the largest.
VARIANCE_UNIT, LARGEST_VARIANCE = 1 << 26, single(1e3)
EYE_PATHS, LIGHT_PATHS = range(2)
STRIPES = 128  # copies of a counter, so that the threads of a GPU's block do not queue for one


@inlined
def block_at(scene: KernelScene, column: int, row: int) -> int:
    block = scene.photons.block
    return row // block * ((scene.camera.width - 1) // block + 1) + column // block


@kernel
def importance_at(scene: KernelScene, column: int, row: int) -> float:
    """The weight of a squared error in a pixel; 0 in a scene without light paths."""
    return scene.photons.importance[block_at(scene, column, row)] if scene.photons.paths else 0.0


@inlined
def tile_at(scene: KernelScene, column: int, row: int) -> int:
    """A pixel's tile in the splitting grid; NONE if paths do not split."""
    splits, camera = scene.splits, scene.camera
    if not splits.rows or scene.has_catcher:
        return NONE
    return row * splits.rows // camera.height * splits.columns + column * splits.columns // camera.width


@kernel
def fixed_variance(variance: float, most: float) -> int:
    return to_int(clamp(variance, 0.0, most) * VARIANCE_UNIT)


@inlined
def eye_variance(path: Path, error: float) -> int:
    """Of an eye sample that differs by `error` from the pixel's mean."""
    return fixed_variance(path.importance * error * error, OUTLIER_VARIANCE)


@kernel
def record_variance(scene: KernelScene, guide_bin: int, importance: float, square: float) -> int:
    """Add a light path's squared contribution to the bin that it started in. Returns the amount.

    What the firefly filter will hold back is left out, as it is for eye paths. A few such photons would
    otherwise win most of the time for light paths.
    """
    is_filtered = scene.regularisation > 0.0
    variance = fixed_variance(importance * square, OUTLIER_VARIANCE if is_filtered else LARGEST_VARIANCE)
    atomic_add(scene.guide.variances, guide_bin, variance)
    return variance


@inlined
def place_of(splits: SplittingGrid, kind: int, tile: int) -> int:
    return kind * splits.rows * splits.columns + tile


@inlined
def record_split(scene: KernelScene, path: Path, kind: int, tile: int, variance: float, cost: int) -> None:
    """Add the variance and the cost of one sample to its tile."""
    if path.importance > 0.0:
        place = 2 * place_of(scene.splits, kind, tile)
        atomic_add(scene.splits.sums, place, fixed_variance(path.importance * variance, OUTLIER_VARIANCE / 2))
        atomic_add(scene.splits.sums, place + 1, cost)


@inlined
def record_branch(scene: KernelScene, path: Path, tile: int, light: float, cost: int) -> None:
    """Its variance is half the squared difference from the same pixel's branch in the last iteration."""
    lights, pixel = scene.photons.branch_radiances, path.pixel
    change, lights[pixel] = light - lights[pixel], light
    record_split(scene, path, BRANCHES, tile, 0.5 * change * change, cost)


@kernel
def record_visit(scene: KernelScene, location: Location) -> None:
    """Count a visit to the leaf at this location, if it is on a caster."""
    if location.patch != NONE:
        atomic_add(scene.guide.visits, leaf_at(scene.guide, location), 1)


@inlined
def record_technique(photons: Photons, technique: int, first_item: int, variance: Long, cost: Long) -> None:
    """Add a thread's totals to one of the stripes, which the host sums."""
    place = 2 * (first_item % STRIPES) + technique
    atomic_add(photons.technique_variances, place, variance)
    atomic_add(photons.technique_costs, place, cost)
