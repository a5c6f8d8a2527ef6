"""Surveys a textured sky, so that shadow rays and light paths go to its bright parts."""

import numpy as np

from ...device import Array, Resident, Workers
from ...kernel.integrators.tuning import LEAST_BLURRED_POWER, SKY_POINTS, WIDEST_BLUR
from ...kernel.lights.records import SkyMap, SkyPoints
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


def _bright_points(levels: Array, pdfs: Array, heights: Array) -> Array:
    """The centres of texels that are drawn evenly by their power, from those that a glint may blur."""
    width = levels.shape[1]
    rows, columns = np.nonzero((pdfs > 3 * LEAST_BLURRED_POWER / (np.pi * WIDEST_BLUR**2)) & (levels > 0))
    if not len(rows):
        return SkyPoints.zeros(0)
    powers = np.cumsum(levels[rows, columns] * heights[rows]) * (2 * np.pi / width)
    chosen = np.searchsorted(powers, (np.arange(SKY_POINTS).reshape(-1, 8) + 0.5) / SKY_POINTS * powers[-1])
    rows, columns, points = rows[chosen], columns[chosen], SkyPoints.zeros(len(chosen))
    z, turns = np.cos(np.pi * rows / len(levels)) - heights[rows] / 2, 2 * np.pi * (columns + 0.5) / width
    points["x"], points["y"], points["z"] = (
        np.sqrt(1 - z * z) * np.cos(turns),
        np.sqrt(1 - z * z) * np.sin(turns),
        z,
    )
    points["solid_angle"] = powers[-1] / SKY_POINTS / levels[rows, columns]
    points["pdf_solid"] = pdfs[rows, columns]
    return points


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
    spilt = 0.8 * levels + 0.1 * (np.roll(levels, 1, 1) + np.roll(levels, -1, 1))
    spilt[1:-1] = 0.8 * spilt[1:-1] + 0.1 * (spilt[2:] + spilt[:-2])
    heights = -np.diff(np.cos(np.linspace(0, np.pi, len(levels) + 1)))
    mean = max(float(spilt.mean(1, "f8") @ heights / 2), 1e-20)
    weights = np.maximum(spilt - np.float32(SHED * mean), np.float32(KEPT * mean))
    rows = weights.mean(1, "f8") * heights
    points = _bright_points(levels, weights / np.float32(2 * np.pi * rows.sum()), heights)
    sky.update(rows=_cdf(rows), columns=_cdf(weights), points=points, point_packs=len(points))
    kernel_scene["lamps"].update(sky_map=sky)
    return float(2 * np.pi * rows.sum() / (3 * side**2))
