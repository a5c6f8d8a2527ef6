"""The race's scenes, in terms that every renderer has. They are grey, and must match their references."""

from typing import NamedTuple

import numpy as np

from tools.shapes import Shape, ball, box, inside_out, joined, lathe, lattice, level, panel, trefoil

SIZE, BOUNCES = (192, 144), 32


class Solid(NamedTuple):
    shape: Shape
    kind: str  # "matte", "mirror", "glass" or "mist"
    value: float  # its albedo, reflectance, index, or scattering per metre
    is_smooth: bool = False
    absorption: float = 0.0


class Source(NamedTuple):
    """An area lamp faces down, and a sun shines at the origin."""

    kind: str  # as Blender names it
    at: tuple[float, float, float]
    size: float  # a radius, a side, or the angle across a sun
    energy: float


class Course(NamedTuple):
    solids: list[Solid]
    source: Source
    eye: tuple[float, float, float]
    target: tuple[float, float, float]
    degrees: float  # across the picture


def _tiles(light: float = 0.7, dark: float = 0.35) -> list[Solid]:
    squares = [[], []]
    for column, row in np.ndindex(8, 8):
        squares[(column + row) % 2].append(panel((column / 2 - 2, row / 2 - 2, 0), (0.5, 0, 0), (0, 0.5, 0)))
    return [Solid(joined(*squares[0]), "matte", light), Solid(joined(*squares[1]), "matte", dark)]


def _walls(height: float) -> list[Shape]:
    """Left, back, right and front."""
    corners = np.array([(-2, -2, 0), (-2, 2, 0), (2, 2, 0), (2, -2, 0)])
    return [panel(corners[side - 4], corners[side - 3] - corners[side], (0, 0, height)) for side in range(4)]


def _globes(*places: tuple[float, float, float, float]) -> list[Solid]:
    return [Solid(ball(place[:3], place[3], 40), "glass", 1.5, True) for place in places]


def _indoors(*contents: Solid) -> Course:
    shell = Solid(joined(*_walls(3)[:3], inside_out(level(2, 3))), "matte", 0.7)
    return Course(
        [*_tiles(), shell, *contents], Source("AREA", (0, 0, 2.98), 1, 60), (0, -4.6, 1.7), (0, 0, 1), 50
    )


def room() -> Course:
    block = Solid(box((-1.3, 0.2, -0.1), (-0.2, 1.3, 1.8)), "matte", 0.6)
    return _indoors(block, Solid(ball((0.8, -0.3, 0.6), 0.6, 40), "matte", 0.5, True))


def sculpture() -> Course:
    return _indoors(Solid(trefoil((0, 0, 1.25), 0.34), "glass", 1.5, True, 0.8))


def globes() -> Course:
    glass = _globes((-0.55, 0.1, 0.62, 0.45), (0.55, -0.45, 0.34, 0.25), (0.6, 0.6, 0.5, 0.35))
    return Course(
        [*_tiles(), *glass],
        Source("POINT", (-0.9, 1.6, 3.2), 0.03, 120),
        (0.3, -3, 2.9),
        (0.1, -0.15, 0.15),
        38,
    )


def mug() -> Course:
    profile = (1.04, -0.01), (1.04, 0.6), (1, 0.6), (1, -0.01)
    ring = Solid(joined(*(lathe(profile[band : band + 2], 256) for band in range(3))), "mirror", 0.8, True)
    return Course(
        [*_tiles(0.6, 0.6), ring], Source("POINT", (-2, 0.4, 2), 0.02, 200), (0, -1.6, 4.2), (0, 0, 0.1), 38
    )


def pool() -> Course:
    random, points = np.random.default_rng(3), np.ones((220, 220, 3))
    points[..., 0], points[..., 1] = np.mgrid[-2.02:2.02:220j, -2.02:2.02:220j]
    for number, heading, phase in random.uniform((7, 0, 0), (16, 2 * np.pi, 2 * np.pi), (14, 3)):
        travel = points[..., :2] @ (np.cos(heading), np.sin(heading))
        points[..., 2] += 0.85 / number**2 * np.sin(number * travel + phase)
    solids = [
        *_tiles(),
        Solid(joined(*_walls(1.15)), "matte", 0.0),
        Solid(lattice(points), "glass", 1.333, True),
        Solid(level(200, -0.5), "matte", 0.3),
    ]
    return Course(
        solids, Source("SUN", (-0.25, -0.45, 1), np.radians(0.526), 3), (0, -2, 4.2), (0, -0.1, 1), 36
    )


def mist() -> Course:
    solids = [
        *_tiles(0.1, 0.05),
        *_globes((-0.5, 0, 1.7, 0.4), (0.6, 0.2, 1.8, 0.28)),
        Solid(box((-1.9, -1, -0.05), (1.9, 1, 2.8)), "mist", 0.15),
    ]
    return Course(solids, Source("POINT", (-0.1, 0.1, 3.6), 0.03, 600), (0, -4.6, 1.2), (0, 0, 1.1), 40)


COURSES = {make.__name__: make for make in (room, sculpture, globes, mug, pool, mist)}
