"""`cardioid render`: frame after frame, here or on a cluster."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..engine import Progress, SceneError, Warn
from ..engine.storage.archive import Rules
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


class Job:
    def __init__(self, source: Source, given: argparse.Namespace, warn: Warn) -> None:
        source.check_output(given.output)
        self._source, self._given, self._warn = source, given, warn
        self._is_sequence = len(source.frames) > 1
        rules = source.rules if given.frames or self._is_sequence else Rules()  # a still is no animation
        self._outputs = Outputs(given.output, self._is_sequence, rules, given.resume)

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
            checkpoint.save_if_due()
            show(progress)

        self._source.render(frame, checkpoint.exposure_for, watch)
        if not self._is_sequence:
            checkpoint.save()
        self._outputs.deliver(frame, self._source.save)
        if self._is_sequence:
            checkpoint.path.unlink(missing_ok=True)
