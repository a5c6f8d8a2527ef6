"""Picks directions in proportion to a textured sky's light, from a table over latitude and longitude."""

import math

from ..device import Vec3, aside, kernel, to_float, to_int
from .layout import SkyMap
from .maths import ALMOST_ONE, PI, at_angle, clamp, pick_from, versines


@kernel
def direction_in(sky: SkyMap, row: int, column: int, u: float, v: float) -> Vec3:
    """`u` and `v` spread evenly over the cell's solid angle."""
    start, growth = versines(sky.height, row)
    return at_angle(Vec3(0.0, 0.0, 1.0), start + u * growth, (to_float(column) + v) / to_float(sky.width))


@kernel
def _density(sky: SkyMap, row: int, column: int) -> float:
    cell = row * sky.width + column
    chance = sky.rows[row] - (sky.rows[row - 1] if row else 0.0)
    chance *= sky.columns[cell] - (sky.columns[cell - 1] if column else 0.0)
    return chance * to_float(sky.width) / (2.0 * PI * versines(sky.height, row)[1])


@aside
def sample_sky(sky: SkyMap, u: float, v: float) -> tuple[Vec3, float]:
    row, u = pick_from(sky.rows, 0, sky.height, u)
    cell, v = pick_from(sky.columns, row * sky.width, sky.width, v)
    column = cell - row * sky.width
    return direction_in(sky, row, column, u, v), _density(sky, row, column)


@aside
def sky_density(sky: SkyMap, direction: Vec3) -> float:
    polar = math.atan2(math.hypot(direction.x, direction.y), direction.z) / PI
    turn = 0.5 + math.atan2(-direction.y, -direction.x) * (0.5 / PI)
    row = to_int(clamp(polar, 0.0, ALMOST_ONE) * to_float(sky.height))
    column = to_int(clamp(turn, 0.0, ALMOST_ONE) * to_float(sky.width))
    return _density(sky, row, column)
