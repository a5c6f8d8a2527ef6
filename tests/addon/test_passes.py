"""The passes for a retoucher, and the compositor groups that use them."""

import bpy
import numpy as np
import pytest

from cardioid.addon.ui.compositor import _layer_node, _tree_of
from tests.addon.helpers import N, animate, paint, passes, picture_of, plain_scene, shaded, stage
from tests.engine.helpers import blocks
from tools import studio
from tools.shapes import ball, box, level

GROUPS = "key.light", "лампа 2"


def two_lamps(samples=32, **glass):
    scene = stage(lambda: studio.look("Glass", "GLASS", **glass), sky=0.0, samples=samples)
    lamps = scene.objects["Area"], studio.lamp("POINT", 100, (2, 0.5, 2.5), color=(1, 0.5, 0.2))
    for lamp, name in zip(lamps, GROUPS, strict=True):
        lamp.lightgroup = bpy.context.view_layer.lightgroups.add(name=name).name
    return scene


def tick(*names):
    layer = bpy.context.view_layer
    for name in names:
        owner = next(
            each for each in (layer, layer.cardioid, layer.cycles) if hasattr(each, f"use_pass_{name}")
        )
        setattr(owner, f"use_pass_{name}", True)


@pytest.mark.parametrize("is_denoised", [False, True])
def test_light_groups_and_light_passes_add_up_to_the_picture(tmp_path, is_denoised):
    two_lamps().cardioid.use_denoising = is_denoised
    kinds = "diffuse", "glossy", "transmission"
    tick(
        *(f"{kind}_{way}" for kind in kinds for way in ("direct", "indirect", "color")), "emit", "environment"
    )
    found = passes(tmp_path)
    groups = sum(each for key, each in found.items() if key.startswith("group:"))
    bounces = sum(
        (found[f"{kind}_direct"] + found[f"{kind}_indirect"]) * found[f"{kind}_colour"] for kind in kinds
    )
    for whole in (groups, bounces + found["emission"] + found["environment"]):
        np.testing.assert_allclose(whole, found["colour"][..., :3], rtol=0.01, atol=0.003)


def test_a_light_group_holds_its_own_caustics(tmp_path):
    scene = two_lamps(256)
    group = passes(tmp_path)[f"group:{GROUPS[1]}"]
    scene.objects["Area"].hide_render = True
    np.testing.assert_allclose(
        blocks(group, 4), blocks(passes(tmp_path)["colour"][..., :3], 4), rtol=0.04, atol=0.002
    )


def test_data_passes_are_as_in_cycles(tmp_path):
    scene = stage(samples=64)
    animate(scene.objects["Ball"], "location", {0: (-0.2, 0, 0), 2: (0.2, 0, 0.1)})
    studio.assign(scene.world.mist_settings, start=1, depth=8)
    material = studio.assign(scene.objects["Ball"].active_material, pass_index=3)
    aov = studio.assign(bpy.context.view_layer.aovs.add(), name="ржавчина 2", type="COLOR")
    studio.node(material.node_tree, "OutputAOV", {"Color": (0.2, 0.5, 0.9)}, aov_name=aov.name)
    tick("mist", "position", "vector", "material_index", "diffuse_color", "ambient_occlusion")
    ours = passes(tmp_path)
    studio.switch_to_cycles(samples=256)
    theirs = passes(tmp_path)
    assert ours.keys() == theirs.keys() and len(ours) == 8
    for key in ours:
        share = np.isclose(ours[key], theirs[key], atol=0.08 * abs(theirs[key]).max()).all(2).mean()
        assert theirs[key].any() and share > 0.93, key


def composited(link):
    """The picture that a node gives, which `link` makes from the tree and its Render Layers node."""
    tree, result = _tree_of(bpy.context.scene)
    layers = _layer_node(tree, result, bpy.context)
    bpy.context.view_layer.update_render_passes()
    tree.links.new(link(tree, layers), result)
    return studio.render()


@pytest.mark.parametrize("kind", ["Object", "BehindGlass"])
def test_blenders_cryptomatte_node_picks_an_object(kind, tmp_path):
    scene = stage(samples=16)
    scene.objects["Ball"].name = "Perle é.1"
    scene.render.film_transparent = scene.objects["Floor"].hide_render = True
    coverage = studio.render()[..., 3]
    scene.objects["Floor"].hide_render = False
    if kind == "BehindGlass":
        studio.model("Pane", box((-2, -1.01, 0), (2, -1, 2)), studio.look("Glass", "GLASS"))
    tick("cryptomatte_object", "cryptomatte_behind_glass")
    passes(tmp_path)
    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "IMAGE"

    def picker(tree, _):
        node = studio.assign(tree.nodes.new("CompositorNodeCryptomatteV2"), scene=scene)
        if kind != "Object":  # in a render, the node offers only Blender's three kinds
            studio.assign(node, source="IMAGE", image=bpy.data.images.load(str(tmp_path / "passes.exr")))
            tree.nodes.new("CompositorNodeImage").image = node.image  # which reads its header
        return studio.assign(node, layer_name=f"ViewLayer.Crypto{kind}", matte_id="Perle é.1").outputs[
            "Matte"
        ]

    assert abs(composited(picker)[..., 0] - coverage).mean() < 0.015 < coverage.mean() / 3


def test_the_grading_group_scales_a_lamp_as_a_render_would():
    scene = two_lamps(32, abbe=20)
    bpy.ops.cardioid.grade_light()
    untouched, scene.render.use_compositing = studio.render(), False
    np.testing.assert_allclose(untouched, studio.render(), atol=1e-4)
    scene.render.use_compositing = True
    sliders = _tree_of(scene)[0].nodes["Grade Light"].inputs
    sliders[f"{GROUPS[1]} Strength"].default_value = 3
    graded = studio.render()
    sliders["Caustic Strength"].default_value = 0
    assert (studio.render() <= graded + 1e-4).all() and studio.render()[..., 0].max() < 0.8 * graded[
        ..., 0
    ].max()
    sliders["Caustic Strength"].default_value, scene.cardioid.samples = 1, 768  # the next two differ by noise
    graded, scene.render.use_compositing = studio.render(), False
    bpy.data.lights["Point"].energy *= 3
    np.testing.assert_allclose(blocks(graded, 4), blocks(studio.render(), 4), rtol=0.04, atol=0.002)


def test_grading_again_renews_the_group_and_keeps_its_sliders():
    tree, _ = _tree_of(two_lamps(1))
    bpy.ops.cardioid.grade_light()
    tree.nodes["Grade Light"].inputs["Fire"].default_value = 3
    bpy.context.view_layer.lightgroups.add(name="Sky")
    bpy.ops.cardioid.grade_light()
    (node,) = (each for each in tree.nodes if each.type == "GROUP")
    assert (node.inputs["Fire"].default_value, node.inputs["Sky Strength"].default_value) == (3, 1)
    assert node.inputs["Image"].is_linked and node.outputs[0].is_linked


def test_the_photograph_takes_a_graded_caustic():
    scene = two_lamps(16)
    scene.objects["Floor"].is_shadow_catcher = True
    bpy.ops.cardioid.over_photograph()
    nodes = _tree_of(scene)[0].nodes
    nodes["Photograph"].image = picture_of(np.ones((32, 48, 4)))
    true = studio.render()[..., :3]
    nodes["Glass over Photograph"].inputs["Caustic Strength"].default_value = 3
    gain = studio.render()[..., :3] - true
    assert gain.min() > -1e-4 and gain.max() > 0.3


def test_no_fire_leaves_a_prism_grey():
    scene = stage(lambda: studio.look("Flint", "GLASS", abbe=8), sky=0.0, samples=64)
    bpy.data.lights["Area"].size = 0.05
    bpy.ops.cardioid.grade_light()
    fiery = np.ptp(studio.render()[..., :3], axis=2).max()
    _tree_of(scene)[0].nodes["Grade Light"].inputs["Fire"].default_value = 0
    assert np.ptp(studio.render()[..., :3], axis=2).max() < fiery / 5


def test_glass_over_a_photograph_looks_as_it_does_in_front_of_it():
    scene = plain_scene((64, 64), samples=128)
    studio.model(
        "Lens",
        ball((0, 0, 0), 0.4, 16),
        studio.look("Tint", "GLASS", ior=1.1, absorption_color=(1, 0.6, 0.3)),
        180,
    )
    studio.camera((0, 0, 3), (0, 0, 0), 30)
    rows, columns = np.mgrid[:64, :64] / 63
    photograph = picture_of(np.dstack([rows, columns, np.sin(7 * columns) ** 2, 1 + 0 * rows]))
    far = 300 * np.tan(np.radians(15))
    image = N("TexImage", {0: N("TexCoord")}, settings={"image": photograph, "extension": "EXTEND"})
    wall = studio.model("Wall", level(far, -297), shaded(paint(), N("Emission", {0: image})))
    real, wall.hide_render = studio.render(), True
    bpy.ops.cardioid.over_photograph()
    _tree_of(scene)[0].nodes["Photograph"].image = photograph
    laid = studio.render()
    for part in (np.s_[22:42, 22:42], np.s_[2:12, 2:62]):  # not the ball's rim, from which rays miss the wall
        assert abs(laid - real)[part].mean() < 0.02


def test_a_pass_that_cannot_be_made_is_named(console):
    stage(samples=1)
    bpy.context.view_layer.cycles.pass_debug_sample_count = True
    studio.render()
    assert "Sample Count" in console()
