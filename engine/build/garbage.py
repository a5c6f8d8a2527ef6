"""Keeps Python's cycle collector out of the way while a scene is exported or built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

MANY = 20_000  # new objects, whose first two sweeps would take milliseconds


@contextmanager
def uncollected() -> Iterator[None]:
    """Those make many small objects and no cycles. Each sweep that they set off walks all of numba's too."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > MANY and not gc.get_freeze_count():
            gc.freeze()  # and unfreezing moves them all to the oldest generation, without a sweep
            gc.unfreeze()
        if was_enabled:
            gc.enable()
