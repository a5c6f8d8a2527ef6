"""Builds and renders Blender scenes in a few lines, for the samples, the tests and the benchmark."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike, NDArray

from tools.shapes import Shape


def assign(owner: Any, **values: Any) -> Any:
    for name, value in values.items():
        getattr(owner, name)  # Blender would take a misspelt name in silence
        setattr(owner, name, value)
    return owner


def new_scene(size: tuple[int, int], sky: ArrayLike = 0.0, **settings: Any) -> bpy.types.Scene:
    """An empty file, with Cardioid as its engine."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    assign(scene.render, engine="CARDIOID", resolution_x=size[0], resolution_y=size[1])
    assign(scene.cardioid, **settings)
    scene.world = bpy.data.worlds.new("World")
    wire(scene.world, "Surface", "Background", {"Color": sky})
    return scene


def node(
    tree: bpy.types.NodeTree, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any
) -> bpy.types.Node:
    """`inputs` holds constants, or nodes or their outputs to link."""
    made = assign(tree.nodes.new(f"ShaderNode{kind}"), **settings)
    for name, value in (inputs or {}).items():
        socket = made.inputs[name]
        if isinstance(value, bpy.types.Node | bpy.types.NodeSocket):
            tree.links.new(value.outputs[0] if isinstance(value, bpy.types.Node) else value, socket)
        else:
            socket.default_value = (*np.broadcast_to(value, 3), 1) if socket.type == "RGBA" else value
    return made


def tree_of(owner: bpy.types.ID) -> bpy.types.NodeTree:
    if bpy.app.version < ((5, 1) if isinstance(owner, bpy.types.Light) else (5, 0)):
        owner.use_nodes = True
    return owner.node_tree


def wire(owner: bpy.types.ID, output: str, kind: str, inputs: dict[Any, Any] | None = None) -> bpy.types.ID:
    """Feed one of a material's, world's or lamp's outputs from a new node."""
    tree = tree_of(owner)
    tree.links.new(node(tree, kind, inputs).outputs[0], tree.get_output_node("CYCLES").inputs[output])
    return owner


def shader(kind: str, inputs: dict[Any, Any] | None = None, output: str = "Surface") -> bpy.types.Material:
    """A material of one node."""
    material = bpy.data.materials.new(kind)
    nodes = tree_of(material).nodes
    nodes.remove(next(each for each in nodes if each.type == "BSDF_PRINCIPLED"))
    return wire(material, output, kind, inputs)


def look(name: str, kind: str, **settings: Any) -> bpy.types.Material:
    """A material set in Cardioid's panel."""
    material = bpy.data.materials.new(name)
    own = assign(material.cardioid, kind=kind, **settings)
    material.diffuse_color = (*(own.color if kind == "OPAQUE" else own.absorption_color), 1)
    return material


def put(name: str, data: bpy.types.ID | None, at: ArrayLike = (0, 0, 0)) -> bpy.types.Object:
    item = assign(bpy.data.objects.new(name, data), location=at)
    bpy.context.scene.collection.objects.link(item)
    return item


def aim(item: bpy.types.Object, target: ArrayLike) -> bpy.types.Object:
    return assign(item, rotation_euler=(Vector(target) - item.location).to_track_quat("-Z", "Y").to_euler())


def mesh_of(name: str, shape: Shape, material: bpy.types.Material, crease: float) -> bpy.types.Mesh:
    """Edges that turn by less than `crease` degrees are smooth."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(shape[0].tolist(), [], shape[1].tolist(), shade_flat=not crease)
    if 0 < crease < 180:
        mesh.set_sharp_from_angle(angle=np.radians(crease))
    mesh.materials.append(material)
    return mesh


def model(name: str, shape: Shape, material: bpy.types.Material, crease: float = 0.0) -> bpy.types.Object:
    return put(name, mesh_of(name, shape, material, crease))


def lamp(
    kind: str, energy: float, at: ArrayLike, target: ArrayLike = (0, 0, 0), **settings: Any
) -> bpy.types.Object:
    light = assign(bpy.data.lights.new(kind.title(), kind), energy=energy, **settings)
    if kind in ("POINT", "SPOT"):
        light.use_soft_falloff = False
    return aim(put(kind.title(), light, at), target)


def camera(at: ArrayLike, target: ArrayLike, degrees: float) -> bpy.types.Object:
    lens = assign(bpy.data.cameras.new("Camera"), angle=np.radians(degrees), clip_start=0.01)
    bpy.context.scene.camera = aim(put("Camera", lens, at), target)
    return bpy.context.scene.camera


def read_image(path: Path) -> NDArray:
    """RGBA, with the top row first."""
    image = bpy.data.images.load(str(path))
    pixels = np.empty((image.size[1], image.size[0], 4), "f4")
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels[::-1]


def render() -> NDArray:
    """The current scene, in linear RGBA."""
    with tempfile.TemporaryDirectory() as folder:
        settings = bpy.context.scene.render
        settings.filepath = str(Path(folder) / "picture.exr")
        assign(settings.image_settings, file_format="OPEN_EXR", color_mode="RGBA")
        bpy.ops.render.render(write_still=True)
        return read_image(Path(settings.filepath))


def switch_to_cycles(**settings: Any) -> None:
    """With the same sampling and bounces as Cardioid has, and nothing clamped, blurred or denoised."""
    scene = bpy.context.scene
    own, scene.render.engine = scene.cardioid, "CYCLES"
    shared = "samples", "time_limit", "max_bounces", "pixel_filter_type", "filter_width"
    assign(scene.cycles, **{name: getattr(own, name) for name in shared})
    kinds = "diffuse", "glossy", "transmission", "volume"
    assign(scene.cycles, **{f"{kind}_bounces": own.max_bounces for kind in kinds})
    assign(
        scene.cycles, use_denoising=False, use_adaptive_sampling=False, sample_clamp_indirect=0, blur_glossy=0
    )
    assign(scene.cycles, **settings)
