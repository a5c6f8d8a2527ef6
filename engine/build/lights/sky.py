"""Surveys a textured sky, so that shadow rays and light paths go to its bright parts."""

import numpy as np

from ...device import Array, Resident, Workers
from ...kernel.lights.records import SkyMap
from ...kernel.lights.survey import survey_sky
from ...kernel.textures.program import Op
from ...scene.expressions import Expr, in_order

NARROWEST, WIDEST, MOST_FINER = 1024, 2048, 4  # cells round the horizon; and points along a cell's side
SHED, KEPT = 0.75, 0.05  # shares of the mean: bounced rays find an even glow as well (Karlík et al. 2019)


def _cdf(weights: Array) -> Array:
    sums = np.cumsum(weights, -1, "f8")
    return np.asarray(sums / sums[..., -1:], "f4")


def map_sky(kernel_scene: Resident, colour: Expr, workers: Workers) -> float:
    """Give the stage's lamps their sky map. Returns about the irradiance of what it favours."""
    texels = max(
        (part.details[0].pixels.shape[1] for part in in_order([colour]) if part.op == Op.IMAGE), default=0
    )
    width = WIDEST if texels > NARROWEST else NARROWEST
    side, levels = int(np.clip(-(-texels // width), 1, MOST_FINER)), np.empty((width // 2, width), "f4")
    sky = Resident(SkyMap, width=width, height=len(levels))
    workers.launch(
        survey_sky,
        range(levels.size),
        kernel_scene.replace(lamps=kernel_scene["lamps"].replace(sky_map=sky)),
        levels,
        side,
    )
    # Interpolation spills a bright texel into the cells beside it.
    levels = 0.8 * levels + 0.1 * (np.roll(levels, 1, 1) + np.roll(levels, -1, 1))
    levels[1:-1] = 0.8 * levels[1:-1] + 0.1 * (levels[2:] + levels[:-2])
    heights = -np.diff(np.cos(np.linspace(0, np.pi, len(levels) + 1)))
    mean = max(float(levels.mean(1, "f8") @ heights / 2), 1e-20)
    weights = np.maximum(levels - np.float32(SHED * mean), np.float32(KEPT * mean))
    rows = weights.mean(1, "f8") * heights
    sky.update(rows=_cdf(rows), columns=_cdf(weights))
    kernel_scene["lamps"].update(sky_map=sky)
    return float(2 * np.pi * rows.sum() / (3 * side**2))
