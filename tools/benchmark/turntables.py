"""The turntables of flicker.py, inside Blender."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from tools import studio
from tools.benchmark.in_blender import timed
from tools.benchmark.jobs import JOBS
from tools.benchmark.scenes import BOUNCES
from tools.samples.props import animate

STILL = "Table", "Tumbler", "Card"  # of the jobs' meshes
STEP = np.radians(25)  # from frame to frame. The ring's stones are 15° apart, so 30° would change nothing
TRIAL_SAMPLES = 16, 64  # from whose times Cycles' samples are found


def _build(name: str, size: tuple[int, int], frames: int, samples: int) -> bpy.types.Object:
    """Returns the stand."""
    scene = studio.new_scene(size, samples=samples, max_bounces=BOUNCES)
    JOBS[name]()
    stand = studio.put("Stand", None)
    for item in scene.objects:
        if item.type == "MESH" and item.name not in STILL:
            item.parent = stand
    animate(stand, "rotation_euler", [(0, 0, angle) for angle in STEP * np.arange(frames)])
    return stand


def _frames() -> tuple[NDArray, float]:
    """And the seconds of each."""
    render = bpy.context.scene.render
    with tempfile.TemporaryDirectory() as folder:
        render.filepath = str(Path(folder) / "frame")
        studio.assign(render.image_settings, file_format="OPEN_EXR", color_mode="RGBA")
        seconds = timed(animation=True)
        pictures = np.array([studio.read_image(path) for path in sorted(Path(folder).iterdir())])
    return pictures, seconds / len(pictures)


def _for_two_seeds(settings: bpy.types.PropertyGroup) -> tuple[NDArray, float]:
    runs = []
    for settings.seed in 1, 2:
        runs.append(_frames())
    return np.array([pictures[..., :3] for pictures, _ in runs]), runs[-1][1]


def covered(name: str, size: tuple[int, int], frames: int) -> NDArray:
    """The pixels in which anything that turns is ever seen."""
    turning, scene = _build(name, size, frames, 4).children_recursive, bpy.context.scene
    for item in scene.objects:
        item.is_holdout = item not in turning
    scene.render.film_transparent, scene.cardioid.use_denoising = True, False
    return (_frames()[0][..., 3] > 0).any(0)


def in_cardioid(name: str, size: tuple[int, int], frames: int, samples: int) -> tuple[NDArray, float]:
    """Pictures by [seed, frame], and the seconds of one."""
    _build(name, size, frames, samples)
    return _for_two_seeds(bpy.context.scene.cardioid)


def in_cycles(name: str, size: tuple[int, int], frames: int, seconds: float) -> tuple[NDArray, float]:
    """Likewise. A time limit would give each frame other samples, and so more flicker."""
    _build(name, size, frames, 1)
    studio.switch_to_cycles(sample_clamp_indirect=10, blur_glossy=1, use_denoising=True)
    own, times = bpy.context.scene.cycles, []
    for own.samples in 1, *TRIAL_SAMPLES:
        times.append(timed())
    own.samples = max(round(np.polyval(np.polyfit(times[1:], TRIAL_SAMPLES, 1), seconds)), 1)
    return _for_two_seeds(own)
