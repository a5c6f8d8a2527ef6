"""The attributes of meshes, objects and instances that nodes ask for, by names of the form "kind:name"."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ....engine import Array
from ....engine.build.geometry.measures import island_roots, pointiness
from ....engine.build.transforms import group_sums

LAYOUTS = {  # an attribute's property, its element and its width
    "FLOAT": ("value", "f4", 1),
    "INT": ("value", "i4", 1),
    "INT8": ("value", "i4", 1),
    "INT16_2D": ("value", "i4", 2),
    "INT32_2D": ("value", "i4", 2),
    "QUATERNION": ("value", "f4", 4),
    "FLOAT4": ("vector", "f4", 4),
    "BOOLEAN": ("value", "?", 1),
    "FLOAT2": ("vector", "f4", 2),
    "FLOAT_VECTOR": ("vector", "f4", 3),
    "FLOAT_COLOR": ("color", "f4", 4),
    "BYTE_COLOR": ("color", "f4", 4),
}
STORED = "named", "number", "uv", "colour"  # the kinds that are Blender's own attributes
PER_INSTANCE = "random:", "instance:", "particle:"  # the kinds of trait that differ from copy to copy
# The names that Cycles knows without any attribute, and their kinds.
BUILT_IN = {
    "generated": "generated",
    "uv": "uv",
    "N": "normal",
    "pointiness": "pointiness",
    "random_per_island": "island",
    "vertex_color": "colour",
}


def read(items: bpy.types.bpy_prop_collection, name: str, dtype: str, *shape: int) -> Array:
    """`foreach_get` is fast only with Blender's own element types."""
    values = np.empty((len(items), *shape), dtype)
    items.foreach_get(name, values.ravel())
    return values


def widened(values: Array) -> Array:
    rows = np.zeros((len(values), 4), "f4")
    rows[:, 3] = 1
    rows[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values[:, :4]
    return rows


def stored(data: bpy.types.ID, kind: str, name: str) -> tuple[Array, str] | None:
    """The values and the domain of an attribute that a mesh, hair or a point cloud holds."""
    if kind in ("uv", "tangent") and not name:
        maps = (layer.name for layer in getattr(data, "uv_layers", ()) if layer.active_render)
        name = next(maps, next((layer.name for layer in data.attributes if layer.data_type == "FLOAT2"), ""))
    elif kind == "colour" and not name:
        name = data.attributes.default_color_name
    if not (layer := data.attributes.get(name)) or layer.data_type not in LAYOUTS:
        return None
    values = read(layer.data, *LAYOUTS[layer.data_type])
    return values[:, :3].mean(1, keepdims=True) if kind == "number" and values.shape[
        1
    ] > 2 else values, layer.domain


def _vertex_group(item: bpy.types.Object, mesh: bpy.types.Mesh, name: str) -> Array:
    """Blender has no call that reads them in bulk."""
    weights, wanted = np.zeros((len(mesh.vertices), 1), "f4"), item.vertex_groups[name].index
    for vertex in mesh.vertices:
        for membership in vertex.groups:
            if membership.group == wanted:
                weights[vertex.index] = membership.weight
    return weights


def _tangents(mesh: bpy.types.Mesh, name: str) -> Array | None:
    layer = next(
        (each for each in mesh.uv_layers if each.name == name or (each.active_render and not name)), None
    )
    if not layer or read(mesh.polygons, "loop_total", "i4").max() > 4:  # Blender has none for n-gons
        return None
    mesh.calc_tangents(uvmap=layer.name)
    return np.hstack([read(mesh.loops, "tangent", "f4", 3), read(mesh.loops, "bitangent_sign", "f4", 1)])


def _of_mesh(item: bpy.types.Object, mesh: bpy.types.Mesh, kind: str, name: str) -> tuple[Array, str] | None:
    if kind in ("named", "number") and name not in mesh.attributes:
        if name in item.vertex_groups:
            return _vertex_group(item, mesh, name), "POINT"
        kind, name = BUILT_IN.get(name, kind), "" if name in BUILT_IN else name
    if kind == "generated":
        return (
            read(mesh.vertices, "undeformed_co", "f4", 3) - mesh.texspace_location
        ) / mesh.texspace_size / 2 + 0.5, "POINT"
    if kind == "normal":
        return read(mesh.vertex_normals, "vector", "f4", 3), "POINT"
    if kind in ("pointiness", "island"):
        points, edges = (
            read(mesh.attributes["position"].data, "vector", "f4", 3),
            read(mesh.edges, "vertices", "i4", 2),
        )
        if kind == "island":
            return hashed_shares(island_roots(edges, len(points)))[:, None], "POINT"
        return pointiness(points, read(mesh.vertex_normals, "vector", "f4", 3), edges)[:, None], "POINT"
    if kind == "tangent":
        return None if (tangents := _tangents(mesh, name)) is None else (tangents, "CORNER")
    return stored(mesh, kind, name) if kind in STORED else None


def by_corner(mesh: bpy.types.Mesh, vertices: Array, values: Array, domain: str) -> Array:
    """`vertices` has each corner's."""
    if domain == "EDGE":  # each vertex takes the mean of its edges
        ends, count = read(mesh.edges, "vertices", "i4", 2).ravel(), len(mesh.vertices)
        values = (
            group_sums(ends, values.repeat(2, 0), count)
            / np.maximum(np.bincount(ends, None, count), 1)[:, None]
        )
    values = widened(values)
    if domain == "FACE":
        return values.repeat(read(mesh.polygons, "loop_total", "i4"), 0)
    return values if domain == "CORNER" else values.take(vertices, 0)


def mesh_attributes(
    item: bpy.types.Object, mesh: bpy.types.Mesh, names: Iterable[str]
) -> dict[str, tuple[Array, str]]:
    """The values and the domains of those that the mesh has."""
    return {key: found for key in names if (found := _of_mesh(item, mesh, *key.split(":", 1)))}


def custom_value(name: str, *owners: bpy.types.bpy_struct | None) -> Array:
    """The first of their custom properties of this name, or else of their own."""
    present = [owner for owner in owners if owner]
    values = [owner.get(name) for owner in present] + [getattr(owner, name, None) for owner in present]
    try:
        return np.asarray(
            widened(np.array(next((each for each in values if each is not None), 0.0), "f4").reshape(1, -1))[
                0
            ]
        )
    except (TypeError, ValueError):  # it is not a number
        return np.zeros(4)


def object_trait(item: bpy.types.Object, key: str) -> Array:
    """Zero for the kinds that differ from copy to copy, but for the random number of an object on its own."""
    kind, name = key.split(":", 1)
    if kind == "random":
        return np.full(4, random_id(item.name) / 2**32)
    return custom_value(name, item, item.data) if kind == "object" else np.zeros(4)


def instance_trait(instance: bpy.types.DepsgraphObjectInstance, key: str, frame: float) -> Sequence[float]:
    """Of the kinds in PER_INSTANCE."""
    kind, name = key.split(":", 1)
    if kind == "random":
        return [
            (instance.random_id if instance.parent else random_id(instance.object.name)) % 2**32 / 2**32
        ] * 4
    if kind == "instance":
        return (
            (*(0.5 * each - 0.5 for each in instance.orco), 0)
            if name == "Generated"
            else (*instance.uv, 0, 0)
        )
    system, index = instance.particle_system, instance.persistent_id[0]
    if not system or index >= len(system.particles):
        return 0, 0, 0, 0
    particle = system.particles[index]
    own = {
        "Index": index,
        "Random": hashed_shares(np.array([index]), 2)[0],
        "Age": frame - particle.birth_time,
    }
    value = own[name] if name in own else getattr(particle, name.lower().replace(" ", "_"))
    return (*np.broadcast_to(value, 3), 0)


def hashed(key: Any, words: int, second: int = 0) -> Any:
    """Jenkins' lookup3 of one or two keys that are followed by zeros, up to so many words."""
    start, mask = 0xDEADBEEF + 4 * words + 13, 0xFFFFFFFF
    a, b, c = start + key & mask, start + second & mask, start
    for turn in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, (c ^ b) - (b << turn | b >> 32 - turn) & mask, a
    return b


def hashed_shares(keys: Array, words: int = 1) -> Array:
    """Cycles' random numbers for some integers."""
    return np.asarray(hashed(keys.astype("i8"), words) / 2**32)


def random_id(name: str) -> int:
    """The number that Cycles gives an object which is not an instance."""
    return int(hashed(functools.reduce(lambda key, byte: key * 37 + byte, name.encode(), 0), 2))
