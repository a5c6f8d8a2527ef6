"""Sample sharing, white splats and subpixels change the noise, and leave the filtered picture as it is."""

import numpy as np
import pytest

from cardioid.engine import Bulb, Material, Scene, Session, Settings, Sun, Technique, World
from cardioid.engine.render import progressive, subpixels
from cardioid.engine.render.aovs import merged
from cardioid.engine.render.buffers import sharing
from cardioid.engine.render.subpixels import filtered
from tests.engine.helpers import (
    PRIMARIES,
    added,
    glass,
    grey,
    looking,
    matte,
    parallel,
    placed,
    sphere,
    thing,
)
from tools.shapes import box, level

DOWN = parallel((0, 0, 5), half=1.0, pixels=16)
ASKEW = looking((3, 2, 1.2), (-0.6, 0, 0), degrees=12, pixels=16)
UNSHARED, SUPERSAMPLED = {"has_guides": True}, {"has_guides": True, "is_supersampled": True}
# Its edges lie at different places within their pixels.
CARD = Scene([thing(box((-0.53, -0.29, 0), (0.34, 0.6, 0.01)), Material("Glow", (), emission=grey(1.0)))])
SHADE = Scene(
    [thing(level(9), matte(0.5)), thing(box((1.5, -9, 0), (2, 9, 4)), matte(0.5))], world=World(grey(1))
)
LAMP = Bulb(name="Lamp", transform=placed((4, 0, 6)), power=grey(500.0), radius=0.05)
CAUSTIC = Scene([thing(level(9), matte(0.5)), sphere((0, 0, 0.9), 0.5, glass())], [LAMP])


def film_of(scene, camera, samples, **settings):
    *_, last = Session(scene).render(camera, Settings(samples=samples, **settings))
    return last.film


@pytest.mark.parametrize("width", [0.8, 1.5, 4.0])
def test_shared_samples_give_the_same_edges(width):
    shared, plain = (
        film_of(CARD, DOWN, 4096, filter_width=width, **each).pixels() for each in ({}, UNSHARED)
    )
    np.testing.assert_allclose(shared, plain, atol=0.004)


def test_a_transparent_film_shares_its_alpha():
    def alphas(samples, seeds, **settings):
        films = (film_of(CARD, DOWN, samples, is_transparent=True, seed=seed, **settings) for seed in seeds)
        pixels = np.array([film.pixels() for film in films])
        np.testing.assert_allclose(pixels[..., 3], pixels[..., 0].clip(0, 1), atol=1e-4)  # the card is white
        return pixels[..., 3]

    np.testing.assert_allclose(alphas(4096, [0]), alphas(4096, [0], **UNSHARED), atol=0.004)
    assert alphas(2, range(8)).var(0).mean() < 0.8 * alphas(2, range(8), **UNSHARED).var(0).mean()


@pytest.mark.parametrize("pane", [glass(), glass(abbe=30), added(PRIMARIES)], ids=["plain", "flint", "added"])
def test_the_caustics_pass_is_shared_with_the_picture(pane):
    """All the light on this floor has come through the glass above it."""
    scene = Scene([thing(level(9), matte(0.5)), thing(level(1e4, 6), pane)], world=World(grey(1)))
    shared, plain = (
        film_of(scene, DOWN, 2, has_passes=True, max_bounces=1, **each).layers() for each in ({}, UNSHARED)
    )
    assert abs(shared["caustics"] - plain["caustics"]).max() > 0.01
    np.testing.assert_allclose(shared["caustics"], shared["colour"][..., :3], atol=1e-5)


def test_shared_samples_leave_an_even_picture_even():
    pixels = film_of(Scene(world=World(grey(0.7))), DOWN, 3).pixels()
    np.testing.assert_allclose(pixels[..., :3], 0.7, rtol=1e-4)


def test_shared_samples_have_less_noise():
    def noise(**settings):
        return np.var(
            [film_of(SHADE, DOWN, 4, seed=seed, **settings).pixels() for seed in range(8)], 0
        ).mean()

    assert noise() < 0.8 * noise(**UNSHARED)


def test_sharing_gives_way_where_stratification_leaves_less_noise():
    """A floor under a wide sun differs from sample to sample, but its mean is soon exact."""
    scene = Scene(
        [thing(level(9), matte(0.5))],
        [Sun(name="Sun", transform=placed((2, 0, 3)), power=grey(3.0), angle=1.0)],
    )

    def noise(**settings):
        return np.var(
            [film_of(scene, DOWN, 256, seed=seed, **settings).pixels() for seed in range(4)], 0
        ).mean()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "FEWEST_SAMPLES", 1024)
        whole = noise()
    assert noise() < 0.5 * whole


def test_the_colour_of_added_glasses_is_shared_and_kept_apart():
    """Frosted glass shows a glowing card, so the noise is not only in the choice of colour."""
    scene = Scene([*CARD.objects, thing(box((-9, -9, 1), (9, 9, 2)), added(PRIMARIES, 0.5))])
    # A splat keeps no fire apart, so there must be none.
    settings = dict(has_firefly_filter=True, technique=Technique.EYE_PATHS)
    shared, plain = (
        [film_of(scene, DOWN, 16, seed=seed, **settings, **each).signed_layers() for seed in range(8)]
        for each in ({}, {"passes": ("emission",)})  # unlike guides, a light pass leaves splitting on
    )
    noises = [np.var([layers["fire"] for layers in each], 0).mean() for each in (shared, plain)]
    assert noises[0] < 0.8 * noises[1]
    assert np.ptp(shared[0]["colour"][..., :3] - shared[0]["fire"], axis=2).max() < 1e-4  # the rest is grey


def test_sharing_only_moves_light():
    """Until tiles weigh their gains differently, after which that holds on average."""
    shared, plain = (
        film_of(SHADE, DOWN, 2 * sharing.FEWEST_SAMPLES, **each).pixels() for each in ({}, UNSHARED)
    )
    assert abs(shared - plain).max() > 0.01 and shared.mean() == pytest.approx(plain.mean(), rel=1e-5)


def test_sharing_is_the_same_however_a_pass_is_cut_into_steps(monkeypatch):
    camera = parallel((0, 0, 5), half=1.0, pixels=100)
    whole = film_of(SHADE, camera, 3).pixels()
    monkeypatch.setattr(progressive, "STEP_SECONDS", 1e-4)
    assert np.array_equal(film_of(SHADE, camera, 3).pixels(), whole)


def test_sharing_is_the_same_when_its_ring_is_smaller_than_the_picture(monkeypatch):
    camera = parallel((0, 0, 5), half=1.0, pixels=100)
    whole = film_of(SHADE, camera, 20).pixels()
    monkeypatch.setattr(sharing, "LONGEST_RUN", 1)
    assert np.array_equal(film_of(SHADE, camera, 20).pixels(), whole)


@pytest.mark.parametrize("width", [1.5, 3.0])
def test_filtered_subpixels_give_the_same_edges(width):
    fine = film_of(CARD, DOWN, 4096, filter_width=width, **SUPERSAMPLED).layers()["fine_colour"]
    plain = film_of(CARD, DOWN, 4096, filter_width=width, **UNSHARED).pixels()
    np.testing.assert_allclose(filtered(fine, width), plain, atol=0.03)


def test_a_caustic_is_the_same_however_its_splats_land():
    plain, white = (film_of(CAUSTIC, ASKEW, 256, **each).pixels()[..., :3] for each in ({}, UNSHARED))
    fine = filtered(film_of(CAUSTIC, ASKEW, 256, **SUPERSAMPLED).layers()["fine_colour"], 1.5)[..., :3]
    assert plain.max() > 5 * np.median(plain)
    for other in white, fine:
        assert abs(other - plain).mean() < 0.03 * plain.mean()


@pytest.mark.parametrize("width", [None, 1.5])
def test_splats_that_land_on_one_pixel_are_no_more_blurred(width):
    plain, white = (
        film_of(CAUSTIC, ASKEW, 1024, filter_width=width, has_passes=True, **each).layers()["caustics"]
        for each in ({}, UNSHARED)
    )
    np.testing.assert_allclose(white, plain, atol=0.01 * plain.max())


def test_the_subpixels_of_a_pixel_make_up_its_layers():
    layers = film_of(CAUSTIC, ASKEW, 16, has_firefly_filter=True, **SUPERSAMPLED).layers()
    for name in "colour", "albedo", "guide":
        means = layers[f"fine_{name}"].reshape(16, 2, 16, 2, -1).mean((1, 3))
        assert np.median(abs(means - layers[name])) < 1e-5


def test_there_are_no_subpixels_where_they_cannot_serve(monkeypatch):
    def has_subpixels(samples=4, **settings):
        return "fine_colour" in film_of(CARD, DOWN, samples, **SUPERSAMPLED | settings).layers()

    assert has_subpixels()
    assert not any((has_subpixels(3), has_subpixels(filter_width=1.0), has_subpixels(has_guides=False)))
    monkeypatch.setattr(subpixels, "MOST_PIXELS", 255)
    assert not has_subpixels()


def test_merged_ranges_keep_the_subpixels_of_most_of_their_samples():
    many, few = (film_of(CARD, DOWN, samples, **SUPERSAMPLED).signed_layers() for samples in (14, 2))
    assert merged(many, few, 1 / 8)["subpixels"] is merged(few, many, 7 / 8)["subpixels"] is many["subpixels"]
    assert "subpixels" not in merged(many, few, 0.9)
