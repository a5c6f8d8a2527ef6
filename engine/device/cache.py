"""Compiled entries on disk, so that only the first render ever waits for the compiler.

A file's name holds a hash of all that its code depends on: the kernels' and devices' source, the
package's name (which differs between pip and an extension), numba's version and the processor.
"""

import functools
import hashlib
import inspect
import logging
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.registry import cpu_target

log = logging.getLogger(__name__)
ENGINE = Path(__file__).parents[1]
_folder = Path(os.path.expanduser("~/.cache/cardioid"))


def set_cache_folder(folder: str | os.PathLike[str]) -> None:
    """Choose where compiled kernels are kept. The variable CARDIOID_CACHE overrides it."""
    global _folder
    _folder = Path(folder)


@functools.cache
def _fingerprint(source: str) -> str:
    machine = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((__name__, numba.__version__, machine)).encode())
    for path in (*sorted([*ENGINE.glob("device/*.py"), *ENGINE.glob("kernel/*.py")]), Path(source)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _path(function: Callable[..., Any], kind: str) -> Path:
    name = f"{function.__name__}-{_fingerprint(inspect.getfile(function))}.{kind}"
    return Path(os.environ.get("CARDIOID_CACHE") or _folder) / name


def holds(function: Callable[..., Any], kind: str) -> bool:
    return os.path.isfile(_path(function, kind))


def fetch(function: Callable[..., Any], kind: str, make: Callable[[], bytes]) -> bytes:
    """It is made and kept if it is absent, or if zlib's checksum finds it damaged."""
    path = _path(function, kind)
    with suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())
    _write(path, content := make())
    return content


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(zlib.compress(content))
        os.replace(file.name, path)
    except OSError as error:
        _warn_unwritable(path.parent, error.strerror)


@functools.cache
def _warn_unwritable(folder: Path, reason: str) -> None:
    log.warning(
        "Cardioid cannot write to its cache %s (%s), so it will compile at every start. "
        "Set CARDIOID_CACHE to a writable folder.",
        folder,
        reason,
    )
