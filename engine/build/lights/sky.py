"""Surveys a textured sky, so that shadow rays and light paths go to its bright parts."""

import numpy as np

from ...device import Array, Resident, Workers
from ...kernel.lights.records import SkyMap
from ...kernel.lights.survey import survey_sky
from ...kernel.textures.program import Op
from ...scene.expressions import Expr, in_order

NARROWEST, WIDEST = 1024, 2048  # texels round the horizon. The sun's disc then covers a few
MOST_FINER = 4  # points along a texel's side, which reach every pixel of an 8K image
# MIS compensation (Karlík et al. 2019): BSDF sampling finds an even glow as well, so this share of the mean
# is taken from the pdf. A floor is kept, since light paths can reach the sky only through it.
SHED, KEPT = 0.75, 0.05


def _cdf(weights: Array) -> Array:
    sums = np.cumsum(weights, -1, "f8")
    return np.asarray(sums / sums[..., -1:], "f4")


def map_sky(kernel_scene: Resident, colour: Expr, workers: Workers) -> float:
    """Give the scene's lamps their sky map. Returns about the irradiance of what it favours."""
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
    # Interpolation spills a bright texel into those beside it.
    levels = 0.8 * levels + 0.1 * (np.roll(levels, 1, 1) + np.roll(levels, -1, 1))
    levels[1:-1] = 0.8 * levels[1:-1] + 0.1 * (levels[2:] + levels[:-2])
    heights = -np.diff(np.cos(np.linspace(0, np.pi, len(levels) + 1)))
    mean = max(float(levels.mean(1, "f8") @ heights / 2), 1e-20)
    weights = np.maximum(levels - np.float32(SHED * mean), np.float32(KEPT * mean))
    rows = weights.mean(1, "f8") * heights
    sky.update(rows=_cdf(rows), columns=_cdf(weights))
    kernel_scene["lamps"].update(sky_map=sky)
    return float(2 * np.pi * rows.sum() / (3 * side**2))
