"""Keeps a picture refining on its own thread, for an interface that must never wait."""

import logging
import queue
import threading
from dataclasses import dataclass, replace

import numpy as np

from .device import Array
from .scene.description import Camera, SceneError, Settings
from .session import Session

log = logging.getLogger(__name__)
COARSE_PIXELS = 16_000


@dataclass(frozen=True, eq=False)
class State:
    status: str
    pixels: Array | None = None  # as `Film.pixels` gives them; coarse at first
    is_final: bool = False


class Refiner:
    """Renders the latest request. `state` may be read at any time, and is replaced as a whole."""

    def __init__(self) -> None:
        self.state = State("", is_final=True)
        self._requests: queue.SimpleQueue[tuple[Session, Camera, Settings] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._is_closed = False
        threading.Thread(target=self._serve, name="cardioid-refiner", daemon=True).start()

    def start(self, session: Session, camera: Camera, settings: Settings) -> None:
        with self._lock:
            self._requests.put((session, camera, settings))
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
                    self.state = State(status, self.state.pixels, is_final=True)

    def _refine(self, session: Session, camera: Camera, settings: Settings) -> None:
        """The coarse picture is always finished, so that something shows while the view moves."""
        width, height = camera.size
        shrink = max((width * height / COARSE_PIXELS) ** 0.5, 1)
        coarse = replace(camera, size=(max(round(width / shrink), 1), max(round(height / shrink), 1)))
        for progress in session.render(coarse, replace(settings, samples=1)):
            if self._is_closed:
                return
            self.state = State(progress.status, self.state.pixels)
        assert progress.film
        small = progress.film.pixels()
        self.state = State(progress.status, small)
        if not self._requests.empty():
            return
        canvas = small[np.arange(height) * len(small) // height][
            :, np.arange(width) * small.shape[1] // width
        ]
        for progress in session.render(camera, settings):
            if not self._requests.empty():
                return
            if progress.film and progress.rows:
                canvas[progress.rows.start : progress.rows.stop] = progress.film.pixels(progress.rows)
                self.state = State(progress.status, canvas.view())
