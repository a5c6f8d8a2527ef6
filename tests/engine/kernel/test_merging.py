"""Photons under water keep the sharpness of the pixels, and their brightness up to the edges of surfaces."""

from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import Diffuse, Material, Metal, Scene, Sun
from cardioid.engine.render.photons import scheduler as photons
from tests.engine.helpers import glass, grey, matte, parallel, picture, placed, reflectance, thing
from tools.shapes import joined, level, panel

SUN = Sun(name="Sun", transform=placed((0, 0, 5)), power=grey(1.0))
WATER = thing(level(2, 0.5), glass(1.33))
ABOVE = parallel((0, 0, 2), half=0.5, pixels=32)
SHADE = thing(panel((0, -2, 3), (2, 0, 0), (0, 4, 0)), matte(0.0))
GLAZED = Material("Glazed", (Diffuse(grey(0.2)), Metal(grey(0.005), grey(0.005))))


@pytest.mark.parametrize("material", [matte(0.2), GLAZED], ids=["matte", "glazed"])
def test_merging_does_not_widen_the_edge_of_a_caustic(material):
    """The sun shines past a straight edge, and pixels are compared with their shares without the water."""
    floor = thing(level(2), material)
    wet, dry = (
        picture(Scene(things, [SUN]), ABOVE, 256, filter_width=1.5, max_bounces=3).mean((0, 2))
        for things in ([floor, WATER, SHADE], [floor, SHADE])
    )
    assert (wet / wet[:12].mean())[14:18] == pytest.approx((dry / dry[0])[14:18], abs=0.02)


def test_a_window_is_as_narrow_as_the_pixel():
    """These pixels are four times as high as they are wide, and an edge lies between two columns."""
    camera = replace(ABOVE, size=(64, 16))
    scene = Scene([thing(level(2), matte(0.2)), WATER, SHADE], [SUN])
    columns = picture(scene, camera, 256, max_bounces=2).mean((0, 2))
    assert (columns / columns[:24].mean())[30:34] == pytest.approx([1, 1, 0, 0], abs=0.06)


@pytest.mark.parametrize("size", [(0.8, 0.8), (0.04, 0.8), (0.05, 0.05)], ids=["edges", "strips", "chips"])
def test_a_small_surface_is_as_bright_as_a_large_one(size):
    """A pixel is 0.03 across, so most windows reach past the strips and the chips."""
    starts = [np.arange(-0.4, 0.39, 2.17 * side) for side in size]
    tiles = [panel((x, y, 0), (size[0], 0, 0), (0, size[1], 0)) for x in starts[0] for y in starts[1]]
    pixels = picture(Scene([thing(joined(*tiles), matte(0.5)), WATER], [SUN]), ABOVE, 256, max_bounces=2)
    wide = picture(Scene([thing(level(2), matte(0.5)), WATER], [SUN]), ABOVE, 64, max_bounces=2)
    assert pixels.mean() == pytest.approx(wide.mean() * len(tiles) * np.prod(size), rel=0.02)


def test_shallow_water_is_no_edge_to_the_photons_under_it():
    """Light that is trapped under the surface is gathered over far more than the water's depth."""
    scenes = (
        Scene([thing(level(8), matte(0.5)), thing(level(9, depth), glass(1.33))], [SUN])
        for depth in (0.05, 0.5)
    )
    shallow, deep = (picture(scene, parallel((0, 0, 2), pixels=32), 256).mean() for scene in scenes)
    assert shallow == pytest.approx(deep, rel=0.02)


def test_sparse_photons_do_not_leak_through_a_wall(monkeypatch):
    """A pixel may land many times before it first finds a photon, and so first looks for walls."""
    monkeypatch.setattr(photons, "PATHS_PER_PIXEL", (1 / 32, 1 / 32))
    wall = thing(panel((0, -2, -0.1), (0, 4, 0), (0, 0, 0.5)), matte(0.0))
    scene = Scene([thing(level(2), matte(0.5)), WATER, SHADE, wall], [SUN])
    pixels = picture(scene, replace(ABOVE, size=(128, 128)), 16, max_bounces=2)
    lit = 0.5 / np.pi * ((1 - reflectance(1.0, 1.33)) / 1.33) ** 2
    assert pixels[:, :64].mean() == pytest.approx(lit, rel=0.02) and pixels[:, 64:].max() < 1e-6
