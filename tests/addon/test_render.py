"""A render in Blender says what it could not do, and leaves the file as it was."""

import bpy
import numpy as np
import pytest

from cardioid.addon import report
from cardioid.addon.driver import driver
from tests.addon.helpers import N, material_of, picture_of, plain_scene, shaded, stage
from tools import studio
from tools.shapes import ball, level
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


def rna_values(data, path, seen):
    """Each value under `data`, with its path. Another ID, or a struct that was met before, gives its name."""
    key = data.as_pointer(), data.bl_rna.identifier
    if key in seen:
        yield path, seen[key]
        return
    seen[key] = path
    for setting in data.bl_rna.properties:
        if setting.identifier in ("rna_type", "tool_settings"):  # reading all of the latter crashes bpy 4.2
            continue
        value, place = getattr(data, setting.identifier), f"{path}.{setting.identifier}"
        if setting.type not in ("POINTER", "COLLECTION"):
            yield place, repr(np.array(value).tolist()) if getattr(setting, "is_array", False) else value
            continue
        for index, member in enumerate(value if setting.type == "COLLECTION" else [value]):
            if member is None or (isinstance(member, bpy.types.ID) and not member.is_embedded_data):
                yield f"{place}[{index}]", member and member.name_full
            elif not isinstance(member, bpy.types.Depsgraph):  # which holds evaluated copies, not the file
                yield from rna_values(member, f"{place}[{index}]", seen)


def file_contents():
    """All RNA values of the file's IDs, but for the Render Result, which Blender itself makes.

    The interface is left out too: reading all of an editor that has never been drawn crashes bpy 4.5.
    """
    interface = bpy.types.Screen, bpy.types.WorkSpace, bpy.types.WindowManager
    bpy.context.view_layer.update()
    owners = [
        each
        for each in bpy.data.user_map()
        if not isinstance(each, interface) and getattr(each, "type", "") != "RENDER_RESULT"
    ]
    seen = {}
    return dict(pair for each in sorted(owners, key=repr) for pair in rna_values(each, repr(each), seen))


@pytest.mark.filterwarnings("ignore:.*is expected to be removed:DeprecationWarning")
@pytest.mark.parametrize("is_blurred", [False, True])
def test_a_render_changes_nothing_in_the_file(is_blurred):
    """Motion blur steps through other frames, and must come back."""
    scene = plain_scene((8, 8), 0.3, samples=2)
    texture = N("TexImage", settings={"image": picture_of(np.full((2, 2, 4), 0.5))})
    studio.model("Floor", level(3), material_of(texture)).modifiers.new("Subdivide", "SUBSURF")
    glass = studio.model("Ball", ball((0, 0, 0.6), 0.55, 2), studio.look("Glass", "GLASS"), 180)
    for frame in (1, 3):
        assign(glass, location=(frame - 2, 0, 0)).keyframe_insert("location", frame=frame)
    studio.lamp("AREA", 60, (-1.5, -1, 3))
    studio.camera((0.4, -3.5, 1.8), (0, 0, 0.5), 40)
    scene.render.use_motion_blur = is_blurred
    scene.frame_set(2)
    file_contents()  # Blender makes some data, such as an add-on's settings, when it is first read
    before = file_contents()
    assert before["bpy.data.materials['Glass'].cardioid[0].kind"] == "GLASS"
    bpy.ops.render.render()
    after = file_contents()
    assert [path for path in before | after if before.get(path) != after.get(path)] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scene: assign(scene.camera, scale=(0, 0, 0)), "scale of zero"),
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
    studio.wire(material, "Surface", "BsdfRayPortal")


def missing_image(scene):
    image = assign(bpy.data.images.new("Lost", 4, 4), source="FILE", filepath="//lost é.png")
    shaded(scene.objects["Ball"].active_material, N("TexImage", settings={"image": image}))


def too_many_steps(scene):
    tree = scene.objects["Ball"].active_material.node_tree
    last = studio.node(tree, "TexNoise")
    for _ in range(60):
        last = studio.node(tree, "TexNoise", {0: last.outputs[1], "Detail": 15}, noise_type="HETERO_TERRAIN")
    tree.links.new(last.outputs[0], tree.get_output_node("ALL").inputs[0])


def broken_vertex(scene):
    scene.objects["Ball"].data.attributes["position"].data.foreach_set(
        "vector", np.resize([np.nan] + [1.0] * 20, 386 * 3)
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (unsupported_node, ['Material "Crème "{0}" %s"', "Ray Portal"]),
        (missing_image, ['Material "BsdfDiffuse.001"', "lost é.png"]),
        (too_many_steps, ['Material "BsdfDiffuse.001"', "too many nodes"]),
        (broken_vertex, ['Object "Ball"', "NaN"]),
        (lambda scene: assign(scene.objects["Ball"], scale=(0, 0, 0)), ['Object "Ball"', "scale is zero"]),
        (
            lambda scene: studio.put("Smoke", assign(bpy.data.volumes.new("Smoke"), filepath="//lost.vdb")),
            ['Object "Smoke"', "lost.vdb"],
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
