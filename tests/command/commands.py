"""The `cardioid` command and a Dask cluster, as processes of their own; and the faults that they meet."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager

import OpenEXR
import pytest

WITHOUT_BPY = "import runpy, sys; sys.modules['bpy'] = None; runpy.run_module('{}', run_name='__main__')"
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal one process")
stop_signals = pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)


def line(module, *arguments, has_bpy=False):
    start = ("-m", module) if has_bpy else ("-c", WITHOUT_BPY.format(module))
    return [sys.executable, *start, *map(str, arguments)]


def cardioid(file, *arguments, command="render"):
    """Only a .blend file is given bpy."""
    whole = line("cardioid", command, file, *arguments, has_bpy=file.suffix == ".blend")
    in_utf8 = dict(env=os.environ | {"PYTHONIOENCODING": "utf-8"}, encoding="utf-8", errors="replace")
    return subprocess.run(whole, capture_output=True, timeout=300, check=False, **in_utf8)


@contextmanager
def full_disk(room):
    """No file can grow past so many bytes, in this process or in one that it starts."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on the size of files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def running(*commands):
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@contextmanager
def cluster(folder, workers):
    """On loopback. It gives the scheduler's address and the workers' processes."""
    pytest.importorskip("distributed")
    note = folder / "scheduler.json"
    shared = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with running(line("distributed.cli.dask_scheduler", *shared, "--port", 0, "--scheduler-file", note)):
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        own = "--nthreads", 1, "--no-nanny", "--local-directory", folder
        with running(*[line("distributed.cli.dask_worker", address, *shared, *own)] * workers) as processes:
            yield address, processes


def read_exr(path):
    return {name: channel.pixels for name, channel in OpenEXR.File(str(path)).channels().items()}


def ranges_in(checkpoint):
    """The first sample and the count of each take."""
    with zipfile.ZipFile(checkpoint) as file:
        (shot,) = json.loads(file.read("cardioid.json"))["shots"].values()
    return sorted((first, samples) for _, _, first, samples, _ in shot["takes"])
