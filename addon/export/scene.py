"""Walks the evaluated objects and their instances."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import bpy
import numpy as np
from mathutils import Matrix

from ...engine import Array, Lamp, Object, Scene, Sun, Warn, World
from ...engine.build.garbage import uncollected
from ...engine.scene.description import IN_PLACE
from ...engine.scene.expressions import expr
from ...engine.scene.values import altered
from ..passes import film_keys
from .colour_space import to_rec709
from .context import Context, cycles_setting
from .lamps import export_lamp
from .library import Library
from .materials import export_world, studio_world
from .objects import Objects, light_group
from .shapes.attributes import PER_INSTANCE, instance_trait


def identity_of(instance: bpy.types.DepsgraphObjectInstance) -> Hashable:
    """What an instance is known by from frame to frame."""
    item, parent = instance.object, instance.parent
    if not parent:
        return item.original.session_uid
    return item.original.session_uid, item.type, parent.original.session_uid, instance.persistent_id[:]


def stacked(matrices: Sequence[Matrix]) -> Array:
    values = itertools.chain.from_iterable(itertools.chain.from_iterable(matrices))
    return np.fromiter(values, "f8", 16 * len(matrices)).reshape(-1, 4, 4)


@dataclass(eq=False)
class Holder:
    """What one object holds, in its own space; and everywhere that it stands."""

    contents: list[Object]
    matrices: list[Matrix] = field(default_factory=list)
    traits: dict[str, list[Sequence[float]]] = field(init=False)  # those that differ from copy to copy

    def __post_init__(self) -> None:
        self.traits = {
            name: [] for each in self.contents for name in each.traits if name.startswith(PER_INSTANCE)
        }

    def add(self, instance: bpy.types.DepsgraphObjectInstance, frame: float) -> None:
        self.matrices.append(instance.matrix_world.copy())
        for name, rows in self.traits.items():
            rows.append(instance_trait(instance, name, frame))

    def objects(self, transforms: Array) -> Iterator[Object]:
        """`transforms` are its matrices."""
        for each in self.contents:
            traits = {
                name: np.tile(rows, (len(transforms), 1)) if rows.ndim > 1 else rows
                for name, rows in each.traits.items()
            }
            for name in traits.keys() & self.traits.keys():
                rows = np.array(self.traits[name], "f8")
                traits[name] = (rows[:, :1] if name == "random:" else rows).repeat(len(each.transforms), 0)
            is_in_place = each.transforms is IN_PLACE
            own = transforms if is_in_place else (transforms[:, None] @ each.transforms).reshape(-1, 4, 4)
            yield altered(each, transforms=own, traits=traits)


Watch: TypeAlias = Callable[[bpy.types.DepsgraphObjectInstance, "Holder | Lamp"], None]


def _world(
    depsgraph: bpy.types.Depsgraph, context: Context, warn: Warn, space: bpy.types.SpaceView3D | None
) -> World:
    if space and not space.shading.use_scene_world_render:
        return studio_world(space.shading, context)
    world = depsgraph.view_layer.world_override or depsgraph.scene.world
    if not (space or depsgraph.view_layer.use_sky):
        context.is_revised, world = True, None
    return export_world(world and world.evaluated_get(depsgraph), context, warn)


@uncollected()
def export_scene(
    depsgraph: bpy.types.Depsgraph,
    warn: Warn,
    library: Library,
    space: bpy.types.SpaceView3D | None = None,
    watch: Watch | None = None,
) -> Scene:
    """With a `space`, only what that viewport shows. `watch` is told what each instance has become."""
    context, has_lamps = library.context, not space or space.shading.use_scene_lights_render
    context.depsgraph, context.passes = (
        depsgraph,
        film_keys(depsgraph.scene_eval, depsgraph.view_layer) if depsgraph.mode == "RENDER" else (),
    )
    reader, sources, lamps = Objects(depsgraph, warn, library), dict[object, Holder](), list[Lamp]()
    frame = depsgraph.scene_eval.frame_current_final
    for instance in depsgraph.object_instances:  # each is valid only until the next, so nothing of it is kept
        item, parent = instance.object, instance.parent
        if space and not (parent or item).visible_in_viewport_get(space):
            continue
        key = item.data, item.original, parent
        if (source := sources.get(key)) is None:
            source = sources[key] = Holder(reader.contents(instance))
        if source.contents:
            source.add(instance, frame)
            if watch:
                watch(instance, source)
        elif item.type == "LIGHT" and has_lamps and instance.show_self:
            if cycles_setting(item.data, "is_portal", False):
                context.is_revised = True
                if item.data.type == "AREA":  # it only guides Cycles' rays
                    continue
            shared = dict(
                visibility=reader.visibility(item, parent),
                links=reader.linking.of(item, parent),
                light_group=light_group(item, parent),
            )
            lamps.append(export_lamp(item, np.array(instance.matrix_world), shared, context, warn))
            if watch:
                watch(instance, lamps[-1])
    world = _world(depsgraph, context, warn, space)
    if world.medium and (not expr(world.colour).equals(0) or any(isinstance(lamp, Sun) for lamp in lamps)):
        name = (depsgraph.view_layer.world_override or depsgraph.scene.world).name
        warn(f'World "{name}" is endless mist, which hides the sun and sky. Put the mist in a box')
    objects, end = list[Object](), 0
    matrices = stacked([matrix for source in sources.values() for matrix in source.matrices])
    matrices += (
        0.0  # a product of matrices leaves no -0.0, and a checkpoint's digest would tell the two apart
    )
    for source in sources.values():
        objects += source.objects(matrices[end : (end := end + len(source.matrices))])
    exposure = cycles_setting(depsgraph.scene_eval, "film_exposure", 1.0)
    return Scene(objects, lamps, world, to_rec709(), exposure, context.is_revised)
