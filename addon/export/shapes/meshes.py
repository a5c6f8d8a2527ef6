"""Meshes and point clouds as arrays."""

import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import bpy
import numpy as np

from ....engine import Array, Material, Mesh, Object, check_size
from ....engine.scene.expressions import Expr, Like, Op
from ....engine.scene.materials import retextured
from ....engine.scene.values import altered
from ..nodes.inputs import trait
from .attributes import STORED, by_corner, hashed_shares, mesh_attributes, read, stored, widened

RUN = 1 << 15
FEW_TRIANGLES = 200  # whose vertices Blender looks up one by one sooner than it hands over two tables
NO_MESH = Mesh(np.zeros((0, 3)), np.zeros((0, 3)))


def _looked_up(values: Array, indices: Array) -> Array:
    """Over the indices, and in runs, since numpy would first copy them all as int64."""
    if len(indices) <= RUN:
        return values.take(indices)
    for start in range(0, len(indices), RUN):
        indices[start : start + RUN] = values.take(indices[start : start + RUN])
    return indices


def _corner_vertices(mesh: bpy.types.Mesh) -> Array:
    return read(mesh.attributes[".corner_vert"].data, "value", "i4")


def _triangle_vertices(mesh: bpy.types.Mesh) -> Array:
    if len(triangles := mesh.loop_triangles) <= FEW_TRIANGLES:
        return read(triangles, "vertices", "u4", 3).view("i4")
    return _looked_up(_corner_vertices(mesh), read(triangles, "loops", "u4", 3).view("i4"))


def _mesh_of(
    item: bpy.types.Object, mesh: bpy.types.Mesh, wanted: frozenset[str], is_displaced: bool
) -> Mesh:
    found = mesh_attributes(item, mesh, wanted) if wanted else {}
    domain = "CORNER" if is_displaced or mesh.has_custom_normals else mesh.normals_domain
    # An attribute has a row for each normal. There are about six times as many corners as points.
    if not all(own == domain == "POINT" for _, own in found.values()):
        domain = "CORNER"
    if domain == "CORNER":
        vertices, corners = _corner_vertices(mesh), read(mesh.loop_triangles, "loops", "u4", 3).view("i4")
        attributes = {key: by_corner(mesh, vertices, *each) for key, each in found.items()}
        triangles = _looked_up(vertices, corners.copy())
        del vertices  # which would add to a large mesh's peak of memory
    else:
        attributes = {key: widened(values) for key, (values, _) in found.items()}
        triangles, corners = _triangle_vertices(mesh), None
    slots = normals = None
    if indices := mesh.attributes.get("material_index"):
        slots = _looked_up(
            read(indices.data, "value", "i4"), read(mesh.loop_triangle_polygons, "value", "i4")
        )
    if domain != "FACE":
        normals = read(mesh.vertex_normals if domain == "POINT" else mesh.corner_normals, "vector", "f4", 3)
        if is_displaced:  # a flat face must stay flat, whichever way it turns
            normals *= read(mesh.polygons, "use_smooth", "?").repeat(read(mesh.polygons, "loop_total", "i4"))[
                :, None
            ]
    points = read(mesh.attributes["position"].data, "vector", "f4", 3)
    return altered(
        NO_MESH,
        points=points,
        triangles=triangles,
        normals=normals,
        normal_indices=corners,
        slots=slots,
        attributes=attributes,
    )


def export_mesh(item: bpy.types.Object, attributes: frozenset[str], is_displaced: bool) -> Mesh | None:
    """None if it has no faces."""
    # Copying costs a small mesh more than reading it. Tangents are written into the mesh that has them.
    is_readable = (
        item.mode == "OBJECT"
        and not item.data.is_editmode
        and not (attributes and any(key.startswith("tangent") for key in attributes))
    )
    mesh = item.data if is_readable else item.to_mesh()
    try:
        check_size(item.name, len(mesh.loops) - 2 * (faces := len(mesh.polygons)))
        return _mesh_of(item, mesh, attributes, is_displaced) if faces else None
    finally:
        if not is_readable:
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


def _from_traits(names: Collection[str], part: Expr) -> Like | None:
    if part.op != Op.ATTRIBUTE or part.details[0] not in names:
        return None
    return 0.0 if part.details[1] else trait(part.details[0])


def point_spheres(
    cloud: bpy.types.PointCloud, ball: Object, materials: Sequence[Material]
) -> Iterator[Object]:
    """Each point is a copy of the ball, so its attributes become traits."""
    count, attributes = len(cloud.points), cloud.attributes
    if not count:
        return
    radius, slot = attributes.get("radius"), attributes.get("material_index")
    radii = read(radius.data, "value", "f4") if radius else np.full(count, 0.01)
    slots = read(slot.data, "value", "i4").clip(0, len(materials) - 1) if slot else np.zeros(count, "i4")
    transforms = _spheres(read(attributes["position"].data, "vector", "f4", 3), radii[:, None])
    for index in np.unique(slots[radii != 0]):
        material, chosen, rows = materials[index], (slots == index) & (radii != 0), {}
        for key in material.reads[Op.ATTRIBUTE]:
            kind, name = key.split(":", 1)
            if kind == "point":
                rows[key] = widened(hashed_shares(np.flatnonzero(chosen), 2)[:, None])
            elif kind in STORED and (found := stored(cloud, kind, name)):
                rows[key] = widened(found[0][chosen])
        material = retextured(material, functools.partial(_from_traits, rows)) if rows else material
        yield replace(
            ball, materials=[material], transforms=transforms[chosen], traits={**ball.traits, **rows}
        )
