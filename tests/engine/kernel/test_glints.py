"""Regularisation keeps a small lamp's light, blurs it only within a pixel, and fades."""

import numpy as np
import pytest

from cardioid.engine import Area, Bulb, Material, Metal, Scene, Session, Settings, Sun, World
from cardioid.engine.scene.expressions import Op, apply, choose, dot
from tests.engine.helpers import WHITE, glass, grey, parallel, placed, sphere, thing
from tools.shapes import ball, box, inside_out, joined, level, unit

MIRROR = Material("Mirror", (Metal(WHITE, WHITE),))
VIEW, AWAY, DISTANCE = parallel((0, 0, 5), half=1.0, pixels=32), unit(np.array((1.0, 0.0, 2.0))), 1000
RADIUS = 0.03  # of each lamp, in radians
PLACE, BULB_POWER = placed(AWAY * DISTANCE), 4 * np.pi * DISTANCE**2
DISC = choose(dot(apply(Op.POSITION), AWAY) - np.cos(RADIUS), 1 / (np.pi * RADIUS**2), 0)
LIGHTS = {  # each gives an irradiance of one
    "sun": dict(lamps=[Sun(name="Sun", transform=PLACE, power=WHITE, angle=2 * RADIUS)]),
    "bulb": dict(
        lamps=[Bulb(name="Bulb", transform=PLACE, power=grey(BULB_POWER), radius=RADIUS * DISTANCE)]
    ),
    "area": dict(lamps=[Area(name="Area", transform=PLACE, power=grey(BULB_POWER / 4), size=(50, 50))]),
    "sky": dict(world=World(DISC)),
}


def light(scene, is_regularised, samples=16, **settings):
    """With the outliers that the firefly filter would hold back."""
    settings = Settings(samples=samples, has_firefly_filter=is_regularised, filter_width=None, **settings)
    *_, last = Session(scene).render(VIEW, settings)
    return last.film.signed_layers()["colour"][..., :3].mean(2)


@pytest.mark.parametrize("lamp", LIGHTS)
@pytest.mark.parametrize("is_mesh", [False, True])
def test_a_tiny_mirror_ball_has_its_whole_glint_in_every_picture(lamp, is_mesh):
    """A mirror ball sends the light that falls on it evenly in all directions."""
    radius = 0.06  # about a pixel
    bead = thing(ball((0, 0, 0), radius, 12), MIRROR, True) if is_mesh else sphere((0, 0, 0), radius, MIRROR)
    scene, expected = Scene([bead], **LIGHTS[lamp]), radius**2 / 4 / 2**2
    blurred, plain = (
        np.array([light(scene, is_on, 64, seed=seed).mean() for seed in range(6)]) / expected
        for is_on in (True, False)
    )
    assert blurred.mean() == pytest.approx(1, abs=0.06)
    assert blurred.std() < np.sqrt(np.mean((plain - 1) ** 2)) / 4


def test_a_glint_moves_by_less_than_a_pixel():
    scene = Scene([sphere((0, 0, 0), 0.3, MIRROR)], **LIGHTS["sun"])
    pixels, halfway = light(scene, True, 64), unit(AWAY + np.array((0, 0, 1)))
    rows, columns = np.nonzero(pixels)
    offsets = np.c_[columns, rows] + 0.5 - 16 * (1 + 0.3 * halfway[:2])
    assert len(offsets) and abs(offsets).max() < 1


@pytest.mark.parametrize(
    "item",
    [
        thing(level(9), MIRROR),
        thing(box((-9, -9, 0), (9, 9, 1)), glass()),
        thing(joined(ball((0, 0, 0), 9, 48), inside_out(ball((0, 0, 0), 8.99, 48))), glass(), True),
    ],
    ids=["mirror", "slab", "thin shell"],
)
def test_what_keeps_rays_together_shows_a_lamp_sharp(item):
    """The lamps lie just beside every ray, where any blur would show them."""
    lamps = [Sun(name="Sun", transform=placed((0.05, 0, z)), power=WHITE, angle=0.04) for z in (-1, 1)]
    scene = Scene([item], lamps)
    np.testing.assert_allclose(
        light(scene, True, max_bounces=2), light(scene, False, max_bounces=2), atol=1e-6
    )


def test_the_blur_shrinks_with_the_samples():
    scene = Scene([sphere((0, 0, 0), 0.06, MIRROR)], **LIGHTS["sun"])
    peaks = [
        max(light(scene, True, 1, first_sample=first + index).max() for index in range(64))
        for first in (0, 512)
    ]
    assert peaks[1] > 2 * peaks[0] > 0
