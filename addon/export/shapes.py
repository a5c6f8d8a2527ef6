"""Meshes and point clouds as arrays."""

import bpy
import numpy as np

from ...engine import Array, Mesh, check_size
from .attributes import corner_attributes, read

RUN = 1 << 15


def _looked_up(values: Array, indices: Array) -> Array:
    """Over the indices, and in runs, since numpy would first copy them all as int64."""
    for run in np.array_split(indices, len(indices) // RUN + 1):
        run[:] = values.take(run)
    return indices


def _mesh_of(mesh: bpy.types.Mesh, wanted: frozenset[str]) -> Mesh:
    attributes = corner_attributes(mesh, wanted)
    domain = "CORNER" if attributes or mesh.has_custom_normals else mesh.normals_domain
    triangles = read(mesh.loop_triangles, "loops", "u4", 3).view("i4")
    corners = triangles.copy() if domain == "CORNER" else None
    triangles = _looked_up(read(mesh.attributes[".corner_vert"].data, "value", "i4"), triangles)
    slots = normals = None
    if indices := mesh.attributes.get("material_index"):
        slots = _looked_up(
            read(indices.data, "value", "i4"), read(mesh.loop_triangle_polygons, "value", "i4")
        )
    if domain != "FACE":
        normals = read(mesh.vertex_normals if domain == "POINT" else mesh.corner_normals, "vector", "f4", 3)
    points = read(mesh.attributes["position"].data, "vector", "f4", 3)
    return Mesh(points, triangles, normals, corners, slots, attributes)


def export_mesh(item: bpy.types.Object, attributes: frozenset[str]) -> Mesh | None:
    """None if it has no faces."""
    mesh = item.to_mesh()
    try:
        check_size(item.name, len(mesh.loops) - 2 * len(mesh.polygons))
        return _mesh_of(mesh, attributes) if mesh.polygons else None
    finally:
        item.to_mesh_clear()


def _spheres(centres: Array, radii: Array) -> Array:
    transforms = np.tile(np.eye(4), (len(centres), 1, 1))
    transforms[:, :3, :3] *= radii[:, None]
    transforms[:, :3, 3] = centres
    return transforms


def sphere_filling(mesh: Mesh) -> Array:
    """The transform that fits the unit sphere to a mesh's box, as a stack of one."""
    low, high = mesh.points.min(0), mesh.points.max(0)
    radii = (high - low) / 2
    is_ball = radii.min() > 0.9 * radii.max()  # a coarse ball falls short of its radius along some axes
    return _spheres((low + high)[None] / 2, np.full((1, 1), radii.max()) if is_ball else radii[None])


def point_spheres(cloud: bpy.types.PointCloud) -> tuple[Array, Array]:
    """A transform of the unit sphere for each point, and its material slot."""
    count, attributes = len(cloud.points), cloud.attributes
    if not count:
        return np.zeros((0, 4, 4)), np.zeros(0, "i4")
    radius, slot = attributes.get("radius"), attributes.get("material_index")
    radii = read(radius.data, "value", "f4") if radius else np.full(count, 0.01)
    slots = read(slot.data, "value", "i4") if slot else np.zeros(count, "i4")
    transforms = _spheres(read(attributes["position"].data, "vector", "f4", 3), radii[:, None])
    return transforms[radii != 0], slots[radii != 0]
