"""Every setting that Cycles reads, and what becomes of it here, so that none differs in silence.

    HONOURED     it does what it does in Cycles. Blender itself applies many, before or after the render
    WARNED       it is not followed, so a render warns of it when it is away from its default
    IRRELEVANT   it has no meaning here: it tunes Cycles' sampling or limits, serves EEVEE or the interface,
                 or has a twin in Cardioid's panels

A table's key is the path to a struct from its type. Its names may have wildcards, and the first table that
matches a name has it. tests/addon/test_coverage.py walks Blender's RNA, and fails on a setting that has none.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

import bpy

from ...engine import Warn

WARNED = {
    "Scene.cycles": """use_fast_gi rolling_shutter_type use_camera_cull use_distance_cull texture_limit_render
        texture_resolution_render use_sample_subset""",
    "Scene.cycles_curves": "shape",
    "Scene.render": "motion_blur_shutter_curve",
    "ViewLayer": "pass_alpha_threshold",
    "Object": "shadow_terminator_shading_offset",
    "Object.cycles": "shadow_terminator_offset use_adaptive_subdivision",
    "Camera.stereo": "use_spherical_stereo",
    "World.cycles": "use_shadows",
    "SubsurfModifier": "use_adaptive_subdivision",
}
HONOURED = {
    "Scene.cycles": "film_exposure film_transparent_glass film_transparent_roughness",
    "Scene.render": """resolution_* pixel_aspect_* fps fps_base frame_map_* film_transparent threads
        threads_mode
        use_motion_blur motion_blur_* use_border border_* use_crop_to_border use_multiview views views_format
        stereo_views use_simplify simplify_* use_simplify_normals use_single_layer use_freestyle
        line_thickness*
        image_settings ffmpeg filepath ppm_* dither_intensity use_placeholder use_overwrite save_output
        use_compositing compositor_* use_sequencer* use_file_extension use_render_cache use_stamp* stamp_*
        metadata_input engine""",
    "ViewLayer": """use material_override world_override samples use_sky use_solid use_strand use_volumes
        use_motion_blur layer_collection objects use_pass_* pass_* aovs lightgroups use_freestyle
        freestyle_settings use_grease_pencil""",
    "ViewLayer.cycles": "use_pass_* pass_* denoising_store_passes",
    "LayerCollection": "collection children exclude holdout indirect_only hide_viewport",
    "Object": """data parent* use_parent_final_indices location rotation_* scale dimensions delta_* matrix_*
        track_axis up_axis constraints modifiers pose vertex_groups material_slots particle_systems instance_*
        use_instance_* show_instancer_* hide_render hide_viewport visible_* is_holdout is_shadow_catcher
        pass_index color lightgroup light_linking field collision soft_body rigid_body* use_simulation_cache
        add_rest_position_attribute show_only_shape_key""",
    "Object.cycles": "use_motion_blur use_deform_motion",
    "Light": """type color energy exposure normalize temperature use_temperature node_tree use_nodes
        use_shadow
        shadow_soft_size use_soft_falloff spot_size spot_blend shape size size_y spread angle""",
    "Light.cycles": "use_multiple_importance_sampling is_portal",
    "Camera": """type lens angle* sensor_* ortho_scale shift_* clip_* dof stereo panorama_type fisheye_*
        latitude_*
        longitude_* central_cylindrical_* *custom*""",
    "Camera.dof": "use_dof focus_* aperture_*",
    "Camera.stereo": "convergence_* pivot interocular_distance",
    "World": "color node_tree use_nodes light_settings mist_settings lightgroup",
    "World.cycles_visibility": "camera diffuse glossy transmission scatter",
    "Material": "node_tree use_nodes diffuse_color displacement_method pass_index",
    "Material.cycles": "use_bump_map_correction volume_interpolation",
    "Volume.render": "space",
    # By name, whatever the node. What a node does with a value that it cannot follow is to warn of it.
    "ShaderNode": """distribution subsurface_method falloff fresnel_type component model parametrization phase
        samples inside only_local invert space uv_map convention base direction_type axis use_pixel_size
        attribute_type attribute_name layer_name object from_instancer aov_name is_active_output target
        node_tree
        operation use_clamp clamp* interpolation* data_type factor_mode blend_type mode mapping color_ramp
        vector_type rotation_type convert_* image image_user projection* extension texture_mapping ies
        filepath
        noise_* normalize voronoi_dimensions distance feature gradient_type gabor_type turbulence_depth wave_*
        bands_direction rings_direction offset* squash* sky_type sun_* altitude *_density turbidity
        ground_albedo""",
}
IRRELEVANT = {
    "Scene.cycles": """device feature_set shading_system preview_* use_preview_* *denois* samples sample_*
        time_limit
        seed use_animated_seed sampling_pattern *scrambling_distance use_layer_samples
        light_sampling_threshold
        *adaptive_* direct_light_sampling_type use_light_tree *_bounces ao_bounces_render caustics_*
        blur_glossy
        *guiding* volume_* *dicing_* max_subdivisions pixel_filter_type filter_width use_pixel_jitter debug_*
        bake_type *_cull_margin rolling_shutter_duration texture_limit texture_resolution fast_gi_method
        use_auto_tile tile_size""",
    "Scene.cycles_curves": "subdivisions",
    "Scene.render": """preview_pixel_size filter_size hair_* use_high_quality_normals anisotropic_filter
        *bake*
        use_lock_interface sequencer_gl_preview *texture_cache use_persistent_data""",
    "ViewLayer": "eevee active_* use_ao depsgraph",
    "ViewLayer.cycles": "use_denoising denoising_pass_*",
    "Object": """lock_* use_camera_lock_parent active_* shader_effects empty_* *_empty_image_* image_user
        hide_*
        display* show_* use_grease_pencil_lights use_shape_key_edit_mode lineart use_mesh_mirror_*
        shadow_terminator_*_offset animation_visualization motion_path selection_sets
        use_dynamic_topology_*""",
    "Object.cycles": """motion_steps use_*_cull shadow_terminator_geometry_offset ao_distance is_caustics_*
        dicing_rate""",
    "Light": """*_factor use_custom_distance cutoff_distance shadow_* use_shadow_jitter
        use_absolute_resolution
        use_square show_cone *contact_shadow*""",
    "Light.cycles": "max_bounces is_caustics_light cast_shadow",
    "Camera": "passepartout_alpha display_size show_* lens_unit composition_guide_color background_images",
    "Camera.stereo": "use_pole_merge pole_merge_*",
    "World": "use_eevee_finite_volume probe_resolution sun_* use_sun_*",
    "World.cycles": "is_caustics_light sampling_method sample_map_resolution max_bounces *volume*",
    "World.cycles_visibility": "shadow",
    "Material": """surface_render_method *_method alpha_threshold use_transpar* show_transparent_back
        use_backface_culling* use_*_refraction use_sss_translucency refraction_depth *thickness* *preview_*
        max_vertex_displacement texture_paint_* paint_* specular_* roughness metallic line* grease_pencil""",
    "Material.cycles": "emission_sampling volume_sampling volume_step_rate homogeneous_volume",
    "Volume.render": "precision step_size clipping",
    "ShaderNode": "color_mapping use_alpha",
}
# The nodes that count as unlinked, with a warning.
ABSENT_NODES = """BSDF_RAY_PORTAL SCRIPT MATERIAL_RAYCAST ShaderNodeRadialTiling TEX_POINTDENSITY SQUEEZE
    SHADERTORGB
    EEVEE_SPECULAR UVALONGSTROKE OUTPUT_LINESTYLE COMBHSV COMBRGB SEPHSV SEPRGB"""
DEFAULTS = {"pass_alpha_threshold": 0.5}  # where a new file's differs from what RNA declares in some versions
# A warned setting does nothing in Cycles either unless this one of the scene's render settings is on.
SWITCHED_BY = {
    "rolling_shutter_type": "use_motion_blur",
    "motion_blur_shutter_curve": "use_motion_blur",
    "use_spherical_stereo": "use_multiview",
}
SWITCHED_BY |= dict.fromkeys(
    ("use_camera_cull", "use_distance_cull", "texture_limit_render", "texture_resolution_render"),
    "use_simplify",
)


def class_of(path: str, name: str) -> str | None:
    tables = {"warned": WARNED, "honoured": HONOURED, "irrelevant": IRRELEVANT}.items()
    return next(
        (
            kind
            for kind, table in tables
            if any(fnmatchcase(name, each) for each in table.get(path, "").split())
        ),
        None,
    )


@functools.cache
def _warned(kind: str, _has_cycles: bool) -> list[tuple[str, str, str, object]]:
    """The warned settings that this Blender has on a type: each one's struct, name, label and default."""
    found = []
    for path, names in WARNED.items():
        start, _, member = path.partition(".")
        settings = getattr(bpy.types, start).bl_rna.properties
        if start == kind and (not member or member in settings):
            settings = settings[member].fixed_type.properties if member else settings
            found += [
                (
                    member,
                    name,
                    settings[name].name,
                    DEFAULTS.get(name, getattr(settings[name], "default", None)),
                )
                for name in names.split()
                if name in settings
            ]
    return found


def _changed(owner: bpy.types.bpy_struct | None, kind: str) -> Iterator[tuple[str, str]]:
    """The name and the label of each that is away from its default."""
    for member, name, label, default in _warned(kind, hasattr(bpy.types.Scene, "cycles")) if owner else ():
        value = getattr(getattr(owner, member) if member else owner, name)
        is_curve = name == "motion_blur_shutter_curve"
        if any(point.location.y != 1 for point in value.curves[0].points) if is_curve else value != default:
            yield name, label


def _report(owner: str, settings: Iterable[tuple[str, str]], warn: Warn) -> None:
    if labels := list(dict.fromkeys(label for _, label in settings)):
        warn(f"{owner} has settings that Cardioid does not follow: {', '.join(labels)}")


def warn_of_scene(scene: bpy.types.Scene, layer: bpy.types.ViewLayer, warn: Warn) -> None:
    for kind, owner in (
        ("Scene", scene),
        ("ViewLayer", layer),
        ("World", layer.world_override or scene.world),
        ("Camera", scene.camera.data if scene.camera and scene.camera.type == "CAMERA" else None),
    ):
        changed = (
            each
            for each in _changed(owner, kind)
            if getattr(scene.render, SWITCHED_BY.get(each[0], "engine"))
        )
        _report(f'{kind} "{owner and owner.name}"', changed, warn)


@functools.cache
def _object_defaults(has_cycles: bool) -> tuple[Callable[[bpy.types.Object], object], object]:
    """What reads all of an object's warned settings in one call, and its result if none is changed."""
    warned = _warned("Object", has_cycles)
    paths = (f"{member}.{name}".lstrip(".") for member, name, _, _ in warned)
    return operator.attrgetter("__class__", *paths), (bpy.types.Object, *(default for *_, default in warned))


def warn_of_object(item: bpy.types.Object, warn: Warn) -> None:
    settings_of, defaults = _object_defaults(hasattr(original := item.original, "cycles"))
    if not original.modifiers and settings_of(original) == defaults:
        return
    dividers = (each for each in original.modifiers if each.type == "SUBSURF" and each.show_render)
    changed = [
        *_changed(original, "Object"),
        *(setting for each in dividers for setting in _changed(each, "SubsurfModifier")),
    ]
    if changed:
        _report(f'Object "{item.name}"', changed, warn)
