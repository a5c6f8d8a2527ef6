"""What one evaluated object holds, in its own space."""

import functools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import replace

import bpy

from ...engine import Field, Material, Medium, Mesh, Object, Rays, Sphere, Strands, Warn
from ...engine.scene.description import IN_PLACE
from ...engine.scene.expressions import Expr, Op, apply, expr
from ...engine.scene.materials import retextured
from ...engine.scene.values import altered
from .coverage import warn_of_object
from .library import Library
from .links import Linking
from .materials import export_material
from .nodes.inputs import OBJECT_SCALE, OWN_TANGENT
from .previews import as_worn
from .shaders.volumes import medium_of
from .shapes.attributes import object_trait
from .shapes.hair import curve_hair, particle_hair
from .shapes.meshes import export_mesh, point_spheres, sphere_filling
from .shapes.voxels import GasVoxels, VolumeVoxels, gas_domain

RAYS = {
    "visible_camera": Rays.CAMERA,
    "visible_diffuse": Rays.DIFFUSE,
    "visible_glossy": Rays.GLOSSY,
    "visible_transmission": Rays.TRANSMISSION,
    "visible_volume_scatter": Rays.SCATTER,
    "visible_shadow": Rays.SHADOW,
}
RAY_SWITCHES = operator.attrgetter(*RAYS)
# The view layer's switch for each type. Text, curves and metaballs need none: Blender lists them again as
# meshes.
SWITCHES = {"MESH": "use_solid", "POINTCLOUD": "use_solid", "CURVES": "use_strand", "VOLUME": "use_volumes"}
BALL = Object("", Sphere(), (), IN_PLACE)
SMOKE_ALBEDO = 0.5  # of a volume that has no material


@functools.cache
def _rays(*switches: tuple[bool, ...]) -> Rays:
    return Rays(sum(ray for ray, *own in zip(RAYS.values(), *switches, strict=True) if all(own)))


def light_group(item: bpy.types.Object, parent: bpy.types.Object | None) -> str:
    return str(item.lightgroup or (parent.lightgroup if parent else ""))


def _root_of(item: bpy.types.Object) -> bpy.types.Object:
    while item.parent:
        item = item.parent
    return item


def _within(collection: bpy.types.LayerCollection) -> Iterator[bpy.types.LayerCollection]:
    yield collection
    for child in collection.children:
        yield from _within(child)


def _along_strands(material: Material) -> Material:
    """On hair, the tangent of a node that is given none is the strand's."""
    return retextured(material, lambda part: apply(Op.STRAND) if part is OWN_TANGENT else None)


def _scaled(medium: Medium, factor: Expr) -> Medium:
    own = medium.field or Field(medium.absorption, medium.scattering, medium.emission, medium.anisotropy)
    return replace(
        medium,
        field=Field(factor * own.absorption, factor * own.scattering, factor * own.emission, own.anisotropy),
    )


class Objects:
    """Reads each mesh and material once."""

    def __init__(self, depsgraph: bpy.types.Depsgraph, warn: Warn, library: Library) -> None:
        self._depsgraph, self._layer, self._warn = depsgraph, depsgraph.view_layer, warn
        self._meshes: dict[object, Mesh | None] = {}
        self._library, self._known, self._context = library, library.meshes, library.context
        self._is_final, self.linking = depsgraph.mode == "RENDER", Linking(depsgraph)
        # Most view layers have none, and asking each object takes long.
        self._has_masks = any(
            each.holdout or each.indirect_only for each in _within(self._layer.layer_collection)
        )
        library.meshes = {}  # only those that are still used are kept

    def _is_holdout(self, item: bpy.types.Object, parent: bpy.types.Object | None) -> bool:
        owner = parent or item
        return bool(
            owner.is_holdout or (self._has_masks and owner.original.holdout_get(view_layer=self._layer))
        )

    def visibility(self, item: bpy.types.Object, parent: bpy.types.Object | None) -> Rays:
        """An instance is hidden from the rays that its parent is hidden from."""
        owners = (item, parent) if parent else (item,)
        rays = _rays(*map(RAY_SWITCHES, owners))
        if not (self._has_masks and owners[-1].original.indirect_only_get(view_layer=self._layer)):
            return rays
        self._context.is_revised |= self._is_holdout(item, parent)
        return rays if self._is_holdout(item, parent) else rays & ~Rays.CAMERA

    def contents(self, instance: bpy.types.DepsgraphObjectInstance) -> list[Object]:
        item, parent = instance.object, instance.parent
        if (kind := item.type) not in SWITCHES:
            return []
        warn_of_object(item, self._warn)
        materials = [self._material(slot.material) for slot in item.material_slots] or [self._material(None)]
        if self._context.is_preview:
            materials = [as_worn(each, item) for each in materials]
        self._context.is_revised |= bool(
            parent and (item.is_shadow_catcher or item.pass_index != parent.pass_index)
        )
        # Asking an instance's own short-lived object for its settings would leak them.
        own = (original := item.original).evaluated_get(self._depsgraph).cardioid
        ball = altered(
            BALL,
            name=item.name,
            shape=Sphere(),  # its own, since a checkpoint's digest tells shared shapes from equal ones
            materials=materials[:1],
            visibility=self.visibility(item, parent),
            is_holdout=self._is_holdout(item, parent),
            is_catcher=item.is_shadow_catcher or bool(parent and parent.is_shadow_catcher),
            index=item.pass_index,
            links=self.linking.of(item, parent),
            light_group=light_group(item, parent),
            caustic_strength=own.caustic_strength,
            asset=_root_of(original).name if original.parent else "",
        )
        is_shown = getattr(self._layer, SWITCHES[kind]) or not self._is_final
        found = (
            list(self._shapes(item, ball, materials, own.is_sphere))
            if instance.show_self and is_shown
            else []
        )
        if instance.show_particles and (self._layer.use_strand or not self._is_final):
            found += self._hair(ball, particle_hair(item, materials, self._is_final))
        self._context.is_revised |= not is_shown or any(isinstance(each.shape, Strands) for each in found)
        return [self._with_traits(each, item) for each in found]

    @staticmethod
    def _with_traits(made: Object, item: bpy.types.Object) -> Object:
        names = {name for each in made.materials for name in each.reads[Op.TRAIT] if name not in made.traits}
        return (
            replace(made, traits={**made.traits, **{name: object_trait(item, name) for name in names}})
            if names
            else made
        )

    @staticmethod
    def _hair(ball: Object, hair: Iterable[tuple[Strands, Material]]) -> list[Object]:
        return [
            replace(ball, shape=strands, materials=[_along_strands(material)]) for strands, material in hair
        ]

    def _shapes(
        self, item: bpy.types.Object, ball: Object, materials: list[Material], is_sphere: bool
    ) -> Iterable[Object]:
        if (kind := item.type) == "POINTCLOUD":
            self._context.is_revised |= any(each.reads[Op.ATTRIBUTE] for each in materials)
            return point_spheres(item.data, ball, materials)
        if kind == "CURVES":
            return self._hair(ball, curve_hair(item, materials, self._warn))
        if kind == "VOLUME" or (item.modifiers and gas_domain(item)):
            return self._voxels(item, ball)
        if (mesh := self._mesh(item, materials)) is None:
            return []
        if is_sphere:
            return [replace(ball, transforms=sphere_filling(mesh))]
        return [altered(ball, shape=mesh, materials=materials)]

    def _mesh(self, item: bpy.types.Object, materials: list[Material]) -> Mesh | None:
        attributes = frozenset(name for each in materials for name in each.reads[Op.ATTRIBUTE])
        is_displaced = any(each.displacement for each in materials)
        key, uid = (item.data.as_pointer(), attributes, is_displaced), item.original.session_uid
        if key not in self._meshes:
            known = self._known.get(uid, {})
            self._meshes[key] = known[key] if key in known else export_mesh(item, attributes, is_displaced)
        mesh = self._library.meshes.setdefault(uid, {})[key] = self._meshes[key]
        if attributes:
            is_by_point = bool(mesh and mesh.attributes and mesh.normal_indices is None)
            self._context.is_revised |= is_by_point or any(
                name.startswith(("named", "number")) for name in attributes
            )
        return mesh

    def _voxels(self, item: bpy.types.Object, ball: Object) -> list[Object]:
        """Its material is read again, with the object's own grids in it. Only its volume counts."""
        self._context.is_revised = True
        given = self._layer.material_override or next((slot.material for slot in item.material_slots), None)
        given = given and given.evaluated_get(self._depsgraph)
        voxels = (VolumeVoxels if item.type == "VOLUME" else GasVoxels)(item, given, self._warn)
        if given:
            medium = export_material(given, self._context, self._warn, voxels).medium
        else:
            density = (voxels("density") or expr(1))["x"]
            medium = medium_of([(density * (1 - SMOKE_ALBEDO), density * SMOKE_ALBEDO, expr(0), expr(0))])
        if not (medium and (hull := voxels.hull())):
            return []
        if not medium.field:
            self._warn(
                f'Object "{item.name}" has a material that reads none of its grids, so it fills their box'
            )
        if item.type == "VOLUME" and item.data.render.space == "OBJECT":
            medium = _scaled(medium, 1 / OBJECT_SCALE)
        return [
            replace(
                ball,
                shape=hull,
                materials=[Material(given.name if given else "", medium=replace(medium, index=None))],
            )
        ]

    def _material(self, material: bpy.types.Material | None) -> Material:
        material = self._layer.material_override or material
        key, library = material.original.session_uid if material else 0, self._library
        if key not in library.materials:
            warnings: list[str] = []
            made = export_material(
                material and material.evaluated_get(self._depsgraph), self._context, warnings.append
            )
            library.materials[key] = made, warnings
        made, warnings = library.materials[key]
        for warning in warnings:
            self._warn(warning)
        return made
