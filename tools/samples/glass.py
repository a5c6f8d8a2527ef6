"""Samples of glass, mirrors and liquids."""

import numpy as np

from tools.samples.props import SIZE, animate, cube, floor, pawn, sphere
from tools.shapes import Shape, ball, inside_out, joined, lathe, panel, trefoil, turns
from tools.studio import assign, camera, lamp, look, model, new_scene


def glass_room() -> None:
    new_scene(SIZE)
    floor(2, (0.75, 0.73, 0.68), (0.16, 0.16, 0.18))
    white, up = (0.75, 0.75, 0.75), (0, 0, 3)
    for name, shape, colour in (
        ("Left Wall", panel((-2, -2, 0), (0, 4, 0), up), (0.65, 0.06, 0.05)),
        ("Right Wall", panel((2, 2, 0), (0, -4, 0), up), (0.1, 0.5, 0.1)),
        ("Back Wall", panel((-2, 2, 0), (4, 0, 0), up), white),
        ("Fourth Wall", panel((2, -2, 0), (-4, 0, 0), up), white),
        ("Ceiling", panel((-2, -2, 3), (0, 4, 0), (4, 0, 0)), white),
    ):
        model(name, shape, look(name, "OPAQUE", color=colour, one_sided=True))
    teal = look("Teal Glass", "GLASS", absorption_color=(0.25, 0.75, 0.85), absorption_distance=0.5)
    model("Sculpture", trefoil((0, 0.5, 1.04), 0.32, 56), teal, 180)
    frost = look("Frost", "GLASS", smoothness=0.7, use_reflection_smoothness=True)
    pawn("Frosted Pawn", (-1.25, -0.75, 0), 1.15, frost)
    amber = look("Amber Glass", "GLASS", absorption_color=(0.95, 0.6, 0.15), absorption_distance=0.6)
    cube("Bevelled Cube", (1.1, -0.85, 0.3), 0.6, (0, 0, 0.6), amber)
    lamp("AREA", 90, (0, -0.3, 2.99), (0, -0.3, 0), size=0.45).visible_camera = True
    camera((0, -6.6, 1.7), (0, 0, 1.35), 43)


def globe() -> None:
    new_scene(SIZE, (0.35, 0.45, 0.65))
    floor(40, (0.7, 0.66, 0.58), (0.2, 0.13, 0.08))
    sphere("Globe", (0, 0, 0.5), 0.5, look("Crystal", "GLASS"))
    red = look("Red Lacquer", "OPAQUE", color=(0.7, 0.03, 0.02), reflection=0.06, smoothness=0.85)
    pawn("Pawn", (0.45, 2.4, 0), 1.7, red)
    lamp("SUN", 3, (-4, -1.5, 4), angle=0.03, color=(1, 0.92, 0.8))
    lens = camera((-0.35, -2.9, 0.8), (0.1, 0, 0.62), 38).data
    assign(lens.dof, use_dof=True, focus_distance=2.2, aperture_fstop=2)


def mirrors() -> None:
    new_scene(SIZE, (0.3, 0.42, 0.7))
    floor(60, (0.8, 0.8, 0.76), (0.03, 0.03, 0.035), 1.0)
    sphere(
        "Silver", (0, 0, 1), 1, look("Silver", "OPAQUE", reflection=1, reflection_color=(0.92, 0.92, 0.92))
    )
    tints = {"Gold": (1, 0.75, 0.3), "Copper": (0.95, 0.5, 0.38), "Cobalt": (0.3, 0.5, 0.95)}
    for start, (name, tint) in zip(turns(3), tints.items(), strict=True):
        moon = sphere(name, (0, 0, 0), 0.5, look(name, "OPAQUE", reflection=1, reflection_color=tint))
        angles = start + turns(72) - 0.4
        animate(
            moon,
            "location",
            [(1.9 * np.cos(a), 1.9 * np.sin(a), 0.5 + 0.6 * abs(np.sin(1.5 * a))) for a in angles],
        )
    lamp("SUN", 3, (-3, -2, 4), angle=0.02, color=(1, 0.95, 0.85))
    camera((1.5, -6.8, 2.6), (0, 0, 0.75), 46)


def drink() -> None:
    new_scene(SIZE, (0.04, 0.05, 0.07))
    floor(2, (0.5, 0.42, 0.33))
    wall = (0.032, 0), (0.0335, 0.0015), (0.04, 0.094), (0.0395, 0.095), (0.038, 0.095), (0.0375, 0.094)
    base = (0.0315, 0.018), (0.0305, 0.0155), (0.028, 0.014), (0, 0.014)
    sides = 384  # under so small a lamp, 96 show as stripes in the caustic
    model("Tumbler", lathe([(0, 0), *wall, *base], sides), look("Glass", "GLASS"), 30)
    amber = {"absorption_color": (0.95, 0.45, 0.06), "absorption_distance": 0.05}
    juice = look("Drink", "GLASS", ior=1.34, is_liquid=True, **amber)
    # It overlaps the glass, which is the smaller body and so wins.
    model("Drink", lathe([(0, 0.012), (0.0325, 0.012), (0.0365, 0.062), (0, 0.062)], sides), juice, 30)
    ice = look("Ice", "GLASS", ior=1.31, smoothness=0.97)
    cube("Ice", (-0.014, 0.006, 0.056), 0.025, (0.4, 0.3, 0.2), ice)
    cube("Ice", (0.016, -0.006, 0.055), 0.023, (-0.3, 0.5, 0.9), ice)
    random = np.random.default_rng(4)
    places = random.uniform((-0.02, -0.02, 0.018), (0.02, 0.02, 0.038), (40, 3))
    bubbles = joined(*(ball(place, random.uniform(4e-4, 1.1e-3), 4) for place in places))
    model("Bubbles", inside_out(bubbles), juice, 180)
    lamp("SPOT", 34, (-0.45, 0.5, 0.5), (0.04, -0.03, 0), spot_size=0.6, spot_blend=1, shadow_soft_size=0.005)
    lamp("AREA", 0.7, (0.5, -0.2, 0.35), shape="RECTANGLE", size=0.15, size_y=0.5)
    camera((-0.04, -0.36, 0.2), (0.04, -0.015, 0.03), 39)


def brilliant() -> Shape:
    """Of radius one. Every other ring of its facets is turned by half a step."""
    rings = (0, -0.86), (0.45, -0.5), (1, -0.02), (1, 0.02), (0.8, 0.2), (0.55, 0.32), (0, 0.32)
    points, triangles = lathe(rings, 12)
    twist = np.exp(1j * np.pi / 12 * np.isin(points[:, 2].round(3), (-0.5, 0.2)))
    turned = (points[:, 0] + 1j * points[:, 1]) * twist
    return np.stack([turned.real, turned.imag, points[:, 2]], 1), triangles


def gem() -> None:
    new_scene(SIZE, 0.04)
    floor(20, (0.16, 0.16, 0.2))
    stone = model("Diamond", brilliant(), look("Diamond", "GLASS", preset="DIAMOND"))
    assign(stone, location=(0, 0, 0.68), rotation_euler=(0.7, 0, 0.5))
    lamp("SPOT", 3000, (-4, -2, 4.5), (0, 0, 0.68), spot_size=0.45, spot_blend=1, shadow_soft_size=0.02)
    for at in (4, -3, 4), (0, 4, 5), (-1, -5, 2.5), (2, -1, 6), (-5, 0, 3):
        lamp("AREA", 20, at, size=1.5)
    camera((0.6, -5, 4.2), (0, 0, 0.4), 42)


SAMPLES = glass_room, globe, mirrors, drink, gem
