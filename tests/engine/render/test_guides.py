"""What the film gives the denoiser."""

import numpy as np
import pytest

from cardioid.engine import Bulb, Scene, Session, Settings, World
from tests.engine.helpers import WHITE, glass, grey, matte, parallel, placed, reflectance, sphere, thing
from tools.shapes import box, level

SLAB = box((-9, -9, 0.5), (9, 9, 0.6))
DOWN = parallel((0, 0, 2), half=0.5)


def layers(scene, samples, **settings):
    *_, last = Session(scene).render(DOWN, Settings(samples=samples, has_guides=True, **settings))
    return last.film.layers()


def albedo(*objects):
    return layers(Scene(objects, world=World(WHITE)), 64)["albedo"].mean()


@pytest.mark.parametrize(("roughness", "shown"), [(0, 1), (0.15, 0.6), (0.4, 0)])
def test_the_albedo_shows_a_floor_as_far_as_the_glass_does(roughness, shown):
    """Each face of satin glass passes on 1 - 0.15² / 0.1 of the guides."""
    slab = thing(SLAB, glass(roughness=roughness))
    light, dark = (albedo(slab, thing(level(9), matte(each))) for each in (0.6, 0.2))
    assert (light - dark) / 0.4 == pytest.approx(shown * (1 - reflectance(1, 1.5)) ** 2, abs=0.05)


def test_the_albedo_shows_what_glass_reflects():
    under = thing(SLAB, glass()), thing(level(9), matte(0.1))
    light, dark = (albedo(*under, thing(level(9, 3), matte(each))) for each in (0.9, 0.1))
    assert (light - dark) / 0.8 == pytest.approx(1 - (1 - reflectance(1, 1.5)) ** 2, rel=0.1)


def test_the_variance_knows_of_a_firefly_that_came_after_it_was_last_judged():
    """Glints of a tiny bulb are rare. The film judges its noise at samples 16 and 32."""
    bulb = Bulb(name="Bulb", transform=placed((0, 1, 3)), power=grey(100.0), radius=0.02)
    scene = Scene([sphere((x, y, 0), 0.12, glass()) for x in (-0.3, 0, 0.3) for y in (-0.3, 0, 0.3)], [bulb])
    early, late = (layers(scene, samples) for samples in (16, 31))
    is_new = (early["colour"][..., 1] == 0) & (late["colour"][..., 1] > 0)
    assert is_new.any()
    assert (np.sqrt(late["variance"][is_new, 0]) > 0.5 * late["colour"][is_new, 1]).all()
