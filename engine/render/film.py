"""The picture as it accumulates."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..device import Array, Device, Resident, Workers
from ..kernel.camera.aovs import ALBEDO_ROW, ALL_ROWS, GUIDE_ROW, GUIDE_ROWS
from ..kernel.camera.outliers import FIRE_ROW, FIREFLY_ROW, OUTLIER_ROWS
from ..kernel.camera.records import Film as KernelFilm
from ..scene.description import Camera, Settings
from .aovs import AOVS, OUTLIERS, Layers, Merge, shown, shown_colour
from .outliers import REACH

BLOCKS = 2048  # about how many `block_levels` gives. Each pools enough pixels to be steady after one sample
FEWEST_JUDGED = 16  # samples, before which the variance is taken to be infinite: two halves of 8 say little
BAND = 128  # rows, which at 4K take about one step
TILE = 4  # pixels that stop together. With its neighbours a tile has 144, so one lucky pixel stops nothing
FEWEST_SAMPLES = 32  # before any may stop, so that a light that few paths find has been seen
# The brightest splat so far is about 2 ** SPLAT_BITS in fixed point. That leaves 31 bits for a pixel's sum,
# and 32 for fainter splats. The unit changes only once it is wrong by more than SPLAT_SLACK bits.
SPLAT_BITS, SPLAT_SLACK = 32, 6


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
    ) -> None:
        self.device, self.width, self.height = device, width, height
        self.samples, self.light_iterations = 0, 0.0
        self.pixels_ahead = self.samples_ahead = 0  # the first so many pixels have so many samples more
        self._means = np.zeros((height, width, 4), "f4")
        self._aovs = np.zeros((height, width, aov_rows, 4), "f4")
        self._outliers = np.zeros((height, width, OUTLIER_ROWS * has_outliers, 4), "f4")
        self.non_finite = np.zeros(1 + lamps, "i8")  # as in `KernelScene`
        self.splat_unit = 2.0**SPLAT_BITS
        self._stopped_at = np.zeros((height, width), "i4")
        self._variance = np.full((height, width), 1e20, "f4")  # of one sample
        self._splats: Array | None = None
        self._earlier = np.zeros((2, height, width), "f4")  # brightness and alpha when last judged
        self.resident = Resident(
            KernelFilm,
            means=self._means,
            aovs=self._aovs,
            outliers=self._outliers,
            has_outliers=has_outliers,
            stopped_at=self._stopped_at,
        )

    def splats(self) -> Array:
        if self._splats is None:
            self._splats = np.zeros((self.height, self.width, 3), "i8")
        return self._splats

    def fit_splats(self, brightest: float) -> None:
        """Choose the fixed point's unit, so that no scene is too dim or too bright for it."""
        unit = min(2.0**SPLAT_BITS / brightest, 2.0**120)
        if abs(np.log2(unit / self.splat_unit)) > SPLAT_SLACK:
            splats = self.device.read(self.splats())
            splats[:] = (splats * (unit / self.splat_unit)).clip(-(2.0**62), 2.0**62)
            self.device.write(splats)
            self.splat_unit = unit

    @property
    def non_finite_samples(self) -> int:
        """How many contributions were left out for being infinite or NaN."""
        return int(self.device.read(self.non_finite).sum())

    def _develop(self, means: Array, *where: slice) -> Array:
        pixels = means[where].copy()
        if self._splats is not None and self.light_iterations:
            splats = self.device.read(self._splats)[where]
            stopped_at = self._stopped_at[where][..., None]
            iterations = np.where(stopped_at, stopped_at, self.light_iterations).astype("f4")
            pixels[..., :3] += splats.astype("f4") * np.float32(1 / self.splat_unit) / iterations
        return pixels

    def _sample_counts(self, band: slice) -> Array:
        """Of each pixel in some rows, with the samples under way where they have reached it."""
        stopped_at, rows = self._stopped_at[band], np.arange(self.height)[band, None]
        is_ahead = rows * self.width + np.arange(self.width) < self.pixels_ahead
        counts = np.where(stopped_at, stopped_at, self.samples + self.samples_ahead * is_ahead)
        return np.maximum(counts, 1).astype("f4")

    def _colour_layers(self, band: slice) -> Layers:
        """Of some rows: "colour" with its sign, and the outliers in it."""
        layers = {"colour": self._develop(self.device.read(self._means), band)}
        if self._outliers.size:
            sums, share = self.device.read(self._outliers)[band], 1 / self._sample_counts(band)[..., None]
            for row, (means, squares) in ((FIREFLY_ROW, OUTLIERS[:2]), (FIRE_ROW, OUTLIERS[2:])):
                layers |= {means: sums[:, :, row, :3] * share, squares: sums[:, :, row, 3:] * share**2}
        return layers

    def pixels(self, rows: range | None = None) -> Array:
        """Linear, premultiplied RGBA, with the bottom row first."""
        rows = rows or range(self.height)
        first = max(rows.start - REACH, 0)
        layers = self._colour_layers(slice(first, rows.stop + REACH))
        return shown_colour(layers, range(rows.start - first, rows.stop - first))

    def layers(self) -> Layers:
        """The pixels as "colour", and what else the settings asked for. Each has a last axis."""
        return shown(self.signed_layers())

    def signed_layers(self) -> Layers:
        """As `layers`, but with the negative values and outliers that a mean of several films must keep."""
        layers, rows = self._colour_layers(slice(None)), self.device.read(self._aovs)
        for name, aov in AOVS.items():
            if aov.row is not None and aov.row < rows.shape[2]:
                values = rows[:, :, aov.row, aov.first_lane : aov.first_lane + len(aov.channels)]
                if aov.row < GUIDE_ROWS:  # sums, of the samples that had guides
                    values = values / np.maximum(rows[:, :, ALBEDO_ROW, 3:], 1)
                layers[name] = self._develop(values) if aov.merge is Merge.LIGHT else values
        if rows.size:
            counts = self._sample_counts(slice(None))
            # `_variance` covers splats too, but knows nothing of a firefly since it was last measured.
            variance = np.maximum(self._variance, rows[:, :, GUIDE_ROW, 3] / counts) / counts
            layers |= {"albedo": layers["albedo"].clip(0, 1), "variance": variance[..., None]}
        return layers

    def block_levels(self) -> tuple[int, Array]:
        """The side of a square block of pixels, and each block's brightness, from up to 16 of them."""
        step = int(np.sqrt(self.width * self.height / BLOCKS) / 4) + 1
        some = self._develop(self.device.read(self._means), *[slice(None, None, step)] * 2)
        return 4 * step, _tiles(some[..., :3].clip(0).mean(2), 4).mean((1, 3))

    def judge_convergence(self, threshold: float) -> Iterator[None]:
        """Adaptive sampling. Run it whenever the samples have doubled; it yields after each band of rows.

        The change since the last time estimates the error. A tile stops when it and its neighbours have
        changed by less than threshold × √brightness. Its splats stop with it: MIS weights change from epoch
        to epoch, and add up to one only over the same iterations.
        """
        if 2 * self.samples < FEWEST_JUDGED or not (threshold or self._aovs.size):
            return
        errors = []
        self.device.read(self._means)
        for band in (slice(top, top + BAND) for top in range(0, self.height, BAND)):
            pixels, earlier = self._develop(self._means, band), self._earlier[:, band]
            now = pixels[..., :3].clip(0).mean(2), pixels[..., 3]
            change = now - earlier
            if self.samples >= FEWEST_JUDGED:
                variance = np.minimum(abs(change[0]), 1e15) ** 2 * self.samples  # within float32
                np.copyto(self._variance[band], variance, where=self._stopped_at[band] == 0)
            error = abs(change[0] + change[1] / 3) / np.sqrt(now[0] + 1e-4)
            errors.append(_tiles(error, TILE).max((1, 3)))
            earlier[:] = now
            yield
        if self.samples >= FEWEST_SAMPLES:
            worst = sliding_window_view(np.pad(np.vstack(errors), 1), (3, 3)).max((2, 3))
            is_clean = (worst < threshold).repeat(TILE, 0).repeat(TILE, 1)[: self.height, : self.width]
            np.copyto(self._stopped_at, self.samples, where=is_clean & (self._stopped_at == 0))
            self.device.write(self._stopped_at)

    @property
    def is_clean(self) -> bool:
        """Whether every pixel has stopped."""
        return bool(self._stopped_at.all())


def aov_rows(settings: Settings) -> int:
    return ALL_ROWS if settings.has_passes else GUIDE_ROWS * settings.has_guides


def layer_shapes(camera: Camera, settings: Settings) -> dict[str, tuple[int, ...]]:
    """Of the layers that a render will have."""
    width, height = camera.region[2:]
    with Workers(1) as workers:
        layers = Film(workers, 1, 1, aov_rows(settings), 0, settings.has_firefly_filter).signed_layers()
    return {name: (height, width, layer.shape[2]) for name, layer in layers.items()}


def _tiles(values: Array, side: int) -> Array:
    values = np.pad(values, [(0, -size % side) for size in values.shape], "edge")
    return values.reshape(len(values) // side, side, -1, side)
