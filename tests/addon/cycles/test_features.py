"""Lamps, cameras, hair, voxel grids and the scene's switches do what they do in Cycles."""

import itertools

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from tests.addon.helpers import (
    N,
    assert_like_cycles,
    material_of,
    paint,
    passes,
    picture_of,
    shaded,
    stage,
    volume_of,
)
from tests.engine.helpers import blocks
from tools import studio
from tools.shapes import ball, box, inside_out, joined

TEXELS = np.random.default_rng(0).uniform(0.1, 1, (3, 4, 4)) * (1, 1, 1, 0) + (0, 0, 0, 1)
PROFILE = (
    "IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 4 3 1 2 0 0 0\n1 1 9\n0 30 60 90\n0 45 90\n"
    + "90 60 20 0\n90 20 40 0\n90 80 5 0\n"
)
ROUND_PROFILE = "IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 4 1 1 2 0 0 0\n1 1 9\n0 30 60 90\n0\n90 20 60 0\n"


def relit(kind, energy, **settings):
    scene = stage(paint, sky=0.02, samples=256)
    bpy.data.objects.remove(scene.objects["Area"])
    return studio.lamp(kind, energy, (1, -1, 2.5), **settings).data


@pytest.mark.parametrize(("kind", "energy"), [("SPOT", 200), ("AREA", 60), ("POINT", 200)])
def test_an_image_on_a_lamp(kind, energy):
    image = N("TexImage", then=lambda node: studio.assign(node, image=picture_of(TEXELS)))
    shaded(relit(kind, energy), N("Emission", {"Color": image}))
    assert_like_cycles(0.04)


def test_soft_falloff():
    relit("POINT", 200, shadow_soft_size=1.5).use_soft_falloff = True
    assert_like_cycles()


@pytest.mark.parametrize("output", ["Linear", "Constant"])
def test_light_falloff(output):
    falloff = N("LightFalloff", {"Strength": 1, "Smooth": 1}, output)
    shaded(relit("POINT", 50), N("Emission", {"Strength": falloff}))
    assert_like_cycles()


def ies_lamp(content):
    light, text = relit("POINT", 20), bpy.data.texts.new("Downlight")
    text.write(content)
    shaded(light, N("Emission", {"Strength": N("TexIES", settings={"ies": text})}))


@pytest.mark.skipif(
    bpy.app.version < (5, 0), reason="Cycles 4.5 makes even a round profile 10% brighter on one side"
)
@pytest.mark.parametrize("profile", [ROUND_PROFILE, PROFILE], ids=["round", "oval"])
def test_an_ies_lamp(profile):
    ies_lamp(profile)
    assert_like_cycles()


@pytest.mark.parametrize("content", ["", PROFILE[:-12], PROFILE.replace("30 60", "60 30")])
def test_a_bad_ies_file_is_named(content, console):
    ies_lamp(content)
    bpy.context.scene.cardioid.samples = 1
    assert studio.render()[..., :3].max() > 0.1 and "Downlight" in console()


def only(*items):
    collection = bpy.data.collections.new("Linked")
    for item in items:
        collection.objects.link(item)
    return collection


@pytest.mark.parametrize("link", ["receiver_collection", "blocker_collection"])
def test_linking(link):
    objects = stage().objects
    setattr(objects["Area"].light_linking, link, only(objects["Floor"]))
    assert_like_cycles()


def test_glass_that_a_lamp_is_not_linked_to_casts_none_of_its_light(tmp_path):
    objects = stage(lambda: studio.look("Glass", "GLASS"), sky=0.0, samples=8).objects
    bpy.context.view_layer.cardioid.use_pass_caustics = True
    cast = passes(tmp_path)["caustics"].mean()
    objects["Area"].light_linking.receiver_collection = only(objects["Floor"])
    assert passes(tmp_path)["caustics"].mean() < cast / 100


@pytest.mark.parametrize(
    "kind", ["EQUIRECTANGULAR", "FISHEYE_EQUIDISTANT", "FISHEYE_EQUISOLID", "MIRRORBALL"]
)
def test_a_panorama(kind):
    camera = stage().camera
    studio.assign(camera.data, type="PANO", panorama_type=kind)
    camera.location = 0.2, -1.2, 1
    assert_like_cycles(0.04)


def test_a_panorama_shows_the_caustic_of_a_point():
    scene = stage(lambda: studio.look("Glass", "GLASS"), sky=0.0, samples=32)
    bpy.data.objects.remove(scene.objects["Area"])
    studio.lamp("POINT", 200, (-2, 0, 2.5), shadow_soft_size=0)
    studio.assign(scene.camera.data, type="PANO", panorama_type="FISHEYE_EQUIDISTANT", fisheye_fov=0.7)
    pixels = studio.render()[..., 1]
    assert pixels.max() > 4 * np.median(pixels[pixels > 0.01])


@pytest.mark.parametrize(
    "change",
    [
        lambda scene: studio.assign(scene.cycles, film_exposure=2.5),
        lambda scene: studio.assign(bpy.context.view_layer, use_sky=False),
    ],
    ids=["exposure", "no sky"],
)
def test_a_switch(change):
    change(stage(lambda: material_of(N("BsdfAnisotropic", {"Roughness": 0}))))
    assert_like_cycles(0.04)


def test_a_mirror_does_not_show_a_lamp_without_multiple_importance():
    scene = stage(lambda: material_of(N("BsdfAnisotropic", {"Roughness": 0})))
    scene.objects["Floor"].hide_render = True  # which would take a caustic that Cycles cannot find
    bpy.data.lights["Area"].cycles.use_multiple_importance_sampling = False
    assert_like_cycles()


@pytest.mark.parametrize("mask", ["holdout", "indirect_only"])
def test_a_collection_within_another_masks_its_objects(mask):
    scene = stage()
    outer, inner, item = (
        bpy.data.collections.new("Outer"),
        bpy.data.collections.new("Inner"),
        scene.objects["Ball"],
    )
    scene.collection.children.link(outer)
    outer.children.link(inner)
    scene.collection.objects.unlink(item)
    inner.objects.link(item)
    setattr(bpy.context.view_layer.layer_collection.children["Outer"].children["Inner"], mask, True)
    assert_like_cycles()


def test_an_instance_takes_its_parent_as_a_holdout():
    scene = stage()
    parent = studio.assign(studio.put("Parent", None, (1, 0, 0)), instance_type="COLLECTION", is_holdout=True)
    parent.instance_collection = only(scene.objects["Ball"])
    assert_like_cycles()


def furry(material):
    curves, roots = bpy.data.hair_curves.new("Fur"), ball((0, 0, 0), 1, 12)[0]
    curves.add_curves([4] * len(roots))
    steps = np.linspace(0, 1, 4)[:, None]
    points = roots[:, None] * (0.5 + 0.4 * steps) + (0, 0, 1) * (0.7 - 0.2 * steps**2)
    curves.attributes["position"].data.foreach_set("vector", points.ravel())
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.01] * (4 * len(roots)))
    curves.materials.append(material)
    studio.put("Fur", curves)


@pytest.mark.parametrize(
    ("shader", "parts"),
    [
        (N("BsdfDiffuse", {"Color": N("HairInfo", output="Intercept")}), 2),
        (N("BsdfHairPrincipled"), 4),
        (N("BsdfHair"), 1),  # Cycles lets the sky reach this one from behind, but not a lamp
    ],
    ids=str,
)
def test_hair(shader, parts):
    stage(samples=256)
    furry(material_of(shader))
    assert_like_cycles(0.05, parts)


def test_the_hair_of_a_particle_system():
    item = stage().objects["Ball"]
    settings = item.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    studio.assign(settings, type="HAIR", count=600, hair_length=0.4, radius_scale=0.03)
    assert_like_cycles(0.05, parts=4)


def test_particle_info():
    objects = stage(lambda: material_of(N("ParticleInfo", output="Size")), samples=32).objects
    settings = objects["Floor"].modifiers.new("Spray", "PARTICLE_SYSTEM").particle_system.settings
    studio.assign(settings, count=30, frame_end=1, render_type="OBJECT", instance_object=objects["Ball"])
    studio.assign(settings, particle_size=0.6, size_random=0.8, physics_type="NO")
    bpy.context.scene.frame_set(2)
    assert_like_cycles(0.04)


def test_point_info():
    item = stage(lambda: material_of(N("PointInfo", output="Position")), samples=32).objects["Ball"]
    tree = bpy.data.node_groups.new("Points", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeMeshToPoints", "GeometryNodeSetMaterial", "NodeGroupOutput"
    chain = [tree.nodes.new(kind) for kind in kinds]
    chain[2].inputs["Material"].default_value = item.active_material
    for first, second in itertools.pairwise(chain):
        tree.links.new(first.outputs[0], second.inputs[0])
    item.modifiers.new("Points", "NODES").node_group = tree
    item.data.transform(Matrix.Translation((1, 1, 0)))
    assert_like_cycles(0.04)


@pytest.mark.parametrize(
    "shader",
    [
        N("VolumePrincipled", {"Color": 0.6, "Density": 4}),
        N("VolumeAbsorption", {"Color": 0.0, "Density": N("VolumeInfo", output="Density")}),
    ],
    ids=str,
)
def test_a_voxel_grid(shader):
    item = stage(samples=256).objects["Ball"]
    volume = bpy.data.volumes.new("Cloud")
    volume.materials.append(volume_of(shader))
    modifier = studio.put("Cloud", volume).modifiers.new("Fill", "MESH_TO_VOLUME")
    studio.assign(modifier, object=item, voxel_amount=24)
    item.hide_render = True
    assert_like_cycles(0.05)


def test_udim_tiles_and_a_sequence(tmp_path):
    scene = stage(samples=32)
    for number, colour in ((1001, (1, 0, 0, 1)), (1002, (0, 1, 0, 1))):
        image = studio.assign(bpy.data.images.new("Tile", 4, 4), generated_color=colour, file_format="PNG")
        image.save(filepath=str(tmp_path / f"tile.{number}.png"))
    tiled, sequence = (bpy.data.images.load(str(tmp_path / "tile.1001.png")) for _ in range(2))
    tiled.source, sequence.source = "TILED", "SEQUENCE"

    def play(node):
        node.image = sequence
        studio.assign(node.image_user, frame_duration=2, frame_offset=1000)

    scene.objects["Floor"].active_material = material_of(
        N("TexImage", {0: N("NewGeometry")}, settings={"image": tiled})
    )
    scene.objects["Ball"].active_material = material_of(N("TexImage", then=play))
    scene.frame_set(2)
    assert_like_cycles(0.05)


def test_a_lampshade_of_wax_lights_the_floor_only_from_blender_5():
    scene = stage(sky=0.0, samples=1024)
    for name in ("Area", "Ball"):
        bpy.data.objects.remove(scene.objects[name])
    wax = material_of(N("SubsurfaceScattering", {"Scale": 1}))
    studio.model("Shade", joined(ball((0, 0, 0.6), 0.55, 8), inside_out(ball((0, 0, 0.6), 0.5, 8))), wax)
    studio.lamp("POINT", 20, (0, 0, 0.6), shadow_soft_size=0.1)
    assert (studio.render()[:, :8, :3].mean() > 0) == (bpy.app.version >= (5, 0))
    assert_like_cycles(0.06, 4)


def test_wax_inside_glass_is_lit_through_it():
    """By a lamp of no size, so only photons can find it. Glass of index one must change nothing."""

    def rendered(is_covered):
        scene = stage(lambda: material_of(N("SubsurfaceScattering", {"Scale": 0.1})), sky=0.0, samples=256)
        bpy.data.objects.remove(scene.objects["Area"])
        studio.lamp("POINT", 200, (-1.5, -2, 3), shadow_soft_size=0)
        if is_covered:
            studio.model(
                "Case", box((-0.7, -0.7, 0.02), (0.7, 0.7, 1.3)), studio.look("Glass", "GLASS", ior=1.01)
            )
        return blocks(studio.render()[8:24, 16:32, :3], 1)

    np.testing.assert_allclose(rendered(True), rendered(False), rtol=0.04)
