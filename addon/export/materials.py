"""Materials and the world, from Cardioid's panels or from nodes."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...engine import (
    PRESETS,
    RGB,
    Array,
    Cauchy,
    Coat,
    Diffuse,
    Glass,
    Lobe,
    Material,
    Medium,
    Metal,
    Pane,
    Rays,
    Warn,
    World,
)
from ...engine.kernel.textures.program import Extension, Interpolation
from ...engine.scene.expressions import Op, apply, expr, mix
from ...engine.scene.indices import D_LINE
from ...engine.scene.values import Aovs, altered
from .context import Context, cycles_setting
from .nodes import tree_of
from .nodes.images import equirectangular
from .nodes.inputs import POSITION
from .nodes.maths import turned_about
from .pixels import read_apart
from .shaders.aovs import own_aovs, shader_aovs
from .shaders.shading import Shading
from .shaders.substances import of_substance
from .shaders.volumes import Grids, volume_of


def rgb(colour: Array | float) -> RGB:
    red, green, blue = np.broadcast_to(colour, 3).tolist()
    return red, green, blue


DARKEST = 1e-4  # an absorption colour's floor, which keeps its logarithm finite
DEFAULT = Material("", (Coat(rgb(1.0), 1.0, 0.5, 1.5, (Diffuse(rgb(0.8)),)),))
STUDIO, STUDIO_BACKDROP = -1, 0.05  # the studio light's key among the images; and the grey in front of it
WORLD_RAYS = {
    "camera": Rays.CAMERA,
    "diffuse": Rays.DIFFUSE,
    "glossy": Rays.GLOSSY,
    "transmission": Rays.TRANSMISSION,
    "scatter": Rays.SCATTER,
}


def _mist_medium(own: bpy.types.PropertyGroup) -> Medium:
    scattering = own.density * np.array(own.mist_color)
    return Medium(
        absorption=rgb(own.density - scattering), scattering=rgb(scattering), anisotropy=own.anisotropy
    )


def _glass(material: bpy.types.Material, warn: Warn) -> Material:
    own = material.cardioid
    index, roughness = PRESETS.get(own.preset) or Cauchy(own.ior, own.abbe), 1 - own.smoothness
    reflection_roughness = 1 - own.reflection_smoothness if own.use_reflection_smoothness else roughness
    if own.thin:
        pane = Pane(rgb(own.absorption_color), rgb(1.0), roughness, index(D_LINE), reflection_roughness)
        return Material(material.name, (pane,))
    medium = Medium(
        absorption=rgb(-np.log(np.maximum(own.absorption_color, DARKEST)) / own.absorption_distance + 0.0),
        depth=own.absorption_distance,
        scattering=rgb(own.cloudiness),
        anisotropy=own.anisotropy,
        priority=own.priority,
    )
    medium = of_substance(medium, material, own.ior, own.abbe, warn)
    return Material(
        material.name, (Glass(roughness=roughness, reflection_roughness=reflection_roughness),), medium=medium
    )


def _opaque(material: bpy.types.Material) -> Material:
    own, lobes = material.cardioid, list[Lobe]()
    if own.reflection < 1:
        first, second = (
            rgb((1 - own.reflection) * np.array(colour)) for colour in (own.color, own.checker_color)
        )
        lobes.append(Diffuse(first, own.use_checker / own.checker_size, second))
    if own.reflection > 0:
        tint = rgb(own.reflection * np.array(own.reflection_color))
        lobes.append(Metal(tint, tint, 1 - own.smoothness))
    emission = rgb(own.emission_strength * np.array(own.emission_color))
    return Material(material.name, tuple(lobes), emission, one_sided=own.one_sided)


def _mist(material: bpy.types.Material) -> Material:
    return Material(
        material.name, medium=replace(_mist_medium(material.cardioid), priority=material.cardioid.priority)
    )


def _rain(material: bpy.types.Material) -> Material:
    own = material.cardioid
    medium = Medium(scattering=rgb(own.density), drop_radius=own.drop_radius, priority=own.priority)
    return Material(material.name, medium=medium)


def _from_nodes(material: bpy.types.Material, context: Context, warn: Warn, grids: Grids) -> Material:
    own, tree = material.cardioid, tree_of(material, f'Material "{material.name}"', context, warn)
    if tree is None:
        return Material(material.name, (Diffuse(rgb(material.diffuse_color[:3])),))
    preset = PRESETS.get(own.preset)
    shading = Shading(tree, own.thin, preset(D_LINE) if preset else None)
    lobes, medium = tuple(shading.lobes), volume_of(tree, grids)
    aovs = shader_aovs(tree)
    tree.finish()
    if shading.ior is not None:
        medium = of_substance(medium or Medium(), material, shading.ior, own.abbe or shading.abbe, warn)
    elif medium and shading.has_surface and not lobes:
        lobes = (Diffuse(rgb(0.0)),)  # a surface that only glows still hides the volume
    medium = medium and altered(medium, priority=own.priority)
    has_bump_correction = cycles_setting(material, "use_bump_map_correction", True)
    return Material(
        material.name,
        lobes,
        shading.emission,
        medium,
        own.one_sided,
        shading.has_shadow_trick,
        shading.displacement,
        has_bump_correction,
        aovs,
    )


KINDS: dict[str, Callable[[bpy.types.Material], Material]] = {
    "OPAQUE": _opaque,
    "MIST": _mist,
    "RAIN": _rain,
}


def export_material(
    material: bpy.types.Material | None, context: Context, warn: Warn, grids: Grids = lambda _: None
) -> Material:
    if material is None:
        made = DEFAULT
    elif (kind := material.cardioid.kind) in KINDS:
        made = KINDS[kind](material)
    else:
        made = _glass(material, warn) if kind == "GLASS" else _from_nodes(material, context, warn, grids)
    return replace(made, aovs=made.aovs + own_aovs(context, material)) if context.passes else made


def export_world(world: bpy.types.World | None, context: Context, warn: Warn) -> World:
    if world is None:
        return World()
    colour, medium, visibility = expr(tuple(world.color)), None, Rays.ALL
    aovs: Aovs = ()
    if tree := tree_of(world, f'World "{world.name}"', context, warn):
        colour, medium, aovs = Shading(tree).emission, volume_of(tree), shader_aovs(tree)
        tree.finish()
    if flags := getattr(world, "cycles_visibility", None):  # absent while the Cycles add-on is off
        visibility = Rays(sum(ray for name, ray in WORLD_RAYS.items() if getattr(flags, name)))
    if world.cardioid.use_mist:
        medium = _mist_medium(world.cardioid)
    return World(colour, medium, visibility, world.lightgroup, aovs)


def studio_world(shading: bpy.types.View3DShading, context: Context) -> World:
    """What lights a viewport whose Scene World is off."""
    path, known = shading.selected_studio_light.path, context.images.setdefault(STUDIO, {})
    if path not in known:
        known.clear()
        known[path] = read_apart(Path(path)) if path else None
    colour, way = expr(1), turned_about(POSITION, expr((0, 0, 1)), expr(shading.studiolight_rotate_z))
    if known[path]:
        colour = apply(
            Op.IMAGE, equirectangular(way), details=(known[path], Interpolation.LINEAR, Extension.REPEAT)
        )
    colour *= shading.studiolight_intensity
    hidden = apply(Op.IS_RAY, details=(int(Rays.CAMERA),)) * (1 - shading.studiolight_background_alpha)
    return World(mix(colour, STUDIO_BACKDROP, hidden))
