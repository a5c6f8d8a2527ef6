"""The exported frames of a scene in one file, which renders with no Blender."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..scene.description import Settings
from .codec import decode, encode
from .container import Format, Reader, writing
from .shot import Moment, Shot

ARCHIVE = Format("archive", 1, zipfile.ZIP_DEFLATED)


class Rules(NamedTuple):
    """Blender's settings for the frames of an animation."""

    overwrites: bool = True
    leaves_placeholders: bool = False


def write_archive(path: Path, frames: Iterable[tuple[int, Iterable[Shot]]], rules: Rules) -> None:
    with writing(path, ARCHIVE) as file:

        def described(shot: Shot) -> dict[str, Any]:
            settings = encode(replace(shot.settings, threads=0), file.put)  # it may render on any machine
            moments = [encode(moment, file.put) for moment in shot.moments]
            return {"name": shot.name, "settings": settings, "moments": moments}

        file.header = rules._asdict() | {"frames": {n: [*map(described, shots)] for n, shots in frames}}


class _Moments(Sequence[Moment]):
    def __init__(self, file: Reader, names: list[str], change: Callable[[Moment], Moment]) -> None:
        self._file, self._names, self._change = file, names, change

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, index: Any) -> Any:
        name = self._names[index]
        with self._file.checking():
            moment = decode(name, self._file.get, Moment)
        return self._change(moment)


class Archive:
    def __init__(self, path: Path) -> None:
        self._file = Reader(path, ARCHIVE)
        with self._file.checking():
            header = self._file.header
            self.rules = Rules(*(bool(header[name]) for name in Rules._fields))
            self._frames = {int(number): shots for number, shots in header["frames"].items()}
            if not (
                self._frames
                and all(shots and all(each["moments"] for each in shots) for shots in self._frames.values())
            ):
                raise ValueError("it has a frame with nothing in it")
        self.frames = sorted(self._frames)

    def shots(self, frame: int, change: Callable[[Moment], Moment] = lambda moment: moment) -> list[Shot]:
        """A moment is read, checked and given to `change` each time that it is asked for."""
        with self._file.checking():
            return [
                Shot(
                    str(shot["name"]),
                    decode(shot["settings"], self._file.get, Settings),
                    _Moments(self._file, list(shot["moments"]), change),
                )
                for shot in self._frames[frame]
            ]
