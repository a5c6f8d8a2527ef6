"""Renders repeat, stream, stop, and refuse what is past a limit."""

import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from cardioid.engine import Bulb, Mesh, Object, Scene, SceneError, Session, Settings, World
from cardioid.engine.render import progressive, session
from cardioid.engine.render.photons import budget
from tests.engine.helpers import WHITE, develop, glass, grey, looking, matte, picture, placed, sphere, thing
from tools.shapes import ball, level

BULB = Bulb(name="Bulb", transform=placed((1, 0, 3)), power=grey(100.0), radius=0.05)
SCENE = Scene([thing(level(2), matte(0.6)), sphere((0, 0, 0.6), 0.5, glass(1.5, 30))], [BULB])
CAMERA = looking((0, -3, 2), pixels=48)


def test_a_seed_gives_one_picture_on_any_number_of_threads():
    first, again, other = (
        picture(SCENE, CAMERA, 24, seed=seed, threads=threads) for seed, threads in ((5, 1), (5, 3), (6, 1))
    )
    assert (first == again).all()
    assert (first != other).mean() > 0.3


def test_a_border_is_a_cut_from_the_whole_frame():
    scene = replace(SCENE, objects=[SCENE.objects[0], sphere((0, 0, 0.6), 0.5, matte(0.5))])
    part = picture(scene, replace(CAMERA, border=(8, 20, 30, 11)), 8)
    np.testing.assert_allclose(part, picture(scene, CAMERA, 8)[20:31, 8:38], atol=1e-3)


def test_a_render_can_be_looked_at_and_left_half_way():
    steps = Session(SCENE).render(CAMERA, Settings(samples=1 << 20))
    progress = next(step for step in steps if step.samples >= 8)
    steps.close()
    assert 0 < progress.share < 1 and progress.seconds_left > 0
    assert np.median(progress.film.pixels()[..., :3]) == pytest.approx(
        np.median(picture(SCENE, CAMERA)), rel=0.05
    )


def test_a_time_limit_still_gives_each_pixel_a_sample():
    pixels = picture(Scene(world=World(WHITE)), looking((0, 0, 1), pixels=700), 1 << 20, time_limit=1e-6)
    assert pixels.mean(-1).min() > 0.5


def test_a_time_limit_lets_the_light_paths_of_a_sample_end(monkeypatch):
    """Or the casters that they had reached would have brighter caustics than the rest."""
    monkeypatch.setattr(progressive, "STEP_SECONDS", 1e-5)
    monkeypatch.setattr(budget, "FEWEST_PATHS", 4096)
    for step in Session(SCENE).render(CAMERA, Settings(samples=99, time_limit=1e6)):
        if step.samples >= 2 and step.film.splats.iterations % 1:
            monkeypatch.setattr(session, "time", SimpleNamespace(perf_counter=lambda: 1e12))
    assert (step.share, step.samples, step.film.splats.iterations) == (1, 2, 3)


def test_an_empty_scene_is_black():
    assert picture(Scene(), CAMERA).max() == 0


def test_broken_triangles_and_flattened_copies_are_left_out():
    points, triangles = level(2)
    points = np.vstack([points, [np.nan] * 3, [np.inf] * 3])
    broken = thing(
        (points, np.vstack([triangles, (0, 1, 4), (0, 5, 2), (1, 1, 2)])), matte(0.6), name="Floor"
    )
    flat = thing(ball((0, 0, 1), 1), matte(0.5), name="Ball", transforms=np.diag([0.0, 0, 0, 1])[None])
    session = Session(Scene([broken, flat], [BULB]))
    pixels = develop(session, CAMERA)[..., :3]
    np.testing.assert_allclose(pixels, picture(Scene(SCENE.objects[:1], [BULB]), CAMERA), atol=1e-3)
    assert sorted(warning.split('"')[1] for warning in session.warnings) == ["Ball", "Floor"]


def copies(row, count):
    return np.broadcast_to(row, (count, *np.shape(row)))


@pytest.mark.parametrize(
    ("objects", "camera", "samples", "limit"),
    [
        ([], looking((0, 0, 1), pixels=20_000), 1, "134,217,728"),
        ([], CAMERA, 1 << 30, "16,777,216"),
        (
            [Object("Huge", Mesh(np.eye(3), copies([0, 1, 2], 60_000_000)), [matte(1.0)])],
            CAMERA,
            1,
            "50,000,000",
        ),
        ([thing(level(1), matte(1.0), transforms=copies(np.eye(4), 30_000_000))], CAMERA, 1, "20,000,000"),
    ],
)
def test_input_past_a_limit_is_refused(objects, camera, samples, limit):
    with pytest.raises(SceneError, match=limit):
        picture(Scene(objects), camera, samples)


def test_the_engine_does_not_import_blender():
    code = "import sys, cardioid.engine; sys.exit('bpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_render_parses_no_python(monkeypatch):
    """numpy does so for a dtype like "8f4". Before Python 3.11.8, two threads at it may raise SystemError."""
    first = picture(SCENE, CAMERA, 1)  # which loads the tables
    with monkeypatch.context() as patch:
        patch.delattr("ast.parse")
        again = picture(SCENE, CAMERA, 1)
    assert (first == again).all()
