"""Where each frame's image goes, and whether this run is the one to make it."""

import re
import tempfile
from pathlib import Path

from ..engine import SceneError
from ..engine.storage.archive import Rules
from .source import Source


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

    def claim(self, frame: int) -> bool:
        """Whether to render the frame. A run that resumes takes over the placeholders that it finds."""
        path = self._source.files(self.path(frame))[-1]  # the last to arrive
        if path.is_dir():
            raise SceneError(f'The output "{path}" is a folder')
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()  # fail now, not after the render
        is_new = not path.exists()
        if is_new and self._rules.leaves_placeholders:
            try:
                path.touch(exist_ok=False)
                self._placeholders.append(path)
            except FileExistsError:  # another machine was quicker
                is_new = False
        if self._resumes and self.is_animation:
            return is_new or not path.stat().st_size or self.checkpoint(frame).exists()
        return is_new or self._rules.overwrites

    def deliver(self, frame: int) -> None:
        """Save the source's last picture."""
        path = self.path(frame)
        with tempfile.TemporaryDirectory(prefix=".cardioid-", dir=path.parent) as folder:
            self._source.save(Path(folder, path.name))
            for made in self._source.files(Path(folder, path.name)):
                made.replace(path.with_name(made.name))

    def release(self) -> None:
        """Remove this run's placeholders that no image has replaced."""
        for path in self._placeholders:
            if path.exists() and not path.stat().st_size:
                path.unlink()
