"""Meshes and point clouds as arrays. `foreach_get` is fast only with Blender's own element types."""

import bpy
import numpy as np

from ...engine import Array, Mesh, check_size


def _read(items: bpy.types.bpy_prop_collection, name: str, dtype: str, *shape: int) -> Array:
    values = np.empty((len(items), *shape), dtype)
    items.foreach_get(name, values.ravel())
    return values


def _mesh_of(mesh: bpy.types.Mesh) -> Mesh:
    points = _read(mesh.attributes["position"].data, "vector", "f4", 3)
    corners = _read(mesh.loop_triangles, "loops", "u4", 3).view("i4")
    triangles = _read(mesh.attributes[".corner_vert"].data, "value", "i4").take(corners)
    slots = None
    if indices := mesh.attributes.get("material_index"):
        slots = _read(indices.data, "value", "i4").take(_read(mesh.loop_triangle_polygons, "value", "i4"))
    if mesh.normals_domain == "POINT" and not mesh.has_custom_normals:
        return Mesh(points, triangles, _read(mesh.vertex_normals, "vector", "f4", 3), None, slots)
    if mesh.normals_domain == "FACE" and not mesh.has_custom_normals:
        return Mesh(points, triangles, None, None, slots)
    return Mesh(points, triangles, _read(mesh.corner_normals, "vector", "f4", 3), corners, slots)


def export_mesh(item: bpy.types.Object) -> Mesh | None:
    """None if it has no faces."""
    mesh = item.to_mesh()
    try:
        check_size(item.name, len(mesh.loops) - 2 * len(mesh.polygons))
        return _mesh_of(mesh) if mesh.polygons else None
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
    radii = _read(radius.data, "value", "f4") if radius else np.full(count, 0.01)
    slots = _read(slot.data, "value", "i4") if slot else np.zeros(count, "i4")
    transforms = _spheres(_read(attributes["position"].data, "vector", "f4", 3), radii[:, None])
    return transforms[radii != 0], slots[radii != 0]
