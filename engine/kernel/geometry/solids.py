"""Finds, measures and offsets the shells of a mesh in one go, if it is as clean as most are.

Every edge must have one partner that runs the other way, no two shells may share a vertex, and each must be
all of one material with a medium. build/geometry/shells.py mends any other mesh, and says what the results
mean.
"""

from ...device import Record, Table, Vec3, entry, inlined, kernel, largest, maximum, minimum, single
from ..maths import NONE, PI, arctan2, cross, dot, length

# The least and the most, as shares of volume / area. The least changes an absorption by under 0.1%.
SHELL_OFFSET, WIDEST_SHELL_OFFSET = single(2.5e-4), single(0.1)
# Within those, the offset is this share of its coordinates: well above any ray's own offset.
ROUNDING = single(32 * 2.0**-23)
MOST_EDGES = 4096  # at one vertex, beyond which searching them for partners would be slow
UNCLEAN = 0


class Solid(Record):
    low: Vec3
    high: Vec3
    centre: Vec3
    corner: Vec3
    volume: float  # below zero if it faces inwards
    shell_offset: float
    slot: int


@inlined
def _end_of(corners: Table[int], edge: int) -> int:
    return corners[edge - 2 if edge % 3 == 2 else edge + 1]


@entry
def pair_edges(corners: Table[int], count: int, points: int, work: Table[int], across: Table[int]) -> int:
    """Give each edge the triangle across it. Returns UNCLEAN or 1.

    `work` starts as zeros. It gets where each vertex's edges end, and from `points + 1` on, those edges.
    """
    for edge in range(3 * count):
        work[corners[edge] + 1] += 1
    total = points + 1
    for vertex in range(points + 1):
        if work[vertex] > MOST_EDGES:
            return UNCLEAN
        work[vertex], total = total, total + work[vertex]
    for edge in range(3 * count):
        work[work[corners[edge] + 1]] = edge
        work[corners[edge] + 1] += 1
    for edge in range(3 * count):
        start, end, found = corners[edge], _end_of(corners, edge), 0
        for place in range(work[end], work[end + 1]):
            if _end_of(corners, work[place]) == start:
                across[edge], found = work[place] // 3, found + 1
        if found != 1 or start == end:
            return UNCLEAN
    return 1


@kernel
def _flood(across: Table[int], shells: Table[int], queue: Table[int], seed: int, shell: int) -> int:
    """List the triangles that hang together with the seed. Returns how many."""
    queue[0], shells[seed], done, count = seed, shell, 0, 1
    while done < count:
        for edge in range(3 * queue[done], 3 * queue[done] + 3):
            if shells[across[edge]] == NONE:
                queue[count], shells[across[edge]] = across[edge], shell
                count += 1
        done += 1
    return count


@kernel
def _measure(
    points: Table[Vec3],
    corners: Table[int],
    queue: Table[int],
    count: int,
    normals: Table[Vec3],
    solid: Solid,
) -> float:
    """Also sums its vertices' normals, weighted by angle. Returns volume / area."""
    solid.corner = solid.low = solid.high = points[corners[3 * queue[0]]]
    volume = area = x = y = z = float(0)  # in float64, as they may have millions of terms
    for index in range(count):
        first, second, third = (
            corners[3 * queue[index]],
            corners[3 * queue[index] + 1],
            corners[3 * queue[index] + 2],
        )
        a, b, c = points[first], points[second], points[third]
        solid.low, solid.high = (
            minimum(minimum(a, b), minimum(c, solid.low)),
            maximum(maximum(a, b), maximum(c, solid.high)),
        )
        normal, middle = (
            cross(b - a, c - a),
            ((a - solid.corner) + (b - solid.corner) + (c - solid.corner)) * 0.25,
        )
        twice, own = length(normal), dot(middle, normal) * (2.0 / 9.0)
        volume, area, x, y, z = (
            volume + own,
            area + 0.5 * twice,
            x + own * middle.x,
            y + own * middle.y,
            z + own * middle.z,
        )
        normal /= maximum(twice, 1e-30)
        at_a, at_b = arctan2(twice, dot(b - a, c - a)), arctan2(twice, dot(c - b, a - b))
        normals[first] += normal * at_a
        normals[second] += normal * at_b
        normals[third] += normal * (PI - at_a - at_b)
    solid.volume, solid.centre = volume, solid.corner
    if volume != 0.0:
        solid.centre += Vec3(x / volume, y / volume, z / volume)
    return abs(volume) / area if area > 0.0 else 0.0


@entry
def offset_solids(
    points: Table[Vec3],
    corners: Table[int],
    slots: Table[int],
    swells: Table[int],
    across: Table[int],
    count: int,
    distances: Table[float],
    queue: Table[int],
    shells: Table[int],
    moved: Table[Vec3],
    solids: Table[Solid],
) -> int:
    """Fill in the last three. Returns the number of shells, or UNCLEAN.

    `swells` and `distances` are by slot. `moved` starts as zeros. So does `queue`, which from `count` on gets
    each vertex's shell plus one, and that negated once the vertex has moved.
    """
    for triangle in range(count):
        shells[triangle] = NONE
    found = 0
    for seed in range(count):
        if shells[seed] != NONE:
            continue
        solid, size = solids[found], _flood(across, shells, queue, seed, found)
        solid.slot, found = slots[seed], found + 1
        for index in range(size):
            for edge in range(3 * queue[index], 3 * queue[index] + 3):
                if (
                    queue[count + corners[edge]] < 0
                    or slots[queue[index]] != solid.slot
                    or not swells[solid.slot]
                ):
                    return UNCLEAN
                queue[count + corners[edge]] = found
        thickness = _measure(points, corners, queue, size, moved, solid)
        rounding = ROUNDING * (largest(maximum(abs(solid.low), abs(solid.high))) + distances[solid.slot])
        solid.shell_offset = minimum(
            maximum(rounding, SHELL_OFFSET * thickness), WIDEST_SHELL_OFFSET * thickness
        )
        step = solid.shell_offset if (swells[solid.slot] > 0) != (solid.volume < 0.0) else -solid.shell_offset
        for index in range(size):
            for edge in range(3 * queue[index], 3 * queue[index] + 3):
                vertex = corners[edge]
                if queue[count + vertex] > 0:
                    queue[count + vertex] = -found
                    moved[vertex] = points[vertex] + moved[vertex] * (
                        step / maximum(length(moved[vertex]), 1e-30)
                    )
    return found
