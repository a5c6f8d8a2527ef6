"""A render under way. F12, the viewport and the command line all drive one of these."""

import functools
import time
import weakref
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..build.camera import WIDEST_FILTER, build_camera
from ..build.features import needed_features
from ..build.kernel_scene import BuiltScene, build_kernel_scene
from ..build.room import needs_room
from ..build.store import Store
from ..device import ROOMY, Array, Device, DeviceError, Entry, Feature, Workers, feature_bits, in_background
from ..kernel.features import LIGHT_PASSES, PANORAMAS
from ..kernel.integrators.data import render_data
from ..kernel.integrators.path import MAX_STEPS
from ..kernel.sampler import MAX_SAMPLES
from ..scene.description import Camera, Scene, SceneError, Settings
from . import trial
from .aovs import Source, aov_of
from .compilation import is_compiled, is_compiled_for_gpu, load_gpu_kernels, load_kernels, load_more
from .diagram import Strokes, trace
from .exposure import Exposure
from .film import Film, aov_rows
from .photons.lessons import Lessons
from .progressive import STEP_SECONDS, ProgressiveRender
from .subpixels import has_subpixels

if TYPE_CHECKING:
    from ..device.gpu import Gpu

COMPILING = "Compiling kernels. This takes up to a minute, and happens only once"
LOADING = "Loading kernels"
TRYING = "Comparing the GPU with the CPU, only once"
FELL_BACK = "The CPU rendered in its place"
DROPPED = "gives light that overflows to infinity or NaN, which was left out. Lower its strength"
NOTICEABLE_LOSS = 1e-3  # of the samples. A smaller share is below the last bit of an 8-bit picture
NEARLY_DONE = 0.999  # the share shown while a render is out of time, but must finish its light paths
_lessons: "weakref.WeakKeyDictionary[Store, Lessons]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Progress:
    status: str
    share: float = 0.0  # of the sampling that is done
    samples: int = 0  # that every pixel has
    seconds_left: float | None = None
    film: Film | None = None
    rows: range = range(0)  # of the film, changed by this step

    def __str__(self) -> str:
        if self.seconds_left is None:
            return self.status
        minutes, seconds = divmod(round(self.seconds_left), 60)
        return f"{self.status}, {minutes}:{seconds:02} left"


class Session:
    """Renders one scene, from any number of cameras in turn."""

    def __init__(self, scene: Scene, store: Store | None = None) -> None:
        self._store, self._lessons = store, _lessons.setdefault(store, Lessons()) if store else None
        self.warnings: list[str] = []
        self._scene: Scene | None = scene
        self._features: set[Feature] | None = None
        self._building: Future[BuiltScene] | None = None

    def render(self, camera: Camera, settings: Settings) -> Iterator[Progress]:
        """Work in steps of about a 25th of a second. To cancel, stop asking for more."""
        if not 0 < settings.samples <= MAX_SAMPLES - max(settings.first_sample, 0):
            raise SceneError(f"The samples must number from 1 to {MAX_SAMPLES:,}, not {settings.samples:,}")
        if not 0 <= settings.max_bounces <= MAX_STEPS:
            raise SceneError(f"The bounces must number from 0 to {MAX_STEPS:,}, not {settings.max_bounces:,}")
        if not 0 <= (settings.filter_width or 0) <= WIDEST_FILTER:
            raise SceneError(
                f"The filter's width must be from 0 to {WIDEST_FILTER} pixels, not {settings.filter_width}"
            )
        settings = replace(settings, is_supersampled=has_subpixels(camera, settings))
        if settings.device == "CPU":
            yield from self._render_on(None, camera, settings)
        else:
            yield from self._render_on_gpu(_open_gpu(), camera, settings)

    def _render_on_gpu(self, gpu: "Gpu", camera: Camera, settings: Settings) -> Iterator[Progress]:
        """Or on the CPU, from the first sample, if the GPU is wrong or fails."""
        has_film = False
        try:
            if not (fault := (yield from _fault_of(gpu))):
                for progress in self._render_on(gpu, camera, settings):
                    has_film |= progress.film is not None
                    yield progress
                return
        except DeviceError as error:
            fault = str(error).splitlines()[0]
        warning = f"{fault}. {FELL_BACK}"
        for progress in self._render_on(None, camera, replace(settings, device="CPU")):
            if progress.film and warning not in self.warnings:
                self.warnings.append(warning)
            if progress.film or not has_film:  # or the caller might read the GPU's last film
                yield progress

    def _render_on(self, gpu: Device | None, camera: Camera, settings: Settings) -> Iterator[Progress]:
        lens = build_camera(camera, None if settings.is_supersampled else settings.filter_width)
        features = yield from self._load(camera, settings)
        yield from _await("Building the scene", [self._built(settings.threads)])
        built = self._built(settings.threads).result()
        features |= built.kernel_scene["features"]
        if gpu:
            features |= self._room
            yield from _await(
                LOADING if is_compiled_for_gpu(features) else COMPILING, load_gpu_kernels(features)
            )
        is_clear = settings.is_transparent and settings.clear_roughness is not None
        kernel_scene = built.kernel_scene.replace(
            camera=lens,
            features=features,
            seed=settings.seed % 2**31,
            first_sample=settings.first_sample,
            aov_rows=aov_rows(settings),
            max_bounces=settings.max_bounces,
            is_transparent=settings.is_transparent,
            clear_alpha=min(settings.clear_roughness or 0, 1) ** 2 if is_clear else -1,
        )
        with Workers(settings.threads) as workers:
            exposure = Exposure(built.motion, camera, settings, gpu or workers, workers)
            data_lens = build_camera(camera, settings.filter_width) if settings.is_supersampled else lens
            render = ProgressiveRender(
                built._replace(kernel_scene=kernel_scene),
                exposure,
                data_lens,
                settings,
                gpu or workers,
                self._lessons,
            )
            for progress in _report(render, settings):
                if progress.film and progress.share == 1:
                    self._warn_of_dropped_samples(progress.film, built.sources)
                yield progress

    def _load(self, camera: Camera, settings: Settings) -> Generator[Progress, None, int]:
        """Wait for the CPU's kernels. Returns the bits of the features among them."""
        yield from _await(
            LOADING if is_compiled(settings.device) else COMPILING, load_kernels(settings.device)
        )
        if self._features is None:
            self._features = needed_features(self._scene or Scene())
        sources = {aov_of(key).source for key in settings.passes}
        features = self._features | {
            each
            for each, is_used in ((PANORAMAS, camera.panorama), (LIGHT_PASSES, Source.LIGHT in sources))
            if is_used
        }
        kernels: dict[Feature | Entry, str] = {feature: feature.label for feature in features}
        if sources & {Source.DATA, Source.MATTE}:
            kernels[render_data] = "data passes"
        missing = ", ".join(sorted(label for each, label in kernels.items() if not each.is_compiled))
        yield from _await(
            f"Compiling kernels for {missing}, only once" if missing else LOADING, load_more(kernels)
        )
        return feature_bits(features)

    @functools.cached_property
    def _room(self) -> int:
        """ROOMY, if a GPU needs that for the scene."""
        return ROOMY * needs_room(self._built(0).result().kernel_scene)

    def _warn_of_dropped_samples(self, film: Film, sources: list[str]) -> None:
        is_seen = film.non_finite_samples > NOTICEABLE_LOSS * film.samples * film.width * film.height
        warning = f"{sources[film.non_finite.argmax()]} {DROPPED}"
        if is_seen and warning not in self.warnings:
            self.warnings.append(warning)

    def trace(self, origins: Array, directions: Array, nanometres: Array, is_sight: bool = False) -> Strokes:
        """A diagram of these rays. It waits for the scene to be built."""
        return trace(self._built(0).result().kernel_scene, origins, directions, nanometres, is_sight)

    def _built(self, threads: int) -> Future[BuiltScene]:
        if self._building is None:
            (self._building,) = in_background("builder", lambda: self._build(threads))
        return self._building

    def _build(self, threads: int) -> BuiltScene:
        scene, self._scene = self._scene or Scene(), None  # its arrays are not needed again
        warnings: list[str] = []
        with Workers(threads) as workers, self._store or nullcontext():
            built = build_kernel_scene(scene, workers, warnings.append, self._store)
        self.warnings = list(dict.fromkeys(warnings))
        return built


def _open_gpu() -> "Gpu":
    from ..device import gpu

    if reason := gpu.why_no_gpu():
        raise SceneError(f"{reason}. Render on the CPU, or see docs/gpu.md")
    return gpu.open_gpu()


def _fault_of(gpu: "Gpu") -> Generator[Progress, None, str]:
    """Why it must not be used, or "". A driver's failure is raised, and not remembered, since it may pass."""
    if (fault := trial.known_fault(gpu.identity)) is not None:
        return fault
    session, pictures = Session(trial.trial_scene()), []
    for device, settings in (None, trial.SETTINGS), (gpu, replace(trial.SETTINGS, device="CUDA")):
        for progress in session._render_on(device, trial.CAMERA, settings):
            yield Progress(TRYING) if progress.film else progress
        assert progress.film is not None
        pictures.append(progress.film.pixels())
    return trial.judge(gpu.identity, *pictures)


def _await(status: str, futures: list[Future[Any]]) -> Iterator[Progress]:
    while wait(futures, STEP_SECONDS).not_done:
        yield Progress(status)
    for future in futures:
        future.result()


def _report(render: ProgressiveRender, settings: Settings) -> Iterator[Progress]:
    """The time limit never stops a render before each pixel has a sample, or amid its light paths."""
    started = time.perf_counter()
    for rows in render:
        elapsed = time.perf_counter() - started
        samples = int(render.done)
        share = render.done / settings.samples
        if settings.time_limit:
            most = min(render.done, 1.0 if render.may_stop else NEARLY_DONE)
            share = min(max(share, elapsed / settings.time_limit), most)
        left = elapsed * (1 - share) / share if share else None
        yield Progress(f"Sample {samples}/{settings.samples}", share, samples, left, render.film, rows)
        if share == 1:
            return
