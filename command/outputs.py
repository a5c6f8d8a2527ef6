"""Where each frame's image goes, and whether this run is the one to make it."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..engine.storage.archive import Rules


class Outputs:
    """An image appears whole or not at all, so a file that is not empty is a finished frame."""

    def __init__(self, pattern: Path, is_sequence: bool, rules: Rules, resumes: bool) -> None:
        stem = pattern.stem + "####" * (is_sequence and "#" not in pattern.stem)
        self._pattern, self._rules = pattern.with_stem(stem).absolute(), rules
        self._is_sequence, self._resumes = is_sequence, resumes
        self._placeholders: list[Path] = []

    def path(self, frame: int) -> Path:
        stem = re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0])}}", self._pattern.stem)
        return self._pattern.with_stem(stem)

    def checkpoint(self, frame: int) -> Path:
        return Path(f"{self.path(frame)}.checkpoint")

    def claim(self, frame: int) -> bool:
        """Whether to render the frame. A run that resumes takes over the placeholders that it finds."""
        path = self.path(frame)
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()  # fail now, not after the render
        is_new = not path.exists()
        if is_new and self._rules.leaves_placeholders:
            try:
                path.touch(exist_ok=False)
                self._placeholders.append(path)
            except FileExistsError:  # another machine was quicker
                is_new = False
        if self._resumes:
            return is_new or not (self._is_sequence and path.stat().st_size)
        return is_new or self._rules.overwrites

    def deliver(self, frame: int, save: Callable[[Path], None]) -> None:
        """Stereo may save several files, so a folder of them is moved into place."""
        path = self.path(frame)
        with tempfile.TemporaryDirectory(prefix=".cardioid-", dir=path.parent) as folder:
            save(Path(folder, path.name))
            for made in Path(folder).iterdir():
                made.replace(path.with_name(made.name))

    def release(self) -> None:
        """Remove this run's placeholders that no image has replaced."""
        for path in self._placeholders:
            if path.exists() and not path.stat().st_size:
                path.unlink()
