"""What the command renders from: a .blend file (addon/blend_file.py) or an archive (archive_file.py)."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from ..engine import Progress
from ..engine.jobs.accumulation import Accumulation
from ..engine.jobs.archive import Rules
from ..engine.jobs.shot import Shot


class Source(Protocol):
    frames: Sequence[int]
    rules: Rules

    def files(self, path: Path) -> list[Path]:
        """Those that saving to the path makes: in stereo, several. It refuses a kind that it cannot write."""

    def shots(self, frame: int) -> list[Shot]:
        """To be stored, or rendered elsewhere."""

    def render(
        self, frame: int, begin: Callable[[Shot], Accumulation], watch: Callable[[Progress], None]
    ) -> None:
        """Fill the accumulation that `begin` gives for each shot, and finish the picture."""

    def save(self, path: Path) -> None:
        """Write the last picture."""
