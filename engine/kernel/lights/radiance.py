"""The colour of a lamp's light, which a program may vary from point to point."""

from ...device import Float8, Vec3, aside, fma, inlined, maximum, minimum, single
from ..geometry.surface import Surface, flip_surface
from ..maths import NONE, dot, normalize
from ..rays import CAMERA_RAY
from ..scene import KernelScene, tabulated_spectrum
from ..spectrum import Wavelengths, rgb_to_spectrum
from ..textures.interpreter import Registers, output, run
from ..textures.survey import describe_point
from .lamps import LightSample
from .records import Lamp, LampKind

# Far above the sun's radiance, yet finite after the amplifying bounces of materials/layers.py.
LARGEST_TINT = single(1e15)


@aside
def lamp_tint(
    scene: KernelScene, lamp: Lamp, point: Vec3, light_sample: LightSample, ray: int, surface: Surface
) -> Vec3:
    """Run the lamp's program for the point at which `light_sample` meets it."""
    registers, to_eye = Registers(), -light_sample.to_light
    if lamp.kind != LampKind.MESH:
        is_flat = lamp.kind == LampKind.RECTANGLE or lamp.kind == LampKind.ELLIPSE
        surface.position = (
            light_sample.to_light
            if lamp.kind >= LampKind.SUN
            else fma(light_sample.to_light, light_sample.distance, point)
        )
        is_ball = lamp.kind == LampKind.BULB and lamp.size > 0.0 and not lamp.is_soft
        normal = lamp.axis if is_flat else normalize(surface.position - lamp.position) if is_ball else to_eye
        describe_point(surface, surface.position, normal, NONE)
    elif dot(to_eye, surface.normal) < 0.0:
        flip_surface(surface)
    surface.ray, surface.bounces, surface.distance = ray, ray != CAMERA_RAY, light_sample.distance
    surface.depths = 0
    run(scene, lamp.program, surface, to_eye, registers)
    return minimum(
        maximum(output(scene, lamp.program, registers, 0), Vec3(-LARGEST_TINT)), Vec3(LARGEST_TINT)
    )


@inlined
def lamp_colour(
    scene: KernelScene,
    wavelengths: Wavelengths,
    lamp: Lamp,
    point: Vec3,
    light_sample: LightSample,
    ray: int,
    surface: Surface,
) -> Float8:
    """As seen from `point`. `surface` is the point of a glowing mesh; for other lamps it is scratch."""
    colour = lamp.colour
    if lamp.program != NONE:
        colour *= lamp_tint(scene, lamp, point, light_sample, ray, surface)
    return rgb_to_spectrum(wavelengths, colour) * tabulated_spectrum(scene, wavelengths, lamp.spectrum)
