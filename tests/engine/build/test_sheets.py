"""An open sheet of glass is taken for a pane or for water, and a doubtful guess is named."""

from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import Material, Mesh, Object, Pane, Rays, Scene, Session, Sun
from cardioid.engine.build.media.sheets import AS_LIQUID, AS_PANE
from tests.engine.helpers import develop, glass, grey, looking, matte, picture, placed, reflectance, thing
from tools.shapes import box, inside_out, lathe, level, panel

UPRIGHT = panel((0, -9, 0), (0, 18, 0), (0, 0, 9))
TILTED = panel((0, -1, 0), (0, 2, 0), (-1, 0, 1))
CURVED = lathe([(1, 0), (1, 0.5)], 12)
WINDOW, POOL = (replace(glass(ior), has_shadow_trick=True) for ior in (1.5, 1.33))


@pytest.mark.parametrize(
    ("item", "is_pane", "doubt"),
    [
        (thing(UPRIGHT, glass()), True, None),
        (thing(UPRIGHT, glass(1.33)), True, None),
        (thing(level(1), glass(), transforms=placed((1, 0, 0))[None]), True, None),
        (thing(level(1), WINDOW), True, None),
        (thing(inside_out(level(1)), WINDOW), True, None),
        (thing(CURVED, WINDOW), True, None),
        (thing(level(1), glass(), visibility=Rays.ALL & ~Rays.SHADOW), True, None),
        (thing(TILTED, glass()), True, AS_PANE),
        (thing(level(1), glass(1.33)), False, None),
        (thing(level(1), glass(1.33), transforms=np.diag([-1.0, 1, 1, 1])[None]), False, None),
        (thing(level(1), POOL), False, None),
        (thing(UPRIGHT, glass(is_liquid=True)), False, None),
        (thing(level(1), glass()), False, AS_LIQUID),
        (thing(inside_out(level(1)), glass(1.33)), False, AS_LIQUID),
        (thing(CURVED, glass()), False, AS_LIQUID),
        (thing(box((0, 0, 0), (1, 0.01, 1)), WINDOW), False, None),
    ],
)
def test_the_guess(item, is_pane, doubt):
    session = Session(Scene([item]))
    develop(session, looking((0, 0, 5), pixels=1), samples=1)
    assert (len(session._built(0).result()[0]["volumes"]["bodies"]) == 1) == is_pane
    assert session.warnings == [f'Object "Thing" {doubt}'] * bool(doubt)


SUN = Sun(name="Sun", transform=placed((1, 0, 1)), power=grey(np.pi))
INDOORS = looking((-1, 0, 0.5), (-1, 0, 0), 5)
ONCE = reflectance(0.5**0.5, 1.5)
SUNLIT = 0.01 * 0.5**0.5 * (1 - ONCE) / (1 + ONCE)


@pytest.mark.parametrize("shape", [UPRIGHT, inside_out(UPRIGHT)], ids=["facing out", "facing in"])
def test_the_sun_goes_straight_through_a_window_of_one_face(shape):
    found, ticked = (
        picture(Scene([thing(level(9), matte(0.01)), thing(shape, each)], [SUN]), INDOORS)
        for each in (glass(), Material("Thin", (Pane(),)))
    )
    assert found.mean() == pytest.approx(SUNLIT, rel=0.01) == ticked.mean()


def test_a_room_is_not_filled_with_the_glass_of_its_one_window():
    points, triangles = box((-3, -2, 0), (0, 2, 3))
    slots = (points[triangles][..., 0] == 0).all(1).astype(int)
    room = Object("Room", Mesh(points, triangles, slots=slots), [matte(0.01), glass()])
    assert picture(Scene([room], [SUN]), INDOORS).mean() == pytest.approx(SUNLIT, rel=0.01)
