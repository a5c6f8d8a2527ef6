"""Scenes that are slow to start, each at any size, and what a tiny picture of one costs."""

import ctypes
import math
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

from tools import studio
from tools.benchmark.in_blender import megabytes, timed
from tools.shapes import ball, level

FRAMES = 10
MOST_WARMED = 4 << 30  # bytes: more than the largest case adds


def _glass(ior: float = 1.5) -> bpy.types.Material:
    return studio.shader("BsdfGlass", {"IOR": ior, "Roughness": 0})


def _marbles(count: int, material: Callable[[int], bpy.types.Material]) -> None:
    """The meshes come first, since giving one a material makes Blender look at every object."""
    side, meshes = math.isqrt(count - 1) + 1, []
    for index in range(count):
        at = (np.array([*divmod(index, side), 0]) + 0.5) * 6 / side - (3, 3, 0)
        meshes.append(studio.mesh_of(f"Marble {index:06}", ball(at, 2.5 / side, 3), material(index), 180))
    for mesh in meshes:
        studio.put(mesh.name, mesh)


def glasses(count: int) -> None:
    material = _glass()
    _marbles(count, lambda _: material)


def tints(count: int) -> None:
    _marbles(
        count,
        lambda index: studio.wire(
            _glass(1.3 + index / count), "Volume", "VolumeAbsorption", {"Density": index}
        ),
    )


def patterns(count: int) -> None:
    def pattern(index: int) -> bpy.types.Material:
        tree = (material := studio.shader("BsdfDiffuse")).node_tree
        ramp = studio.node(tree, "ValToRGB", {0: studio.node(tree, "TexNoise", {"Scale": 2 + index / count})})
        return studio.wire(material, "Surface", "BsdfPrincipled", {"Base Color": ramp})

    _marbles(count, pattern)


def dense(triangles: int) -> None:
    studio.model("Ball", ball((0, 0, 1), 1, round((triangles / 12) ** 0.5)), _glass(), 180)


def photograph(side: int) -> None:
    made = studio.assign(
        bpy.data.images.new("Grid", side, side), generated_type="UV_GRID", file_format="JPEG"
    )
    made.save(filepath=(path := str(Path(bpy.app.tempdir, "grid.jpg"))))
    bpy.data.images.remove(made)
    material = studio.shader("BsdfDiffuse")
    texture = studio.node(material.node_tree, "TexImage", image=bpy.data.images.load(path))
    studio.model(
        "Ball", ball((0, 0, 1), 1, 8), studio.wire(material, "Surface", "BsdfDiffuse", {"Color": texture})
    )


def animated(count: int) -> None:
    paint = studio.shader("BsdfDiffuse")
    _marbles(count, lambda _: paint)
    dense(1000 * count)
    studio.model("Fly", ball((0, 0, 2.5), 0.2, 3), paint).driver_add(
        "location", 0
    ).driver.expression = "frame / 10"


def blurred(count: int) -> None:
    animated(count)
    bpy.context.scene.render.use_motion_blur, bpy.context.scene.cardioid.samples = True, 32


def wide(width: int) -> None:
    dense(2000)
    studio.assign(bpy.context.scene.render, resolution_x=width, resolution_y=width * 9 // 16)
    bpy.context.scene.cardioid.samples = 2


def hair(count: int) -> None:
    item = studio.model("Head", ball((0, 0, 1), 0.7, 8), studio.shader("BsdfHairPrincipled"))
    settings = item.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    studio.assign(settings, type="HAIR", count=count, hair_length=0.5, radius_scale=0.002)


def voxels(side: int) -> None:
    tree = bpy.data.node_groups.new("Cloud", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    cube, density = tree.nodes.new("GeometryNodeVolumeCube"), tree.nodes.new("ShaderNodeTexNoise")
    for axis in "XYZ":
        cube.inputs[f"Resolution {axis}"].default_value = side
    tree.links.new(density.outputs[0], cube.inputs["Density"])
    tree.links.new(cube.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    studio.put("Cloud", bpy.data.meshes.new("Cloud"), (0, 0, 1.1)).modifiers.new(
        "Cloud", "NODES"
    ).node_group = tree


def _frame_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        bpy.context.scene.frame_end, bpy.context.scene.render.filepath = FRAMES, f"{folder}/"
        return timed(animation=True) / FRAMES


def _warm_memory() -> None:
    """A virtual machine hands free memory back to its host, and then takes seven times as long to touch it.

    A small scene would fit in what was freed lately, and a large one would not.
    """
    free = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    np.ones(min(MOST_WARMED, free // 2), "u1")
    Path("/proc/self/clear_refs").write_text("5")  # which resets the process's peak


def cost(name: str, size: int, engine: str) -> tuple[float, float]:
    """Seconds, and the megabytes that the render adds, once a smaller one has loaded the kernels."""
    for each in (max(size // 100, 4), size):
        studio.new_scene((64, 48), samples=4, use_denoising=False)
        studio.model("Floor", level(8), studio.shader("BsdfDiffuse"))
        studio.lamp("POINT", 800, (2, -2, 5), shadow_soft_size=0.1)
        studio.camera((0, -7, 4), (0, 0, 0.6), 40)
        globals()[name](each)
        if engine == "CYCLES":
            studio.switch_to_cycles()
        bpy.context.view_layer.update()
        ctypes.CDLL(None).malloc_trim(0)
        if each == size:
            _warm_memory()
        before, seconds = megabytes("VmRSS"), _frame_seconds() if name == "animated" else timed()
    return seconds, megabytes() - before
