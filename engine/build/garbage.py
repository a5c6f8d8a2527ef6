"""Keeps Python's cycle collector out of the way while a scene is exported or built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Those make many small objects and no cycles. Each sweep that they set off walks all of numba's too."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
