"""The picture as it accumulates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..build.kernel_scene import Labels
from ..device import Array, Device, Resident, Workers, paged_zeros
from ..kernel.camera.aovs import ALBEDO_ROW, ALL_ROWS, GUIDE_ROW, GUIDE_ROWS
from ..kernel.camera.outliers import FIRE_ROW, FIREFLY_ROW, OUTLIER_ROWS
from ..kernel.camera.records import Film as KernelFilm
from ..kernel.camera.subpixels import SUB_NORMAL, SUBPIXEL_ROWS, SUBPIXELS
from ..scene.description import Camera, Settings
from .aovs import AOVS, OUTLIERS, Layers, Merge, shown, trusted_layers
from .bands import in_bands
from .buffers.caustics import CausticFilm
from .buffers.sharing import SharingFilm
from .buffers.splats import Splats
from .convergence import Convergence, tiles
from .outliers import REACH
from .passes.rows import NO_LABELS, DataFilm, LightFilm
from .subpixels import subpixel_layer

BLOCKS = 2048  # about how many `block_levels` gives. Each pools enough pixels to be steady after one sample


class Film:
    """Eye paths keep running means. Splats land anywhere, and are summed apart, in fixed point."""

    def __init__(
        self,
        device: Device,
        width: int,
        height: int,
        aov_rows: int = 0,
        lamps: int = 0,
        has_outliers: bool = False,
        is_shared: bool = False,
        has_subpixels: bool = False,
        is_transparent: bool = False,
        passes: Sequence[str] = (),
        labels: Labels = NO_LABELS,
        shares_fire: bool = False,
        has_caustics: bool = False,
    ) -> None:
        self.device, self.width, self.height = device, width, height
        self.samples = 0
        self.pixels_ahead = self.samples_ahead = 0  # the first so many pixels have so many samples more
        self._means = np.zeros((height, width, 4), "f4")
        self._aovs = np.zeros((height, width, aov_rows, 4), "f4")
        self._outliers = paged_zeros(height * width * OUTLIER_ROWS * has_outliers, ("f4", 4)).reshape(
            height, width, OUTLIER_ROWS * has_outliers, 4
        )  # most stay zero
        self._subpixels = np.zeros((height, width, SUBPIXELS * has_subpixels, SUBPIXEL_ROWS, 4), "f4")
        self._own_splats = SUBPIXELS if has_subpixels else 1  # the rows before those of the light passes
        self.caustics = CausticFilm(width, height, self._own_splats * has_caustics)
        self.light = LightFilm((height, width), passes, labels, self._own_splats)
        self.data = DataFilm((height, width), passes, labels)
        self.sharing = SharingFilm(
            width,
            height,
            is_shared and not self.light.resident["count"],  # or the passes would not add up
            shares_fire,
            is_transparent or aov_rows == ALL_ROWS,
        )
        self.non_finite = np.zeros(1 + lamps, "i8")  # as in `KernelScene`
        self._convergence = Convergence(width, height)
        self._stopped_at = self._convergence.stopped_at
        self.splats: Splats | None = None
        self.resident = Resident(
            KernelFilm,
            means=self._means,
            aovs=self._aovs,
            outliers=self._outliers,
            has_outliers=has_outliers,
            stopped_at=self._stopped_at,
            sharing=self.sharing.resident,
            subpixels=self._subpixels,
            has_subpixels=has_subpixels,
            caustics=self.caustics.sums,
            has_caustics=has_caustics,
        )

    def start_splats(self) -> Splats:
        """Only a render with light paths has them."""
        outlier_rows = self._own_splats * self.resident["has_outliers"]
        self.splats = Splats(
            self.device, self._stopped_at, self.light.splat_rows, outlier_rows, bool(self.caustics)
        )
        return self.splats

    @property
    def non_finite_samples(self) -> int:
        """How many contributions were left out for being infinite or NaN."""
        return int(self.device.read(self.non_finite).sum())

    def _download(self, *arrays: Array, rows: slice = slice(None)) -> None:
        """What develops the picture reads the host's copies of these, and of the splats."""
        for array in (*arrays, self.splats.sums, self.splats.outliers) if self.splats else arrays:
            self.device.read(array, rows)

    def _splat_light(self, *where: slice, row: int | None = None) -> Array:
        """As [row, column, subpixel, RGB]: what each subpixel adds to its pixel. Or a light pass's `row`."""
        rows = slice(self._own_splats) if row is None else slice(row, row + 1)
        return self.splats.light(rows, *where) if self.splats else np.zeros((1, 1, 1, 3), "f4")

    def _develop(self, means: Array, *where: slice) -> Array:
        pixels = means[where].copy()
        for light in np.moveaxis(self._splat_light(*where), 2, 0):
            pixels[..., :3] += light
        return pixels

    def _sample_counts(self, band: slice) -> Array:
        """Of each pixel in some rows, with the samples under way where they have reached it."""
        stopped_at, rows = self._stopped_at[band], np.arange(self.height)[band, None]
        is_ahead = rows * self.width + np.arange(self.width) < self.pixels_ahead
        counts = np.where(stopped_at, stopped_at, self.samples + self.samples_ahead * is_ahead)
        return np.maximum(counts, 1).astype("f4")

    def _colour_layers(self, band: slice) -> Layers:
        """Of some rows: "colour" with its sign, and the outliers in it."""
        means, counts = self._means, self._sample_counts(band)[..., None]
        layers = {"colour": self._develop(means, band)}
        if self._outliers.size:
            sums = self._outliers[band]
            for row, (name, squares) in ((FIREFLY_ROW, OUTLIERS[:2]), (FIRE_ROW, OUTLIERS[2:])):
                layers |= {name: sums[:, :, row, :3] / counts, squares: sums[:, :, row, 3:] / counts**2}
            if self.splats and self.splats.outliers[band].any():
                layers["fireflies"] += self.splats.fireflies(band).sum(2)
                layers["firefly_squares"] += self.splats.firefly_squares(band)
        return layers

    def pixels(self, rows: range | None = None) -> Array:
        """Linear, premultiplied RGBA, with the bottom row first."""
        rows = rows or range(self.height)
        needed = slice(max(rows.start - REACH, 0), rows.stop + REACH)
        self._download(self._means, self._outliers, rows=needed)
        return in_bands(
            lambda band: trusted_layers(self._colour_layers(band), slice(None)), rows, self.width, REACH
        )["colour"]

    def layers(self) -> Layers:
        """The pixels as "colour", and what else the settings asked for. Each has a last axis."""
        return shown(self.signed_layers())

    def signed_layers(self) -> Layers:
        """As `layers`, but with the negative values and outliers that a mean of several films must keep."""
        self._download(self._means, self._outliers)
        layers, rows = (
            in_bands(self._colour_layers, range(self.height), self.width, 0),
            self.device.read(self._aovs),
        )
        for name, aov in AOVS.items():
            if aov.row is not None and aov.row < rows.shape[2]:
                values = rows[:, :, aov.row, aov.first_lane : aov.first_lane + len(aov.channels)]
                if aov.row < GUIDE_ROWS:  # sums, of the samples that had guides
                    values = values / np.maximum(rows[:, :, ALBEDO_ROW, 3:], 1)
                layers[name] = self._develop(values) if aov.merge is Merge.LIGHT else values
        if rows.size:
            counts = self._sample_counts(slice(None))
            # The first covers splats too, but knows nothing of a firefly since it was last measured.
            judged = self._convergence.variance if self._convergence.is_measured else np.float32(1e20)
            variance = np.maximum(judged, rows[:, :, GUIDE_ROW, 3] / counts) / counts
            layers |= {"albedo": layers["albedo"].clip(0, 1), "variance": variance[..., None]}
        if self._subpixels.size and self.samples >= SUBPIXELS:
            sums, splats = self.device.read(self._subpixels), self._splat_light(slice(None))
            fireflies = self.splats.fireflies(slice(None)) if self.splats and self._outliers.size else 0
            layers["subpixels"] = subpixel_layer(sums, self._means, splats, fireflies)
        counts = self._sample_counts(slice(None))[..., None]
        if self.caustics and self.splats:
            subpixel_counts = self._subpixels[..., SUB_NORMAL, 3:] if "subpixels" in layers else None
            layers |= self.caustics.layers(self.device, self.splats, counts, subpixel_counts)
        light = self.light.layers(
            self.device, counts, lambda row: self._splat_light(slice(None), row=row)[:, :, 0]
        )
        return layers | light | self.data.layers(self.device)

    def block_levels(self) -> tuple[int, Array]:
        """The side of a square block of pixels, and each block's brightness, from up to 16 of them."""
        step = int(np.sqrt(self.width * self.height / BLOCKS) / 4) + 1
        self._download(self._means)
        some = self._develop(self._means, *[slice(None, None, step)] * 2)
        return 4 * step, tiles(some[..., :3].clip(0).mean(2), 4).mean((1, 3))

    def judge_convergence(self, threshold: float) -> Iterator[None]:
        """Stop the pixels that are clean. Run it whenever the samples have doubled."""
        if threshold or self._aovs.size:
            self._download(self._means)
            yield from self._convergence.judge(
                lambda band: self._develop(self._means, band), self.samples, threshold
            )
            self.device.write(self._stopped_at)

    @property
    def unclean_share(self) -> float:
        """Of the pixels, that have not stopped."""
        return 1 - np.count_nonzero(self._stopped_at) / self._stopped_at.size

    @property
    def is_clean(self) -> bool:
        """Whether every pixel has stopped."""
        return bool(self._stopped_at.all())


def aov_rows(settings: Settings) -> int:
    has_guides = settings.has_guides or "denoising_albedo" in settings.passes
    return (
        ALL_ROWS if settings.has_passes or "denoising_depth" in settings.passes else GUIDE_ROWS * has_guides
    )


def layer_shapes(camera: Camera, settings: Settings) -> dict[str, tuple[int, ...]]:
    """Of the layers that a render must have, whatever its `passes`."""
    width, height = camera.region[2:]
    with Workers(1) as workers:
        layers = Film(
            workers, 1, 1, aov_rows(replace(settings, passes=())), 0, settings.has_firefly_filter
        ).signed_layers()
    return {name: (height, width, layer.shape[2]) for name, layer in layers.items()}
