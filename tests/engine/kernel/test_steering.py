"""Glasses of several colours, added to fake dispersion, give the right light with little noise."""

import numpy as np
import pytest

from cardioid.engine import Cauchy, Glass, Material, Medium, Metal, Scene, Session, Settings, Sun, World
from tests.engine.helpers import (
    PRIMARIES,
    WHITE,
    added,
    glass,
    looking,
    matte,
    parallel,
    picture,
    placed,
    thing,
)
from tools.shapes import box, level


def slabs(material):
    return [thing(box((-9, -9, z), (9, 9, z + 0.1)), material) for z in (1, 2)]


def test_a_path_keeps_to_its_colour():
    """By albedo alone, one path in 27 would get through four faces, with 27 times the light."""
    pixels = picture(Scene(slabs(added(PRIMARIES)), world=World(WHITE)), parallel((0, 0, 5)), 16).mean(2)
    assert pixels.mean() == pytest.approx(1, abs=0.1)
    assert pixels.std() < 0.15


def test_the_choice_of_colour_is_stratified():
    """At random, each channel would deviate by √(2 / 64) = 0.18. At best a count is wrong by one in 21."""
    mirrors = Material("Added", tuple(Metal(each, each) for each in PRIMARIES))
    scene = Scene([thing(level(9), mirrors)], world=World(WHITE))
    assert picture(scene, parallel((0, 0, 5)), 64).std((0, 1)).max() < 0.05


@pytest.mark.parametrize("roughness", [0.0, 0.3])
def test_two_tints_that_add_up_to_white_cast_the_caustic_of_white_glass(roughness):
    sun, view = Sun(name="Sun", transform=placed((0, 0.3, 1)), power=WHITE, angle=0.1), parallel((0, 0, 0.5))
    tinted, white = (
        picture(Scene([thing(level(5), matte(0.5)), *slabs(each)], [sun]), view, 128).mean((0, 1))
        for each in (added([(0.9, 0.5, 0.1), (0.1, 0.5, 0.9)], roughness), glass(roughness=roughness))
    )
    np.testing.assert_allclose(tinted, white, rtol=0.04)


def test_the_firefly_filter_removes_the_specks_of_added_glasses():
    scene = Scene(slabs(added(PRIMARIES)), world=World(WHITE))
    plain, filtered = (
        picture(scene, parallel((0, 0, 5)), 4, has_firefly_filter=is_on) for is_on in (False, True)
    )
    assert filtered.std(2).mean() < plain.std(2).mean() / 4
    np.testing.assert_allclose(filtered.mean((0, 1)), 1, atol=0.02)


def test_added_glasses_keep_their_fringes():
    """The red glass and the blue one bend a white stripe's light apart."""
    glasses = tuple(Glass(each, each, ior=ior) for each, ior in zip(PRIMARIES, (1.4, 1.5, 1.6), strict=True))
    slab = thing(box((-9, -9, 0), (9, 9, 1)), Material("Added", glasses, medium=Medium(Cauchy(1.5, 0))))
    stripe = thing(box((-0.02, -9, -1.1), (0.02, 9, -1)), Material("Stripe", (), emission=WHITE))
    view = looking((4.53, 0, 4), (1.53, 0, 1), degrees=3, pixels=32)
    plain, filtered = (
        picture(Scene([slab, stripe]), view, 256, has_firefly_filter=is_on) for is_on in (False, True)
    )
    assert plain.std(2).mean() > 0.5 * plain.mean()
    assert abs(filtered - plain).mean() < 0.05 * plain.mean()


def test_the_matte_has_the_colour_of_the_glass_that_shows_the_background():
    """Only the red glass is smooth enough to show it."""
    red, cyan = (0.8, 0.05, 0.05), (0.05, 0.8, 0.8)
    material = Material("Added", (Glass(red, red), Glass(cyan, cyan, 0.6)), medium=Medium(Cauchy(1.5, 0)))
    scene, view = Scene(slabs(material)[:1], world=World(WHITE)), parallel((0, 0, 5))
    *_, last = Session(scene).render(
        view, Settings(samples=256, is_transparent=True, clear_roughness=0.1, passes=("matte",))
    )
    layers = last.film.signed_layers()
    whole = (layers["colour"][..., :3] + layers["matte"]).mean((0, 1))
    np.testing.assert_allclose(whole, picture(scene, view, 256).mean((0, 1)), atol=0.01)
