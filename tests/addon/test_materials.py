"""The panel's settings mean what they say, and a tree's links are followed."""

import bpy
import numpy as np
import pytest

from tests.addon.helpers import assert_like_cycles, paint, plain_scene, stage
from tools import studio
from tools.shapes import box, inside_out, level

TAN = (0.8, 0.6, 0.4)


def seen_from_above(shape, kind, **settings):
    """Under a white sky, over a floor that glows white."""
    plain_scene((16, 16), 1.0, samples=256, pixel_filter_type="BOX")
    studio.model("Floor", level(900, -1), studio.shader("Emission"))
    studio.model("Thing", shape, studio.look("Look", kind, **settings))
    studio.assign(studio.camera((0, 0, 5), (0, 0, 0), 40).data, type="ORTHO", ortho_scale=2)
    return studio.render()[..., :3]


SLAB = box((-9, -9, 0), (9, 9, 0.5))


@pytest.mark.parametrize(
    ("shape", "kind", "settings", "expected"),
    [
        (SLAB, "GLASS", {"ior": 1, "absorption_color": TAN, "absorption_distance": 0.5}, TAN),
        (
            SLAB,
            "GLASS",
            {"preset": "DIAMOND", "absorption_color": (0, 0, 0), "absorption_distance": 0.1},
            0.172,
        ),
        (level(9), "GLASS", {"thin": True, "absorption_color": (0, 0, 0)}, 0.08 / 1.04),
        (SLAB, "MIST", {"density": 2, "mist_color": (0, 0, 0)}, np.exp(-1)),
        (SLAB, "OPAQUE", {"color": TAN, "reflection": 0.25}, np.multiply(TAN, 0.75) + 0.25),
        (
            SLAB,
            "OPAQUE",
            {"color": (0, 0, 0), "emission_color": TAN, "emission_strength": 0.5},
            np.divide(TAN, 2),
        ),
        (level(9), "OPAQUE", {"color": TAN, "one_sided": True}, TAN),
        (inside_out(level(9)), "OPAQUE", {"color": TAN, "one_sided": True}, 1),
    ],
)
def test_the_panel(shape, kind, settings, expected):
    np.testing.assert_allclose(seen_from_above(shape, kind, **settings).mean((0, 1)), expected, atol=0.008)


def test_the_checker():
    pixels = seen_from_above(level(9), "OPAQUE", use_checker=True, checker_size=1)[..., 1]
    np.testing.assert_allclose(
        pixels[1::4, 1::4], np.kron([[0.05, 0.8], [0.8, 0.05]], np.ones((2, 2))), atol=0.005
    )


def test_glass_from_nodes_disperses():
    stage(lambda: studio.shader("BsdfGlass", {"Roughness": 0}))
    plain = np.ptp(studio.render()[..., :3], axis=2).mean()
    bpy.data.materials["BsdfGlass"].cardioid.abbe = 5
    assert np.ptp(studio.render()[..., :3], axis=2).mean() > 5 * plain


def test_a_chain_longer_than_the_stack():
    scene = plain_scene((4, 4), samples=1)
    studio.camera((0, -1, 0), (0, 0, 0), 40)
    tree, last = scene.world.node_tree, 0.0
    for _ in range(500):
        last = studio.node(tree, "Math", {0: last, 1: 0.001})
    tree.links.new(last.outputs[0], tree.get_output_node("ALL").inputs[0])
    assert studio.render()[..., :3] == pytest.approx(0.5, rel=0.001)


def test_groups_reroutes_and_muted_nodes_are_followed():
    stage(lambda: paint(0.1))
    tree = bpy.data.objects["Ball"].active_material.node_tree
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    group.interface.new_socket("Colour", socket_type="NodeSocketColor").default_value = (*TAN, 1)
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    inner = studio.node(group, "BsdfDiffuse", {"Color": group.nodes.new("NodeGroupInput")})
    group.links.new(inner.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    used, reroute = studio.assign(studio.node(tree, "Group"), node_tree=group), tree.nodes.new("NodeReroute")
    tree.links.new(used.outputs[0], reroute.inputs[0])
    muted = studio.assign(
        studio.node(tree, "AddShader", {0: reroute, 1: studio.node(tree, "Emission")}), mute=True
    )
    tree.links.new(muted.outputs[0], tree.get_output_node("CYCLES").inputs[0])
    assert_like_cycles()
