"""Where each frame's image goes, and whether this run is the one to make it."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine import SceneError
from ..engine.jobs.archive import Rules
from .images import is_whole
from .source import Source


@contextmanager
def _folder_beside(path: Path) -> Iterator[Path]:
    """A temporary one. On Windows, `tempfile` retries an unwritable place for ever, and what is made in
    its folders stays private to its owner even when it is moved out."""
    folder = path.with_name(f".cardioid-{uuid.uuid4().hex[:12]}")
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Outputs:
    """An image appears whole or not at all, so a file that is not empty is a finished frame."""

    def __init__(self, source: Source, pattern: Path, names_frames: bool, resumes: bool) -> None:
        source.files(pattern)  # refuses the wrong kind before anything is made
        stem = pattern.stem + "####" * (len(source.frames) > 1 and "#" not in pattern.stem)
        self._source, self._pattern, self._resumes = source, pattern.with_stem(stem).absolute(), resumes
        self.is_animation = len(source.frames) > 1 or (names_frames and "#" in stem)
        self._rules = source.rules if self.is_animation else Rules()
        self._placeholders: list[Path] = []

    def path(self, frame: int) -> Path:
        stem = re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0])}}", self._pattern.stem)
        return self._pattern.with_stem(stem)

    def checkpoint(self, frame: int) -> Path:
        return Path(f"{self.path(frame)}.checkpoint")

    def is_placeholder(self, frame: int) -> bool:
        path = self._source.files(self.path(frame))[-1]
        return path.exists() and not path.stat().st_size

    def claim(self, frame: int) -> bool:
        """Whether to render the frame. A run that resumes takes over the placeholders that it finds."""
        path = self._source.files(self.path(frame))[-1]  # the last to arrive
        if path.is_dir():
            raise SceneError(f'The output "{path}" is a folder')
        path.parent.mkdir(parents=True, exist_ok=True)
        with _folder_beside(path):
            pass  # an unwritable folder fails now, not after the render
        is_new = not path.exists()
        if is_new and self._rules.leaves_placeholders:
            try:
                path.touch(exist_ok=False)
                self._placeholders.append(path)
            except FileExistsError:  # another machine was quicker
                is_new = False
        if self._resumes and self.is_animation:
            if not is_new and self.is_placeholder(frame):
                self._placeholders.append(path)
                return True
            return is_new or self.checkpoint(frame).exists()
        return is_new or self._rules.overwrites

    def deliver(self, frame: int) -> None:
        """Save the source's last picture. An earlier image lasts until the new one is safe on the disk."""
        path = self.path(frame)
        try:
            with _folder_beside(path) as folder:
                for made in self._saved(folder / path.name):
                    made.replace(path.with_name(made.name))
        except (OSError, RuntimeError) as error:  # Blender raises RuntimeError
            cause = getattr(error, "strerror", None) or str(error).removeprefix("Error: ")
            raise SceneError(f'The image "{path}" could not be saved: {cause}') from error

    def _saved(self, path: Path) -> list[Path]:
        self._source.save(path)
        files = self._source.files(path)
        for made in files:
            with made.open("r+b") as file:
                os.fsync(file.fileno())
            if not is_whole(made):
                raise OSError("it was cut short. Is the disk full?")
        return files

    def release(self) -> None:
        """Remove this run's placeholders that no image has replaced."""
        while self._placeholders:  # each only once, since another machine may then claim the frame
            path = self._placeholders.pop()
            if path.exists() and not path.stat().st_size:
                path.unlink()
