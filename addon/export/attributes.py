"""The attributes of meshes and objects that nodes ask for, by names of the form "kind:name"."""

import functools
from collections.abc import Iterable

import bpy
import numpy as np

from ...engine import Array

LAYOUTS = {  # an attribute's property, its element and its width
    "FLOAT": ("value", "f4", 1),
    "INT": ("value", "i4", 1),
    "BOOLEAN": ("value", "?", 1),
    "FLOAT2": ("vector", "f4", 2),
    "FLOAT_VECTOR": ("vector", "f4", 3),
    "FLOAT_COLOR": ("color", "f4", 4),
    "BYTE_COLOR": ("color", "f4", 4),
}


def read(items: bpy.types.bpy_prop_collection, name: str, dtype: str, *shape: int) -> Array:
    """`foreach_get` is fast only with Blender's own element types."""
    values = np.empty((len(items), *shape), dtype)
    items.foreach_get(name, values.ravel())
    return values


def _widened(values: Array) -> Array:
    rows = np.tile(np.array([0, 0, 0, 1], "f4"), (len(values), 1))
    rows[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values[:, :4]
    return rows


def _named(mesh: bpy.types.Mesh, kind: str, name: str) -> bpy.types.Attribute | None:
    if kind in ("uv", "tangent") and not name:
        name = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
    elif kind == "colour" and not name:
        name = mesh.attributes.default_color_name
    return mesh.attributes.get(name)


def corner_attributes(mesh: bpy.types.Mesh, names: Iterable[str]) -> dict[str, Array]:
    """A row for each corner, of those that the mesh has."""
    found = {}
    for key in names:
        kind, name = key.split(":", 1)
        if kind == "generated":
            values = (
                read(mesh.vertices, "undeformed_co", "f4", 3) - mesh.texspace_location
            ) / mesh.texspace_size
            values, domain = values / 2 + 0.5, "POINT"
        elif (layer := _named(mesh, kind, name)) and layer.data_type in LAYOUTS and layer.domain != "EDGE":
            values, domain = read(layer.data, *LAYOUTS[layer.data_type]), layer.domain
            if kind == "number" and values.shape[1] > 2:
                values = values[:, :3].mean(1, keepdims=True)
        else:
            continue
        if kind == "tangent":
            if (
                not layer
                or layer.name not in mesh.uv_layers
                or read(mesh.polygons, "loop_total", "i4").max() > 4
            ):
                continue  # Blender has tangents only for triangles and quads
            mesh.calc_tangents(uvmap=layer.name)
            values = np.hstack(
                [read(mesh.loops, "tangent", "f4", 3), read(mesh.loops, "bitangent_sign", "f4", 1)]
            )
        if domain == "POINT":
            values = values[read(mesh.attributes[".corner_vert"].data, "value", "i4")]
        elif domain == "FACE":
            values = values.repeat(read(mesh.polygons, "loop_total", "i4"), 0)
        found[key] = _widened(values)
    return found


def object_trait(item: bpy.types.Object, name: str) -> Array:
    """A custom property of the object or its data, or else one of the object's own."""
    value = item.get(name, item.data.get(name, getattr(item, name, 0.0)))
    try:
        return np.asarray(_widened(np.array(value, "f4").reshape(1, -1))[0])
    except (TypeError, ValueError):  # it is not a number
        return np.zeros(4)


def random_id(name: str) -> int:
    """The number that Cycles gives an object which is not an instance: lookup3 of a hash of its name."""
    start, mask = 0xDEADBEEF + 21, 0xFFFFFFFF
    a = start + functools.reduce(lambda key, byte: key * 37 + byte, name.encode(), 0) & mask
    b = start
    c = start
    for turn in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, (c ^ b) - (b << turn | b >> 32 - turn) & mask, a
    return b
