"""The tables that the scripts in tools/ generate."""

import functools
import threading
from pathlib import Path

import numpy as np

from ..device import Array

FOLDER = Path(__file__).parent
_loading = threading.Lock()  # numpy calls ast.parse, which is not thread-safe before Python 3.11.8


@functools.cache
def tables(name: str) -> dict[str, Array]:
    with _loading, np.load(FOLDER / f"{name}.npz") as stored:
        return dict(stored)
