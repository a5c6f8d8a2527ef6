"""Closed forms and published measurements come out."""

import miepython
import numpy as np
import pytest
from scipy.stats import norm

from cardioid.engine import (
    PRESETS,
    Area,
    Blackbody,
    Bulb,
    Cauchy,
    Coat,
    Line,
    Material,
    Medium,
    Metal,
    Pane,
    Scene,
    Sun,
    ThinFilm,
    World,
)
from cardioid.engine.build.media.rain import SIZE_SPREAD, build_rain
from tests.engine.helpers import (
    WHITE,
    abbe_number,
    glass,
    grey,
    looking,
    matte,
    parallel,
    picture,
    placed,
    reflectance,
    thing,
)
from tools.shapes import box, level, panel

FLOOR = thing(level(50), matte(0.5))
SLAB = box((-50, -50, 1), (50, 50, 1.5))
GLOW = thing(level(500, -1), Material("Glow", emission=WHITE))
DOWN = parallel((0, 0, 0.5), half=0.01)


def slanted(degrees):
    return parallel((4 * np.tan(np.radians(degrees)), 0, 5), (0, 0, 1), half=0.1)


@pytest.mark.parametrize(
    ("kind", "shape", "irradiance"),
    [
        (Bulb, {}, 1 / (16 * np.pi)),
        (Bulb, {"radius": 0.5}, 1 / (16 * np.pi)),
        (Bulb, {"spot": 1.0, "blend": 0.2}, 1 / (16 * np.pi)),
        (Area, {"size": (2, 2), "is_round": True}, 1 / (5 * np.pi)),
        (Sun, {}, 1),
        (Sun, {"angle": 0.3}, 1),
    ],
)
def test_a_lamp_two_metres_above_a_floor(kind, shape, irradiance):
    lamp = kind(name="Lamp", transform=placed((0, 0, 2)), power=WHITE, **shape)
    assert picture(Scene([FLOOR], [lamp]), DOWN).mean() == pytest.approx(0.5 * irradiance / np.pi, rel=0.005)


@pytest.mark.parametrize("degrees", [0, 45, 75])
@pytest.mark.parametrize("ior", [1.33, 2.4])
def test_a_slab_and_a_pane_obey_fresnel(ior, degrees):
    once = reflectance(np.cos(np.radians(degrees)), ior)
    for window in (thing(SLAB, glass(ior)), thing(level(50, 1), Material("", (Pane(ior=ior),)))):
        seen = picture(Scene([window, GLOW]), slanted(degrees), 512).mean()
        assert seen == pytest.approx((1 - once) / (1 + once), rel=0.005)


@pytest.mark.parametrize("degrees", [0, 60])
def test_absorption_follows_the_refracted_ray(degrees):
    once = reflectance(np.cos(np.radians(degrees)), 1.5)
    kept = np.exp(-2 * 0.5 / np.sqrt(1 - (np.sin(np.radians(degrees)) / 1.5) ** 2))
    seen = picture(Scene([thing(SLAB, glass(absorption=grey(2.0))), GLOW]), slanted(degrees), 512).mean()
    assert seen == pytest.approx((1 - once) ** 2 * kept / (1 - (once * kept) ** 2), rel=0.005)


@pytest.mark.parametrize(("degrees", "is_open"), [(47.5, True), (49.5, False)])
def test_the_sky_ends_at_the_critical_angle(degrees, is_open):
    scene = Scene([thing(level(50, 2), glass(1.333)), thing(level(50), matte(0.0))], world=World(WHITE))
    seen = picture(scene, parallel((0, 0, 1), (np.tan(np.radians(degrees)), 0, 2), half=0.1)).mean()
    assert (seen > 0.5) if is_open else (seen == 0)


@pytest.mark.parametrize("nanometres", [450, 650])
def test_each_wavelength_takes_its_own_index(nanometres):
    """A slab moves the edge of a slanting beam by t (tan i - tan r)."""
    sun = Sun(name="Sun", transform=placed((-1, 0, 1)), power=WHITE, spectrum=Line(nanometres))
    shade = thing(panel((-50, -50, 1.6), (48.4, 0, 0), (0, 100, 0)), matte(0.0))
    scene = Scene([FLOOR, thing(SLAB, glass(1.7, 8)), shade], [sun])
    inside = np.arcsin(0.5**0.5 / Cauchy(1.7, 8)(nanometres))
    edge = -0.5 * (1 - np.tan(inside))
    strip = picture(scene, parallel((edge, 0, 0.5), (edge, 0, 0), 0.02, 32), 256, max_bounces=2)
    strip = strip.max(2).mean(0)
    assert strip.mean() / strip[-8:].mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(("quarters", "reflected"), [(1, 0), (2, 0.04)])
def test_a_quarter_wave_film_cancels_the_reflection(quarters, reflected):
    film = ThinFilm(quarters * 550 / 4 / 1.5**0.5, 1.5**0.5)
    sun = Sun(name="Sun", transform=placed((0, 0, 1)), power=WHITE, spectrum=Line(550), angle=0.2)
    coated, mirror = (
        picture(Scene([thing(level(1), Material("", (lobe,)))], [sun]), DOWN, 512).sum()
        for lobe in (Coat(WHITE, 1.0, 0.0, 1.5, (), film=film), Metal(WHITE, WHITE))
    )
    assert coated / mirror == pytest.approx(reflected, abs=0.0005)


def test_a_blackbody_has_its_colour_and_the_luminance_of_white():
    sun = Sun(name="Sun", transform=placed((0, 0, 1)), power=grey(2 * np.pi), spectrum=Blackbody(2856))
    to_xyz = [(0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505)]
    xyz = to_xyz @ picture(Scene([FLOOR], [sun]), DOWN).mean((0, 1))
    np.testing.assert_allclose([*xyz[:2] / xyz.sum(), xyz[1]], (0.4476, 0.4074, 1), atol=0.005)  # CIE A


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("WATER", {404.7: 1.3432, 589.3: 1.3334, 706.5: 1.3304}),
        ("SEA_WATER", {589.3: 1.3394}),
        ("ICE", {450: 1.3157, 550: 1.3110, 650: 1.3080}),
        ("FUSED_SILICA", {404.7: 1.4696, 587.6: 1.4585, 706.5: 1.4551}),
        ("N_BK7", {404.7: 1.5302, 486.1: 1.5224, 587.6: 1.5168, 656.3: 1.5143}),
        ("F2", {404.7: 1.6506, 486.1: 1.6321, 587.6: 1.6200, 656.3: 1.6150}),
        ("SF11", {435.8: 1.8252, 486.1: 1.8065, 587.6: 1.7847, 656.3: 1.7760}),
        ("ACRYLIC", {486.1: 1.497, 587.6: 1.4906}),
        ("SAPPHIRE", {404.7: 1.7858, 546.1: 1.7708, 706.5: 1.7630}),
        ("DIAMOND", {486.1: 2.4355, 589.3: 2.4173, 656.3: 2.4099}),
    ],
)
def test_presets_have_their_published_indices(name, published):
    np.testing.assert_allclose(PRESETS[name](np.array(list(published))), list(published.values()), atol=4e-4)


def test_a_custom_glass_has_the_index_and_abbe_number_asked_for():
    assert (Cauchy(1.62, 36)(587.56), abbe_number(Cauchy(1.62, 36))) == pytest.approx((1.62, 36))


@pytest.mark.parametrize(("radius", "column"), [(1e-5, 10), (5e-5, 4), (1e-4, 17)])
def test_rain_agrees_with_mie_theory(radius, column):
    """Between tabulated radii too. The table leaves out the diffraction peak, so shapes are compared."""
    nanometres, steps = 380 + 16 * column, np.arange(600, 760, 4)  # from 120° to 152°: both bows
    cosines, index = np.cos(np.pi * (steps + 0.5) / 900), PRESETS["WATER"](nanometres)
    sizes = 2e9 * np.pi * radius / nanometres * np.exp(SIZE_SPREAD * norm.ppf((np.arange(61) + 0.5) / 61))
    theory = sum(miepython.i_unpolarized(index, size, cosines, norm="wiscombe") for size in sizes)
    table = build_rain(radius)["phase"][steps, column]
    assert abs(table / table.sum() - theory / theory.sum()).sum() < 0.06


def test_the_sun_makes_two_bows_with_a_dark_band_between():
    shower = Material("Rain", medium=Medium(scattering=grey(0.01), drop_radius=5e-4))
    sun = Sun(name="Sun", transform=placed((0, -1, 0)), power=WHITE)
    scene = Scene([thing(box((-30, 10, -30), (30, 12, 30)), shower)], [sun])
    pixels = picture(scene, looking((0, 0, 0), (1, 1, 0), 24, 96, border=(0, 46, 96, 4)), 512).mean(0)
    degrees = 45 + np.degrees(np.arctan(np.tan(np.radians(12)) * np.linspace(-1, 1, 193)[1::2]))
    (red, _, blue), (outer_red, _, outer_blue) = (
        degrees[np.where(part[:, None], pixels, 0).argmax(0)] for part in (degrees < 46, degrees > 46)
    )
    assert (red, blue, outer_red, outer_blue) == pytest.approx((42, 40.7, 51, 53), abs=0.6)
    assert pixels[abs(degrees - 46) < 2].mean() < 0.2 * pixels[degrees < 39].mean()
