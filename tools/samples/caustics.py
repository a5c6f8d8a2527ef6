"""Samples of focused light."""

import bpy
import numpy as np

from tools.samples.props import SIZE, animate, floor, sphere
from tools.shapes import box, inside_out, lathe, lattice, panel, turns
from tools.studio import assign, camera, lamp, look, model, new_scene


def globes() -> None:
    new_scene(SIZE, (0.02, 0.025, 0.04))
    floor(20, (0.7, 0.68, 0.62), (0.4, 0.39, 0.37))
    for name, at, radius, tint in (
        ("Clear", (-0.6, 0.15, 0.6), 0.45, (1, 1, 1)),
        ("Ruby", (0.35, -0.6, 0.33), 0.25, (0.95, 0.15, 0.2)),
        ("Sapphire", (0.7, 0.55, 0.48), 0.35, (0.2, 0.5, 0.95)),
    ):
        sphere(
            name,
            at,
            radius,
            look(name, "GLASS", abbe=30, absorption_color=tint, absorption_distance=2 * radius),
        )
    lamp("POINT", 260, (-1.3, 2.0, 2.8), shadow_soft_size=0.02, color=(1, 0.93, 0.82))
    lamp("AREA", 7, (3, -1, 3), shape="RECTANGLE", size=1, size_y=2)
    camera((0.9, -3.7, 2.3), (0.25, -0.25, 0.25), 40)


def mug() -> None:
    new_scene(SIZE, (0.1, 0.11, 0.14))
    floor(3, (0.3, 0.17, 0.09))
    steel = look("Steel", "OPAQUE", reflection=1, reflection_color=(0.9, 0.87, 0.8))
    rim = (0.0425, 0), (0.0425, 0.059), (0.0418, 0.06), (0.0407, 0.06), (0.04, 0.059), (0.04, 0.004)
    model("Mug", lathe([(0, 0), *rim, (0, 0.004)], 192), steel, 30)
    along, around = np.linspace(-1.6, 1.6, 32)[:, None], turns(16)
    reach = 0.019 + 0.003 * np.cos(around)
    handle = np.broadcast_arrays(
        0.042 + reach * np.cos(along), -0.005 * np.sin(around), 0.031 + reach * np.sin(along)
    )
    assign(
        model("Handle", lattice(np.stack(handle, -1), (False, True)), steel, 180), rotation_euler=(0, 0, -0.5)
    )
    model("Milk", lathe([(0.0402, 0.02), (0, 0.02)]), look("Milk", "OPAQUE", color=(0.8, 0.76, 0.68)))
    bulb = lamp("POINT", 0.4, (0, 0, 0), shadow_soft_size=0.0005)
    arc = [(-0.085 * np.cos(a), 0.085 * np.sin(a), 0.125) for a in np.linspace(0.5, 2.6, 72)]
    animate(bulb, "location", arc)
    camera((0, -0.08, 0.27), (0.008, 0, 0.035), 34)


def pool() -> None:
    new_scene((960, 540), (0.15, 0.25, 0.45))
    tiles = look(
        "Tiles",
        "OPAQUE",
        color=(0.35, 0.6, 0.68),
        use_checker=True,
        checker_color=(0.27, 0.5, 0.62),
        checker_size=0.25,
    )
    points, triangles = inside_out(box((-3, -2, 0), (3, 2, 1.15)))
    model("Basin", (points, triangles[(points[triangles, 2] < 1).any(1)]), tiles)
    stone = look(
        "Stone", "OPAQUE", color=(0.5, 0.33, 0.2), use_checker=True, checker_color=(0.44, 0.28, 0.17)
    )
    for low, high in ((-30, -30), (-3, 30)), ((3, -30), (30, 30)), ((-3, -30), (3, -2)), ((-3, 2), (3, 30)):
        width, depth = np.subtract(high, low)
        model("Deck", panel((*low, 1.15), (width, 0, 0), (0, depth, 0)), stone)
    clear = {"absorption_color": (0.7, 0.92, 0.95), "absorption_distance": 1.5}
    water = model(
        "Water",
        panel((-3.05, -2.05, 0.9), (6.1, 0, 0), (0, 4.1, 0), 20),
        look("Water", "GLASS", ior=1.333, **clear),
        180,
    )
    assign(
        water.modifiers.new("Subdivision", "SUBSURF"), subdivision_type="SIMPLE", levels=4, render_levels=4
    )
    random = np.random.default_rng(7)
    for _ in range(8):
        heading, length = random.uniform(0, 2 * np.pi), random.uniform(0.35, 0.8)
        origin = {"start_position_x": 9 * np.cos(heading), "start_position_y": 9 * np.sin(heading)}
        shape = {"width": length / 2, "narrowness": 2.5 / length, "height": 0.06 * length**2}
        assign(
            water.modifiers.new("Wave", "WAVE"),
            **origin,
            **shape,
            speed=0.02 * length**0.5,
            time_offset=-2000,
        )
    bpy.context.scene.frame_end = 96
    lamp("SUN", 3.5, (-2, 3, 7), angle=0.009, color=(1, 0.96, 0.88))
    camera((0.6, -2.6, 3.4), (-0.9, 0.3, 0.6), 52)


SAMPLES = globes, mug, pool
