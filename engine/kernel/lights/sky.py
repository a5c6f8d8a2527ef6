"""Importance sampling of a textured sky, from a piecewise-constant table over latitude and longitude."""

from ...device import Vec3, aside, kernel, sqrt, to_float, to_int
from ..maths import ALMOST_ONE, PI, arctan2, clamp, direction_in_cone, sample_cdf
from .records import SkyMap


@kernel
def direction_in(sky: SkyMap, row: int, column: int, u: float, v: float) -> Vec3:
    """`u` and `v` spread evenly over the texel's solid angle."""
    down, around = sky.row_spans[row], sky.column_spans[column]
    return direction_in_cone(Vec3(0.0, 0.0, 1.0), down.start + u * down.size, around.start + v * around.size)


@kernel
def _texel_pdf(sky: SkyMap, row: int, column: int) -> float:
    texel = row * sky.width + column
    probability = sky.rows[row] - (sky.rows[row - 1] if row else 0.0)
    probability *= sky.columns[texel] - (sky.columns[texel - 1] if column else 0.0)
    return probability / (2.0 * PI * sky.row_spans[row].size * sky.column_spans[column].size)


@aside
def sample_sky(sky: SkyMap, u: float, v: float) -> tuple[Vec3, float]:
    row, u = sample_cdf(sky.rows, 0, sky.height, u)
    texel, v = sample_cdf(sky.columns, row * sky.width, sky.width, v)
    column = texel - row * sky.width
    return direction_in(sky, row, column, u, v), _texel_pdf(sky, row, column)


@aside
def sky_pdf(sky: SkyMap, direction: Vec3) -> float:
    polar = arctan2(sqrt(direction.x * direction.x + direction.y * direction.y), direction.z) / PI
    turn = 0.5 + arctan2(-direction.y, -direction.x) * (0.5 / PI)
    row = sky.row_at[to_int(clamp(polar, 0.0, ALMOST_ONE) * to_float(sky.steps))]
    column = sky.column_at[to_int(clamp(turn, 0.0, ALMOST_ONE) * to_float(2 * sky.steps))]
    return _texel_pdf(sky, row, column)
