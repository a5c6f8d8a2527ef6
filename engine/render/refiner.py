"""Keeps a picture refining on its own thread, for an interface that must never wait."""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..device import Array
from ..scene.description import Camera, SceneError, Settings
from .session import Progress, Session

log = logging.getLogger(__name__)
COARSE_PIXELS = 12_000  # of the sketch that comes before the full picture
# Where that takes longer than this to sample, a still coarser one comes first, with its pixels halved up to
# so many times. With the export and the build, a change then shows within about 0.15 s.
SKETCH_SECONDS, MOST_HALVINGS = 0.07, 3
FIRST_DENOISED = 4  # samples. With fewer, the denoiser invents shapes
REFRESH_SECONDS = 0.2  # each refresh uploads the whole picture
Denoise: TypeAlias = Callable[[Mapping[str, Array], Callable[[], bool]], Array | None]  # None if cancelled


@dataclass(frozen=True, eq=False)
class State:
    status: str
    pixels: Array | None = None  # as `Film.pixels` gives them; coarse at first
    camera: Camera | None = None  # that saw them
    is_final: bool = False


def _coarse(camera: Camera, pixels: int) -> Camera:
    """Its region alone, in about so many pixels if it has more."""
    left, bottom, width, height = camera.region
    shrink, corners = max((width * height / pixels) ** 0.5, 1), np.reshape(camera.window, (2, 2))
    shares = np.array([(left, left + width), (bottom, bottom + height)]) / np.array(camera.size)[:, None]
    return replace(
        camera,
        window=tuple((corners[:, :1] + np.diff(corners) * shares).ravel()),
        size=(max(round(width / shrink), 1), max(round(height / shrink), 1)),
        border=None,
    )


class Refiner:
    """Renders the latest request. `state` may be read at any time, and is replaced as a whole."""

    def __init__(self) -> None:
        self.state = State("", is_final=True)
        self._requests: queue.SimpleQueue[tuple[Session, Camera, Settings, Denoise | None] | None] = (
            queue.SimpleQueue()
        )
        self._lock = threading.Lock()
        self._is_closed, self._halvings = False, 0
        threading.Thread(target=self._serve, name="cardioid-refiner", daemon=True).start()

    def start(
        self, session: Session, camera: Camera, settings: Settings, denoise: Denoise | None = None
    ) -> None:
        with self._lock:
            self._requests.put((session, camera, settings, denoise))
            self.state = replace(self.state, is_final=False)

    def close(self) -> None:
        """The thread ends within a step."""
        self._is_closed = True
        self._requests.put(None)

    def _serve(self) -> None:
        while request := self._requests.get():
            if not self._requests.empty():
                continue
            try:
                self._refine(*request)
                status = "Rendering done"
            except SceneError as error:
                status = str(error)
            except Exception as error:  # the next request may fare better
                log.exception("Cardioid failed")
                status = f"Cardioid failed: {error!r}"
            with self._lock:
                if self._requests.empty():
                    self.state = replace(self.state, status=status, is_final=True)

    def _is_wanted(self) -> bool:
        return self._requests.empty()

    def _sketch(
        self, session: Session, camera: Camera, settings: Settings, pixels: int
    ) -> Iterator[Progress]:
        """Show one sample of about so many pixels."""
        for progress in session.render(_coarse(camera, pixels), replace(settings, samples=1)):
            if not progress.film and progress.status != self.state.status:  # each new state costs a redraw
                self.state = replace(self.state, status=progress.status)
            if progress.film and progress.share == 1:
                self.state = State(self.state.status, progress.film.pixels(), camera)
            yield progress

    def _first_sketch(self, session: Session, camera: Camera, settings: Settings) -> None:
        """It is finished whatever has been asked since: a moving view must show something."""
        times = []
        for progress in self._sketch(session, camera, settings, COARSE_PIXELS >> self._halvings):
            if self._is_closed:
                return
            if progress.film:
                times.append(time.perf_counter())
        excess = max(times[-1] - times[0], 1e-3) / SKETCH_SECONDS
        if not 1 / 3 < excess < 1:  # leeway, since a sketch of a new size needs a new pilot
            self._halvings = min(max(self._halvings + math.ceil(math.log2(excess)), 0), MOST_HALVINGS)

    def _refine(self, session: Session, camera: Camera, settings: Settings, denoise: Denoise | None) -> None:
        """With a denoiser, the picture changes only when the samples have grown fourfold, and at the end."""
        is_halved = self._halvings > 0
        self._first_sketch(session, camera, settings)
        if is_halved and self._is_wanted():
            for _ in self._sketch(session, camera, settings, COARSE_PIXELS):
                if not self._is_wanted():
                    return
        if (small := self.state.pixels) is None or not self._is_wanted():
            return
        width, height = camera.region[2:]
        canvas = small[np.arange(height) * len(small) // height][
            :, np.arange(width) * small.shape[1] // width
        ]
        due, shown_at = FIRST_DENOISED, time.monotonic()
        pixels = small
        for progress in session.render(camera, settings):
            if not self._is_wanted():
                return
            film = progress.film
            if film and denoise and (progress.samples >= due or progress.share == 1):
                smooth, due = denoise(film.layers(), self._is_wanted), 4 * progress.samples
                pixels = pixels if smooth is None else smooth
            elif film and progress.share == 1:
                pixels = film.pixels()
            elif film and progress.rows and due == FIRST_DENOISED:
                canvas[progress.rows.start : progress.rows.stop] = film.pixels(progress.rows)
                pixels = canvas.view()
            if progress.share == 1 or time.monotonic() > shown_at + REFRESH_SECONDS:
                self.state, shown_at = State(progress.status, pixels, camera), time.monotonic()
