"""A program skips what would be multiplied by zero, and gives the same results."""

import numpy as np
import pytest

from cardioid.engine import Diffuse, Material, Metal, Scene
from cardioid.engine.build.programs import Programs
from cardioid.engine.device import Resident
from cardioid.engine.kernel.scene import KernelScene
from cardioid.engine.kernel.textures.program import REGISTERS, SKIP
from cardioid.engine.kernel.textures.survey import survey_vertices
from cardioid.engine.scene.expressions import Op, apply, choose, clamp, expr, fma, maximum, rewritten, sin
from tests.engine.helpers import kernel_scene_of, thing
from tools.shapes import level

POSITION = apply(Op.POSITION)
MASK = clamp(POSITION["x"])
COMBINATIONS = (
    lambda a, b, c: a * b,
    lambda a, b, c: a + b,
    lambda a, b, c: clamp(a["x"]) * b,
    lambda a, b, c: fma(b, maximum(a["y"], 0), c),
    lambda a, b, c: choose(a["z"], b, c),
    lambda a, b, c: sin(a + b),
    lambda a, b, c: clamp(a["z"] - 0.2),
)


def random_expression(seed):
    """Its parts are read many times, both under guards and as guards."""
    random, parts = np.random.default_rng(seed), [POSITION, POSITION["yzx"], MASK]
    for _ in range(25):
        combine = COMBINATIONS[random.integers(len(COMBINATIONS))]
        parts.append(combine(*(parts[index] for index in random.integers(len(parts), size=3))))
    return sum(parts[-3:], expr(0))


def skipped_ops(programs):
    steps = programs["steps"]
    return {
        op
        for index in np.flatnonzero(steps["op"] == SKIP)
        for op in steps["op"][index + 1 :][: steps["details"][index, 0]]
    }


def test_random_expressions_give_what_they_fold_to():
    points, skipping = np.random.default_rng(0).uniform(-1, 1, (8, 3)).astype("f4"), 0
    for whole in map(random_expression, range(100)):
        programs, results = Programs(), points.copy()
        programs.add([whole])
        survey_vertices(Resident(KernelScene, programs=programs.resident()), results, points, 0, len(points))
        folded = [rewritten(whole, {POSITION: point}.get).details[:3] for point in points]
        np.testing.assert_allclose(results, folded, rtol=1e-3, atol=1e-4)
        skipping += bool(skipped_ops(programs.resident()))
    assert skipping > 30


@pytest.mark.parametrize(("other_roughness", "is_skipped"), [(0.5, True), (sin(POSITION["y"]), False)])
def test_a_black_layer_skips_its_roughness_unless_another_needs_it(other_roughness, is_skipped):
    lobes = Metal(MASK * 0.5, MASK, sin(POSITION["y"])), Diffuse(1 - MASK, roughness=other_roughness)
    programs = kernel_scene_of(Scene([thing(level(1), Material("Mixed", lobes))]))["programs"]
    assert (Op.SINE in skipped_ops(programs)) == is_skipped


@pytest.mark.parametrize(
    "link",
    [lambda rest, new, mask: rest + new * mask, lambda rest, new, mask: fma(rest, mask, new)],
    ids=["side by side", "nested"],
)
def test_many_masks_take_few_registers(link):
    whole, programs = expr(0), Programs()
    for index in range(200):
        whole = link(whole, sin(POSITION * (index + 2)), clamp(POSITION["x"] - index))
    assert programs.add([whole]) == 0
    assert programs.resident()["steps"]["target"].max() < REGISTERS.usual
    assert Op.SINE in skipped_ops(programs.resident())
