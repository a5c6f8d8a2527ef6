"""`cardioid render`: frame after frame, here or on a cluster."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..engine import Progress, SceneError, Warn
from ..engine.jobs.checkpoint import Checkpoint
from .outputs import Outputs
from .source import Source
from .stopping import Stopper


@contextmanager
def _bar(title: str) -> Iterator[Callable[[Progress], None]]:
    with tqdm(total=1.0, bar_format=title + " {percentage:3.0f}%|{bar:20}| {desc}", disable=None) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(str(progress), refresh=False)
            bar.update(progress.share - bar.n)

        yield show


class Job:
    def __init__(self, source: Source, given: argparse.Namespace, warn: Warn) -> None:
        self._source, self._given, self._warn = source, given, warn
        self._outputs = Outputs(source, given.output, bool(given.frames), given.resume)
        self._unfinished: list[Checkpoint] = []  # of the frames that are claimed and not yet saved
        self._stopper = Stopper(on_exit=self._put_away, on_signal=self._outputs.release)

    def run(self) -> None:
        with self._stopper:
            try:
                if self._given.scheduler:
                    self._on_farm(self._given.scheduler)
                    return
                for frame, checkpoint in self._claimed():
                    with _bar(f"Frame {frame}") as show:
                        self._finish(frame, checkpoint, show)
            finally:
                self._stopper.hold()  # the process is ending anyway
                self._outputs.release()

    def _put_away(self) -> None:
        """Leave the unfinished frames for another run. No film may be in the middle of a sample."""
        self._outputs.release()
        for checkpoint in self._unfinished:
            if any(accumulation.ranges for accumulation in checkpoint.accumulations.values()):
                checkpoint.save()

    def _claimed(self) -> Iterator[tuple[int, Checkpoint]]:
        given = self._given
        for frame in self._source.frames:
            with self._stopper.held():
                is_ours = self._outputs.claim(frame)
            if is_ours:
                path = self._outputs.checkpoint(frame)
                checkpoint = Checkpoint(path, given.checkpoint_every, given.resume, self._warn)
                self._unfinished.append(checkpoint)
                yield frame, checkpoint
            elif self._outputs.is_placeholder(frame):
                self._warn(
                    f'Frame {frame} was skipped: "{self._outputs.path(frame)}" is an empty placeholder. '
                    "If no other machine is rendering it, --resume takes it over"
                )
            else:
                tqdm.write(f'Frame {frame} was skipped: "{self._outputs.path(frame)}" exists')

    def _on_farm(self, address: str) -> None:
        try:
            from ..engine.jobs.cluster import Farm, Frame
        except ModuleNotFoundError as error:
            raise SceneError("--scheduler needs Dask: install Cardioid's extra, cardioid[farm]") from error
        with _bar("Cluster") as show, Farm(address, self._warn, show, self._stopper.held) as farm:
            frames = (
                Frame(frame, self._source.shots(frame), checkpoint) for frame, checkpoint in self._claimed()
            )
            try:
                for done in farm.render(frames, len(self._source.frames)):
                    self._finish(done.number, done.checkpoint, show)
            except SceneError:  # what the cluster has delivered so far is still good
                self._stopper.hold()
                self._put_away()
                raise

    def _finish(self, frame: int, checkpoint: Checkpoint, show: Callable[[Progress], None]) -> None:
        """A still keeps its checkpoint, for adding samples. Those of an animation would fill the disk."""

        def watch(progress: Progress) -> None:
            """A film can be saved only between samples, so a signal waits for the end of one."""
            self._stopper.hold()
            if checkpoint.save_if_due() or not progress.samples or not self._given.checkpoint_every:
                self._stopper.let_go()
                self._stopper.hold()  # for the next sample
            if progress.film is None:  # compiling, building or denoising, which change no film
                self._stopper.let_go()
            show(progress)

        self._source.render(frame, checkpoint.accumulation_for, watch)
        with self._stopper.held():
            if not self._outputs.is_animation:
                checkpoint.save()
            try:
                self._outputs.deliver(frame)
            except SceneError:
                checkpoint.save()
                raise
            self._unfinished.remove(checkpoint)
            if self._outputs.is_animation:
                checkpoint.path.unlink(missing_ok=True)
            samples = max(
                (accumulation.samples() for accumulation in checkpoint.accumulations.values()), default=0
            )
            earlier = f", {checkpoint.resumed} of them from its checkpoint" * bool(checkpoint.resumed)
            tqdm.write(f'Saved "{self._outputs.path(frame)}" with {samples} samples{earlier}')
