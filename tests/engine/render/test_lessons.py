"""Frames that share a store share a pilot, for as long as what it taught is sound."""

from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import Bulb, Material, Metal, Scene, Session, Store
from cardioid.engine.render.photons.plans import Plan
from cardioid.engine.render.progressive import ProgressiveRender
from tests.engine.helpers import blocks, develop, glass, grey, looking, matte, parallel, placed, sphere, thing
from tools.shapes import ball, box, level

FLOOR, VIEW = thing(level(9), matte(0.5)), looking((3, 2, 1.2), (-0.6, 0, 0), degrees=20)
LAMP = Bulb(name="Lamp", transform=placed((4, 0, 6)), power=grey(500.0), radius=0.05)


def scene(fly=0.0, globe=0.0, lamp=LAMP):
    return Scene(
        [FLOOR, sphere((globe, 0, 0.9), 0.5, glass()), sphere((fly, -0.8, 0.2), 0.2, matte(0.8))], [lamp]
    )


@pytest.fixture
def pilots(monkeypatch):
    started, pilot = [], ProgressiveRender._pilot
    monkeypatch.setattr(ProgressiveRender, "_pilot", lambda *given: (started.append(1), pilot(*given))[1])
    return started


@pytest.fixture
def grafts(monkeypatch):
    """Whether each that was tried was taken."""
    taken, grafted = [], Plan.grafted

    def noted(*given):
        taken.append((plan := grafted(*given)) is not None)
        return plan

    monkeypatch.setattr(Plan, "grafted", noted)
    return taken


def between_movers(turn, scale=1.0):
    """The still globe's root lies between those of two balls that turn."""
    movers = []
    for side, count in (-1, 5), (1, 6):
        transform = placed((0, 3 * side, 0.6), (np.cos(turn), 3 * side + np.sin(turn), 0))
        transform[:3, :3] *= scale
        movers.append(thing(ball((0, 0, 0), 0.25, count), glass(), transforms=transform[None]))
    return Scene([FLOOR, movers[0], sphere((0, 0, 0.9), 0.5, glass()), movers[1]], [LAMP])


def test_a_still_caustic_keeps_its_noise_while_other_glass_moves(grafts):
    store = Store(may_join=False)
    first, *later = (develop(Session(between_movers(turn), store), VIEW, samples=32) for turn in range(4))
    reseeded = develop(Session(between_movers(0)), VIEW, samples=32, seed=1)
    is_caustic = first[..., :3].mean(2) > 2 * np.median(first[..., :3])
    noise, *changes = (np.median(abs(each - first)[is_caustic, :3]) for each in (reseeded, *later))
    assert is_caustic.any() and max(changes) < 0.05 * noise and grafts and all(grafts)


@pytest.mark.parametrize("scale", [1, 1.1])
def test_a_grafted_frame_matches_that_frame_alone(grafts, scale):
    store, above = Store(may_join=False), looking((-4, 0, 3), (-0.5, 0, 0), degrees=75)
    develop(Session(between_movers(0), store), above, samples=256)
    last, alone = (
        develop(Session(between_movers(2, scale), each), above, samples=256) for each in (store, None)
    )
    assert grafts and all(grafts)
    assert blocks(last, 4) == pytest.approx(blocks(alone, 4), rel=0.01)


def test_a_still_window_aims_its_light_paths_anew_at_a_lens_that_moves(grafts):
    """The lens is in a gap of the roof. Light paths start on the window, so the earlier ones miss it."""
    window = thing(box((-3, -3, 3), (3, 3, 3.02)), glass())
    lamp, store = replace(LAMP, transform=placed((0, 0, 20))), Store(may_join=False)

    def frame(x, store):
        roof = [thing(box((left, -9, 2), (left + 9, 9, 2.1)), matte(0.5)) for left in (x - 9.3, x + 0.3)]
        objects = [FLOOR, window, *roof, sphere((x, 0, 2), 0.25, glass())]
        return develop(Session(Scene(objects, [lamp]), store), looking((0, -4, 1), degrees=60), samples=16)

    frame(-1, store)
    assert np.array_equal(frame(1, store), frame(1, Store(may_join=False))) and grafts == [False]


@pytest.mark.parametrize(("y", "radius"), [(-1.5, 1e-4), (-60, 0.2)])
def test_a_small_caster_that_grows_or_comes_into_view_is_not_starved_by_a_graft(y, radius):
    def frame(y, radius, store):
        first, last = (sphere((0, each, 1.6), 1, glass()) for each in (1.2, 3.4))
        lit = Scene([FLOOR, first, sphere((0, y, 0.48), radius, glass()), last], [replace(LAMP, radius=0)])
        return develop(Session(lit, store), parallel((-1, 0.8, 0.1), (-1, 0.8, -1), 3.2, 48), samples=32)

    store = Store(may_join=False)
    frame(y, radius, store)
    assert np.array_equal(*(frame(-1.5, 0.2, each) for each in (store, Store(may_join=False))))


def test_a_still_scene_gives_the_same_frame_with_a_pilot_or_without(pilots):
    store = Store()
    first, *others = (develop(Session(scene(), store), VIEW, samples=8) for _ in range(3))
    assert len(pilots) == 1 and all(np.array_equal(each, first) for each in others)


def test_a_still_caustic_keeps_its_noise_while_something_else_moves(pilots):
    store = Store(may_join=False)
    first, second = (develop(Session(scene(fly), store), VIEW, samples=32)[..., :3] for fly in (-1.4, -1.39))
    reseeded = develop(Session(scene(-1.4)), VIEW, samples=32, seed=1)[..., :3]
    is_caustic = first.mean(2) > 2 * np.median(first)
    change, noise = (np.median(abs(each - first)[is_caustic]) for each in (second, reseeded))
    assert is_caustic.any() and change < 0.05 * noise


def test_plans_are_given_up_once_a_caustic_is_uncovered(pilots):
    """The screen hides the caustic from the camera, so the first frame plans for few light paths."""

    def frame(height, store):
        screen = thing(box((1.4, 0.5, height), (1.5, 1.6, height + 1.5)), matte(0.5))
        objects = [*scene().objects, screen]
        return develop(Session(Scene(objects, [LAMP]), store), VIEW, samples=16)

    store = Store(may_join=False)
    frame(0, store), frame(-2, store)
    assert len(pilots) == 1
    assert np.array_equal(frame(-2, store), frame(-2, Store(may_join=False)))


def test_a_frame_of_a_sequence_matches_that_frame_alone(pilots):
    store = Store()
    *_, last = (develop(Session(scene(fly), store), VIEW, samples=256) for fly in (2.0, -0.6))
    assert len(pilots) == 1
    assert blocks(last, 4) == pytest.approx(
        blocks(develop(Session(scene(-0.6)), VIEW, samples=256), 4), rel=0.02
    )


@pytest.mark.parametrize(
    ("changed", "camera", "seed"),
    [
        (scene(globe=0.01), VIEW, 0),
        (scene(lamp=replace(LAMP, transform=placed((4, 1, 6)))), VIEW, 0),
        (scene(lamp=replace(LAMP, power=grey(5.0))), VIEW, 0),
        (scene(), looking((3, 2, 1.2), (-0.6, 0, 0), degrees=5), 0),
        (scene(), VIEW, 1),
    ],
)
def test_another_caster_lamp_view_or_seed_gets_its_own_pilot(pilots, changed, camera, seed):
    store = Store()
    develop(Session(scene(), store), VIEW, samples=1)
    develop(Session(changed, store), camera, samples=1, seed=seed)
    assert len(pilots) == 2


def test_a_card_laid_exactly_on_a_mirror_is_noticed_without_a_pilot(pilots):
    mirror = thing(box((-1, -1, 0.4), (1, 1, 0.5)), Material("Mirror", (Metal(grey(0.9), grey(0.9)),)))
    ceiling, store = thing(box((-9, -9, 2), (9, 9, 2.1)), matte(0.5)), Store(may_join=False)
    lamp, view = replace(LAMP, transform=placed((0, 0, 1.2))), looking((0, -3, 1), (0, 0, 2), degrees=20)

    def lit(height, store):
        points, triangles = level(1)
        card = thing((points + (0, 0, height), triangles), matte(0.0))
        return develop(Session(Scene([card, mirror, ceiling], [lamp]), store), view, samples=64)[
            ..., :3
        ].mean()

    lit(0.1, store)
    assert lit(0.5, store) == pytest.approx(lit(0.5, Store(may_join=False)), rel=0.02) and len(pilots) == 2
