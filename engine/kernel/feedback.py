"""What the kernels measure so that the host can aim the next photons better.

Noise is a squared contribution to a pixel, times the attention that the pixel deserves. It is summed
in fixed point, so that the order of the threads never changes the image.
"""

from ..device import atomic_add, kernel, to_int
from .aim import leaf_at
from .layout import NONE, Stage
from .maths import clamp
from .surface import Spot

NOISE_UNIT = 1 << 26


@kernel
def attention_at(stage: Stage, column: int, row: int) -> float:
    if not stage.photons.paths:
        return 0.0
    block = stage.photons.block
    return stage.photons.attention[row // block * ((stage.camera.width - 1) // block + 1) + column // block]


@kernel
def noise_of(attention: float, square: float) -> int:
    return to_int(clamp(attention * square, 0.0, 1e3) * NOISE_UNIT)


@kernel
def blame(stage: Stage, entry: int, attention: float, square: float) -> int:
    """Count a contribution against the entry that its photon came from. Returns its noise."""
    noise = noise_of(attention, square)
    atomic_add(stage.aim.scores, entry, noise)
    return noise


@kernel
def note_visit(stage: Stage, spot: Spot) -> None:
    if spot.cell != NONE:
        atomic_add(stage.aim.visits, leaf_at(stage.aim, spot), 1)
