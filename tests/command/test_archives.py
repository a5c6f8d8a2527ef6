"""Long renders from archives, with no bpy: killed and resumed, or spread over a cluster."""

import socket
import subprocess
import time
from dataclasses import replace

import numpy as np
import pytest

from cardioid.command import compare
from cardioid.engine import Settings
from cardioid.engine.jobs.archive import Rules, write_archive
from cardioid.engine.jobs.shot import Moment, Shot
from tests.command.commands import (
    cardioid,
    cluster,
    full_disk,
    line,
    needs_signals,
    ranges_in,
    read_exr,
    running,
    stop_signals,
    wait_until,
)
from tests.engine.device.simulated_gpu import scene
from tests.engine.helpers import blocks, looking

SAMPLES = 256


def archive_in(folder, frames=(1,), rules=Rules(), **settings):  # noqa: B008
    shot = Shot("Shot", Settings(**settings), [Moment(scene(), looking((0, -4, 3), (0, 0, 0.4), 40, 48))])
    write_archive(folder / "scene.cardioid", [(frame, [shot]) for frame in frames], rules)
    return folder / "scene.cardioid"


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    """With two seeds."""
    folder, pictures = tmp_path_factory.mktemp("whole"), []
    for seed in (0, 1):
        assert (
            cardioid(archive_in(folder, samples=SAMPLES, seed=seed), "-o", folder / "a.exr").returncode == 0
        )
        pictures.append(read_exr(folder / "a.exr")["RGBA"])
    return pictures


def assert_whole(output, uninterrupted):
    """Each sample is there once, and the picture is as near to the uninterrupted one as another seed's."""
    takes = ranges_in(f"{output}.checkpoint")
    assert len(takes) > 1
    assert [first + index for first, count in takes for index in range(count)] == list(range(SAMPLES))
    pixels, (expected, other) = read_exr(output)["RGBA"], uninterrupted
    assert abs(pixels - expected).mean() < 1.25 * abs(other - expected).mean()
    assert blocks(pixels, 2) == pytest.approx(blocks(expected, 2), rel=0.02)


def test_a_killed_render_resumes(tmp_path, uninterrupted):
    archive, output = archive_in(tmp_path, samples=SAMPLES), tmp_path / "a.exr"
    checkpoint = tmp_path / "a.exr.checkpoint"
    with running(line("cardioid", "render", archive, "-o", output, "--checkpoint-every", 0.05)):
        wait_until(lambda: checkpoint.exists() and ranges_in(checkpoint)[0][1] > 20)
    assert not output.exists()
    assert cardioid(archive, "-o", output, "--resume").returncode == 0
    assert_whole(output, uninterrupted)


def test_a_cluster_outlives_a_worker(tmp_path, uninterrupted):
    archive, output = archive_in(tmp_path, samples=SAMPLES), tmp_path / "a.exr"
    distributed = pytest.importorskip("distributed")
    with cluster(tmp_path, 2) as (address, workers), distributed.Client(address) as client:
        client.wait_for_workers(2)
        options = "--scheduler", address, "--checkpoint-every", 0.01
        with running(line("cardioid", "render", archive, "-o", output, *options)) as (command,):

            def are_both_busy():
                return all("render_range" in str(keys) for keys in client.processing().values())

            wait_until(lambda: (tmp_path / "a.exr.checkpoint").exists() and are_both_busy())
            workers[0].kill()
            assert command.wait(200) == 0
    assert_whole(output, uninterrupted)


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_never_answers_is_given_up(tmp_path, listens):
    pytest.importorskip("distributed")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address, started = "tcp://{}:{}".format(*silent.getsockname()), time.monotonic()
        result = cardioid(archive_in(tmp_path), "-o", tmp_path / "a.exr", "--scheduler", address)
    assert result.returncode == 1 and f'"{address}" cannot be reached' in result.stderr.splitlines()[-1]
    assert time.monotonic() - started < 30


def test_a_resumed_animation_skips_what_is_finished_and_takes_over_placeholders(tmp_path):
    archive = archive_in(tmp_path, (1, 2, 3), Rules(False, True), samples=1)
    (tmp_path / "1.exr").write_bytes(b"finished")
    (tmp_path / "2.exr").touch()
    assert cardioid(archive, "-o", tmp_path / "#.exr", "--resume").returncode == 0
    assert (tmp_path / "1.exr").read_bytes() == b"finished"
    assert np.array_equal(*(read_exr(tmp_path / f"{frame}.exr")["RGBA"] for frame in (2, 3)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1.exr", "2.exr", "3.exr", archive.name]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "a.png"], ".exr"), (["--frames", "1..3"], "no frame 3"), (["--device", "cuda"], "CUDA needs")],
)
def test_a_refusal_leaves_no_placeholder(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    archive = archive_in(tmp_path, (1, 2), Rules(False, True))
    result = cardioid(archive, "-o", "a.exr", *options)
    assert result.returncode == 1 and message in result.stderr and len(result.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [archive]


def test_the_comparison_tells_a_difference_from_noise(tmp_path, monkeypatch, capsys):
    timed = compare._timed

    def too_bright(session, camera, settings):
        pixels, _ = timed(session, camera, replace(settings, device="CPU"))
        return (pixels * 1.5, 0.5) if settings.device == "CUDA" else (pixels, 2.0)

    monkeypatch.setattr(compare, "_timed", too_bright)
    compare.print_comparison([archive_in(tmp_path)], 32)
    *row, difference, noise = capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    assert row == ["scene", "2.00", "0.50", "4.0", "+50.00%"] and float(difference) > float(noise) > 0


def test_a_scheduler_that_dies_midway_is_reported_in_a_line(tmp_path):
    options = "-o", tmp_path / "a.exr", "--checkpoint-every", 0.01
    with cluster(tmp_path, 1) as (address, _):
        whole = line(
            "cardioid", "render", archive_in(tmp_path, samples=99999), *options, "--scheduler", address
        )
        command = subprocess.Popen(whole, stderr=subprocess.PIPE, text=True)
        wait_until((tmp_path / "a.exr.checkpoint").exists)
    message = command.communicate(timeout=60)[1]
    assert command.returncode == 1 and "--resume" in message and "Traceback" not in message


def sharing_job(folder, *options, **settings):
    """The command for two frames that leave placeholders. It saves no checkpoint unless it is stopped."""
    archive = archive_in(folder, (1, 2), Rules(False, True), **settings)
    return line(
        "cardioid", "render", archive, "-o", folder / "out" / "#.exr", "--checkpoint-every", 999, *options
    )


@needs_signals
def test_sigterm_while_compiling_leaves_no_placeholder(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path / "kernels"))
    with running(sharing_job(tmp_path)) as (command,):
        wait_until((tmp_path / "kernels").exists)
        assert (tmp_path / "out" / "1.exr").exists()
        command.terminate()
        assert command.wait(30) == 143
    assert not list((tmp_path / "out").iterdir())


@needs_signals
@stop_signals
def test_a_signal_keeps_what_a_cluster_has_delivered(tmp_path, stop):
    distributed, checkpoint = pytest.importorskip("distributed"), tmp_path / "out" / "1.exr.checkpoint"
    with cluster(tmp_path, 1) as (address, _), distributed.Client(address) as client:
        takes = set()

        def has_a_take_returned():
            """A worker has two in flight, so a third is sent only once the first is in."""
            takes.update(
                key for keys in client.processing().values() for key in keys if "render_range" in key
            )
            return len(takes) > 2

        with running(sharing_job(tmp_path, "--scheduler", address, samples=99999)) as (command,):
            wait_until(has_a_take_returned)
            command.send_signal(stop)
            assert command.wait(30) == 128 + stop
    assert list(checkpoint.parent.iterdir()) == [checkpoint] and ranges_in(checkpoint)[0][1] > 0


def test_a_frame_skipped_for_its_placeholder_is_warned_of(tmp_path):
    (tmp_path / "1.exr").touch()
    archive = archive_in(tmp_path, (1,), Rules(False, True))
    result = cardioid(archive, "-o", tmp_path / "#.exr", "--frames", 1)
    assert "empty placeholder" in result.stderr and "--resume" in result.stderr


def test_a_full_disk_fails_the_command_and_loses_no_earlier_image(tmp_path):
    archive, output = archive_in(tmp_path, samples=1), tmp_path / "a.exr"
    output.write_bytes(b"earlier")
    with full_disk(1000):
        result = cardioid(archive, "-o", output)
    assert result.returncode == 1 and "Saved" not in result.stdout
    assert f'"{output}" could not be saved' in result.stderr.splitlines()[-1]
    assert sorted(tmp_path.iterdir()) == [output, archive] and output.read_bytes() == b"earlier"
