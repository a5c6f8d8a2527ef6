"""What absorbs nothing cannot be seen under a uniform sky."""

import numpy as np
import pytest

from cardioid.engine import (
    Cauchy,
    Clear,
    Coat,
    Diffuse,
    Glass,
    Material,
    Medium,
    Metal,
    Pane,
    Scene,
    ThinFilm,
    Translucent,
    World,
)
from tests.engine.helpers import WHITE, blocks, glass, grey, matte, parallel, picture, sphere, thing
from tools.shapes import box

LOSSLESS = {
    "diffuse": matte(1.0),
    "mirror": Material("", (Metal(WHITE, WHITE),)),
    "satin metal": Material("", (Metal(WHITE, WHITE, 0.5),)),
    "rough metal": Material("", (Metal(WHITE, WHITE, 1.0),)),
    "varnish": Material("", (Coat(WHITE, 1.0, 0.0, 1.5, (Diffuse(WHITE),)),)),
    "rough varnish": Material("", (Coat(WHITE, 1.0, 0.6, 1.5, (Diffuse(WHITE),)),)),
    "mixture": Material("", (Diffuse(grey(0.3)), Metal(grey(0.5), grey(0.5)), Clear(grey(0.2)))),
    "glass": glass(),
    "diamond": glass(2.42, 55),
    "frosted glass": glass(roughness=0.3),
    "rough glass": glass(roughness=1.0),
    "frosted flint": glass(1.78, 26, 0.5),
    "coat over frost": Material(
        "", (Glass(roughness=0.5, reflection_roughness=0.0),), medium=Medium(Cauchy(1.5))
    ),
    "leaf": Material("", (Diffuse(grey(0.4)), Translucent(grey(0.6)))),
    "filmed glass": Material("", (Glass(film=ThinFilm(300, 2.0)),), medium=Medium(Cauchy(1.5))),
    "soap bubble": Material("", (Glass(film=ThinFilm(300)),), medium=Medium(Cauchy(1.0))),
    "pane": Material("", (Pane(),)),
    "frosted pane": Material("", (Pane(roughness=0.5),)),
    "milk": glass(1.33, scattering=grey(2.0), anisotropy=0.5),
    "mist": Material("", medium=Medium(scattering=grey(2.0))),
    "blue mist": Material("", medium=Medium(scattering=(0.3, 1.0, 2.0))),
    "rain": Material("", medium=Medium(scattering=grey(1.0), drop_radius=5e-4)),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_ball_vanishes(name):
    scene = Scene([sphere((0, 0, 0), 1, LOSSLESS[name])], world=World(WHITE))
    pixels = picture(scene, parallel((0, -3, 0), half=0.9), 2048, max_bounces=1024)
    np.testing.assert_allclose(pixels.mean((0, 1)), 1, atol=0.01)
    np.testing.assert_allclose(blocks(pixels, 4).mean(-1), 1, atol=0.025)


@pytest.mark.parametrize("bounces", [0, 1, 3, 128])
def test_a_glowing_room_sums_its_series(bounces):
    walls = Material("Walls", (Diffuse(grey(0.6)),), emission=WHITE)
    scene = Scene([thing(box((-2, -2, -2), (2, 2, 2)), walls)])
    pixels = picture(scene, parallel((0, -1, 0)), 512, max_bounces=bounces)
    assert pixels.mean() == pytest.approx((1 - 0.6 ** (bounces + 2)) / (1 - 0.6), rel=0.005)


@pytest.mark.parametrize("colour", [(0.8, 0.1, 0.1), (0.2, 0.7, 0.3), (0.0, 0.0, 1.0), (0.9, 0.8, 0.0)])
def test_colours_survive_the_spectrum(colour):
    camera = parallel((0, -3, 0), half=0.5)
    painted = Scene([sphere((0, 0, 0), 1, Material("", (Diffuse(colour),)))], world=World(WHITE))
    for scene in (painted, Scene(world=World(colour))):
        np.testing.assert_allclose(picture(scene, camera).mean((0, 1)), colour, atol=0.01)
