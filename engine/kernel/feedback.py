"""What the kernels measure so that the host can aim the next photons better.

Noise is a squared contribution to a pixel, times the attention that the pixel deserves. It is summed
in fixed point, so that the order of the threads never changes the image.
"""

from ..device import Float8, atomic_add, inlined, kernel, minimum, single, to_int, total
from .aim import leaf_at
from .layout import NONE, Stage
from .maths import FAR, clamp
from .path import Path
from .surface import Spot

NOISE_UNIT = 1 << 26
LOUDEST = single(3.0)  # an error of five times the picture's mean, in a pixel of that brightness


@inlined
def is_finite(stage: Stage, light: Float8) -> bool:
    """Light that is infinite or NaN must not reach the film. It is counted, so that it cannot go unseen."""
    if total(abs(light)) < FAR:
        return True
    atomic_add(stage.non_finite, 0, 1)
    return False


@kernel
def attention_at(stage: Stage, column: int, row: int) -> float:
    if not stage.photons.paths:
        return 0.0
    block = stage.photons.block
    return stage.photons.attention[row // block * ((stage.camera.width - 1) // block + 1) + column // block]


@inlined
def cell_at(stage: Stage, column: int, row: int) -> int:
    """In the grid of splits; NONE if there is none."""
    splits, camera = stage.splits, stage.camera
    if not (splits.rows and stage.may_split):
        return NONE
    return row * splits.rows // camera.height * splits.columns + column * splits.columns // camera.width


@kernel
def noise_of(attention: float, square: float) -> int:
    return to_int(clamp(attention * square, 0.0, 1e3) * NOISE_UNIT)


@inlined
def eye_noise_of(path: Path, error: float) -> int:
    """It is capped, or the few pixels that catch a glint would count for more than all the others."""
    return noise_of(1.0, minimum(path.chain.attention * error * error, LOUDEST))


@kernel
def blame(stage: Stage, entry: int, attention: float, square: float) -> int:
    """Count a contribution against the entry that its photon came from. Returns its noise."""
    noise = noise_of(attention, square)
    atomic_add(stage.aim.scores, entry, noise)
    return noise


@inlined
def note_branch(stage: Stage, path: Path, cell: int, light: float, effort: int) -> None:
    """Its noise shows in how it differs from the pixel's last."""
    splits, lights, pixel = stage.splits, stage.photons.branch_lights, path.chain.pixel
    change, lights[pixel] = light - lights[pixel], light
    if path.chain.attention > 0.0:
        atomic_add(splits.sums, cell, eye_noise_of(path, change) // 2)
        atomic_add(splits.sums, splits.rows * splits.columns + cell, effort)


@kernel
def note_visit(stage: Stage, spot: Spot) -> None:
    if spot.cell != NONE:
        atomic_add(stage.aim.visits, leaf_at(stage.aim, spot), 1)
