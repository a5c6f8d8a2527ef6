"""What archives and checkpoints share: a zip with a versioned header, which appears whole or not at all."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..scene.description import SceneError

HEADER = "cardioid.json"
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
)


class Format(NamedTuple):
    name: str
    version: int  # the newest that can be read, and the one that is written
    compression: int


class Writer:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.header: dict[str, Any] = {}

    def put(self, name: str, content: bytes | memoryview) -> None:
        """Names are digests, so what is there already is the same."""
        if name not in self._file.NameToInfo:
            self._file.writestr(name, content)


def partial_path(path: Path) -> Path:
    """Where a file is while it is being written."""
    return path.with_name(f"{path.name}.partial")


@contextmanager
def writing(path: Path, form: Format) -> Iterator[Writer]:
    """An earlier file at the path lasts until the new one is safe on the disk."""
    partial = partial_path(path)
    try:
        with partial.open("wb") as stream:
            with zipfile.ZipFile(stream, "w", form.compression, compresslevel=1) as file:
                yield (writer := Writer(file))
                header = {"format": form.name, "version": form.version} | writer.header
                file.writestr(HEADER, json.dumps(header))
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Reader:
    """The zip's checksums find damage, member by member, as they are read."""

    def __init__(self, path: Path, form: Format, is_held: bool = True) -> None:
        """Unless it is held open, it is read whole: Windows cannot replace a file that is open."""
        self._path, self._form = path, form
        try:
            self._file = zipfile.ZipFile(path if is_held else io.BytesIO(path.read_bytes()))
            self.header = json.loads(self.get(HEADER))
            is_ours, is_newer = self.header["format"] == form.name, self.header["version"] > form.version
        except DAMAGE:
            is_ours = False
        if not is_ours:
            raise SceneError(f'"{path}" is not a Cardioid {form.name}, or was cut short')
        if is_newer:
            raise SceneError(f'The {form.name} "{path}" is from a newer Cardioid. Update to read it')

    def get(self, name: str) -> bytes:
        return self._file.read(name)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Whatever goes wrong while the contents are read is the file's fault."""
        try:
            yield
        except (*DAMAGE, SceneError, OSError, OverflowError) as error:
            raise SceneError(f'The {self._form.name} "{self._path}" is damaged: {error}') from error
