"""No input crashes a kernel: what cannot be rendered is refused, or left out with a warning."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cardioid.engine import (
    Area,
    Bulb,
    Material,
    Mesh,
    Object,
    Scene,
    SceneError,
    Session,
    Settings,
    Sun,
    World,
)
from cardioid.engine.render.session import DROPPED
from tests.engine.helpers import WHITE, develop, glass, grey, looking, matte, picture, placed, sphere, thing
from tools.shapes import ball, box, level

BULB = Bulb(name="Bulb", transform=placed((1, 0, 3)), power=grey(100.0), radius=0.05)
FLOOR = thing(level(2), matte(0.6), name="Floor")
SCENE = Scene([FLOOR, sphere((0, 0, 0.6), 0.5, glass())], [BULB])
CAMERA = looking((0, -3, 2))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (dict(transform=placed((0, 0, 1e22))), "place"),
        (dict(transform=np.diag([0.0, 1, 1, 1])), "scale of zero"),
        (dict(aperture=(np.inf, np.inf)), "aperture"),
        (dict(aperture=(0.1, 0.1), blade_turn=np.nan), "aperture"),
        (dict(window=(0, 0, -1, 1)), "no angle of view"),
        (dict(window=(-1, np.inf, -1, 1)), "lens"),
        (dict(near=np.nan), "clipping"),
        (dict(far=np.nan), "clipping"),
        (dict(focus=np.nan), "focus"),
        (dict(size=(-4, -4)), "pixels a side"),
    ],
)
def test_an_impossible_camera_is_refused(changes, words):
    with pytest.raises(SceneError, match=words):
        picture(SCENE, replace(CAMERA, **changes), 1)


@pytest.mark.parametrize("width", [np.nan, np.inf, -1.0])
def test_an_impossible_filter_is_refused(width):
    with pytest.raises(SceneError, match="filter's width"):
        picture(SCENE, CAMERA, 1, filter_width=width)


@pytest.mark.parametrize(
    "item",
    [
        Object("Odd", Mesh(*level(1), slots=np.array([0, np.nan])), [matte(0.5)]),
        Object("Odd", Mesh(*level(1), slots=np.zeros(5)), [matte(0.5)]),
        Object("Odd", Mesh(*level(1), np.ones((4, 3)), np.zeros((1, 3))), [matte(0.5)]),
        Object("Odd", Mesh(*level(1)), []),
    ],
)
def test_an_impossible_object_is_refused_by_name(item):
    with pytest.raises(SceneError, match='"Odd"'):
        picture(Scene([item]), CAMERA, 1)


@pytest.mark.parametrize(
    "lamp",
    [
        replace(BULB, radius=np.inf),
        replace(BULB, spot=np.nan),
        Area(name="Bulb", transform=BULB.transform, power=WHITE, size=(1, np.nan)),
        Sun(name="Bulb", transform=BULB.transform, power=WHITE, angle=np.nan),
    ],
)
def test_a_lamp_of_impossible_size_is_left_out(lamp):
    session = Session(replace(SCENE, lamps=[lamp] * 20))
    assert develop(session, CAMERA, samples=1)[..., :3].max() == 0
    assert ['Lamp "Bulb" was left out' in warning for warning in session.warnings] == [True]


def test_a_copy_that_is_collapsed_to_a_line_is_left_out():
    """As under a turned parent of scale (1, 0, 0), in float32: no axis is zero, but all are parallel."""
    line = (placed((1, 2, 3)) @ np.diag([1.0, 0, 0, 1]) @ placed((3, -1, 2))).astype("f4")
    cube = thing(box((-1, -1, -1), (0, 0, 0)), matte(0.5), name="Cube")
    session = Session(Scene([replace(cube, transforms=np.stack([np.eye(4), line]))], world=World(WHITE)))
    expected = picture(Scene([cube], world=World(WHITE)), CAMERA)
    np.testing.assert_allclose(develop(session, CAMERA)[..., :3], expected, atol=0.01)
    assert '"Cube" was left out where its scale is zero' in session.warnings[0]


def test_a_needle_is_not_taken_for_a_collapsed_copy():
    needle = thing(box((-1, -1, -1), (1, 1, 1)), matte(0.0), transforms=np.diag([1e3, 1e-4, 1e-4, 1])[None])
    pixels = picture(
        Scene([needle], world=World(WHITE)), looking((0, -0.01, 0), degrees=2 * np.degrees(0.02))
    )
    assert pixels.mean() == pytest.approx(0.5, abs=0.02)


def test_triangles_with_no_area_need_no_warning():
    points, triangles = level(2)
    flawed = thing((points, np.vstack([triangles, (1, 1, 2)])), matte(0.6))
    assert (picture(Scene([flawed], [BULB]), CAMERA) == picture(Scene([FLOOR], [BULB]), CAMERA)).all()


def test_a_mesh_too_small_for_float32_is_named():
    speck = thing(ball((0, 0, 0), 1e-11, 2), matte(0.5), name="Speck")
    develop(session := Session(Scene([speck])), CAMERA, samples=1)
    assert '"Speck" has only triangles under a nanometre' in session.warnings[0]


def test_light_that_overflows_is_counted_and_warned_of():
    blinding = thing(level(2), Material("Blinding", emission=grey(3e38)), name="Flash")
    session = Session(Scene([sphere((9, 9, 9), 1, Material("", emission=WHITE)), blinding], [BULB]))
    *_, last = session.render(looking((0, 0, 1)), Settings(samples=2))
    assert last.film.non_finite_samples == 2 * 16 * 16 and session.warnings == [f'Object "Flash" {DROPPED}']
    assert np.isfinite(last.film.pixels()).all()


OVERRUNS = """
from typing import Annotated
import numpy as np
from cardioid.engine.device import Float4, Record, Resident, Table, entry

class Holder(Record):
    pointed: Table[float]
    in_place: Annotated[Table[float], 2]

@entry
def read(holder: Holder, given: Table[float], which: int, index: int) -> float:
    if which == 3:
        return Float4(1.0)[index]
    return given[index] if which == 0 else holder.pointed[index] if which == 1 else holder.in_place[index]

holder = Resident(Holder, pointed=np.ones(3, "f4"), in_place=1)
for which, length in enumerate((5, 3, 2, 4)):
    assert read(holder, np.ones(5, "f4"), which, length - 1) == 1
    for index in (-1, length):
        try:
            read(holder, np.ones(5, "f4"), which, index)
        except IndexError as error:
            print(error)
"""


def test_the_checked_build_finds_an_index_outside_any_kind_of_table(tmp_path):
    (script := tmp_path / "overruns.py").write_text(OVERRUNS)
    settings = os.environ | {"CARDIOID_CHECKED": "1", "CARDIOID_CACHE": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, script], env=settings, capture_output=True, text=True, check=True
    )
    expected = [
        ["Index", str(index), "is", "outside", "the", str(n)] for n in (5, 3, 2, 4) for index in (-1, n)
    ]
    assert [line.split()[:6] for line in result.stdout.splitlines()] == expected
