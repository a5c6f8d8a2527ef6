"""Samples of light in mist and rain."""

import numpy as np

from tools.samples.props import SIZE, floor, pawn, sphere
from tools.shapes import box, lathe
from tools.studio import assign, camera, lamp, look, model, new_scene


def rainbow() -> None:
    new_scene((960, 540), (0.035, 0.05, 0.08))
    floor(3000, (0.1, 0.17, 0.05))
    model(
        "Rain", box((-400, 60, -1), (400, 160, 300)), look("Rain", "RAIN", density=0.002, drop_radius=0.0004)
    )
    tints = (0.9, 0.1, 0.1), (0.95, 0.6, 0.1), (0.2, 0.85, 0.3), (0.15, 0.45, 0.95), (0.6, 0.2, 0.9)
    for place, tint in enumerate(tints):
        glass = look("Coloured Glass", "GLASS", absorption_color=tint, absorption_distance=0.5)
        pawn(
            "Figure",
            (0.95 * place - 1.9, 4.4 - 0.12 * (place - 2) ** 2, 0),
            1.5 - 0.15 * abs(place - 2),
            glass,
        )
    model(
        "Terrace", lathe([(3.5, 0), (3.5, 0.01), (0, 0.01)]), look("Stone", "OPAQUE", color=(0.6, 0.57, 0.5))
    ).location = 0, 4, -0.009
    lamp("SUN", 8, (2.5, -10, 3.8), angle=0.009, color=(1, 0.95, 0.85))
    camera((0, 0, 1.1), (0, 10, 3), 92).data.clip_end = 5000


def mist() -> None:
    new_scene(SIZE)
    floor(20, (0.12, 0.12, 0.12), (0.06, 0.06, 0.06))
    model("Mist", box((-4, -1.5, 0), (4, 1.5, 4)), look("Mist", "MIST", density=0.06))
    for name, at, radius, tint in (
        ("Amber", (-0.85, 0, 1.75), 0.33, (1, 0.65, 0.2)),
        ("Clear", (0.05, 0.1, 1.55), 0.4, (1, 1, 1)),
        ("Azure", (0.9, 0, 1.85), 0.28, (0.3, 0.65, 1)),
    ):
        sphere(name, at, radius, look(name, "GLASS", absorption_color=tint, absorption_distance=2 * radius))
    lamp("SPOT", 1200, (0, 0, 3.8), spot_size=1.25, spot_blend=0.3, shadow_soft_size=0.02)
    camera((0, -5, 1.3), (0, 0, 1.2), 42)


def prism() -> None:
    new_scene((960, 540), 0.01)
    floor(20, (0.06, 0.06, 0.07))
    model("Mist", box((-3, -0.6, 0), (3, 0.6, 2.5)), look("Mist", "MIST", density=0.03))
    glass = model(
        "Prism",
        lathe([(0, -0.2), (0.36, -0.2), (0.36, 0.2), (0, 0.2)], 3),
        look("Flint", "GLASS", ior=1.6, abbe=12, cloudiness=0.1),
    )
    assign(glass, location=(-0.6, 0, 1.1), rotation_euler=(np.pi / 2, -np.pi / 2, 0))
    lamp(
        "AREA",
        25,
        (-2.2, 0, 0.55),
        (-0.76, 0, 1.18),
        shape="RECTANGLE",
        size=0.12,
        size_y=0.015,
        spread=0.005,
    )
    lamp("AREA", 60, (-1.2, 1.5, 2.6), (-0.6, 0, 1.1), size=1.5)
    camera((0.7, -4.4, 1.5), (0.15, 0, 0.7), 52)


SAMPLES = rainbow, mist, prism
