"""Glass, liquid and mist render right however they were modelled."""

from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import Area, Bulb, Material, Medium, Mesh, Object, Scene, Session, World
from tests.engine.helpers import (
    WHITE,
    develop,
    glass,
    grey,
    looking,
    matte,
    parallel,
    picture,
    placed,
    reflectance,
    sphere,
    thing,
)
from tools.shapes import box, inside_out, joined, level

GLOW = thing(level(500, -1), Material("Glow", emission=WHITE))
FLINT, WINE = glass(1.8), glass(1.33, absorption=grey(1.0))
DOWN = parallel((0.1, 0.2, 9), (0.1, 0.2, 0), half=0.05)


def slab(bottom, top, half=2):
    return box((-half, -half, bottom), (half, half, top))


def through(*layers, start=1.0):
    """What a stack of (index, optical depth) lets through head on, with all its reflections."""
    matrix, before = np.eye(2), start
    for index, depth in (*layers, (1.0, 0.0)):
        once = reflectance(1.0, index / before)
        matrix = matrix @ [[1, -once], [once, 1 - 2 * once]] @ np.diag(np.exp([depth, -depth])) / (1 - once)
        before = index
    return pytest.approx(1 / matrix[0, 0], rel=0.006)


def seen(*objects, camera=DOWN):
    return picture(Scene([GLOW, *objects]), camera, 512).mean()


def one_mesh(*parts):
    points, triangles = joined(*(shape for shape, _ in parts))
    slots = np.repeat(np.arange(len(parts)), [len(shape[1]) for shape, _ in parts])
    return Object("Joined", Mesh(points, triangles, slots=slots), [material for _, material in parts])


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize("overlap", [0, 0.2])
def test_liquid_may_touch_or_overlap_its_glass(overlap, is_joined):
    parts = (slab(0, 0.5), FLINT), (slab(0.5 - overlap, 1.5, 1.9), WINE)
    objects = [one_mesh(*parts)] if is_joined else [thing(*part) for part in parts]
    assert seen(*objects) == through((1.33, 1.0), (1.8, 0))


def test_priority_overrules_size():
    wine = replace(WINE, medium=replace(WINE.medium, priority=1))
    assert seen(thing(slab(0, 0.5), FLINT), thing(slab(0.2, 1.5), wine)) == through((1.33, 1.3), (1.8, 0))


@pytest.mark.parametrize("turn", [lambda shape: shape, inside_out])
def test_an_inward_shell_is_a_bubble_even_in_a_mesh_that_is_inside_out(turn):
    hollow = turn(joined(slab(0, 1.5), inside_out(slab(0.5, 1, 1))))
    assert seen(thing(hollow, WINE)) == through((1.33, 0.5), (1, 0), (1.33, 0.5))


def test_ice_floats_in_wine():
    ice = thing(slab(0.5, 1.5, 1), glass(1.31))
    assert seen(thing(slab(0, 1), WINE), ice) == through((1.31, 0), (1.33, 0.5))


def test_inside_out_mirrored_and_split_solids_are_put_right():
    points, triangles = slab(0, 1)
    split = points[triangles].reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)
    mirrored = thing((points, triangles), WINE, transforms=np.diag([-1.0, 1, 1, 1])[None])
    for solid in (thing(inside_out((points, triangles)), WINE), thing(split, WINE), mirrored):
        assert seen(solid) == through((1.33, 1.0))


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_scale_does_not_matter(scale):
    scaled = dict(transforms=np.diag([scale] * 3 + [1])[None])
    wine = glass(1.33, absorption=grey(1 / scale))
    objects = [
        thing(slab(0, 0.5), FLINT, **scaled),
        thing(slab(0.5, 1.5), wine, **scaled),
        replace(GLOW, **scaled),
    ]
    pixels = picture(Scene(objects), parallel((0, 0, 9 * scale), half=scale), 512)
    assert pixels.mean() == through((1.33, 1.0), (1.8, 0))


def test_a_camera_knows_that_it_starts_in_liquid():
    assert seen(thing(slab(0, 1), WINE), camera=parallel((0, 0, 0.6), half=0.05)) == pytest.approx(
        0.98 * np.exp(-0.6), rel=0.005
    )


@pytest.mark.parametrize("ink", [Material("Ink", medium=Medium(absorption=grey(0.4))), None])
def test_a_lamp_knows_that_it_starts_in_a_medium(ink):
    objects = [thing(level(1), matte(1.0))] + ([thing(slab(-1, 3), ink)] if ink else [])
    world = World(medium=None if ink else Medium(absorption=grey(0.4)))
    bulb = Bulb(name="Bulb", transform=placed((0, 0, 2)), power=grey(16 * np.pi**2))
    pixels = picture(Scene(objects, [bulb], world), parallel((0, 0, 0.5), half=0.01))
    assert pixels.mean() == pytest.approx(np.exp(-0.4 * 2.5), rel=0.005)


@pytest.mark.parametrize(("is_liquid", "lift"), [(False, 1e-3), (True, -1e-3)])
def test_a_block_on_a_table_is_a_hair_above_it_and_liquid_wets_it(is_liquid, lift):
    def block_at(height):
        objects = [thing(level(9), matte(0.6)), thing(slab(height, 0.3), glass(is_liquid=is_liquid))]
        return picture(Scene(objects, world=World(WHITE)), looking((0, -1, 2), degrees=20), 1024)

    touching = block_at(0)
    assert touching.mean() == pytest.approx(block_at(lift).mean(), rel=0.01)
    assert touching.std() < 0.04 * touching.mean()


@pytest.mark.parametrize(
    "lamp",
    [
        lambda **given: Bulb(**given),
        lambda **given: Bulb(**given, spot=0.5, blend=1e-4),
        lambda **given: Area(**given, size=(0.01, 0.01), spread=0.3),
    ],
)
def test_single_scattering_is_the_integral_along_the_ray(lamp):
    shining = lamp(name="Lamp", transform=placed((0, 0, 1)), power=WHITE)
    x = np.linspace(-3, 3, 60001)
    distance, intensity = np.hypot(x, 1), 1 / (4 * np.pi)
    if isinstance(shining, Area):
        intensity = np.maximum(np.tan(0.15) - abs(x), 0) / (np.tan(0.15) - 0.15) / distance / np.pi
    elif shining.spot:
        intensity *= abs(x) < np.tan(0.25)
    expected = 6 * np.mean(0.2 / (4 * np.pi) * intensity / distance**2 * np.exp(-0.2 * (distance + x + 3)))
    mist = thing(box((-3, -1, -1), (3, 1, 2)), Material("Mist", medium=Medium(scattering=grey(0.2))))
    pixels = picture(Scene([mist], [shining]), parallel((-4, 0, 0), half=0.001), 256, max_bounces=0)
    assert pixels.mean() == pytest.approx(expected, rel=0.01)


POINTS, TRIANGLES = box((3, -1, 0), (4, 1, 1), 4)
FIN = np.vstack([POINTS, (5, 0, 3)]), np.vstack([TRIANGLES, (*TRIANGLES[5, :2], len(POINTS))])


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([thing((POINTS, TRIANGLES[1:]), FLINT, name="Cup")], '"Cup" has holes'),
        ([thing(FIN, FLINT, name="Cup")], '"Cup" has edges shared by more than two faces'),
        ([thing((POINTS, TRIANGLES), glass(900), name="Cup")], '"Cup" (material "Glass") has an IOR of'),
        ([thing((POINTS, TRIANGLES), glass(1.5, 0.01), name="Cup")], "has an Abbe number of"),
        ([thing((POINTS, TRIANGLES), glass(scattering=grey(1e12)), name="Cup")], "has a density of"),
        ([sphere((4, 0, 1), 1 - shell / 30, FLINT) for shell in range(20)], "nested bodies"),
    ],
)
def test_bad_glass_is_named_and_spoils_nothing_else(objects, message):
    session = Session(Scene([GLOW, thing(slab(0, 1), WINE), *objects]))
    assert np.isfinite(develop(session, looking((3.5, -4, 2), (3.5, 0, 0.5)), samples=16)).all()
    assert develop(session, DOWN, samples=512)[..., :3].mean() == through((1.33, 1.0))
    assert message in "".join(session.warnings)
