"""A render that overlaps a read-only callback leaves Blender's data writable.

Each overlap runs in its own process, since a failure leaves that process read-only for good. Overlaps are
skipped where each thread has its own flag, as in bpy 4.5.18 and 5.2.
"""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bpy
import pytest

import cardioid
from cardioid.addon import write_guard
from cardioid.addon.driver import driver
from cardioid.addon.render_engine import CardioidEngine
from cardioid.addon.write_guard import is_read_only
from tests.addon.helpers import stage

PATIENCE_SECONDS = 300  # the render may have to compile the kernels
# How long the callback gives an unguarded render to begin. A guarded one waits it out.
OVERLAP_SECONDS = 1


def in_read_only_callback(action):
    """Runs `action` in an operator's `poll`, which is read-only, as drawing is."""
    results = []

    class TEST_OT_callback(bpy.types.Operator):
        bl_idname, bl_label = "test.callback", "Callback"

        @classmethod
        def poll(cls, context):
            results.append(action())
            return True

    bpy.utils.register_class(TEST_OT_callback)
    bpy.ops.test.callback.poll()
    assert not is_read_only(), "Blender's data was left read-only"
    bpy.utils.unregister_class(TEST_OT_callback)
    return results[0]


def on_another_thread(action):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(action).result()


def overlap(order):
    """Renders on a second thread, as F12 does, and begins or ends the render during a callback."""
    cardioid.register()
    scene = stage(samples=1)
    is_ready, is_in_callback, has_begun, is_after_callback = (threading.Event() for _ in range(4))

    def hold_until_callback(*_):
        is_ready.set()
        assert is_in_callback.wait(PATIENCE_SECONDS)

    def hold_until_after_callback(_):
        has_begun.set()
        assert is_after_callback.wait(PATIENCE_SECONDS)

    def callback():
        is_in_callback.set()
        if order == "begins":
            has_begun.wait(OVERLAP_SECONDS)
        else:
            job.join(PATIENCE_SECONDS)

    if order == "begins":
        bpy.app.handlers.render_pre.append(hold_until_callback)
        driver.watch = hold_until_after_callback
    else:
        driver.watch = hold_until_callback
    job = threading.Thread(target=bpy.ops.render.render, daemon=True)
    job.start()
    assert is_ready.wait(PATIENCE_SECONDS)
    in_read_only_callback(callback)
    is_after_callback.set()
    job.join(PATIENCE_SECONDS)
    assert not job.is_alive() and (has_begun.is_set() or order == "ends")
    scene.cardioid.seed = 7
    print(f"Wrote seed {scene.cardioid.seed}", flush=True)
    os._exit(0)  # bpy 4.5 hangs at exit while an engine is registered


def test_the_flag_is_read_truly():
    assert (is_read_only(), in_read_only_callback(is_read_only)) == (False, True)


@pytest.mark.parametrize("name", ["render", "update_render_passes"])
def test_only_a_job_thread_waits_to_call_the_engine_until_data_is_writable(name, monkeypatch):
    answers = [True, True, False]
    monkeypatch.setattr(write_guard, "is_read_only", lambda: answers.pop(0))
    method = getattr(CardioidEngine, name)
    assert len(answers) == 3
    assert on_another_thread(lambda: getattr(CardioidEngine, name)) is method
    assert answers == []


def test_a_flag_that_is_stuck_already_does_not_hold_a_render_for_ever(monkeypatch):
    monkeypatch.setattr(write_guard, "is_read_only", lambda: True)
    monkeypatch.setattr(write_guard, "PATIENCE_SECONDS", 0.01)
    assert on_another_thread(lambda: CardioidEngine.render) is CardioidEngine.render


@pytest.mark.parametrize("order", ["begins", "ends"])
def test_a_render_that_begins_or_ends_during_a_callback_leaves_data_writable(order):
    if not in_read_only_callback(lambda: on_another_thread(is_read_only)):
        pytest.skip("This Blender has a flag for each thread")
    program = f"""
import os, traceback
from tests.addon.test_write_guard import overlap
try:
    overlap({order!r})
except Exception:
    traceback.print_exc()
    os._exit(1)
"""
    result = subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE_SECONDS,
    )
    assert "Wrote seed 7" in result.stdout, result.stderr
