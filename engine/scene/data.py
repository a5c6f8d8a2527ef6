"""The tables that the scripts in tools/ generate."""

import functools
from pathlib import Path

import numpy as np

from ..device import Array

FOLDER = Path(__file__).parents[1] / "data"


@functools.cache
def tables(name: str) -> dict[str, Array]:
    with np.load(FOLDER / f"{name}.npz") as stored:
        return dict(stored)
