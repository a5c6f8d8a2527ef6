"""The settings that a .blend file stores. Names, defaults and the numbers of enum items never change."""

from collections.abc import Callable

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..engine import MAX_SAMPLES
from ..engine.scene.pigments import SOURCES
from .adoption import adopt_glass

FORMAT_VERSION = 1
RELATIVE_PATH = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
WHITE = (1.0, 1.0, 1.0)

PRESET_ITEMS = [
    ("CUSTOM", "Custom", "Use the IOR and the Abbe number", 0),
    ("WATER", "Water", "IOR 1.333, Abbe number 56", 1),
    ("SEA_WATER", "Sea Water", "IOR 1.339, Abbe number 55", 2),
    ("ICE", "Ice", "IOR 1.310, Abbe number 53", 3),
    ("FUSED_SILICA", "Fused Silica", "IOR 1.458, Abbe number 68", 4),
    ("N_BK7", "Crown Glass (N-BK7)", "IOR 1.517, Abbe number 64", 5),
    ("F2", "Flint Glass (F2)", "IOR 1.620, Abbe number 36", 6),
    ("SF11", "Dense Flint (SF11)", "IOR 1.785, Abbe number 26", 7),
    ("ACRYLIC", "Acrylic", "IOR 1.491, Abbe number 53", 8),
    ("SAPPHIRE", "Sapphire", "IOR 1.768, Abbe number 72", 9),
    ("DIAMOND", "Diamond", "IOR 2.417, Abbe number 55", 10),
    ("QUARTZ", "Quartz", "IOR 1.544, Abbe number 70", 11),
    ("ALEXANDRITE", "Alexandrite", "IOR 1.748, Abbe number 73", 12),
    ("MOISSANITE", "Moissanite", "IOR 2.648, Abbe number 26", 13),
    ("CUBIC_ZIRCONIA", "Cubic Zirconia", "IOR 2.159, Abbe number 34", 14),
    ("LEAD_CRYSTAL", "Lead Crystal", "IOR 1.548, Abbe number 46", 15),
    ("SODA_LIME", "Soda-Lime Glass", "IOR 1.523, Abbe number 64", 16),
]
PIGMENT_NUMBERS = {
    "RUBY": 2,
    "EMERALD": 3,
    "BLUE_SAPPHIRE": 4,
    "AMETHYST": 5,
    "ALEXANDRITE": 6,
    "BOTTLE_GREEN": 7,
    "BOTTLE_AMBER": 8,
    "RED_WINE": 9,
    "WHISKY": 10,
    "OLIVE_OIL": 11,
    "HONEY": 12,
    "MILK": 13,
}
PIGMENT_ITEMS = [
    ("NONE", "None", "", 0),
    ("FILE", "From a File", "Read a spectrum from a CSV file", 1),
    *(
        (name, name.replace("_", " ").title(), SOURCES[name], number)
        for name, number in PIGMENT_NUMBERS.items()
    ),
]


def _colour(name: str, description: str, default: tuple[float, float, float] = WHITE) -> object:
    return FloatVectorProperty(
        name=name, description=description, default=default, subtype="COLOR", min=0, max=1
    )


def _share(name: str, description: str, default: float) -> object:
    return FloatProperty(name=name, description=description, default=default, subtype="FACTOR", min=0, max=1)


def _length(name: str, description: str, default: float, **limits: float) -> object:
    return FloatProperty(
        name=name, description=description, default=default, subtype="DISTANCE", min=1e-6, **limits
    )


class SceneSettings(bpy.types.PropertyGroup):
    format_version: IntProperty(default=1, options={"HIDDEN"})  # a file that stores none has version 1
    device: EnumProperty(
        name="Device",
        items=[
            ("CPU", "CPU", "Render on the processor", 0),
            ("CUDA", "CUDA", "Render on an NVIDIA GPU. Needs Cardioid's CUDA zip", 1),
        ],
    )
    samples: IntProperty(
        name="Samples", description="Samples for each pixel", default=256, min=1, max=MAX_SAMPLES
    )
    preview_samples: IntProperty(
        name="Viewport",
        description="Samples for each pixel of the viewport; 0 for no limit",
        default=128,
        min=0,
        max=MAX_SAMPLES,
    )
    time_limit: FloatProperty(
        name="Time Limit",
        description="Stop sampling after this long; 0 for no limit",
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        min=0,
        step=100,
    )
    seed: IntProperty(name="Seed", description="Another seed gives another pattern of noise", min=0)
    use_animated_seed: BoolProperty(
        name="Vary by Frame", description="Give each frame its own pattern of noise"
    )
    use_denoising: BoolProperty(
        name="Denoise", description="Smooth the finished picture with Open Image Denoise", default=True
    )
    use_preview_denoising: BoolProperty(
        name="Denoise Viewport", description="Smooth the viewport as it refines", default=True
    )
    use_firefly_filter: BoolProperty(
        name="Filter Fireflies",
        description="Soften tiny glints, and hold back lone dots and colour specks until they are confirmed",
        default=True,
    )
    use_adaptive_sampling: BoolProperty(
        name="Adaptive",
        description="Stop sampling the pixels that are clean",
        default=True,
    )
    adaptive_threshold: FloatProperty(
        name="Threshold",
        description="The noise at which a pixel stops",
        default=0.01,
        min=0.0001,
        max=1,
        precision=4,
        step=0.1,
    )
    motion_steps: IntProperty(
        name="Steps",
        description="The most straight steps in which motion is followed; and the moments of a long exposure",
        default=32,
        min=1,
        max=4096,
    )
    use_long_exposure: BoolProperty(
        name="Long Exposure", description="Blend a range of frames into one picture"
    )
    exposure_start: IntProperty(
        name="First Frame", description="The frame at which the shutter opens", default=1
    )
    exposure_end: IntProperty(
        name="Last Frame", description="The frame at which the shutter closes", default=48
    )
    max_bounces: IntProperty(
        name="Max Bounces",
        description="One limit for reflections, refractions and scattering alike; 0 for direct light only",
        default=128,
        min=0,
        max=1024,
    )
    pixel_filter_type: EnumProperty(
        name="Pixel Filter",
        items=[
            ("BLACKMAN_HARRIS", "Blackman-Harris", "Smooth edges", 0),
            ("BOX", "Box", "Each pixel is the mean over its own square", 1),
        ],
    )
    filter_width: FloatProperty(
        name="Width", description="How far the filter reaches", default=1.5, min=0.01, max=10, subtype="PIXEL"
    )
    show_rainbow_guide: BoolProperty(
        name="Rainbow Guide",
        description="Draw the rings, at 42° and 51°, where the camera would see a rainbow",
    )


def _on_change(callback: Callable[..., None]) -> Callable[..., None] | None:
    """Before 4.5, the bpy module crashes at exit if a property has one."""
    return callback if bpy.app.binary_path or bpy.app.version >= (4, 5) else None


def _caustic_strength(description: str) -> object:
    return FloatProperty(name="Caustics", description=description, default=1, min=0, soft_max=4, max=1000)


class _Mist:
    density: FloatProperty(
        name="Density",
        description="Light scattered or absorbed per metre: at 1, a third gets through a metre",
        default=0.1,
        min=0,
        soft_max=10,
        precision=4,
        step=1,
    )
    mist_color: _colour("Color", "The share of that light which is scattered; the rest is absorbed")
    anisotropy: FloatProperty(
        name="Anisotropy",
        description="Above 0, light scatters mostly forwards; below 0, backwards",
        min=-0.99,
        max=0.99,
        subtype="FACTOR",
    )


class MaterialSettings(_Mist, bpy.types.PropertyGroup):
    kind: EnumProperty(
        name="Kind",
        items=[
            ("NODES", "Nodes", "Read the node tree", 0),
            ("GLASS", "Glass", "Glass, water, gems and other things that refract", 1),
            ("OPAQUE", "Opaque", "A diffuse colour under a glossy or mirror reflection", 2),
            ("MIST", "Mist", "Fill the mesh with mist", 3),
            ("RAIN", "Rain", "Fill the mesh with water drops, which make rainbows", 4),
        ],
        update=_on_change(adopt_glass),
    )
    preset: EnumProperty(
        name="Substance", description="A measured index at every wavelength", items=PRESET_ITEMS
    )
    ior: FloatProperty(
        name="IOR",
        description="Index of refraction at 587.56 nm",
        default=1.5,
        soft_min=1,
        soft_max=3,
        precision=3,
    )
    abbe: FloatProperty(
        name="Abbe Number",
        description="Lower numbers give wider spectra: 64 for crown glass, 26 for flint. 0 for none",
        min=0,
        soft_max=100,
        precision=1,
        step=100,
    )
    fire: FloatProperty(
        name="Fire",
        description="Scales the dispersion. 1 is true to the substance",
        default=1,
        min=0,
        soft_max=4,
        max=10,
    )
    pigment: EnumProperty(
        name="Pigment",
        description="A spectrum of absorption, whose colour shifts with thickness and lamp",
        items=PIGMENT_ITEMS,
    )
    spectrum_path: StringProperty(
        name="File",
        description="A CSV file with a wavelength in nanometres and an absorption per metre on each line",
        subtype="FILE_PATH",
        options=RELATIVE_PATH,
    )
    concentration: FloatProperty(
        name="Amount",
        description="Scales the pigment. At 1, it suits a model of true size",
        default=1,
        min=0,
        soft_max=4,
        precision=3,
    )
    smoothness: _share(
        "Smoothness", "1 is polished, and less is frosted or satin. One minus Cycles' roughness", 1
    )
    use_reflection_smoothness: BoolProperty(
        name="Own Reflections",
        description="Give reflections their own smoothness, as a glossy coat over frost",
    )
    reflection_smoothness: _share("Reflections", "The smoothness of reflections alone", 1)
    absorption_color: _colour("Color", "The colour that white light has after the absorption distance")
    absorption_distance: _length("At Distance", "How far light travels inside to take on the colour", 1.0)
    cloudiness: FloatProperty(
        name="Cloudiness",
        description="Light scattered per metre inside, as by milk or juice",
        min=0,
        soft_max=1000,
    )
    thin: BoolProperty(name="Thin", description="A single sheet stands for both faces of a window pane")
    is_liquid: BoolProperty(
        name="Liquid", description="Wet the surfaces that it touches, leaving no air between"
    )
    priority: IntProperty(
        name="Priority",
        description="Where volumes overlap the higher priority wins, and then the smaller body",
    )
    drop_radius: _length(
        "Drop Radius",
        "0.5 mm gives a vivid bow, 0.1 mm supernumerary fringes and 0.01 mm a white fog bow",
        0.0005,
        soft_max=0.002,
        precision=5,
        step=0.01,
    )
    color: _colour("Color", "The diffuse colour", (0.8, 0.8, 0.8))
    reflection: _share("Reflection", "The share of light that is reflected, not diffused. 1 is a mirror", 0)
    reflection_color: _colour("Reflection Color", "Tints the reflection, as a metal does")
    emission_color: _colour("Emission Color", "The colour of the surface's own light")
    emission_strength: FloatProperty(
        name="Emission", description="The radiance of the surface's own light", min=0
    )
    use_checker: BoolProperty(
        name="Checker", description="Alternate with a second colour, in the world's space"
    )
    checker_color: _colour("Checker Color", "The colour of the other squares", (0.05, 0.05, 0.05))
    checker_size: _length("Square Size", "The side of a square", 0.5)
    one_sided: BoolProperty(
        name="One-Sided",
        description="The camera sees through the back of the faces, as through a room's fourth wall",
    )


class WorldSettings(_Mist, bpy.types.PropertyGroup):
    use_mist: BoolProperty(
        name="Mist", description="Fill all of space with mist, in place of the volume's nodes"
    )


class LightSettings(bpy.types.PropertyGroup):
    caustic_strength: _caustic_strength("Scales the caustics of this lamp. 1 is true to life")
    spectrum: EnumProperty(
        name="Spectrum",
        description="The lamp's colour tints this",
        items=[
            ("DAYLIGHT", "Daylight", "White light", 0),
            ("BLACKBODY", "Blackbody", "The glow of something hot", 1),
            ("WAVELENGTH", "Wavelength", "A single wavelength, as from a laser", 2),
        ],
    )
    temperature: FloatProperty(
        name="Temperature",
        description="Kelvin",
        default=3000,
        min=500,
        soft_max=12000,
        step=10000,
        precision=0,
    )
    wavelength: FloatProperty(
        name="Wavelength", description="Nanometres", default=532, min=380, max=780, step=100, precision=0
    )


class ObjectSettings(bpy.types.PropertyGroup):
    caustic_strength: _caustic_strength("Scales the caustics whose light meets this object first")
    is_sphere: BoolProperty(
        name="Exact Sphere",
        description="Render the true sphere that fills the mesh's bounds, in its first material",
    )
    ray_shape: EnumProperty(
        name="Shape",
        items=[
            ("FAN", "Fan", "Flat, along the object's X axis, as in a textbook", 0),
            ("CONE", "Cone", "Round", 1),
        ],
    )
    ray_count: IntProperty(
        name="Rays", description="How many rays of each colour", default=24, min=1, max=2000
    )
    ray_colours: IntProperty(
        name="Colours", description="How many wavelengths each ray has", default=6, min=1, max=16
    )
    ray_angle: FloatProperty(
        name="Spread",
        description="The angle across the rays; 0 for parallel ones",
        default=0.5,
        min=0,
        max=6.2832,
        subtype="ANGLE",
    )
    ray_width: FloatProperty(
        name="Width", description="The distance across the rays at their start", min=0, subtype="DISTANCE"
    )
    ray_distance: _length(
        "Travelled", "How far the light has gone. Animate it to watch the rays spread", 10.0
    )


def _update_passes(_: object, context: bpy.types.Context) -> None:
    context.view_layer.update_render_passes()


def _pass(name: str, description: str) -> object:
    return BoolProperty(name=name, description=description, update=_on_change(_update_passes))


class LayerSettings(bpy.types.PropertyGroup):
    use_pass_albedo: _pass("Albedo", "The colour of surfaces, as seen through glass and in mirrors")
    use_pass_noisy: _pass("Noisy Image", "The picture before it is denoised")
    use_pass_caustics: _pass("Caustics", "Only the light that glass and mirrors cast")
    use_pass_dispersion: _pass("Dispersion", "Only the light that glass and gems have split into colours")
    use_pass_cryptomatte_behind_glass: _pass(
        "Behind Glass", "A Cryptomatte of the objects that are seen through glass"
    )
    use_pass_background: _pass(
        "Background",
        "How transparent glass tints and bends a background, and the shadow catcher's factor for it",
    )
    use_pass_shadow_catcher: _pass(
        "Shadow Catcher", "Multiply a background by it to lay shadows and caustics on it"
    )


OWNERS = {
    bpy.types.Scene: SceneSettings,
    bpy.types.Material: MaterialSettings,
    bpy.types.World: WorldSettings,
    bpy.types.Light: LightSettings,
    bpy.types.Object: ObjectSettings,
    bpy.types.ViewLayer: LayerSettings,
}


def register() -> None:
    for owner, settings in OWNERS.items():
        bpy.utils.register_class(settings)
        owner.cardioid = PointerProperty(type=settings)


def unregister() -> None:
    for owner, settings in OWNERS.items():
        del owner.cardioid
        bpy.utils.unregister_class(settings)
