"""Triangle meshes for the samples, the tests and the benchmark, as (points, triangles)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Shape = tuple[NDArray[np.float64], NDArray[np.int64]]


def unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def turns(count: int) -> NDArray:
    return 2 * np.pi * np.arange(count) / count


def lattice(points: NDArray, closed: tuple[bool, bool] = (False, False)) -> Shape:
    """The surface through a grid of points, facing along the first direction crossed with the second."""
    rows, columns = points.shape[:2]
    row, column = np.mgrid[: rows - 1 + closed[0], : columns - 1 + closed[1]]
    steps = (0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)
    corners = [(row + down) % rows * columns + (column + across) % columns for down, across in steps]
    return points.reshape(-1, 3), np.stack(corners, -1).reshape(-1, 3)


def panel(corner: ArrayLike, first: ArrayLike, second: ArrayLike, cuts: int = 1) -> Shape:
    shares = np.linspace(0, 1, cuts + 1)
    return lattice(np.add(corner, shares[:, None, None] * first + shares[:, None] * second))


def level(half: float, height: float = 0.0) -> Shape:
    return panel((-half, -half, height), (2 * half, 0, 0), (0, 2 * half, 0))


def joined(*shapes: Shape) -> Shape:
    points, triangles, count = [], [], 0
    for own_points, own_triangles in shapes:
        points.append(own_points)
        triangles.append(own_triangles + count)
        count += len(own_points)
    return np.concatenate(points), np.concatenate(triangles)


def welded(shape: Shape) -> Shape:
    points, numbers = np.unique(np.round(shape[0], 9) + 0.0, axis=0, return_inverse=True)
    triangles = numbers.reshape(-1)[shape[1]]
    return points, triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]


def inside_out(shape: Shape) -> Shape:
    return shape[0], shape[1][:, ::-1]


def vertex_normals(shape: Shape) -> NDArray:
    points, triangles = shape
    first, second, third = points[triangles].transpose(1, 0, 2)
    sums = np.zeros_like(points)
    np.add.at(sums, triangles, np.cross(second - first, third - first)[:, None])
    return unit(sums)


def box(low: ArrayLike, high: ArrayLike, cuts: int = 1) -> Shape:
    x, y, z = np.eye(3)
    sides = [panel(c, a, b, cuts) for a, b, c in ((y, z, x), (z, x, y), (x, y, z))]
    sides += [panel(0 * x, b, a, cuts) for a, b in ((y, z), (z, x), (x, y))]
    points, triangles = welded(joined(*sides))
    return np.add(low, points * np.subtract(high, low)), triangles


def ball(centre: ArrayLike, radius: float, cuts: int = 24) -> Shape:
    """A cube blown up into a sphere, with cuts at equal angles."""
    points, triangles = box([-np.pi / 4] * 3, [np.pi / 4] * 3, cuts)
    return np.add(centre, radius * unit(np.tan(points))), triangles


def lathe(profile: ArrayLike, sides: int = 96) -> Shape:
    """A profile of (radius, height) turned about z. One that rises on the outside faces outwards."""
    radius, height = np.transpose(profile)
    angle = turns(sides)[:, None]
    points = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), height), -1)
    return welded(lattice(points, (True, False)))


def trefoil(centre: ArrayLike, size: float, sides: int = 72) -> Shape:
    """An upright knot with a rippled skin, of 16 × sides² triangles."""

    def spine(along: NDArray) -> NDArray:
        reach = 2 + np.cos(3 * along)
        return np.stack([reach * np.cos(2 * along), reach * np.sin(2 * along), 1.2 * np.sin(3 * along)], -1)

    along, around = turns(8 * sides)[:, None], -turns(sides)[None]
    forward = unit(spine(along + 1e-4) - spine(along))
    outward = unit(np.cross(forward, (0, 0, 1)))
    spoke = outward * np.cos(around)[..., None] + np.cross(forward, outward) * np.sin(around)[..., None]
    thickness = 0.55 + 0.02 * np.sin(40 * along) * np.sin(5 * around)
    points, triangles = lattice(spine(along) + spoke * thickness[..., None], (True, True))
    x, y, z = points.T
    return np.add(centre, size * np.stack([x, -z, y], 1)), triangles
