"""Turns an indexed mesh into the boxes that the BVH builder takes, and the BVH's leaves into packs."""

import math

from ...device import (
    Float8,
    Record,
    Table,
    Vec3,
    entry,
    kernel,
    lane_of,
    largest,
    maximum,
    minimum,
    set_lane,
    single,
)
from ..maths import NONE, cross, dot
from .records import Face, TrianglePack

MAX_COORDINATE = single(1e9)  # beyond it, a squared area overflows
NAN = single(math.nan)


class Soup(Record):
    """Triangles, with three entries each in `corners` and `normal_indices`."""

    points: Table[Vec3]
    corners: Table[int]
    normal_indices: Table[int]
    parts: Table[int]
    count: int


@kernel
def corner_of(pack: TrianglePack, lane: int, corner: int) -> Vec3:
    rows, row = pack.corners, 3 * corner
    return Vec3(lane_of(rows, row, lane), lane_of(rows, row + 1, lane), lane_of(rows, row + 2, lane))


@entry
def box_triangles(soup: Soup, boxes: Table[Float8], order: Table[int]) -> int:
    """List the triangles that have an area and finite corners, and return how many."""
    kept = 0
    for index in range(soup.count):
        a = soup.points[soup.corners[3 * index]]
        b = soup.points[soup.corners[3 * index + 1]]
        c = soup.points[soup.corners[3 * index + 2]]
        low, high = minimum(a, minimum(b, c)), maximum(a, maximum(b, c))
        normal = cross(b - a, c - a)
        if 1e-36 < dot(normal, normal) < 1e38 and largest(maximum(high, -low)) <= MAX_COORDINATE:
            boxes[kept] = Float8(low.x, low.y, low.z, 0.0, -high.x, -high.y, -high.z, 0.0)
            order[kept] = index
            kept += 1
    return kept


@entry
def fill_packs(
    soup: Soup,
    order: Table[int],
    leaves: Table[int],
    packs: Table[TrianglePack],
    faces: Table[Face],
    first: int,
    stop: int,
) -> None:
    for leaf in range(first, stop):
        rows, start = packs[leaf].corners, leaves[2 * leaf]
        for row in range(9):
            rows[row] = Float8(NAN)
        for lane in range(8):
            faces[8 * leaf + lane].part = NONE
        for lane in range(leaves[2 * leaf + 1] - start):
            index, face = order[start + lane], faces[8 * leaf + lane]
            face.part = soup.parts[index]
            for corner in range(3):
                face.normals[corner] = soup.normal_indices[3 * index + corner]
                point = soup.points[soup.corners[3 * index + corner]]
                for axis in range(3):
                    set_lane(rows, 3 * corner + axis, lane, point[axis])
