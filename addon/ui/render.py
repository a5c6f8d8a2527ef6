"""The Render and View Layer tabs."""

import bpy

from .panel import Panel


class CARDIOID_PT_sampling(Panel, bpy.types.Panel):
    bl_label = "Sampling"
    bl_context = "render"

    def draw(self, context: bpy.types.Context) -> None:
        self.rows(context.scene.cardioid, "samples", "time_limit", "preview_samples")
        self.rows(context.scene.cardioid, "max_bounces", "seed")


class CARDIOID_PT_film(Panel, bpy.types.Panel):
    bl_label = "Film"
    bl_context = "render"

    def draw(self, context: bpy.types.Context) -> None:
        own = context.scene.cardioid
        self.rows(own, "pixel_filter_type")
        self.rows(own, "filter_width", is_active=own.pixel_filter_type != "BOX")
        self.rows(context.scene.render, "film_transparent")


class CARDIOID_PT_threads(Panel, bpy.types.Panel):
    bl_label = "Threads"
    bl_context = "render"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        render = context.scene.render
        self.rows(render, "threads_mode")
        self.rows(render, "threads", is_active=render.threads_mode == "FIXED")


class CARDIOID_PT_override(Panel, bpy.types.Panel):
    bl_label = "Override"
    bl_context = "view_layer"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        self.rows(context.view_layer, "material_override", "world_override", "samples")


PANELS = CARDIOID_PT_sampling, CARDIOID_PT_film, CARDIOID_PT_threads, CARDIOID_PT_override
