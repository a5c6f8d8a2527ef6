"""Objects, lamps and cameras come out as in Cycles."""

import itertools

import bpy
import numpy as np
import pytest

from tests.addon.helpers import assert_like_cycles, paint, plain_scene, stage
from tools import studio
from tools.shapes import ball, box
from tools.studio import assign


def named(name):
    return bpy.data.objects[name]


@pytest.mark.parametrize(
    ("kind", "energy", "settings"),
    [
        ("POINT", 200, {"shadow_soft_size": 0}),
        ("POINT", 200, {"shadow_soft_size": 0.6, "color": (1, 0.7, 0.5)}),
        ("POINT", 200, {"use_shadow": False}),
        ("SPOT", 300, {"spot_size": 0.7, "spot_blend": 0.6, "shadow_soft_size": 0.1}),
        ("AREA", 60, {"shape": "RECTANGLE", "size": 2, "size_y": 0.3}),
        ("AREA", 20, {"shape": "ELLIPSE", "size": 1, "size_y": 0.5, "spread": 0.9}),
        ("SUN", 2, {"angle": 0.4}),
    ],
)
def test_lamps(kind, energy, settings):
    stage(paint, sky=0.02)
    bpy.data.objects.remove(named("Area"))
    studio.lamp(kind, energy, (1.5, -1, 3), **settings).scale = 1.2, 0.8, 1
    assert_like_cycles()


@pytest.mark.parametrize(
    ("lens", "dof", "frame"),
    [
        ({"type": "ORTHO", "ortho_scale": 3, "shift_x": 0.2}, {}, {}),
        ({"shift_x": -0.2, "shift_y": 0.1, "sensor_fit": "VERTICAL"}, {}, {}),
        ({"clip_start": 3.3, "clip_end": 5}, {}, {}),
        ({}, {"use_dof": True, "focus_distance": 1.5, "aperture_fstop": 0.1, "aperture_blades": 3}, {}),
        ({}, {}, {"pixel_aspect_y": 2}),
        ({}, {}, {"film_transparent": True}),
        ({}, {}, {"use_border": True, "border_min_x": 0.3, "border_max_y": 0.7}),
    ],
)
def test_cameras(lens, dof, frame):
    scene = stage(samples=256)
    assign(assign(scene.camera.data, **lens).dof, **dof)
    assign(scene.render, **frame)
    assert_like_cycles()


@pytest.mark.parametrize("kind", ["SPOT", "EMPTY"])
def test_any_object_may_be_the_camera(kind):
    scene, eye = stage(), (0.4, -3.5, 1.8)
    scene.camera = (
        studio.lamp(kind, 0, eye, spot_size=0.9)
        if kind == "SPOT"
        else studio.aim(studio.put("Eye", None, eye), (0, 0, 0))
    )
    assert_like_cycles()


def mirrored():
    assign(named("Ball"), scale=(-1.5, 0.5, 1), rotation_euler=(0, 0.3, 0.5))


def modified():
    cube = studio.model("Cube", box((-1.4, 0, 0), (-1, 0.4, 0.4)), paint(0.2), 40)
    cube.modifiers.new("Bevel", "BEVEL").harden_normals = True
    assign(cube.modifiers.new("Array", "ARRAY"), count=2, relative_offset_displace=(0, 0, 1.5))
    cube.modifiers.new("Unseen", "SUBSURF").show_render = False


def custom_normals():
    mesh = named("Ball").data
    mesh.normals_split_custom_set_from_vertices(
        [np.add(point.normal, (0.3, 0, 0)) for point in mesh.vertices]
    )


def slots():
    mesh = named("Ball").data
    mesh.materials.append(paint((0.1, 0.3, 0.8)))
    for face in mesh.polygons:
        face.material_index = face.center.x > 0
    twin = studio.put("Twin", mesh, (1.2, 0.5, 0))
    assign(twin.material_slots[0], link="OBJECT", material=paint(0.05))


def text_and_metaball():
    letters = assign(bpy.data.curves.new("Text", "FONT"), body="Oh", extrude=0.1)
    letters.materials.append(paint(0.1))
    studio.put("Text", letters, (-1.5, -1, 0.2))
    blob = bpy.data.metaballs.new("Blob")
    blob.elements.new().radius = 0.6
    studio.put("Blob", blob, (1, 0, 0.4))


def collection_instances():
    group = bpy.data.collections.new("Group")
    group.objects.link(named("Ball"))
    group.objects.link(named("Area"))
    assign(studio.put("Copy", None, (1.1, 0, 0)), instance_type="COLLECTION", instance_collection=group)


def vertex_instances():
    parent = studio.model("Parent", box((-1, -1, 0), (1, 1, 0.8)), paint())
    assign(parent, instance_type="VERTS", show_instancer_for_render=False)
    studio.model("Child", ball((0, 0, 0), 0.2, 2), paint(0.1)).parent = parent


def point_cloud():
    tree = bpy.data.node_groups.new("Points", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    chain = [
        tree.nodes.new(kind) for kind in ("NodeGroupInput", "GeometryNodeMeshToPoints", "NodeGroupOutput")
    ]
    chain[1].inputs["Radius"].default_value = 0.3
    for before, after in itertools.pairwise(chain):
        tree.links.new(before.outputs[0], after.inputs[0])
    studio.model("Cloud", box((-1, -1, 0), (1, 1, 0.8)), paint()).modifiers.new(
        "Points", "NODES"
    ).node_group = tree


def hidden_from_the_camera():
    named("Ball").visible_camera = False


def hidden_from_shadow_and_bounce():
    assign(named("Ball"), visible_shadow=False, visible_diffuse=False)


def excluded_from_the_layer():
    group = bpy.data.collections.new("Group")
    bpy.context.scene.collection.children.link(group)
    group.objects.link(named("Ball"))
    bpy.context.scene.collection.objects.unlink(named("Ball"))
    bpy.context.view_layer.layer_collection.children["Group"].exclude = True


@pytest.mark.parametrize(
    "change",
    [
        mirrored,
        modified,
        custom_normals,
        slots,
        text_and_metaball,
        collection_instances,
        vertex_instances,
        point_cloud,
        hidden_from_the_camera,
        hidden_from_shadow_and_bounce,
        excluded_from_the_layer,
    ],
)
def test_objects(change):
    stage()
    change()
    assert_like_cycles()


def test_an_exact_sphere_is_round_however_coarse_its_mesh():
    plain_scene((64, 64), samples=16).render.film_transparent = True
    studio.model("Ball", ball((0, 0, 0), 1, 2), paint()).cardioid.is_sphere = True
    assign(studio.camera((0, -5, 0), (0, 0, 0), 40).data, type="ORTHO", ortho_scale=4)
    assert studio.render()[..., 3].mean() == pytest.approx(np.pi / 16, rel=0.002)
