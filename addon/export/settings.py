"""The render settings."""

import bpy

from ...engine import MAX_SAMPLES, Settings, Warn
from ..denoiser import has_denoiser
from ..passes import FIRST_KEYS, film_keys, wanted_keys, warn_of_unmade_passes
from ..properties import FORMAT_VERSION
from .colour_space import TO_REC709, working_space
from .context import cycles_setting
from .coverage import warn_of_scene

# Samples. Subpixels make the denoiser four times as slow, which costs about as much as ten more samples.
FEWEST_SUPERSAMPLED = 16


def _warn_of_absent_features(depsgraph: bpy.types.Depsgraph, warn: Warn) -> None:
    scene = depsgraph.scene
    warn_of_scene(scene, depsgraph.view_layer, warn)
    warn_of_unmade_passes(scene, depsgraph.view_layer, warn)
    if scene.cardioid.format_version > FORMAT_VERSION:
        warn(f'Scene "{scene.name}" is from a newer Cardioid, and may look different. Update the extension')
    if (space := working_space()) not in TO_REC709:
        warn(f"The file's working space is {space}, but its colours were mixed as Linear Rec.709")


def export_settings(depsgraph: bpy.types.Depsgraph, warn: Warn) -> Settings:
    _warn_of_absent_features(depsgraph, warn)
    scene, is_final = depsgraph.scene_eval, depsgraph.mode == "RENDER"
    own, layer_samples = scene.cardioid, min(depsgraph.view_layer.samples, MAX_SAMPLES)
    samples = (layer_samples or own.samples) if is_final else (own.preview_samples or MAX_SAMPLES)
    is_clear = scene.render.film_transparent and cycles_setting(scene, "film_transparent_glass", False)
    is_denoised = is_final and own.use_denoising and has_denoiser()
    return Settings(
        samples=samples,
        time_limit=own.time_limit if is_final else 0.0,
        seed=own.seed + own.use_animated_seed * 7919 * scene.frame_current,
        max_bounces=own.max_bounces,
        filter_width=None if own.pixel_filter_type == "BOX" else own.filter_width,
        is_transparent=scene.render.film_transparent,
        # Blender's own count takes no notice of a container's quota. `blender --threads` sets FIXED.
        threads=scene.render.threads if scene.render.threads_mode == "FIXED" else 0,
        device=own.device,
        noise_threshold=own.adaptive_threshold * own.use_adaptive_sampling,
        has_firefly_filter=own.use_firefly_filter,
        has_guides=own.use_denoising if is_final else own.use_preview_denoising,
        is_supersampled=is_denoised and samples >= FEWEST_SUPERSAMPLED,
        has_caustic_layers=is_denoised,
        has_passes=is_final and bool(FIRST_KEYS & set(wanted_keys(scene, depsgraph.view_layer))),
        clear_roughness=cycles_setting(scene, "film_transparent_roughness", 0.0) if is_clear else None,
        passes=film_keys(scene, depsgraph.view_layer) if is_final else (),
    )
