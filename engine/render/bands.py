"""Develops a large picture a few rows at a time, so that the arrays in between stay small."""

from collections.abc import Callable

import numpy as np

from ..device import Array, paged_zeros

BAND_PIXELS = 1 << 17


def in_bands(
    make: Callable[[slice], dict[str, Array]], rows: range, width: int, margin: int
) -> dict[str, Array]:
    """What `make` gives for these rows, if each row depends only on those within the margin.

    Zeros are not written, so layers such as the fireflies take little memory.
    """
    step, whole = max(BAND_PIXELS // width, 8 * margin, 1), dict[str, Array]()
    for start in rows[::step]:
        first, count = max(start - margin, 0), min(step, rows.stop - start)
        for key, band in make(slice(first, start + count + margin)).items():
            if key not in whole:
                whole[key] = paged_zeros(len(rows), (band.dtype, band.shape[1:]))
            own = band[start - first :][:count]
            np.copyto(whole[key][start - rows.start :][:count], own, where=own != 0)
    return whole
