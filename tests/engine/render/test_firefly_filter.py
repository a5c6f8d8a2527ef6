"""The firefly filter removes lone dots and specks of colour, and keeps the light that samples agree on."""

import numpy as np
import pytest

from cardioid.engine import Bulb, Material, Metal, Scene, Session, Settings, World
from cardioid.engine.render import bands
from cardioid.engine.render.aovs import merged, shown
from cardioid.engine.render.outliers import Doubts
from cardioid.engine.scene.expressions import Op, apply, choose, dot, fraction
from tests.engine.helpers import (
    WHITE,
    glass,
    grey,
    looking,
    matte,
    parallel,
    picture,
    placed,
    sphere,
    sunny,
    thing,
)
from tools.shapes import box, level

POSITION = apply(Op.POSITION)
MIRROR = Material("Mirror", (Metal(WHITE, WHITE),))
LATE = 1 << 23  # a sample by which glints are no longer blurred
VIEW = parallel((0, 0, 5), half=1.0, pixels=32)


def glint(radius):
    """A lamp in a mirror ball, under a sky that makes everything else 0.1."""
    lamp = Bulb(name="Lamp", transform=placed((3, 0, 6)), power=grey(200.0), radius=radius)
    return Scene([sphere((0, 0, 0), 1, MIRROR)], [lamp], World(grey(0.1)))


def both(scene, camera, samples, **settings):
    return (picture(scene, camera, samples, has_firefly_filter=is_on, **settings) for is_on in (False, True))


def test_a_glint_that_one_sample_finds_is_held_back():
    pairs = [tuple(both(glint(0.05), VIEW, 16, seed=seed, first_sample=LATE)) for seed in range(12)]
    plain, filtered = np.max(pairs, (0, 2, 3, 4))
    assert plain > 10
    assert filtered < plain / 3


def test_the_same_glint_is_whole_once_many_have_found_it():
    plain, filtered = both(glint(0.05), VIEW, 2048, first_sample=LATE)
    assert plain.max() > 1
    np.testing.assert_array_equal(filtered, plain)


def test_a_broad_highlight_is_whole_at_once():
    plain, filtered = both(glint(2.0), VIEW, 2)
    assert plain.max() > 1
    np.testing.assert_array_equal(filtered, plain)


def chroma(pixels):
    return np.sqrt(pixels.var(2).mean())


def test_a_gem_under_a_grey_sky_has_no_specks_of_colour():
    sky = World(choose(fraction(dot(POSITION, (0.0, 0.0, 40.0))) - 0.5, 1.0, 0.2))  # finer than a pixel
    scene = Scene([sphere((0, 0, 0), 1, glass(2.4, 55))], world=sky)
    plain, filtered = both(scene, parallel((5, 0, 0), half=0.7, pixels=32), 16)
    assert chroma(filtered) < chroma(plain) / 2
    assert filtered.mean() == pytest.approx(plain.mean(), rel=0.02)


def prism():
    """A thick slab of flint, seen askew, spreads a glowing stripe behind it into a spectrum."""
    stripe = thing(box((-0.02, -9, -1.1), (0.02, 9, -1)), Material("Stripe", (), emission=grey(5.0)))
    return Scene([thing(box((-9, -9, 0), (9, 9, 4)), glass(1.7, 8)), stripe]), looking(
        (9.07, 0, 8), (4.07, 0, 4), degrees=5, pixels=32
    )


def test_a_spectrum_keeps_its_colours():
    plain, filtered = both(*prism(), 256)
    assert chroma(plain) > 0.5 * plain.mean()
    assert abs(filtered - plain).mean() < 0.02 * plain.mean()


def test_a_pixel_takes_its_neighbours_hue_until_its_own_samples_agree():
    """Orange fire on grey, with one blue pixel. Each has five samples' worth, or a hundred."""
    fire = np.tile(np.float32([0.5, 0, -0.5]), (3, 3, 1))
    fire[1, 1] *= -1
    colour, none = np.dstack([1 + fire, np.ones((3, 3))]), np.zeros_like(fire)
    few, many = (
        Doubts(colour, none, none[..., :1], fire, np.full((3, 3, 1), 0.5 / count)).removed_from(
            colour, none, fire
        )
        for count in (5, 100)
    )
    assert few[1, 1, :3] == pytest.approx([1, 1, 1])  # a third of its own blue, and two of a fainter orange
    np.testing.assert_array_equal(many, colour)


def test_white_beside_a_fringe_converges_to_white():
    fire = np.tile(np.float32([0.5, 0, -0.5]), (3, 3, 1))
    fire[1, 1] = 0
    colour, none = np.dstack([1 + fire, np.ones((3, 3))]), np.zeros_like(fire)
    doubts = Doubts(colour, none, none[..., :1], fire, np.full((3, 3, 1), 1e-8))
    np.testing.assert_allclose(doubts.removed_from(colour, none, fire), colour, atol=1e-3)


def last_film(scene, camera, **settings):
    *_, last = Session(scene).render(camera, Settings(has_firefly_filter=True, **settings))
    return last.film


def test_short_runs_vouch_for_each_other_once_merged():
    """So motion blur, checkpoints and clusters lose no more light than one long run does.

    The box filter shares no samples, whose control variate would make the runs differ by some noise.
    """
    scene, camera = prism()
    whole, layers = last_film(scene, camera, samples=32, filter_width=None).pixels(), {}
    for index in range(16):
        part = last_film(scene, camera, samples=2, first_sample=2 * index, filter_width=None)
        layers = merged(layers, part.signed_layers(), 1 / (index + 1))
    assert abs(shown(layers)["colour"] - whole)[..., :3].mean() < 0.01 * whole[..., :3].mean()


def test_a_band_of_rows_is_filtered_as_the_whole_picture_is():
    film = last_film(*prism(), samples=4)
    bands = [film.pixels(range(top, min(top + 5, 32))) for top in range(0, 32, 5)]
    np.testing.assert_array_equal(np.vstack(bands), film.layers()["colour"])


def test_a_picture_is_the_same_in_bands(monkeypatch):
    scene = Scene(
        [thing(level(3), matte(0.5)), sphere((0, 0, 0.6), 0.5, glass(abbe=20))],
        world=sunny((1, 0, 1), 0.99, 50),
    )
    *_, last = Session(scene).render(
        looking((0, -3, 2), pixels=48), Settings(samples=4, has_firefly_filter=True)
    )
    whole = last.film.pixels()
    monkeypatch.setattr(bands, "BAND_PIXELS", 1)
    assert (last.film.pixels() == whole).all() and (last.film.layers()["colour"] == whole).all()


def scattered_splats(samples, **settings):
    """A satin mirror throws a spot's light so widely that few of its paths land in view."""
    spot = Bulb(name="Spot", transform=placed((0, 0, 0.5), (0, 0, 2)), power=grey(3000.0), spot=0.05)
    satin = thing(level(0.1, 2), Material("Satin", (Metal(WHITE, WHITE, 0.35),)))
    scene = Scene([thing(level(50), matte(0.5)), satin], [spot], World(grey(0.1)))
    return last_film(scene, parallel((1, 0, 1), (1, 0, 0), half=0.02, pixels=32), samples=samples, **settings)


@pytest.mark.parametrize("is_supersampled", [False, True])
def test_a_lone_splat_is_held_back(is_supersampled):
    """About two land in view, so some seeds have none."""
    brightest = 0
    for seed in range(4):
        film = scattered_splats(8, has_guides=is_supersampled, is_supersampled=is_supersampled, seed=seed)
        signed, layers = film.signed_layers()["colour"][..., :3], film.layers()
        assert np.median(signed) == pytest.approx(0.05)
        # What stays is the outlier limit, of 12 times the mean, in one of the 8 samples.
        assert layers["colour"][..., :3].max() < 0.05 * (1 + 12 / 8)
        assert not is_supersampled or layers["fine_colour"][..., :3].max() < 0.05 * (1 + 4 * 12 / 8)
        brightest = max(brightest, signed.max())
    assert brightest > 0.25
