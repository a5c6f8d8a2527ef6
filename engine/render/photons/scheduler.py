"""Plans each iteration's light paths: their number, their merge radius and their memory."""

import numpy as np

from ...device import Array, Device, Resident, paged_zeros
from ...kernel.photons.records import BucketRank, Footprint, Photon, Photons
from ...kernel.photons.sort import (
    SCAN_BLOCK,
    SCAN_GROUP,
    count_buckets,
    fill_buckets,
    find_buckets,
    start_buckets,
    sum_blocks,
)
from ...kernel.photons.statistics import STRIPES, VARIANCE_UNIT
from ...kernel.photons.tuning import LEVELS
from ...scene.description import Technique
from ..exposure import GOLDEN
from ..film import Film
from .budget import Budget
from .lessons import Lesson
from .plans import Plan
from .tuning import (
    DARKEST,
    FEW_PHOTONS,
    FEWEST_HIDDEN,
    FIRST_RADIUS,
    KNEE,
    LIGHT_PATH_COST_FACTOR,
    MIST_PIXELS,
    MOST_STORED,
    OUTLIER_ERROR,
    PATHS_PER_PIXEL,
    PILOT_PATHS,
    PILOT_ROUNDS,
    PILOT_SURPLUS,
    RADIUS_EXPONENT,
)

ALONE = 1e5  # the MIS scale at which light paths take all the weight that they can, as `Technique` may ask


def _pixel_importance(levels: Array) -> Array:
    """The weight of a squared error in each block of pixels, from its brightness; 0 if all is black."""
    knee = KNEE * float(levels.mean(dtype="f8"))
    if knee < 1e-12:
        return np.zeros(levels.shape, "f4")
    relative = levels.astype("f8") / knee
    return (1 / (knee**2 * (relative + DARKEST) * (1 + relative) ** 3)).astype("f4")


def _outlier_limits(importance: Array) -> Array:
    """The radiance above which a sample may be a firefly; 0 where nothing is known."""
    return np.divide(OUTLIER_ERROR, np.sqrt(importance), np.zeros_like(importance), where=importance > 0)


class PhotonScheduler:
    """Groups iterations in epochs. The guide, the splitting and the number of paths change between those."""

    def __init__(
        self, plan: Plan, film: Film, frame_width: int, technique: Technique, may_splat: bool
    ) -> None:
        self._film, self._pixels, self.splats = film, film.width * film.height, film.start_splats()
        self._device: Device = film.device
        self._iterations, self._may_splat = 0, may_splat
        self._may_rule_out_overlaps = False
        self.resident = Resident(
            Photons,
            first_path=0,
            stored=0,
            mist_level=min(int(np.log2(max(frame_width / MIST_PIXELS, 1)) / 2), LEVELS - 1),
            mis_scale=1.0 if technique is Technique.ALL else ALONE,
            footprints=paged_zeros(self._pixels, Footprint.dtype()),
            branch_radiances=np.zeros(self._pixels, "f4"),
            splats=self.splats.sums,
            splat_outliers=self.splats.outliers,
            has_outliers=film.resident["has_outliers"],
            splat_squares=self.splats.squares,
            has_squares=bool(film.caustics),
            splat_rows=film.light.splat_rows,
            has_subpixels=film.resident["has_subpixels"],
            splat_unit=self.splats.unit,
            peaks=np.zeros(256, "i8"),
            stopped_at=film.resident["stopped_at"],
            has_overlaps=True,
            overlaps=np.zeros(1, "i8"),
        )
        self.start_epoch(plan)

    def lesson(self) -> Lesson:
        """What a pilot has found."""
        hidden, peaks = (self._device.read(self.resident[name]) for name in ("overlaps", "peaks"))
        limits = self.resident["outlier_limits"]
        return Lesson([self._plan], bool(hidden[0] >= FEWEST_HIDDEN), peaks, limits)

    def take_over(self, lesson: Lesson) -> None:
        """Start from how bright the pilot found the picture and the splats, and from any overlaps."""
        self._may_rule_out_overlaps = lesson.has_overlaps is None
        limits, shape = lesson.outlier_limits, self.resident["outlier_limits"].shape
        nearest = (np.arange(size) * known // size for size, known in zip(shape, limits.shape, strict=True))
        self.resident.update(
            peaks=lesson.peaks.copy(),
            has_overlaps=lesson.has_overlaps is not False,
            outlier_limits=limits[np.ix_(*nearest)],
        )
        self._fit_splats()

    def _fit_splats(self) -> None:
        exponents = np.flatnonzero(self._device.read(self.resident["peaks"])[1:])
        if len(exponents):
            self.splats.fit(2.0 ** (int(exponents[-1]) + 1 - 127))
            self.resident.update(splat_unit=self.splats.unit)

    def start_epoch(self, plan: Plan, pilot_paths: tuple[int, int] | None = None) -> None:
        """A pilot gives the least and the most paths for its next round."""
        self._plan, paths = plan, plan.budget.paths(self._pixels * (PILOT_SURPLUS if pilot_paths else 1))
        paths = int(np.clip(paths, *pilot_paths)) if pilot_paths else paths
        stored, (block, levels) = min(paths, MOST_STORED), self._film.block_levels()
        if stored != self.resident["stored"]:
            self.resident.update(
                stored=stored,
                slots=Photon.zeros(stored),
                buckets=np.zeros(4 * stored + 1, "i4"),
                bucket_mask=4 * stored - 1,
                block_sums=np.zeros(4 * stored // SCAN_BLOCK, "i4"),
                group_sums=np.zeros(4 * stored // SCAN_BLOCK // SCAN_GROUP + 1, "i4"),
                bucket_ranks=BucketRank.zeros(sum(stored >> 2 * level for level in range(LEVELS))),
                items=np.zeros((2 * stored, 4), "f4"),
            )
        importance = _pixel_importance(levels)
        first_path = -(-self.resident["first_path"] // paths) * paths  # a whole block is well stratified
        self.resident.update(
            paths=paths,
            first_path=first_path,
            splat_stride=plan.budget.splat_stride(paths / self._pixels) * self._may_splat,
            block=block,
            importance=importance,
            outlier_limits=_outlier_limits(importance),
            technique_variances=np.zeros((STRIPES, 2), "i8"),
            technique_costs=np.zeros((STRIPES, 2), "i8"),
        )
        self._iterations = 0

    def start_iteration(self, kernel_scene: Resident, index: int, is_pilot: bool) -> None:
        first_path = self.resident["first_path"] + self.resident["paths"] * (self._iterations > 0)
        radius = (
            FIRST_RADIUS * ((index + 1) * max(self.resident["stored"] / self._pixels, 1)) ** RADIUS_EXPONENT
        )
        camera = kernel_scene["camera"]
        shuffle = int(index * GOLDEN % 1 * self.resident["paths"])
        self.resident.update(
            first_path=first_path,
            shuffle=shuffle,
            radius=radius,
            is_pilot=is_pilot,
            eye=camera["position"],
            pixel_side=camera["pixel_side"],
        )
        kernel_scene.update(
            guide=self._plan.guide.resident, splits=self._plan.splits.resident, photons=self.resident
        )
        self._iterations += 1

    def build_grid(self, kernel_scene: Resident) -> None:
        slots, bucket_ranks, block_sums = (
            range(len(self.resident[name])) for name in ("slots", "bucket_ranks", "block_sums")
        )
        in_order = self._device.launch_in_order
        launch = self._device.launch if len(slots) > FEW_PHOTONS else in_order
        launch(find_buckets, slots, kernel_scene)
        in_order(count_buckets, bucket_ranks, kernel_scene)
        launch(sum_blocks, block_sums, kernel_scene)
        launch(start_buckets, block_sums, kernel_scene)
        launch(fill_buckets, slots, kernel_scene)

    def end_epoch(self) -> Plan:
        """Returns what it has learned for the next."""
        guide, splits, *_ = self._plan
        technique_variances, technique_costs = (
            self._device.read(self.resident[name]).sum(0)
            for name in ("technique_variances", "technique_costs")
        )
        light_variance = guide.learn(self._device, self.resident, self._iterations, self._pixels)
        self._fit_splats()
        if self._may_rule_out_overlaps:  # as a pilot would, by their share of the paths
            fewest = FEWEST_HIDDEN * self.resident["paths"] / (PILOT_ROUNDS[0] * PILOT_PATHS)
            self.resident.update(has_overlaps=self._device.read(self.resident["overlaps"])[0] >= fewest)
            self._may_rule_out_overlaps = False
        splits.learn(self._device, technique_variances[0], technique_costs[0], self._iterations)
        variances = technique_variances / (VARIANCE_UNIT * self._iterations)
        budget = self._balanced(light_variance, variances, technique_costs + 1)
        self.resident.update(first_path=self.resident["first_path"] + self.resident["paths"])
        return Plan(guide, splits, budget, (variances[0], light_variance))

    def _balanced(self, light_variance: float, technique_variances: Array, technique_costs: Array) -> Budget:
        """The budget that minimises variance × cost: the paths go as √(their variance / their cost)."""
        (eye_variance, splat_variance), (eye_cost, light_cost), paths = (
            technique_variances,
            technique_costs,
            self.resident["paths"],
        )
        if not eye_variance:
            return Budget(*np.maximum(self._plan.budget, 1.0)) if light_variance else self._plan.budget
        merge_variance = max(light_variance - splat_variance, 0) * self.resident["stored"] / paths
        splat_variance /= max(self.resident["splat_stride"], 1)
        shares = np.array([merge_variance + splat_variance, splat_variance]) / eye_variance
        best = paths / self._pixels * np.sqrt(shares * eye_cost / (light_cost * LIGHT_PATH_COST_FACTOR))
        return Budget(*best.clip(PATHS_PER_PIXEL[0] * self._film.unclean_share, PATHS_PER_PIXEL[1]))
