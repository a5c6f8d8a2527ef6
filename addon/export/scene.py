"""Walks the evaluated objects and their instances, reading each mesh and material once."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix

from ...engine import Array, Lamp, Material, Mesh, Object, Rays, Scene, Sphere, Sun, Warn
from .lamps import export_lamp
from .materials import export_material, export_world
from .shapes import export_mesh, point_spheres, sphere_filling

RAYS = {
    "visible_camera": Rays.CAMERA,
    "visible_diffuse": Rays.DIFFUSE,
    "visible_glossy": Rays.GLOSSY,
    "visible_transmission": Rays.TRANSMISSION,
    "visible_volume_scatter": Rays.SCATTER,
    "visible_shadow": Rays.SHADOW,
}
ABSENT_TYPES = {"CURVES": "hair", "VOLUME": "a voxel volume"}


@dataclass
class _Copies:
    """One thing to render, and everywhere that it stands."""

    name: str
    shape: Mesh | Sphere
    materials: list[Material]
    visibility: Rays
    inner: Array | None = None  # transforms from the shape to the object


@dataclass
class _Source:
    copies: list[_Copies] = field(default_factory=list)
    matrices: list[Matrix] = field(default_factory=list)

    def objects(self) -> Iterator[Object]:
        values = itertools.chain.from_iterable(itertools.chain.from_iterable(self.matrices))
        transforms = np.fromiter(values, "f8", 16 * len(self.matrices)).reshape(-1, 4, 4)
        for each in self.copies:
            placed = (
                transforms if each.inner is None else (transforms[:, None] @ each.inner).reshape(-1, 4, 4)
            )
            yield Object(each.name, each.shape, each.materials, placed, each.visibility)


class _Exporter:
    def __init__(self, depsgraph: bpy.types.Depsgraph, warn: Warn) -> None:
        self._depsgraph, self._layer, self._warn = depsgraph, depsgraph.view_layer, warn
        self._meshes: dict[int, Mesh | None] = {}
        self._materials: dict[int, Material] = {}

    def visibility(self, item: bpy.types.Object, parent: bpy.types.Object | None) -> Rays:
        """An instance is hidden from the rays that its parent is hidden from."""
        owners = (item, parent) if parent else (item,)
        rays = Rays(sum(ray for name, ray in RAYS.items() if all(getattr(owner, name) for owner in owners)))
        is_indirect = owners[-1].original.indirect_only_get(view_layer=self._layer)
        return rays & ~Rays.CAMERA if is_indirect else rays

    def copies(self, item: bpy.types.Object, parent: bpy.types.Object | None) -> list[_Copies]:
        """Text, curves and metaballs need no case here: Blender lists them again as meshes."""
        self._warn_of_absent_features(item, parent or item)
        if item.type not in ("MESH", "POINTCLOUD"):
            return []
        materials = [self._material(slot.material) for slot in item.material_slots] or [self._material(None)]
        visibility, key = self.visibility(item, parent), item.data.as_pointer()
        if item.type == "POINTCLOUD":
            spheres, slots = point_spheres(item.data)
            slots = slots.clip(0, len(materials) - 1)
            return [
                _Copies(item.name, Sphere(), [materials[slot]], visibility, spheres[slots == slot])
                for slot in np.unique(slots)
            ]
        if key not in self._meshes:
            self._meshes[key] = export_mesh(item)
        if (mesh := self._meshes[key]) is None:
            return []
        if item.cardioid.is_sphere:
            return [_Copies(item.name, Sphere(), materials[:1], visibility, sphere_filling(mesh))]
        return [_Copies(item.name, mesh, materials, visibility)]

    def _material(self, material: bpy.types.Material | None) -> Material:
        material = self._layer.material_override or material
        key = material.original.as_pointer() if material else 0
        if key not in self._materials:
            self._materials[key] = export_material(
                material and material.evaluated_get(self._depsgraph), self._warn
            )
        return self._materials[key]

    def _warn_of_absent_features(self, item: bpy.types.Object, owner: bpy.types.Object) -> None:
        linking = owner.light_linking
        for feature, is_used in (
            (ABSENT_TYPES.get(item.type), item.type in ABSENT_TYPES),
            ("hair", any(system.settings.render_type == "PATH" for system in item.particle_systems)),
            ("a holdout", owner.is_holdout or owner.original.holdout_get(view_layer=self._layer)),
            ("a shadow catcher", owner.is_shadow_catcher and item.type != "LIGHT"),
            ("light linking", linking.receiver_collection or linking.blocker_collection),
        ):
            if is_used:
                self._warn(f'Object "{owner.name}" uses {feature}, which is not supported and was ignored')


def export_scene(
    depsgraph: bpy.types.Depsgraph, warn: Warn, space: bpy.types.SpaceView3D | None = None
) -> Scene:
    """With a `space`, only what that viewport shows."""
    exporter, sources, lamps = _Exporter(depsgraph, warn), dict[object, _Source](), list[Lamp]()
    for instance in depsgraph.object_instances:  # each is valid only until the next, so nothing of it is kept
        item, parent = instance.object, instance.parent
        if not instance.show_self or (space and not (parent or item).visible_in_viewport_get(space)):
            continue
        key = item.data, item.original, parent
        if (source := sources.get(key)) is None:
            source = sources[key] = _Source(exporter.copies(item, parent))
        if source.copies:
            source.matrices.append(instance.matrix_world.copy())
        elif item.type == "LIGHT" and not getattr(getattr(item.data, "cycles", None), "is_portal", False):
            lamps.append(
                export_lamp(item, np.array(instance.matrix_world), exporter.visibility(item, parent), warn)
            )
    blend_world = depsgraph.view_layer.world_override or depsgraph.scene.world
    world = export_world(blend_world and blend_world.evaluated_get(depsgraph), warn)
    if world.medium and (any(world.colour) or any(isinstance(lamp, Sun) for lamp in lamps)):
        warn(
            f'World "{blend_world.name}" is endless mist, which hides the sun and sky. Put the mist in a box'
        )
    return Scene([item for source in sources.values() for item in source.objects()], lamps, world)
