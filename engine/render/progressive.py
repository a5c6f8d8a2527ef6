"""The progressive loop. It fills a film in steps that are short enough to report and cancel between.

An iteration gives each pixel one sample. With caustics it traces light paths, sorts their photons into the
grid, and then traces eye paths; and a small pilot render comes first, to learn the emission guide.
"""

import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..build.camera import shrunk
from ..build.kernel_scene import BuiltScene
from ..build.lights.casters import Casters
from ..device import Device, Resident
from ..kernel.camera.records import LightRows, Projection
from ..kernel.camera.sharing import share_samples
from ..kernel.integrators.data import render_data
from ..kernel.integrators.eye_path import render_pixels
from ..kernel.integrators.light_path import trace_light_paths
from ..kernel.photons.probes import probe_beams, probe_neighbours
from ..scene.description import Settings, Technique
from .exposure import Exposure
from .film import Film
from .outliers import regularisation
from .passes.rows import MOST_DATA_SAMPLES
from .photons.budget import Budget
from .photons.guide import GuideLearner
from .photons.lessons import Lessons, Piloting
from .photons.plans import Plan
from .photons.scheduler import PhotonScheduler
from .photons.splitting import SplittingLearner
from .photons.stillness import situation_of
from .photons.tuning import (
    EPOCH_ENDS,
    FEWEST_ROUNDS,
    MOST_HALVINGS,
    PILOT_PATH_SHARE,
    PILOT_PATHS,
    PILOT_PIXELS,
    PILOT_ROUNDS,
    PILOT_THRIFT,
    PILOT_TIME_SHARES,
    PROBES,
)

STEP_SECONDS = 0.04  # quick enough for Esc to feel instant, and long enough for Python's share to be small
FEW_PIXELS = 1 << 13  # whose samples one thread shares sooner than several can start


class _Pace:
    """How many items of some work fit in a step."""

    def __init__(self, fewest: int) -> None:
        self._fewest, self.items = fewest, max(fewest, 2048)

    def run(self, items: int, work: Callable[..., None], *arguments: object) -> None:
        before = time.perf_counter()
        work(*arguments)
        fitting = items * STEP_SECONDS / (time.perf_counter() - before)
        self.items = max(int(min(4 * self.items, fitting)), self._fewest)


class ProgressiveRender:
    """Iterating does the work, and gives the rows that each step finished. `done` counts samples."""

    def __init__(
        self,
        built: BuiltScene,
        exposure: Exposure,
        data_camera: Resident,
        settings: Settings,
        device: Device,
        lessons: Lessons | None = None,
    ) -> None:
        """`data_camera` has the pixel filter for the data passes, which are never supersampled."""
        kernel_scene, casters, self._exposure = built.kernel_scene, built.casters, exposure
        self._data_filter = {name: data_camera[name] for name in ("filter_offsets", "filter_reach")}
        self._kernel_scene, self._settings, self._device = kernel_scene, settings, device
        self._lessons = lessons
        self._casters = (
            casters if settings.technique is not Technique.EYE_PATHS and settings.max_bounces else None
        )
        self._eye_pace, self._light_pace = _Pace(device.fewest_items), _Pace(device.fewest_items)
        camera, lamps = kernel_scene["camera"], kernel_scene["lamps"]["count"]
        self.film = Film(
            device,
            camera["width"],
            camera["height"],
            kernel_scene["aov_rows"],
            lamps,
            settings.has_firefly_filter,
            # A denoiser takes noise that neighbouring pixels share for detail.
            is_shared=camera["filter_reach"] > 0.5 and not settings.has_guides,
            has_subpixels=settings.is_supersampled,
            is_transparent=settings.is_transparent,
            passes=settings.passes,
            labels=built.labels,
            # Sharing the colour of true dispersion gains nothing: it spoils the hero's stratification.
            shares_fire=bool(kernel_scene["materials"]["has_glasses"].any()),
            has_caustics=settings.has_caustic_layers and settings.has_guides and self._casters is not None,
        )
        self._may_splat = (
            settings.technique is not Technique.MERGING and camera["projection"] == Projection.FLAT
        )
        kernel_scene.update(non_finite=self.film.non_finite, light_rows=self.film.light.resident)
        self.done = 0.0
        # False within a pass of light paths. They go caster by caster, so a part of one lights only some.
        self.may_stop = True

    def __iter__(self) -> Iterator[range]:
        return self._with_caustics(self._casters) if self._casters else self._plain()

    def _plain(self) -> Iterator[range]:
        """Several samples a step while they are cheap, unless each must be posed or shared."""
        index, pixels = 0, self.film.width * self.film.height
        while index < self._settings.samples:
            count = min(
                1 if self._exposure or self.film.sharing else max(self._eye_pace.items // pixels, 1),
                min(self._settings.samples, 1 << index.bit_length()) - index,
            )
            yield from self._trace_eye_paths(self._kernel_scene, self.film, index, count)
            index += count
            if index.bit_count() == 1:
                yield from self._judge_convergence()
                if self.film.is_clean:
                    return

    def _judge_convergence(self) -> Iterator[range]:
        if not self._kernel_scene["has_catcher"] and self.film.samples < self._settings.samples:
            yield from (range(0) for _ in self.film.sharing.learn(self._device, self.film.samples))
        yield from (range(0) for _ in self.film.judge_convergence(self._settings.noise_threshold))
        if self.film.is_clean:
            self.done = self._settings.samples
            yield range(0)

    def _pilot(self, casters: Casters) -> Piloting:
        kernel_scene, camera = self._kernel_scene, self._kernel_scene["camera"]
        # A thumbnail's pilot has fewer rounds, and then smaller ones, to cost less than the thumbnail.
        # A close-up's may cost twice as much, or its photons could miss the view altogether.
        affordable = self.film.width * self.film.height * self._settings.samples / PILOT_PATHS
        halvings = int(np.clip(np.ceil(np.log2(FEWEST_ROUNDS / affordable)), 0, MOST_HALVINGS))
        rounds = min(PILOT_ROUNDS[1], 2 * self._settings.samples, max(int(2 * affordable), FEWEST_ROUNDS))
        probes = PROBES[: len(PROBES) >> halvings]
        pilot_scene = kernel_scene.replace(
            camera=shrunk(camera, PILOT_PIXELS >> halvings),
            seed=kernel_scene["seed"] ^ 0x5BD1E995,
            aov_rows=0,
            light_rows=Resident(LightRows),
        )
        pilot_film = Film(self._device, pilot_scene["camera"]["width"], pilot_scene["camera"]["height"])
        guide = GuideLearner(casters, camera["position"], pilot_film.width * pilot_film.height)
        splits = SplittingLearner(pilot_film.width, pilot_film.height, self._settings.has_guides)
        pilot = PhotonScheduler(
            Plan(guide, splits, Budget()),
            pilot_film,
            pilot_film.width,
            self._settings.technique,
            self._may_splat,
        )
        started = time.perf_counter()
        for index in range(rounds):
            yield from (range(0) for _ in self._iteration(pilot_scene, pilot, pilot_film, index, True))
            if beams := len(casters.beams):
                self._device.launch(probe_beams, probes, pilot_scene, casters.beams, beams)
            self._device.launch(probe_neighbours, probes, pilot_scene)
            most = PILOT_PATHS >> halvings
            least = most if guide.is_narrowing or not index else most // PILOT_THRIFT
            pilot.start_epoch(pilot.end_epoch(), (least, most))
            is_needed = guide.is_narrowing or index + 1 < FEWEST_ROUNDS
            is_late = (
                0 < PILOT_TIME_SHARES[is_needed] * self._settings.time_limit < time.perf_counter() - started
            )
            is_costly = not is_needed and index + 1 >= PILOT_PATH_SHARE * affordable
            if is_late or is_costly or (guide.is_settled and index + 1 >= PILOT_ROUNDS[0]):
                break
        return pilot.lesson()

    def _with_caustics(self, casters: Casters) -> Iterator[range]:
        kernel_scene = self._kernel_scene
        if self._lessons:
            situation = situation_of(kernel_scene, casters, self._settings)
            lesson = yield from self._lessons.recall_or_learn(situation, lambda: self._pilot(casters))
        else:
            lesson = yield from self._pilot(casters)
        photons = PhotonScheduler(
            lesson.plans[0].copy(),
            self.film,
            kernel_scene["camera"]["frame_width"],
            self._settings.technique,
            self._may_splat,
        )
        photons.take_over(lesson)
        photons.resident.update(has_white_splats=self._settings.has_guides)
        for index in range(self._settings.samples):
            yield from self._iteration(kernel_scene, photons, self.film, index, False)
            if index + 1 in EPOCH_ENDS:
                yield range(0)  # on a large film, showing the iteration has used up this step
                self._device.launch(probe_neighbours, PROBES, kernel_scene)
                photons.start_epoch(
                    lesson.follow_or_record(EPOCH_ENDS.index(index + 1) + 1, photons.end_epoch())
                )
            if (index + 1).bit_count() == 1:
                yield from self._judge_convergence()
                if self.film.is_clean:
                    return

    def _iteration(
        self, kernel_scene: Resident, photons: PhotonScheduler, film: Film, index: int, is_pilot: bool
    ) -> Iterator[range]:
        sample = kernel_scene["first_sample"] * (not is_pilot) + index
        kernel_scene.update(regularisation=regularisation(sample) * self._settings.has_firefly_filter)
        photons.start_iteration(kernel_scene, sample, is_pilot)
        paths, start = photons.resident["paths"], 0
        while start < paths:
            run = range(start, min(start + self._light_pace.items, paths))
            self._light_pace.run(len(run), self._launch_light_paths, run, kernel_scene, index)
            photons.splats.iterations, start = index + run.stop / paths, run.stop
            self.may_stop = is_pilot or start == paths
            yield range(0)
        photons.build_grid(kernel_scene)
        yield from self._trace_eye_paths(kernel_scene, film, index, 1)

    def _poses(self, kernel_scene: Resident, index: int) -> Iterable[None]:
        """The pilot takes the scene as it stands."""
        return self._exposure.poses(kernel_scene, index) if kernel_scene is self._kernel_scene else [None]

    def _launch_light_paths(self, run: range, kernel_scene: Resident, index: int) -> None:
        for _ in self._poses(kernel_scene, index):
            self._device.launch(trace_light_paths, run, kernel_scene, index)
        if len(run) < kernel_scene["photons"]["paths"]:  # or the wait for the eye paths will do for both
            self._device.wait()

    def _launch_eye_paths(
        self, run: range, kernel_scene: Resident, film: Film, index: int, count: int
    ) -> None:
        for _ in self._poses(kernel_scene, index):
            self._device.launch(render_pixels, run, kernel_scene, film.resident, index, count)
            if film.data and index < MOST_DATA_SAMPLES:
                filtered = kernel_scene.replace(camera=kernel_scene["camera"].replace(**self._data_filter))
                self._device.launch(
                    render_data, run, filtered, film.resident, film.data.resident, index, count
                )
        if film.sharing:  # behind the run, where pixels have all their neighbours' samples
            lag = film.sharing.lag
            if ready := range(
                max(run.start - lag, 0), run.stop - lag * (run.stop < film.width * film.height)
            ):
                launch = self._device.launch if len(ready) > FEW_PIXELS else self._device.launch_in_order
                launch(share_samples, ready, kernel_scene, film.resident, index)
        self._device.wait()

    def _trace_eye_paths(self, kernel_scene: Resident, film: Film, index: int, count: int) -> Iterator[range]:
        pixels, start = film.width * film.height, 0
        while start < pixels:
            run = range(start, min(start + min(self._eye_pace.items, film.sharing.longest_run), pixels))
            self._eye_pace.run(
                len(run) * count, self._launch_eye_paths, run, kernel_scene, film, index, count
            )
            if film is self.film:
                self.done = index + count * run.stop / pixels
                film.samples = index + count * (run.stop == pixels)
                film.pixels_ahead, film.samples_ahead = run.stop % pixels, count
            yield range(max(start // film.width - 2 * bool(film.sharing), 0), -(-run.stop // film.width))
            start = run.stop
