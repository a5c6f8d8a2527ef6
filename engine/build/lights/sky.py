"""Surveys a textured sky, so that shadow rays and light paths go to its bright parts."""

import numpy as np

from ...device import Array, Resident, Workers
from ...kernel.integrators.tuning import LEAST_BLURRED_POWER, SKY_POINTS, WIDEST_BLUR
from ...kernel.lights.records import SkyMap, SkyPoints, Span
from ...kernel.lights.survey import survey_sky
from ...kernel.textures.program import Op
from ...scene.expressions import Expr, in_order

NARROWEST, WIDEST = 1024, 2048  # texels round the horizon. The sun's disc then covers a few
MOST_FINER = 4  # points along a texel's side, which reach every pixel of an 8K image
# MIS compensation (Karlík et al. 2019): BSDF sampling finds an even glow as well, so this share of the mean
# is taken from the pdf. A floor is kept, since light paths can reach the sky only through it.
SHED, KEPT = 0.75, 0.05
# An HDRI's sun is a texel or two, across which its brightness varies manyfold. So the row and column of any
# texel with this share of the light are cut, up to a share of them all. A sunlit floor's variance halves.
LEAST_CUT_POWER, MOST_CUT, CUTS = 1 / 16384, 1 / 8, 4
COARSE_SHARE = 0.05  # of a cut texel's weight that stays even, in case its finer survey missed an edge
# A fine texel beside a bright one may hold a tenth of a disc's rim that its survey missed. The weight that
# leaves the least variance goes as the root of that.
RIM_SHARE = 0.3


def _cdf(weights: Array) -> Array:
    sums = np.cumsum(weights, -1, "f8")
    return np.asarray(sums / sums[..., -1:], "f4")


def _spans(edges: Array) -> Array:
    return np.asarray(np.stack([edges[:-1], np.diff(edges)], 1), "f4").view(Span.dtype())[:, 0]


def _grid(row_cuts: Array, column_cuts: Array) -> tuple[Array, Array]:
    """The spans of even rows and columns, once each is cut into so many."""
    down, around = (
        np.append(0, np.cumsum(1 / cuts.repeat(cuts))) / len(cuts) for cuts in (row_cuts, column_cuts)
    )
    return _spans(1 - np.cos(np.pi * down)), _spans(around)


def _surveyed(kernel_scene: Resident, rows: Array, columns: Array, side: int, workers: Workers) -> Array:
    """The mean brightness in each texel of some spans."""
    levels = np.empty((len(rows), len(columns)), "f4")
    sky = Resident(SkyMap, width=len(columns), row_spans=rows, column_spans=columns)
    scene = kernel_scene.replace(lamps=kernel_scene["lamps"].replace(sky_map=sky))
    workers.launch(survey_sky, range(levels.size), scene, levels, side)
    levels /= 3 * side**2
    return levels


def _spilt(levels: Array) -> Array:
    """Interpolation spills a bright texel into those beside it."""
    levels = 0.8 * levels + 0.1 * (np.roll(levels, 1, 1) + np.roll(levels, -1, 1))
    levels[1:-1] = 0.8 * levels[1:-1] + 0.1 * (levels[2:] + levels[:-2])
    return levels


def _dilated(levels: Array) -> Array:
    for axis in (0, 1):
        beside = np.maximum(np.roll(levels, 1, axis), np.roll(levels, -1, axis))
        levels = np.maximum(levels, RIM_SHARE * beside)
    return levels


def _cuts(peaks: Array) -> Array:
    """For each row or column, from the share of the sky's light that its brightest texel has."""
    least = max(np.sort(peaks)[-int(MOST_CUT * len(peaks))], LEAST_CUT_POWER)
    return np.where(peaks > least, CUTS, 1)


def _owners(cuts: Array) -> Array:
    """The row or column in which each fine step lies."""
    return np.asarray(
        (np.cumsum(cuts) - cuts)[:, None] + np.arange(CUTS) * cuts[:, None] // CUTS, "i4"
    ).ravel()


def _bright_points(levels: Array, pdfs: Array, rows: Array, columns: Array) -> Array:
    """The centres of texels that are drawn evenly by their power, from those that a glint may blur."""
    row, column = np.nonzero((pdfs > 3 * LEAST_BLURRED_POWER / (np.pi * WIDEST_BLUR**2)) & (levels > 0))
    if not len(row):
        return SkyPoints.zeros(0)
    powers = (
        2 * np.pi * np.cumsum(levels[row, column] * rows["size"][row] * columns["size"][column], dtype="f8")
    )
    chosen = np.searchsorted(powers, (np.arange(SKY_POINTS).reshape(-1, 8) + 0.5) / SKY_POINTS * powers[-1])
    row, column, points = row[chosen], column[chosen], SkyPoints.zeros(len(chosen))
    versine, turn = (spans["start"] + spans["size"] / 2 for spans in (rows[row], columns[column]))
    level = np.sqrt(versine * (2 - versine)) * np.exp(2j * np.pi * turn)
    points["x"], points["y"], points["z"] = level.real, level.imag, 1 - versine
    points["solid_angle"], points["pdf_solid"] = (
        powers[-1] / SKY_POINTS / levels[row, column],
        pdfs[row, column],
    )
    return points


def map_sky(kernel_scene: Resident, colour: Expr, workers: Workers) -> tuple[Resident, float]:
    """The sky map, and about the irradiance of what it favours."""
    texels = max(
        (part.details[0].pixels.shape[1] for part in in_order([colour]) if part.op == Op.IMAGE), default=0
    )
    width = WIDEST if texels > NARROWEST else NARROWEST
    rows, columns = _grid(np.ones(width // 2, int), np.ones(width, int))
    levels = _surveyed(kernel_scene, rows, columns, int(np.clip(-(-texels // width), 1, MOST_FINER)), workers)
    weights, heights = _spilt(levels), rows["size"]
    mean = max(float(weights.mean(1, "f8") @ heights / 2), 1e-20)
    shares = weights * (heights[:, None] / np.float32(2 * width * mean))
    row_cuts, column_cuts = _cuts(shares.max(1)), _cuts(shares.max(0))
    rows, columns = _grid(row_cuts, column_cuts)
    levels, weights = (each.repeat(column_cuts, 1).repeat(row_cuts, 0) for each in (levels, weights))
    row, column = (np.flatnonzero(cuts.repeat(cuts) > 1) for cuts in (row_cuts, column_cuts))
    fine = np.ix_(row, column)
    levels[fine] = _surveyed(kernel_scene, rows[row], columns[column], 1, workers)
    weights[fine] = COARSE_SHARE * weights[fine] + (1 - COARSE_SHARE) * _dilated(levels[fine])
    weights = np.maximum(weights - np.float32(SHED * mean), np.float32(KEPT * mean))
    within = weights * columns["size"]
    powers = 2 * np.pi * within.sum(1, "f8") * rows["size"]
    points = _bright_points(levels, weights / np.float32(powers.sum()), rows, columns)
    sky = Resident(
        SkyMap,
        rows=_cdf(powers),
        columns=_cdf(within),
        row_spans=rows,
        column_spans=columns,
        row_at=_owners(row_cuts),
        column_at=_owners(column_cuts),
        points=points,
        point_packs=len(points),
        steps=CUTS * len(row_cuts),
        width=len(columns),
        height=len(rows),
    )
    return sky, float(powers.sum())
