"""Worley's cellular noise, with the same points as Blender's Voronoi texture."""

import math
from enum import IntEnum

from ...device import (
    Float4,
    Record,
    Word4,
    blend,
    floor,
    fma,
    inlined,
    kernel,
    largest,
    minimum,
    sqrt,
    to_float,
    to_int,
    total,
)
from ..maths import FAR, clamp
from .noise import as_shares, in_dimensions, random_rotations, white_noise

WANTS_POSITION, USES_PCG = 8, 16  # flags beside the dimensions. Blender 5 changed its hash


class Feature(IntEnum):
    F1 = 0
    F2 = 1
    SMOOTH_F1 = 2
    DISTANCE_TO_EDGE = 3
    N_SPHERE_RADIUS = 4


class Metric(IntEnum):
    EUCLIDEAN = 0
    MANHATTAN = 1
    CHEBYCHEV = 2
    MINKOWSKI = 3


class _Cells(Record):
    """The cells round a point. Their points are given relative to it."""

    point: Float4
    home: Float4
    dimensions: int
    uses_pcg: bool
    metric: int
    randomness: float
    exponent: float


@inlined
def _stirred(words: Word4, count: int) -> Word4:
    x, y, z, w = words[0], words[1], words[2], words[3]
    if count == 2:
        x += y * 1664525
        return Word4(x, y + x * 1664525, 0, 0)
    x += y * (z if count == 3 else w)
    y += z * x
    z += x * y
    return Word4(x, y, z, w + y * z)


@kernel
def _pcg(cell: Float4, count: int) -> Float4:
    """The hashes of Jarzynski and Olano (2020), but with a signed shift."""
    words = Word4(to_int(cell.x), to_int(cell.y), to_int(cell.z), to_int(cell.w))
    words = _stirred(words * 1664525 + 1013904223, count)
    return as_shares(_stirred(words ^ (words >> 16 | (words >> 31) * 0xFFFF0000), count) * 2)


@inlined
def _neighbour(cells: _Cells, index: int, side: int) -> Float4:
    """One of the side × side × ... cells."""
    x = index % side
    y = index // side % side
    z = index // (side * side) % side
    w = index // (side * side * side)
    steps = Float4(to_float(x), to_float(y), to_float(z), to_float(w)) - to_float(side // 2)
    return cells.home + in_dimensions(steps, cells.dimensions)


@kernel
def _point_in(cells: _Cells, cell: Float4) -> Float4:
    count = cells.dimensions
    if cells.uses_pcg:
        jitter = _pcg(cell, count)
    else:
        jitter = random_rotations(cell) if count == 4 else white_noise(cell, count)
    return fma(in_dimensions(jitter, count), cells.randomness, cell - cells.point)


@kernel
def _colour_of(cells: _Cells, cell: Float4) -> Float4:
    return _pcg(cell, max(cells.dimensions, 3)) if cells.uses_pcg else white_noise(cell, cells.dimensions)


@kernel
def _measure(cells: _Cells, offset: Float4) -> float:
    if cells.metric == Metric.EUCLIDEAN:
        return sqrt(total(offset * offset))
    if cells.metric != Metric.MINKOWSKI:
        return total(abs(offset)) if cells.metric == Metric.MANHATTAN else largest(abs(offset))
    whole = 0.0
    for lane in range(cells.dimensions):
        whole += math.pow(abs(offset[lane]), cells.exponent)
    return math.pow(whole, 1.0 / cells.exponent)


@kernel
def _nearest(cells: _Cells, is_second: bool) -> Float4:
    """The cell whose point is the nearest, or the second nearest."""
    first, second, least, next_least = cells.home, cells.home, FAR, FAR
    for index in range(3**cells.dimensions):
        cell = _neighbour(cells, index, 3)
        distance = _measure(cells, _point_in(cells, cell))
        if distance < least:
            first, second, least, next_least = cell, first, distance, least
        elif distance < next_least:
            second, next_least = cell, distance
    return second if is_second else first


@kernel
def _smoothed(cells: _Cells, smoothness: float, wants_position: bool) -> Float4:
    """A polynomial smooth minimum (Quilez) over a wider block of cells."""
    distance, value = 1e4, Float4(0.0)
    for index in range(5**cells.dimensions):
        cell = _neighbour(cells, index, 5)
        offset = _point_in(cells, cell)
        own = _measure(cells, offset)
        share = clamp(0.5 + 0.5 * (distance - own) / smoothness, 0.0, 1.0)
        share *= share * (3.0 - 2.0 * share)
        if share > 0.0:
            dip = smoothness * share * (1.0 - share)
            distance = fma(distance - own, 1.0 - share, own) - dip
            target = offset if wants_position else _colour_of(cells, cell)
            value += (target - value) * share - dip / (1.0 + 3.0 * smoothness)
    return value + cells.point if wants_position else blend(7, value, Float4(distance))


@kernel
def _to_edge(cells: _Cells, nearest: Float4) -> float:
    least = FAR
    for index in range(3**cells.dimensions):
        other = _point_in(cells, _neighbour(cells, index, 3))
        square = total((other - nearest) * (other - nearest))
        if square > 1e-4:
            least = minimum(0.5 * total((other + nearest) * (other - nearest)) / sqrt(square), least)
    return least


@kernel
def voronoi(point: Float4, shape: Float4, flags: int, feature: int, metric: int) -> Float4:
    """A colour and a distance, or a position. `shape` has the randomness, smoothness and exponent."""
    cells = _Cells()
    cells.dimensions, cells.uses_pcg, cells.metric = flags & 7, flags & USES_PCG != 0, metric
    cells.point, cells.randomness, cells.exponent = in_dimensions(point, flags & 7), shape.x, shape.z
    cells.home = floor(cells.point)
    if feature == Feature.SMOOTH_F1 and shape.y > 0.0:
        return _smoothed(cells, shape.y, flags & WANTS_POSITION != 0)
    cell = _nearest(cells, feature == Feature.F2)
    offset = _point_in(cells, cell)
    if feature == Feature.DISTANCE_TO_EDGE:
        return Float4(_to_edge(cells, offset))
    if feature == Feature.N_SPHERE_RADIUS:
        cells.home, cells.point = cell, cells.point + offset
        return Float4(0.5 * _measure(cells, _point_in(cells, _nearest(cells, True))))
    if flags & WANTS_POSITION:
        return cells.point + offset
    return blend(7, _colour_of(cells, cell), Float4(_measure(cells, offset)))
