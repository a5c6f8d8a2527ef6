"""The `cardioid` command, each time in a process of its own."""

import signal
import subprocess
import sys

import bpy
import pytest

from tests.addon.helpers import stage
from tests.command.commands import (
    cardioid,
    cluster,
    line,
    needs_signals,
    ranges_in,
    read_exr,
    running,
    stop_signals,
    wait_until,
)
from tools import studio


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    scene = stage(samples=4)
    scene.render.engine, scene.frame_end = "BLENDER_WORKBENCH", 2
    scene.cardioid.pixel_filter_type = "BOX"  # which shares no samples, so pieces add up to the whole exactly
    for frame in (1, 2):
        studio.assign(scene.objects["Ball"], location=(frame - 1, 0, 0)).keyframe_insert(
            "location", frame=frame
        )
    bpy.ops.object.text_add(location=(0, 0, 0.1))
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
        (None, "out.png", ["--scheduler", "no such://thing"], "cannot be reached"),
        (None, "out.doc", [], "must end in"),
        (None, "out.png", ["--scene", "Other"], 'no scene "Other"'),
        (None, "out.png", ["--scene", "Bare"], '"Bare" has no camera'),
        (None, "out.png", ["--size", "60000x60000"], "134,217,728"),
        (None, "out.png", ["--samples", "0"], "--samples"),
    ],
)
def test_a_failure_names_its_cause_and_writes_nothing(file, tmp_path, source, output, options, message):
    if "--scheduler" in options:
        pytest.importorskip("distributed")
    (tmp_path / "junk.blend").write_bytes(b"not a scene")
    result = cardioid(tmp_path / source if source else file, "-o", tmp_path / output, *options)
    assert result.returncode > 0 and "Traceback" not in result.stderr
    assert message in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["junk.blend"]


def variant(file, folder, change):
    bpy.ops.wm.open_mainfile(filepath=str(file))
    change(bpy.context.scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "variant.blend"), copy=True)
    return folder / "variant.blend"


def with_everything(scene):
    scene.render.use_motion_blur, scene.cardioid.motion_steps = True, 2
    scene.objects["Floor"].is_shadow_catcher = scene.view_layers[0].use_pass_z = True
    scene.view_layers.new("Second")


@pytest.mark.parametrize("change", [bool, with_everything])
def test_an_archive_gives_the_picture_of_its_file(file, tmp_path, change):
    file, archive = variant(file, tmp_path, change), tmp_path / "new" / "ball é.cardioid"
    assert cardioid(file, "-o", archive, "--frames", "all", command="export").returncode == 0
    assert cardioid(archive, "-o", tmp_path / "archived#.exr", "--size", "30x40").returncode == 0
    assert cardioid(file, "-o", tmp_path / "direct.exr", "--frames", 2, "--size", "30x40").returncode == 0
    channels, expected = read_exr(tmp_path / "archived2.exr"), studio.read_image(tmp_path / "direct.exr")
    assert channels["RGBA"] == pytest.approx(expected, rel=2e-3, abs=1e-3)
    assert ({"Depth.Z", "Scene.Second"} <= set(channels)) == (change is with_everything)


def test_resuming_adds_samples_to_a_finished_image_of_the_same_scene(file, tmp_path):
    output, checkpoint = tmp_path / "ball.png", tmp_path / "ball.png.checkpoint"
    assert cardioid(file, "-o", output).returncode == 0
    result = cardioid(file, "-o", output, "--samples", 10, "--resume")
    assert "10 samples, 4 of them from" in result.stdout and "Error" not in result.stdout + result.stderr
    assert ranges_in(checkpoint) == [(0, 4), (4, 6)]
    before = output.read_bytes(), checkpoint.read_bytes()
    result = cardioid(file, "-o", output, "--frames", 2, "--resume")
    assert result.returncode == 1 and f'"{checkpoint}" is for another scene' in result.stderr
    assert (output.read_bytes(), checkpoint.read_bytes()) == before


def sharing(scene):
    studio.assign(scene.render, engine="CARDIOID", use_overwrite=False, use_placeholder=True)
    scene.frame_end = 3


@pytest.mark.parametrize("by", ["blender", "command"])
def test_frames_that_another_machine_has_made_or_claimed_are_left(file, tmp_path, by):
    file, frames = variant(file, tmp_path, sharing), [tmp_path / f"f{frame}.png" for frame in (1, 2, 3)]
    frames[0].write_bytes(b"finished")
    frames[1].touch()
    if by == "command":
        assert cardioid(file, "-o", tmp_path / "f#.png", "--frames", "all").returncode == 0
    else:
        bpy.context.scene.render.filepath = str(tmp_path / "f#")
        bpy.ops.render.render(animation=True)
    assert [path.read_bytes()[1:4] for path in frames] == [b"ini", b"", b"PNG"]


def test_a_cluster_gives_blender_the_samples_to_finish(file, tmp_path):
    with cluster(tmp_path, 1) as (address, _):
        options = "--frames", "all", "--samples", 32
        assert cardioid(file, "-o", tmp_path / "far#.png", *options, "--scheduler", address).returncode == 0
    assert cardioid(file, "-o", tmp_path / "near#.png", *options).returncode == 0
    for frame in (1, 2):
        far, near = (studio.read_image(tmp_path / f"{name}{frame}.png") for name in ("far", "near"))
        assert far == pytest.approx(near, abs=1.1 / 255)


def test_stereo_gives_both_eyes_and_is_then_finished(file, tmp_path):
    file = variant(file, tmp_path, lambda scene: studio.assign(scene.render, use_multiview=True))
    options = "-o", tmp_path / "out" / "f#.png", "--frames", 1, "--resume"
    assert cardioid(file, *options).returncode == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["f1_L.png", "f1_R.png"]
    assert "skipped" in cardioid(file, *options).stdout


def test_a_multilayer_file_keeps_its_passes(file, tmp_path):
    def change(scene):
        if bpy.app.version >= (5, 0):
            scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
        scene.render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
        scene.view_layers[0].use_pass_z = True

    assert cardioid(variant(file, tmp_path, change), "-o", tmp_path / "a.exr").returncode == 0
    assert b"Depth.Z" in (tmp_path / "a.exr").read_bytes()


@needs_signals
@stop_signals
def test_a_signal_keeps_the_samples_and_frees_the_frame(file, tmp_path, stop):
    file, checkpoint = variant(file, tmp_path, sharing), tmp_path / "out" / "1.png.checkpoint"
    job = "-o", tmp_path / "out" / "#.png", "--frames", 1
    options = "--samples", 9999999, "--checkpoint-every", 1
    with running(line("cardioid", "render", file, *job, *options, has_bpy=True)) as (command,):
        wait_until(checkpoint.exists)
        checkpoint.unlink()
        command.send_signal(stop)
        assert command.wait(60) == 128 + stop
    assert list(checkpoint.parent.iterdir()) == [checkpoint] and ranges_in(checkpoint)[0][1] > 0
    assert "Saved" in cardioid(file, *job).stdout


SIGNALLED_IN = """
import signal, sys, bpy
from cardioid.addon import final_render
from cardioid.command import main, outputs

def signalling(*arguments, function={0}, **named):
    signal.raise_signal(signal.SIGTERM)
    return function(*arguments, **named)

{0} = signalling
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("step", "left"),
    [
        ("final_render.export_settings", []),
        ("final_render.final_denoiser", ["1.png.checkpoint"]),
        ("outputs.is_whole", ["1.png"]),
        ("outputs.Outputs.claim", []),
    ],
)
def test_sigterm_at_any_step_loses_nothing(file, tmp_path, step, left):
    def change(scene):
        sharing(scene)
        scene.cardioid.use_denoising = True

    job = "render", variant(file, tmp_path, change), "-o", tmp_path / "out" / "#.png", "--frames", "all"
    whole = [sys.executable, "-c", SIGNALLED_IN.format(step), *job]
    assert subprocess.run(whole, timeout=300, check=False).returncode == 128 + signal.SIGTERM
    assert {path.name: path.stat().st_size > 0 for path in (tmp_path / "out").iterdir()} == dict.fromkeys(
        left, True
    )
    if "1.png.checkpoint" in left:
        assert ranges_in(tmp_path / "out" / left[0]) == [(0, 4)]
