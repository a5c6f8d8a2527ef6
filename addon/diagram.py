"""See the light: rays from a lamp or a camera, drawn in the viewport or turned into curves."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..engine import Array, SceneError, Session, Strokes
from ..engine.scene.colour import matching
from .export import Library, export_scene

SPECTRUM = 420.0, 660.0
traced: dict[int, Strokes] = {}  # by the session_uid of their source
_handlers: list[object] = []


def _fan(own: bpy.types.PropertyGroup) -> Array:
    """Points of the unit disc; or of its diameter along x."""
    shares = (np.arange(own.ray_count) + 0.5) / own.ray_count
    if own.ray_shape == "FAN":
        return np.stack([2 * shares - 1, 0 * shares], 1)
    turns = np.arange(own.ray_count) * np.pi * (3 - 5**0.5)
    return np.sqrt(shares)[:, None] * np.stack([np.cos(turns), np.sin(turns)], 1)


def _rays(source: bpy.types.Object) -> tuple[Array, Array, Array]:
    """Origins, directions and wavelengths."""
    own, points = source.cardioid, _fan(source.cardioid)
    radii = np.hypot(*points.T)[:, None]
    local = np.hstack(
        [
            points / np.maximum(radii, 1e-9) * np.sin(radii * own.ray_angle / 2),
            -np.cos(radii * own.ray_angle / 2),
        ]
    )
    axes = np.array(source.matrix_world.to_quaternion().to_matrix()).T
    nanometres = np.linspace(*SPECTRUM, own.ray_colours) if own.ray_colours > 1 else np.array([570.0])
    if source.type == "LIGHT" and source.data.cardioid.spectrum == "WAVELENGTH":
        nanometres = np.array([source.data.cardioid.wavelength])
    origins = points @ axes[:2] * own.ray_width / 2 + source.matrix_world.translation
    return (
        origins.repeat(len(nanometres), 0),
        (local @ axes).repeat(len(nanometres), 0),
        np.tile(nanometres, len(points)),
    )


def _hues(nanometres: Array) -> Array:
    """The colours of wavelengths, scaled so that all together are white."""
    colours = matching(nanometres).clip(0)
    colours /= colours.max(-1, keepdims=True).clip(1e-9)
    distinct = colours[np.unique(nanometres, return_index=True)[1]]
    return colours / distinct.sum(0).clip(1e-9) if len(distinct) > 2 else colours


def _lines(source: bpy.types.Object) -> tuple[Array, Array]:
    """Their ends and their colours, as far as the light has gone. Wavelengths that have not parted add up."""
    strokes = traced[source.session_uid].cut(source.cardioid.ray_distance)
    shades = 2.0 ** np.round(np.log2(strokes.energies.mean(1).clip(1e-6)) / 2)  # roots, in few steps
    ends, which = np.unique(strokes.ends().round(5), axis=0, return_inverse=True)
    colours = np.zeros((len(ends), 3))
    np.add.at(colours, which.ravel(), _hues(strokes.nanometres) * shades[:, None])
    return ends, colours


class _FromSource:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.object and context.object.type in ("LIGHT", "CAMERA"))


class _FromTraced:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.object and context.object.session_uid in traced)


def _redraw(context: bpy.types.Context) -> set[str]:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
    return {"FINISHED"}


class CARDIOID_OT_trace_rays(_FromSource, bpy.types.Operator):
    """Follow rays from this lamp or camera through the scene, and draw them in the viewport"""

    bl_idname = "cardioid.trace_rays"
    bl_label = "Trace Rays"

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            scene = export_scene(context.evaluated_depsgraph_get(), lambda _: None, Library())
            traced[context.object.session_uid] = Session(scene).trace(*_rays(context.object))
        except SceneError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return _redraw(context)


class CARDIOID_OT_clear_rays(_FromTraced, bpy.types.Operator):
    """Stop drawing these rays"""

    bl_idname = "cardioid.clear_rays"
    bl_label = "Clear"

    def execute(self, context: bpy.types.Context) -> set[str]:
        del traced[context.object.session_uid]
        return _redraw(context)


def _glow(colour: Array) -> bpy.types.Material:
    """It adds its light to what lies behind."""
    material = bpy.data.materials.new("Ray")
    material.diffuse_color = (*colour, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree, output = material.node_tree, material.node_tree.get_output_node("ALL")
    glow, clear, both = (
        tree.nodes.new(f"ShaderNode{kind}") for kind in ("Emission", "BsdfTransparent", "AddShader")
    )
    glow.inputs["Color"].default_value = (*colour, 1)
    for start, end in ((glow, both.inputs[0]), (clear, both.inputs[1]), (both, output.inputs["Surface"])):
        tree.links.new(start.outputs[0], end)
    return material


class CARDIOID_OT_rays_to_curves(_FromTraced, bpy.types.Operator):
    """Make glowing curves of the rays, as far as they have travelled"""

    bl_idname = "cardioid.rays_to_curves"
    bl_label = "Convert to Curves"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        source, curve = context.object, bpy.data.curves.new("Rays", "CURVE")
        lines, colours = _lines(source)
        colours, slots = np.unique(colours, axis=0, return_inverse=True)
        curve.dimensions = "3D"
        curve.bevel_depth = source.cardioid.ray_distance / 2000
        curve.bevel_resolution = 0
        for colour in colours:
            curve.materials.append(_glow(colour))
        for ends, slot in zip(lines, slots.ravel().tolist(), strict=True):
            spline = curve.splines.new("POLY")
            spline.points.add(1)
            spline.points.foreach_set("co", np.hstack([ends, np.ones((2, 1))]).ravel())
            spline.material_index = slot
        rays = bpy.data.objects.new(f"{source.name} Rays", curve)
        rays.visible_shadow = rays.visible_diffuse = rays.visible_glossy = rays.visible_volume_scatter = False
        context.collection.objects.link(rays)
        return {"FINISHED"}


def _draw() -> None:
    context = bpy.context
    if not (traced and context.space_data.overlay.show_overlays):
        return
    shader = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", 2.0)
    gpu.state.blend_set("ALPHA")
    for source in context.visible_objects:
        if source.session_uid in traced:
            ends, colours = _lines(source)
            levels = colours.max(1, keepdims=True).clip(1e-9)
            colours = np.hstack([colours / levels, np.sqrt(levels).clip(0, 1)]).repeat(2, 0)
            vertices = {"pos": ends.reshape(-1, 3).astype("f4"), "color": colours.astype("f4")}
            batch_for_shader(shader, "LINES", vertices).draw(shader)
    gpu.state.blend_set("NONE")


OPERATORS = CARDIOID_OT_trace_rays, CARDIOID_OT_clear_rays, CARDIOID_OT_rays_to_curves


def register() -> None:
    for operator in OPERATORS:
        bpy.utils.register_class(operator)
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    for operator in OPERATORS:
        bpy.utils.unregister_class(operator)
    traced.clear()
