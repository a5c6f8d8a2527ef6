"""A render in Blender says what it could not do, and leaves the file as it was."""

import bpy
import numpy as np
import pytest

from cardioid.addon import report
from cardioid.addon.driver import driver
from tests.addon.helpers import N, plain_scene, shaded, stage
from tools import studio
from tools.studio import assign


def test_an_empty_scene_shows_its_world():
    plain_scene((8, 8), 0.25, samples=64)
    studio.camera((0, -1, 0), (0, 0, 0), 40)
    np.testing.assert_allclose(studio.render()[..., :3], 0.25, rtol=0.01)


def test_progress_rises_to_the_end(monkeypatch):
    steps = []
    monkeypatch.setattr(driver, "watch", steps.append)
    stage(samples=32)
    studio.render()
    shares = [step.share for step in steps]
    assert shares == sorted(shares) and (shares[-1], steps[-1].samples) == (1, 32)


def test_a_render_changes_nothing_in_the_file():
    def contents():
        points = [tuple(point.co) for point in bpy.data.objects["Ball"].data.vertices]
        return points, sorted(map(repr, bpy.data.user_map()))

    stage(lambda: studio.look("Glass", "GLASS"), samples=1)
    bpy.ops.render.render()
    before = contents()
    bpy.ops.render.render()
    assert contents() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scene: assign(scene.camera.data, type="PANO"), 'Camera "Camera" is neither perspective'),
        (lambda scene: bpy.data.objects.remove(scene.camera), "no camera"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_no_image(change, message, tmp_path):
    scene = stage()
    change(scene)
    scene.render.filepath = str(tmp_path / "picture.png")
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.render.render(write_still=True)
    assert not list(tmp_path.iterdir())


def unsupported_node(scene):
    material = assign(scene.objects["Ball"].active_material, name='Crème "{0}" %s')
    studio.wire(material, "Surface", "BsdfToon")


def missing_image(scene):
    image = assign(bpy.data.images.new("Lost", 4, 4), source="FILE", filepath="//lost é.png")
    shaded(scene.objects["Ball"].active_material, N("TexImage", settings={"image": image}))


def too_many_steps(scene):
    tree = scene.objects["Ball"].active_material.node_tree
    last = studio.node(tree, "TexNoise")
    for _ in range(60):
        last = studio.node(tree, "TexNoise", {0: last.outputs[1], "Detail": 15})
    tree.links.new(last.outputs[0], tree.get_output_node("ALL").inputs[0])


def broken_vertex(scene):
    scene.objects["Ball"].data.attributes["position"].data.foreach_set(
        "vector", np.resize([np.nan] + [1.0] * 20, 386 * 3)
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (unsupported_node, ['Material "Crème "{0}" %s"', "Toon BSDF"]),
        (missing_image, ['Material "BsdfDiffuse.001"', "lost é.png"]),
        (too_many_steps, ['Material "BsdfDiffuse.001"', "too many nodes"]),
        (broken_vertex, ['Object "Ball"', "NaN"]),
        (lambda scene: assign(scene.objects["Ball"], scale=(0, 0, 0)), ['Object "Ball"', "scale is zero"]),
        (
            lambda scene: studio.put("Smoke", bpy.data.volumes.new("Smoke")),
            ['Object "Smoke"', "voxel volume"],
        ),
        (lambda scene: assign(scene.world.cardioid, use_mist=True), ['World "World"', "in a box"]),
        (lambda scene: assign(scene.cardioid, format_version=99), ["newer Cardioid"]),
    ],
)
def test_a_fault_gives_one_warning_and_a_picture(change, words, console):
    change(stage(samples=4))
    assert np.isfinite(studio.render()).all()
    assert sum(all(word in line for word in words) for line in console().splitlines()) == 1
    assert any(all(word in line for word in words) for line in report.latest())
