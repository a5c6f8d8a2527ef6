"""What the command renders from: a .blend file (addon/blend_file.py) or an archive (archive_file.py)."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..engine import Progress
from ..engine.exposure import Accumulation
from ..engine.shot import Shot
from ..engine.storage.archive import Rules


class Changes(NamedTuple):
    """To what the file says. None changes nothing."""

    samples: int | None = None
    time_limit: float | None = None
    size: tuple[int, int] | None = None
    device: str | None = None
    scene: str | None = None
    frames: range | str | None = None

    @property
    def settings(self) -> dict[str, Any]:
        given = dict(samples=self.samples, time_limit=self.time_limit, device=self.device)
        return {name: value for name, value in given.items() if value is not None}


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
        """Fill the exposure that `begin` gives for each shot, and finish the picture."""

    def save(self, path: Path) -> None:
        """Write the last picture."""
