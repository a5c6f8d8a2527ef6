"""Samples of time, and of the paths that light takes."""

import bpy
import numpy as np

from tools.samples.props import SIZE, animate, floor, sphere
from tools.shapes import lathe, panel
from tools.studio import assign, camera, lamp, look, model, new_scene


def _crown(age: float) -> np.ndarray:
    """The points of a pond from which a crown and its ripples spread, as `age` goes from 0 to 1."""
    points = panel((-1.5, -1.5, 0), (3, 0, 0), (0, 3, 0), 120)[0]
    radius, angle = np.hypot(*points[:, :2].T), np.arctan2(points[:, 1], points[:, 0])
    front, rise = 0.15 + 0.45 * age, np.sin(np.pi * age)
    wall = np.exp(-(((radius - front) / 0.06) ** 2)) * (0.2 + 0.06 * np.cos(11 * angle))
    ripples = 0.008 * np.cos(26 * (radius - front)) * np.exp(-(((radius - front - 0.3) / 0.5) ** 2))
    points[:, 2] = 0.5 + rise * (wall + ripples - 0.08 * np.exp(-((radius / front) ** 2)))
    return points


def splash() -> None:
    new_scene(SIZE, (0.08, 0.12, 0.2))
    floor(12, (0.12, 0.36, 0.5))
    water = look("Water", "GLASS", ior=1.333, absorption_color=(0.75, 0.92, 0.97))
    pond = model("Pond", (_crown(0), panel((0, 0, 0), (1, 0, 0), (0, 1, 0), 120)[1]), water, 180)
    assign(pond.modifiers.new("Subdivision", "SUBSURF"), levels=1, render_levels=1)
    pond.shape_key_add()
    ages, stages = np.linspace(0, 1, 41), np.linspace(0, 1, 7)
    for stage in stages[1:-1]:
        key = pond.shape_key_add()
        key.data.foreach_set("co", _crown(stage).ravel())
        animate(key, "value", np.maximum(1 - abs(ages - stage) * 6, 0))
    for turn in np.arange(11) * 2 * np.pi / 11:
        reach, heights = 0.15 + 0.7 * ages, 0.42 + (2.4 + 0.3 * np.sin(5 * turn)) * ages * (1 - ages)
        animate(
            sphere("Drop", (0, 0, 0), 0.025, water),
            "location",
            np.stack([reach * np.cos(turn), reach * np.sin(turn), heights], 1),
        )
    bpy.context.scene.frame_set(21)
    lamp("SUN", 3.5, (-1, -1, 3), angle=0.01)
    camera((0.1, -1.3, 2.6), (0, -0.04, 0.6), 45)


def long_exposure() -> None:
    """The floor sinks through a lens's caustic, whose cross-sections add up to its whole shape."""
    new_scene(
        SIZE, (0.01, 0.014, 0.025), use_long_exposure=True, exposure_start=1, exposure_end=2, motion_steps=256
    )
    sinking = floor(30, (0.8, 0.8, 0.8))
    animate(sinking, "location", [(0, 0, 1.55), (0, 0, 0)])
    arc = np.linspace(-1, 1, 25) * np.pi / 2
    profile = np.stack([0.6 * np.cos(arc).round(9), 2 + 0.33 * np.sin(arc)], 1)
    model("Lens", lathe(profile), look("Flint", "GLASS", ior=1.5, abbe=12), 180)
    lamp("AREA", 9, (-0.5, 0, 5), (0, 0, 2), shape="DISK", size=1.1, spread=0.004)
    lamp("AREA", 6, (2, 2, 3.5), (0, 0, 2), size=1.5, spread=0.8)
    camera((0, -4.6, 3), (0.1, 0, 1.15), 42)


def raindrop() -> None:
    new_scene(SIZE, 0.004)
    sphere("Drop", (0, 0, 0), 1, look("Water", "GLASS", ior=1.333, abbe=20))
    sun = assign(lamp("SUN", 0.05, (-3, 0.86, 0)), rotation_euler=(0, -np.pi / 2, 0))
    sun.rotation_euler.rotate_axis("Z", np.pi / 2)
    assign(sun.cardioid, ray_count=3, ray_colours=9, ray_angle=0, ray_width=0.12, ray_distance=11)
    bpy.context.view_layer.objects.active = sun
    bpy.ops.cardioid.trace_rays()
    bpy.ops.cardioid.rays_to_curves()
    bpy.data.objects["Drop"].visible_camera = False  # it would bend the view of the rays inside
    ring = model(
        "Outline", lathe([(1.005, 0), (0.995, 0)], 256), look("Outline", "OPAQUE", emission_strength=0.3)
    )
    ring.location.z = -0.1
    assign(camera((-0.6, -0.6, 9), (-0.6, -0.6, 0), 40).data, type="ORTHO", ortho_scale=5.2)


SAMPLES = splash, long_exposure, raindrop
