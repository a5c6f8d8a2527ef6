"""A GPU's thread gets the short scratch tables only if the scene cannot overrun them."""

import functools

import numpy as np
import pytest

from cardioid.engine import Diffuse, Glass, Material, Scene
from cardioid.engine.build.geometry.bvh import bvh_over
from cardioid.engine.build.room import most_pending, needs_room
from cardioid.engine.kernel.geometry.records import DONE
from cardioid.engine.render.trial import trial_scene
from cardioid.engine.scene.expressions import Op, apply, minimum
from tests.engine.helpers import grey, kernel_scene_of, matte, thing
from tools.shapes import level


def deepest_stack(nodes, node=0):
    children = [child for child in nodes["children"][node] if child != DONE]
    return len(children) - 1 + max(deepest_stack(nodes, child) if child > 0 else 0 for child in children)


@pytest.mark.parametrize("count", [1, 8, 9, 3000])
def test_the_deepest_stack_is_that_of_a_walk_down_every_branch(count):
    corners = np.random.default_rng(count).standard_cauchy((count, 1, 3))
    nodes = bvh_over(corners + np.arange(2)[:, None])
    assert most_pending(nodes) == deepest_stack(nodes)


def worn(*lobes):
    return Scene([thing(level(1), Material("Worn", lobes))])


def many_values_at_once(count):
    """Each is read again after all have been made."""
    values = [apply(Op.POSITION) * (index + 2) for index in range(count)]
    least = functools.reduce(minimum, values)
    return worn(Diffuse(functools.reduce(minimum, (each - least for each in values))))


def tapering(count):
    """Triangles that each dwarf the last, so that the BVH is a long chain."""
    points = (np.eye(3) + 1) * 1.2 ** (np.arange(count) - count / 2)[:, None, None]
    shape = points.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3).repeat(9, 0)
    return Scene([thing(shape, matte(0.5))])


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (Scene, False),
        (trial_scene, False),
        (lambda: worn(*(Diffuse(grey(0.1 * index)) for index in range(1, 5))), False),
        (lambda: worn(Glass(), Glass(roughness=0.2), Diffuse(grey(0.1))), True),
        (lambda: many_values_at_once(8), False),
        (lambda: many_values_at_once(17), True),
        (lambda: tapering(20), False),
        (lambda: tapering(200), True),
    ],
)
def test_lobes_registers_or_a_deep_bvh_ask_for_room(scene, expected):
    assert needs_room(kernel_scene_of(scene())) == expected
