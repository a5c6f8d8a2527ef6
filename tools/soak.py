"""Overlaps renders with drawing in a real Blender, and checks that Python can still write to data:

    blender sample_blends/globes.blend --python tools/soak.py

The extension must be installed. Previews and F12 run on job threads while a draw callback sleeps, so that
most of them begin or end in the middle of it (see addon/write_guard.py). It exits with 1 if a check fails.
"""

import functools
import os
import random
import time
import traceback
from collections.abc import Callable, Iterator

import bpy

ROUNDS = int(os.environ.get("CARDIOID_SOAK_ROUNDS", 10))
LONGEST_DRAW_SECONDS = 0.2  # longer than a job takes to reach `render`, so that it gets there during a draw
# For each job. A job that also ends during a draw hides the fault, so most are given only a few.
SLOW_DRAWS = 1, 2, 4, 8, 1000
PATIENCE_SECONDS = 300  # the first job may have to compile the kernels
Steps = Iterator[float]  # each is a pause, in which Blender runs
slow_draws_left = 0


def draw_slowly(header: bpy.types.Header, context: bpy.types.Context) -> None:
    """A read-only callback that lets other threads run, as any does that is slow or calls numpy."""
    global slow_draws_left
    if slow_draws_left > 0:
        slow_draws_left -= 1
        time.sleep(random.uniform(0, LONGEST_DRAW_SECONDS))


def areas() -> list[bpy.types.Area]:
    return list(bpy.context.window_manager.windows[0].screen.areas)


def start_preview() -> None:
    bpy.context.scene.objects["Ruby"].active_material.asset_generate_preview()


def start_render() -> None:
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        bpy.ops.render.render("INVOKE_DEFAULT")


def is_busy() -> bool:
    return bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("RENDER_PREVIEW")


def overlap(starts: tuple[Callable[[], None], ...]) -> Steps:
    """Start the jobs, redraw while they begin, and write once they have ended."""
    global slow_draws_left
    slow_draws_left = slow_draws = random.choice(SLOW_DRAWS)
    deadline = time.monotonic() + PATIENCE_SECONDS
    for start in starts:
        start()
    assert is_busy(), "No job started"
    while is_busy():
        assert time.monotonic() < deadline, "A job never ended"
        for area in areas():
            if area.type == "PROPERTIES" and slow_draws_left:
                area.tag_redraw()
        yield 0.001
    assert slow_draws_left < slow_draws, "Nothing was drawn during the job"
    bpy.context.scene.cardioid.seed += 1  # raises if data was left read-only


def soak() -> Steps:
    scene = bpy.context.scene
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = 64, 48, 100
    scene.cardioid.samples, scene.cardioid.preview_samples = 4, 1
    view = next(area for area in areas() if area.type == "VIEW_3D").spaces.active
    view.region_3d.view_perspective, view.use_render_border = "PERSP", True
    view.render_border_max_x = view.render_border_max_y = 0.2
    view.shading.type = "RENDERED"
    bpy.types.PROPERTIES_HT_header.append(draw_slowly)
    jobs = {"F12": (start_render,), "a preview": (start_preview,), "both": (start_preview, start_render)}
    for count in range(1, ROUNDS + 1):
        for name in random.sample(list(jobs), len(jobs)):
            print(f"Soak: round {count}, {name}", flush=True)
            yield from overlap(jobs[name])


def play(steps: Steps) -> float | None:
    try:
        return next(steps)
    except StopIteration:
        print("Soak: passed", flush=True)
        bpy.ops.wm.quit_blender()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return None


bpy.app.timers.register(functools.partial(play, soak()), first_interval=2, persistent=True)
