"""The one-click materials, and the ray diagram."""

import bpy
import numpy as np
import pytest

from cardioid.addon import diagram
from tests.addon.helpers import paint, plain_scene
from tools import studio
from tools.shapes import ball


def activate(item):
    bpy.context.view_layer.objects.active = item
    item.select_set(True)
    return item


@pytest.mark.parametrize(
    ("look", "kind"), [("GLASS", "GLASS"), ("WATER", "GLASS"), ("MIST", "MIST"), ("RAIN", "RAIN")]
)
def test_one_click_changes_only_the_selection(look, kind):
    plain_scene((8, 8))
    item = activate(studio.model("Ball", ball((0, 0, 0), 1, 2), paint()))
    twin = studio.put("Twin", item.data)
    bpy.ops.cardioid.make(look=look)
    assert (item.active_material.cardioid.kind, twin.active_material.cardioid.kind) == (kind, "NODES")


def sunlit_drop(**rays):
    plain_scene((32, 32), samples=4)
    studio.model(
        "Drop", ball((0, 0, 0), 1, 2), studio.look("Water", "GLASS", preset="WATER")
    ).cardioid.is_sphere = True
    sun = activate(studio.lamp("SUN", 1, (0, 0, 3)))
    studio.assign(sun.cardioid, ray_angle=0, ray_width=2, **rays)
    bpy.ops.cardioid.trace_rays()
    return sun, diagram.traced[sun.session_uid]


def test_rays_leave_a_drop_at_no_more_than_the_rainbow_angle_of_their_colour():
    _, strokes = sunlit_drop(ray_count=400, ray_colours=2)
    is_bow = (strokes.lengths > 1e9) & (abs(strokes.travelled - 5.6) < 0.45) & (strokes.directions[:, 2] > 0)
    angles = np.degrees(np.arccos(strokes.directions[:, 2]))
    assert [angles[is_bow & (strokes.nanometres == each)].max() for each in (420, 660)] == pytest.approx(
        [40.8, 42.3], abs=0.2
    )
    assert strokes.energies[strokes.lengths > 1e9, 0].sum() == pytest.approx(800, rel=0.005)


def test_curves_reach_as_far_as_the_light_has_travelled():
    sun, _ = sunlit_drop(ray_count=1, ray_colours=1, ray_distance=3.5)
    bpy.ops.cardioid.rays_to_curves()
    heights = sorted(spline.points[1].co.z for spline in bpy.data.objects["Sun Rays"].data.splines)
    assert heights == pytest.approx([-0.5, 1, 2.5], abs=1e-3)
    bpy.ops.cardioid.clear_rays()
    assert sun.session_uid not in diagram.traced
