"""A render under way. F12, the viewport and the command line all drive one of these."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from .compilation import is_compiled, load_kernels
from .device import Resident, Workers
from .film import Film
from .kernel.eye_path import render_pixels
from .kernel.sampler import MAX_SAMPLES
from .scene.camera import build_camera
from .scene.description import Camera, Scene, SceneError, Settings
from .scene.stage import build_stage

STEP_SECONDS = 0.1
COMPILING = "Compiling kernels. This takes up to a minute, and happens only once"


@dataclass(frozen=True)
class Progress:
    status: str
    share: float = 0.0  # of the sampling that is done
    samples: int = 0  # that every pixel has
    seconds_left: float | None = None
    film: Film | None = None
    rows: range = range(0)  # of the film, changed by this step


class Session:
    """Renders one scene, from any number of cameras in turn."""

    def __init__(self, scene: Scene) -> None:
        self.warnings: list[str] = []
        self._scene: Scene | None = scene
        self._stage: Future[Resident] | None = None

    def render(self, camera: Camera, settings: Settings) -> Iterator[Progress]:
        """Work in steps of about a tenth of a second. To cancel, stop asking for more."""
        if not 0 < settings.samples <= MAX_SAMPLES:
            raise SceneError(f"The samples must number from 1 to {MAX_SAMPLES:,}, not {settings.samples:,}")
        lens = build_camera(camera, settings.filter_width)
        yield from _await("Loading kernels" if is_compiled() else COMPILING, load_kernels())
        if self._stage is None:
            pool = ThreadPoolExecutor(1, "cardioid-builder")
            self._stage = pool.submit(self._build, settings.threads)
            pool.shutdown(wait=False)
        yield from _await("Building the scene", [self._stage])
        stage = self._stage.result().replace(
            camera=lens,
            seed=settings.seed % 2**31,
            max_bounces=settings.max_bounces,
            is_transparent=settings.is_transparent,
        )
        with Workers(settings.threads) as workers:
            yield from _sample(stage, Film(lens["width"], lens["height"]), settings, workers)

    def _build(self, threads: int) -> Resident:
        scene, self._scene = self._scene or Scene(), None  # its arrays are not needed again
        warnings: list[str] = []
        with Workers(threads) as workers:
            stage = build_stage(scene, workers, warnings.append)
        self.warnings = list(dict.fromkeys(warnings))
        return stage


def _await(status: str, futures: list[Future[Any]]) -> Iterator[Progress]:
    while wait(futures, STEP_SECONDS).not_done:
        yield Progress(status)
    for future in futures:
        future.result()


def _sample(stage: Resident, film: Film, settings: Settings, workers: Workers) -> Iterator[Progress]:
    """Take several samples a step while they are cheap, and a band of one sample when they are not."""
    pixels, started = film.width * film.height, time.perf_counter()
    done, start, paths = 0, 0, 2048.0
    while True:
        count = min(max(int(paths / pixels), 1), settings.samples - done) if start == 0 else 1
        stop = min(start + max(int(paths), 1), pixels)
        before = time.perf_counter()
        workers.launch(render_pixels, range(start, stop), stage, film.means, done, count)
        now = time.perf_counter()
        remaining = settings.time_limit - (now - started) if settings.time_limit and done else STEP_SECONDS
        paths = min(4 * paths, (stop - start) * count * min(STEP_SECONDS, remaining + 1e-3) / (now - before))
        rows = range(start // film.width, -(-stop // film.width))
        done, start = (done + count, 0) if stop == pixels else (done, stop)
        share = (done + start / pixels) / settings.samples
        if settings.time_limit and done:
            share = min(max(share, (now - started) / settings.time_limit), 1.0)
        status = f"Sample {done}/{settings.samples}"
        yield Progress(status, share, done, (now - started) * (1 - share) / share, film, rows)
        if share == 1:
            return
