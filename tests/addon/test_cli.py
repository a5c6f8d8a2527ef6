"""The `cardioid` command, each time in a process of its own."""

import subprocess
import sys

import bpy
import pytest

from tests.addon.helpers import stage
from tools import studio


def cardioid(*arguments):
    command = [sys.executable, "-m", "cardioid.addon.cli", "render", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    scene = stage(samples=4)
    scene.render.engine, scene.frame_end = "BLENDER_WORKBENCH", 2
    for frame in (1, 2):
        studio.assign(scene.objects["Ball"], location=(frame - 1, 0, 0)).keyframe_insert(
            "location", frame=frame
        )
    bpy.data.scenes.new("Bare")
    path = tmp_path_factory.mktemp("scènes #1") / "a ball.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def test_a_still(file, tmp_path):
    before, output = file.read_bytes(), tmp_path / "new folder" / "{ball}.png"
    assert (
        cardioid(file, "-o", output, "--size", "20x10", "--samples", 9999999, "--time-limit", 0.2).returncode
        == 0
    )
    pixels = studio.read_image(output)
    assert pixels.shape == (10, 20, 4) and pixels[..., :3].std() > 0.03
    assert file.read_bytes() == before


def test_frames(file, tmp_path):
    assert cardioid(file, "-o", tmp_path / "ball_##.exr", "--frames", "all").returncode == 0
    first, second = (studio.read_image(tmp_path / f"ball_0{frame}.exr") for frame in (1, 2))
    assert abs(first - second).mean() > 0.01


@pytest.mark.parametrize(
    ("source", "output", "options", "message"),
    [
        ("absent.blend", "out.png", [], "absent.blend"),
        ("junk.blend", "out.png", [], "junk.blend"),
        (None, "junk.blend/out.png", [], "junk.blend"),
        (None, "out.doc", [], "must end in"),
        (None, "out.png", ["--scene", "Other"], 'no scene "Other"'),
        (None, "out.png", ["--scene", "Bare"], '"Bare" has no camera'),
        (None, "out.png", ["--size", "60000x60000"], "134,217,728"),
        (None, "out.png", ["--samples", "0"], "--samples"),
    ],
)
def test_a_failure_names_its_cause_and_writes_nothing(file, tmp_path, source, output, options, message):
    (tmp_path / "junk.blend").write_bytes(b"not a scene")
    result = cardioid(tmp_path / source if source else file, "-o", tmp_path / output, *options)
    assert result.returncode > 0 and "Traceback" not in result.stderr
    assert message in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["junk.blend"]
