"""`cardioid render`: frame after frame, here or on a cluster."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..engine import Progress, SceneError, Warn
from ..engine.storage.checkpoint import Checkpoint
from .outputs import Outputs
from .source import Source


@contextmanager
def _bar(title: str) -> Iterator[Callable[[Progress], None]]:
    with tqdm(total=1.0, bar_format=title + " {percentage:3.0f}%|{bar:20}| {desc}", disable=None) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(str(progress), refresh=False)
            bar.update(progress.share - bar.n)

        yield show


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event. The second ends the process."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        interrupted.set()
        print("\nStopping after this sample. --resume carries on", file=sys.stderr, flush=True)

    earlier = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, earlier)


class Job:
    def __init__(self, source: Source, given: argparse.Namespace, warn: Warn) -> None:
        self._source, self._given, self._warn = source, given, warn
        self._outputs = Outputs(source, given.output, bool(given.frames), given.resume)

    def run(self) -> None:
        try:
            if self._given.scheduler:
                self._on_farm(self._given.scheduler)
                return
            for frame, checkpoint in self._claimed():
                with _bar(f"Frame {frame}") as show:
                    self._finish(frame, checkpoint, show)
        finally:
            self._outputs.release()

    def _claimed(self) -> Iterator[tuple[int, Checkpoint]]:
        given = self._given
        for frame in self._source.frames:
            if self._outputs.claim(frame):
                path = self._outputs.checkpoint(frame)
                yield frame, Checkpoint(path, given.checkpoint_every, given.resume, self._warn)
            else:
                tqdm.write(f'Frame {frame} was skipped: "{self._outputs.path(frame)}" exists')

    def _on_farm(self, address: str) -> None:
        try:
            from ..engine.farm import Farm, Frame
        except ModuleNotFoundError as error:
            raise SceneError("--scheduler needs Dask: install Cardioid's extra, cardioid[farm]") from error
        with _bar("Cluster") as show, Farm(address, self._warn, show) as farm:
            frames = (
                Frame(frame, self._source.shots(frame), checkpoint) for frame, checkpoint in self._claimed()
            )
            for done in farm.render(frames, len(self._source.frames)):
                self._finish(done.number, done.checkpoint, show)

    def _finish(self, frame: int, checkpoint: Checkpoint, show: Callable[[Progress], None]) -> None:
        """A still keeps its checkpoint, for adding samples. Those of an animation would fill the disk."""

        def watch(progress: Progress) -> None:
            is_level = checkpoint.save_if_due(interrupted.is_set())
            if interrupted.is_set() and (is_level or not progress.samples):
                self._outputs.release()
                # Blender would catch an exception, and save the unfinished frame.
                os._exit(128 + signal.SIGINT)
            show(progress)

        with _interruption() as interrupted:
            self._source.render(frame, checkpoint.exposure_for, watch)
        if not self._outputs.is_animation:
            checkpoint.save()
        self._outputs.deliver(frame)
        if self._outputs.is_animation:
            checkpoint.path.unlink(missing_ok=True)
        samples = max((exposure.samples() for exposure in checkpoint.exposures.values()), default=0)
        earlier = f", {checkpoint.resumed} of them from its checkpoint" * bool(checkpoint.resumed)
        tqdm.write(f'Saved "{self._outputs.path(frame)}" with {samples} samples{earlier}')
        if interrupted.is_set():
            raise KeyboardInterrupt
