"""How much the still parts of a turntable flicker in each engine, denoised, in about equal time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tools.benchmark.isolation import apart
from tools.benchmark.race import toned

TURNTABLES = "bottle", "ring"
SIZE, FRAMES, SAMPLES = (256, 192), 6, 16
MARGIN = 3  # pixels round whatever turns, which the pixel filter and the denoiser mix with it


def _flicker(pictures: NDArray, is_still: NDArray) -> float:
    """From pictures by [seed, frame]. Real change is the same for both seeds, and so cancels."""
    first, second = np.diff(toned(pictures), axis=1)[:, :, is_still]
    return float(np.sqrt(np.mean((first - second) ** 2) / 2))


def table() -> list[list[str]]:
    rows = [["Turntable", "Cardioid's flicker", "Cycles'", "Ratio", "Cardioid's seconds a frame", "Cycles'"]]
    for name in TURNTABLES:
        is_covered = np.pad(apart("turntables.covered", name, SIZE, FRAMES), MARGIN)
        is_still = ~sliding_window_view(is_covered, (2 * MARGIN + 1,) * 2).any((2, 3))
        ours, seconds = apart("turntables.in_cardioid", name, SIZE, FRAMES, SAMPLES)
        theirs, their_seconds = apart("turntables.in_cycles", name, SIZE, FRAMES, seconds)
        flickers = [_flicker(each, is_still) for each in (ours, theirs)]
        rows.append(
            [
                name,
                *(f"{each:.5f}" for each in flickers),
                *(f"{each:.1f}" for each in (flickers[0] / flickers[1], seconds, their_seconds)),
            ]
        )
    return rows
