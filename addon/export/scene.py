"""Walks the evaluated objects and their instances, reading each mesh, material and image once."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from mathutils import Matrix

from ...engine import Lamp, Material, Mesh, Object, Rays, Scene, Sphere, Sun, Warn
from ...engine.scene.expressions import Op, expr
from .attributes import object_trait, random_id
from .colour_space import to_rec709
from .lamps import export_lamp
from .library import Library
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
class _Source:
    """What one object holds, in its own space; and everywhere that it stands."""

    contents: list[Object]
    matrices: list[Matrix] = field(default_factory=list)
    random_ids: list[int] = field(default_factory=list)

    def objects(self) -> Iterator[Object]:
        values = itertools.chain.from_iterable(itertools.chain.from_iterable(self.matrices))
        transforms = np.fromiter(values, "f8", 16 * len(self.matrices)).reshape(-1, 1, 4, 4)
        for each in self.contents:
            randoms = np.array(self.random_ids, "i8").repeat(len(each.transforms))[:, None] % 2**32 / 2**32
            traits = {**each.traits, "random:": randoms} if "random:" in each.traits else each.traits
            yield replace(each, transforms=(transforms @ each.transforms).reshape(-1, 4, 4), traits=traits)


class _Exporter:
    def __init__(self, depsgraph: bpy.types.Depsgraph, warn: Warn, library: Library) -> None:
        self._depsgraph, self._layer, self._warn = depsgraph, depsgraph.view_layer, warn
        self._meshes: dict[object, Mesh | None] = {}
        self._library, self._known = library, library.meshes
        library.meshes = {}  # only those that are still used are kept

    def visibility(self, item: bpy.types.Object, parent: bpy.types.Object | None) -> Rays:
        """An instance is hidden from the rays that its parent is hidden from."""
        owners = (item, parent) if parent else (item,)
        rays = Rays(sum(ray for name, ray in RAYS.items() if all(getattr(owner, name) for owner in owners)))
        is_indirect = owners[-1].original.indirect_only_get(view_layer=self._layer)
        return rays & ~Rays.CAMERA if is_indirect else rays

    def contents(self, item: bpy.types.Object, parent: bpy.types.Object | None) -> list[Object]:
        """Text, curves and metaballs need no case here: Blender lists them again as meshes."""
        owner = parent or item
        self._warn_of_absent_features(item, owner)
        if item.type not in ("MESH", "POINTCLOUD"):
            return []
        materials = [self._material(slot.material) for slot in item.material_slots] or [self._material(None)]
        attributes, traits = (
            frozenset(name for each in materials for name in each.reads[op])
            for op in (Op.ATTRIBUTE, Op.TRAIT)
        )
        ball = Object(
            item.name,
            Sphere(),
            materials[:1],
            visibility=self.visibility(item, parent),
            traits={name: object_trait(item, name.split(":", 1)[1]) for name in traits},
            is_holdout=owner.is_holdout or owner.original.holdout_get(view_layer=self._layer),
            is_catcher=owner.is_shadow_catcher,
            index=owner.pass_index,
        )
        if item.type == "POINTCLOUD":
            if attributes - {"generated:"}:
                self._warn(f'Object "{owner.name}" is a point cloud, whose attributes were taken as zero')
            spheres, slots = point_spheres(item.data)
            slots = slots.clip(0, len(materials) - 1)
            return [
                replace(ball, materials=[materials[slot]], transforms=spheres[slots == slot])
                for slot in np.unique(slots)
            ]
        key, uid = (item.data.as_pointer(), attributes), item.original.session_uid
        if key not in self._meshes:
            known = self._known.get(uid, {})
            self._meshes[key] = known[key] if key in known else export_mesh(item, attributes)
        mesh = self._library.meshes.setdefault(uid, {})[key] = self._meshes[key]
        if mesh is None:
            return []
        # Asking an instance's own short-lived object for its settings would leak them.
        if item.original.evaluated_get(self._depsgraph).cardioid.is_sphere:
            return [replace(ball, transforms=sphere_filling(mesh))]
        return [replace(ball, shape=mesh, materials=materials)]

    def _material(self, material: bpy.types.Material | None) -> Material:
        material = self._layer.material_override or material
        key, library = material.original.session_uid if material else 0, self._library
        if key not in library.materials:
            warnings: list[str] = []
            made = export_material(
                material and material.evaluated_get(self._depsgraph), library.images, warnings.append
            )
            library.materials[key] = made, warnings
        made, warnings = library.materials[key]
        for warning in warnings:
            self._warn(warning)
        return made

    def _warn_of_absent_features(self, item: bpy.types.Object, owner: bpy.types.Object) -> None:
        linking = owner.light_linking
        for feature, is_used in (
            (ABSENT_TYPES.get(item.type), item.type in ABSENT_TYPES),
            ("hair", any(system.settings.render_type == "PATH" for system in item.particle_systems)),
            ("light linking", linking.receiver_collection or linking.blocker_collection),
        ):
            if is_used:
                self._warn(f'Object "{owner.name}" uses {feature}, which is not supported and was ignored')


def export_scene(
    depsgraph: bpy.types.Depsgraph, warn: Warn, library: Library, space: bpy.types.SpaceView3D | None = None
) -> Scene:
    """With a `space`, only what that viewport shows."""
    exporter, sources, lamps = _Exporter(depsgraph, warn, library), dict[object, _Source](), list[Lamp]()
    for instance in depsgraph.object_instances:  # each is valid only until the next, so nothing of it is kept
        item, parent = instance.object, instance.parent
        if not instance.show_self or (space and not (parent or item).visible_in_viewport_get(space)):
            continue
        key = item.data, item.original, parent
        if (source := sources.get(key)) is None:
            source = sources[key] = _Source(exporter.contents(item, parent))
        if source.contents:
            source.matrices.append(instance.matrix_world.copy())
            source.random_ids.append(instance.random_id if parent else random_id(item.name))
        elif item.type == "LIGHT" and not getattr(getattr(item.data, "cycles", None), "is_portal", False):
            lamps.append(
                export_lamp(
                    item,
                    np.array(instance.matrix_world),
                    exporter.visibility(item, parent),
                    library.images,
                    warn,
                )
            )
    blend_world = depsgraph.view_layer.world_override or depsgraph.scene.world
    world = export_world(blend_world and blend_world.evaluated_get(depsgraph), library.images, warn)
    if world.medium and (not expr(world.colour).equals(0) or any(isinstance(lamp, Sun) for lamp in lamps)):
        warn(
            f'World "{blend_world.name}" is endless mist, which hides the sun and sky. Put the mist in a box'
        )
    return Scene(
        [item for source in sources.values() for item in source.objects()], lamps, world, to_rec709()
    )
