"""Eye paths, splats and merging each give the same picture, and closed forms come out with nothing set."""

from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import (
    Area,
    Bulb,
    Clear,
    Diffuse,
    Material,
    Medium,
    Metal,
    Pane,
    Scene,
    Session,
    Settings,
    Sun,
    Technique,
    World,
)
from cardioid.engine.device import Workers
from cardioid.engine.kernel.photons.records import BRANCHES
from cardioid.engine.render.photons import splitting as splits
from cardioid.engine.render.photons.budget import Budget
from cardioid.engine.render.photons.tuning import WIDEST_SPLAT_STRIDE
from tests.engine.helpers import (
    WHITE,
    blocks,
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
    sunny,
    thing,
)
from tools.shapes import ball, box, inside_out, lathe, level, panel

FLOOR = thing(level(2), matte(0.6))
MIRROR = Material("Mirror", (Metal(grey(0.9), grey(0.9)),))
SOFTBOX = Area(name="Softbox", transform=placed((-1.5, 0, 3)), power=grey(60.0), size=(1.5, 1.5))
CAMERA = looking((0.5, -2.5, 2.5), (0.2, 0, 0.2), 40, 32)


def ripples():
    points, triangles = panel((-2, -2, 0.5), (4, 0, 0), (0, 4, 0), 40)
    points[:, 2] += 0.04 * np.sin(5 * points[:, 0]) * np.cos(4 * points[:, 1])
    return points, triangles


CASTERS = {
    "smooth-shaded": [thing(ball((0, 0, 0.7), 0.5, 3), glass(), True)],
    "frosted": [sphere((0, 0, 0.7), 0.5, glass(roughness=0.25))],
    "dispersive": [thing(lathe([(0, 0.2), (0.6, 0.7), (0, 0.9)], 6), glass(1.8, 15))],
    "open sheet": [thing(ripples(), glass(1.33), True)],
    "mirror": [thing(lathe([(0.7, 0.5), (0.7, 0)], 16), MIRROR, True)],
    "frosted pane": [thing(level(0.7, 0.8), Material("Pane", (Pane(roughness=0.3),)))],
    "mist": [
        sphere((0, 0, 1), 0.4, glass()),
        thing(box((-1, -1, 0.1), (1, 1, 1.6)), Material("Mist", medium=Medium(scattering=grey(0.5)))),
    ],
}


def assert_techniques_agree(scene):
    """With and without the direct light, which all find alike and which could hide an error."""
    session = Session(scene)

    def found(samples, **settings):
        return blocks(develop(session, CAMERA, samples=samples, **settings)[..., :3], 4).mean(-1)

    direct, expected = found(256, max_bounces=0), found(4096, technique=Technique.EYE_PATHS)
    bounced = expected - direct
    for technique in (Technique.SPLATS, Technique.MERGING, Technique.ALL):
        whole = found(384, technique=technique)
        assert whole.mean() == pytest.approx(expected.mean(), rel=0.01), technique
        np.testing.assert_allclose(
            whole, expected, rtol=0.04, atol=0.01 * expected.mean(), err_msg=technique.name
        )
        assert (whole - direct).mean() == pytest.approx(bounced.mean(), rel=0.02), technique
        np.testing.assert_allclose(
            whole - direct, bounced, rtol=0.05, atol=0.05 * bounced.mean(), err_msg=technique.name
        )
    assert session.warnings == []


@pytest.mark.long
@pytest.mark.parametrize("name", CASTERS)
def test_each_technique_alone_gives_the_same_picture(name):
    assert_techniques_agree(Scene([FLOOR, *CASTERS[name]], [SOFTBOX]))


@pytest.mark.parametrize(
    "source",
    [
        Bulb(name="Bulb", transform=SOFTBOX.transform, power=grey(200.0), radius=0.7),
        Bulb(name="Spot", transform=SOFTBOX.transform, power=grey(200.0), radius=0.7, spot=0.8, blend=0.5),
        Sun(name="Sun", transform=SOFTBOX.transform, power=WHITE, angle=0.5),
        replace(SOFTBOX, spread=1.0),
        thing(ball((-1.5, 0, 3), 0.7, 2), Material("Glow", emission=grey(10.0))),
    ],
    ids=lambda source: source.name,
)
def test_every_kind_of_lamp_casts_the_same_caustic(source):
    objects = [FLOOR, sphere((0, 0, 0.7), 0.5, glass())]
    assert_techniques_agree(
        Scene(objects, [source]) if hasattr(source, "power") else Scene([*objects, source])
    )


def test_a_textured_sky_casts_the_same_caustic():
    assert_techniques_agree(
        Scene([FLOOR, sphere((0, 0, 0.7), 0.5, glass())], world=sunny((-1, 0, 2), 0.97, 9))
    )


def test_a_small_sun_in_a_sky_gives_a_clean_caustic():
    world = World(sunny((0, 0, 1), np.cos(0.03), 1 / np.sin(0.03) ** 2).colour - 0.1)
    pixels = picture(Scene(skylight(), world=world), looking((0, 0, 1), pixels=32), 128)
    assert pixels.mean() == pytest.approx(UNDER_GLASS, rel=0.03)
    assert pixels.std() < 0.15 * UNDER_GLASS


NOON = Sun(name="Sun", transform=placed((0, 0, 1)), power=grey(np.pi))
ONCE = reflectance(1.0, 1.5)
UNDER_GLASS = 0.05 * (1 - ONCE) / (1 + ONCE)


def skylight(half=1.0, floor=None):
    """A sun of no size, which eye paths cannot find, shines through a slab on to a dark floor."""
    return [
        thing(floor or level(half), matte(0.05)),
        thing(box((-half, -half, 2), (half, half, 2.1)), glass()),
    ]


@pytest.mark.parametrize(
    ("camera", "settings"),
    [
        (looking((0, 0, 1), degrees=40), {}),
        (looking((0, 0, 1), degrees=0.5), {}),
        (looking((0, -0.8, 0.6), degrees=25), {"filter_width": 3.0}),
        (looking((0, 0, 1), pixels=64, border=(40, 8, 16, 16)), {}),
        (looking((0, 0, 1), focus=0.4, aperture=(0.1, 0.1), blades=5), {}),
        (parallel((0, 0.3, 1), half=0.4), {}),
    ],
    ids=["plain", "zoom", "filter", "border", "depth of field", "orthographic"],
)
def test_brightness_does_not_depend_on_the_camera(camera, settings):
    pixels = picture(Scene(skylight(), [NOON]), camera, 256, **settings)
    np.testing.assert_allclose(blocks(pixels, 2), UNDER_GLASS, rtol=0.02)


@pytest.mark.parametrize(
    "scene",
    [
        Scene(skylight(floor=inside_out(level(1))), [NOON]),
        Scene(skylight(floor=level(500)), [NOON]),
        Scene(skylight(half=500), [NOON]),
        Scene(
            [
                *skylight(),
                sphere((90, 0, -9), 1, glass()),
                thing(box((80, -9, -20), (99, 9, -1)), matte(0.5)),
            ],
            [NOON, Bulb(name="Floodlight", transform=placed((90, 0, -5)), power=grey(1e7))],
        ),
    ],
    ids=["floor facing down", "a kilometre of floor", "a kilometre of glass", "a strong lamp elsewhere"],
)
def test_photons_find_what_is_in_view(scene):
    pixels = picture(scene, looking((0, 0, 1), pixels=32), 128)
    assert pixels.mean() == pytest.approx(UNDER_GLASS, rel=0.015)
    assert pixels.std() < 0.15 * UNDER_GLASS


@pytest.mark.parametrize("seed", range(4))
def test_photons_find_a_close_up_at_the_edge_of_a_shadow_under_wide_glass(seed):
    """Four centimetres of floor, half of them lit, under a hundred metres."""
    sun = replace(NOON, transform=placed((-1, 0, 1)))
    shade = thing(panel((-50, -50, 2.2), (47.8, 0, 0), (0, 100, 0)), matte(0.0))
    edge = -0.1 * (1 - np.tan(np.arcsin(0.5**0.5 / 1.5)))
    camera = parallel((edge, 0, 0.5), (edge, 0, 0), 0.02, 32)
    pixels = picture(Scene([*skylight(50), shade], [sun]), camera, 32, max_bounces=2, seed=seed)
    lit = 0.05 * 0.5**0.5 * (1 - reflectance(0.5**0.5, 1.5)) ** 2
    np.testing.assert_allclose(blocks(pixels, 2)[:, 1], lit, rtol=0.05)
    assert pixels[:, :16].mean() < 0.002 * lit  # what the floor throws back off the glass


def test_a_caustic_shows_through_glass():
    pixels = picture(Scene(skylight(), [NOON]), parallel((0, 0.2, 4), half=0.4), 256)
    assert pixels.mean() == pytest.approx(UNDER_GLASS**2 / 0.05, rel=0.015)


def test_a_mirror_doubles_a_point_of_light():
    wall = thing(panel((1, -3, 0), (0, 0, 4), (0, 6, 0)), MIRROR)
    bulb = Bulb(name="Bulb", transform=placed((0, 0, 2)), power=grey(4 * np.pi**2))
    pixels = picture(Scene([thing(level(0.1), matte(1.0)), wall], [bulb]), looking((0, 0, 1), degrees=3), 256)
    assert pixels.mean() == pytest.approx(1 / 4 + 0.9 * 0.5**0.5 / 8, rel=0.01)


@pytest.mark.parametrize("technique", [Technique.ALL, Technique.MERGING])
def test_no_light_leaks_through_a_wall_of_no_thickness(technique):
    closet = thing(box((-0.3, -0.3, -0.1), (0.3, 0.3, 1)), matte(0.8))
    scene = Scene([*skylight(), closet], [replace(NOON, transform=placed((0.2, 0.1, 1)))])
    assert picture(scene, looking((0, 0, 0.9), degrees=90), technique=technique).max() == 0


def test_caustics_leave_alpha_alone():
    scene = Scene([thing(level(0.5), matte(0.5)), skylight()[1]], [NOON], World(WHITE))
    pixels = develop(Session(scene), parallel((0, 0, 1)), is_transparent=True)
    assert (pixels[4:12, 4:12, 3] == 1).all()
    assert pixels[:3].max() == 0


def test_a_lamp_reflected_in_glass_is_clean_after_a_few_samples():
    """Choosing between reflection and refraction would find it in one sample of 25."""
    lamp = Area(name="Lamp", transform=placed((0, 0, 3)), power=grey(4 * np.pi), size=(2, 2))
    slab = thing(box((-1, -1, -0.1), (1, 1, 0)), glass(absorption=grey(1e3)))
    pixels = picture(Scene([slab], [lamp]), parallel((0, 0, 2), half=0.5), 16)
    assert pixels.mean() == pytest.approx(0.04, rel=0.02) and pixels.std() < 0.005


def test_splats_from_few_of_the_paths_are_as_bright(monkeypatch):
    monkeypatch.setattr(Budget, "splat_stride", lambda *_: WIDEST_SPLAT_STRIDE)
    pixels = picture(Scene(skylight(), [NOON]), looking((0, 0, 1), degrees=40), 512)
    np.testing.assert_allclose(blocks(pixels, 2), UNDER_GLASS, rtol=0.02)


def test_splitting_cleans_a_shadow_and_changes_nothing_else(monkeypatch):
    """The floor is half clear, so that branches go straight on too."""
    floor = thing(level(2), Material("Gauze", (Diffuse(grey(0.5)), Clear(grey(0.3)))))
    wall = thing(panel((-2, 1, 0), (4, 0, 0), (0, 0, 2)), matte(0.8))
    session = Session(Scene([floor, wall, sphere((0, 0, 0.7), 0.5, glass())], [SOFTBOX]))

    def layers(eagerness, seed):
        monkeypatch.setattr(splits, "VARIANCE_GAINS", (eagerness, 0))
        settings = Settings(samples=256, seed=seed, has_passes=True, is_transparent=True)
        *_, last = session.render(CAMERA, settings)
        return last.film.layers()

    whole, split = ([layers(eagerness, seed) for seed in (0, 1)] for eagerness in (0, 1e9))
    for name in ("colour", "caustics", "albedo"):
        assert split[0][name].mean((0, 1)) == pytest.approx(whole[0][name].mean((0, 1)), rel=0.01), name
    before, after = (np.median(abs(a["colour"] - b["colour"])[..., :3]) for a, b in (whole, split))
    assert after < 0.7 * before


@pytest.mark.parametrize("gains", [(0, 1e9), (1e9, 0), (1e9, 1e9)], ids=["lamp", "branches", "both"])
def test_more_samples_of_either_kind_keep_the_light_of_a_near_softbox(monkeypatch, gains):
    """So near, hitting the lamp and sampling it each have much of the weight, which their counts shift."""
    floor = thing(level(2), Material("Satin", (Diffuse(grey(0.3)), Metal(grey(0.4), grey(0.4), 0.5))))
    lamp = replace(SOFTBOX, transform=placed((0, 0, 1.5)), size=(3.0, 3.0))
    session = Session(Scene([floor, sphere((0, 0, 0.3), 0.2, glass())], [lamp]))

    def pictures(gains):
        monkeypatch.setattr(splits, "VARIANCE_GAINS", gains)
        return np.array([develop(session, CAMERA, samples=64, seed=seed)[..., :3] for seed in (0, 1)])

    once, often = pictures((0, 0)), pictures(gains)
    assert often.mean() == pytest.approx(once.mean(), rel=0.004)
    assert np.median(abs(often[0] - often[1])) < 0.85 * np.median(abs(once[0] - once[1]))


def test_a_freakishly_costly_branch_ends_the_splitting():
    cell, device = splits.SplittingLearner(1, 1), Workers(1)
    for variance, cost, expected in ((1000, 1, 8), (0, 500, 1)):
        cell.resident["sums"][BRANCHES, 0, 0] = variance, cost
        cell.learn(device, variance=1000, cost=600, iterations=1)
        assert cell.resident["counts"][BRANCHES].item() == expected
