"""The colour of a lamp's light, which a program may vary from point to point."""

from ..device import Float4, Float8, Table, Vec3, aside, entry, fma, inlined, to_float, total
from .interpreter import Registers, output, run
from .lamps import LightSample, beam_of, point_on_mesh, sample_lamp
from .layout import CAMERA_RAY, DIFFUSE_RAY, NONE, KernelScene, Lamp, LampKind, Wavelengths
from .maths import FAR, cosine_weighted, direction_in_cone, dot, length
from .sampler import Sampler, next_4d, start_sampler
from .sky import direction_in
from .spectrum import rgb_to_spectrum, tabulated_spectrum
from .surface import Surface, flip_surface


@aside
def _tint(
    scene: KernelScene, lamp: Lamp, point: Vec3, light_sample: LightSample, ray: int, surface: Surface
) -> Vec3:
    registers, to_eye = Registers(), -light_sample.to_light
    if lamp.kind != LampKind.MESH:
        is_flat = lamp.kind == LampKind.RECTANGLE or lamp.kind == LampKind.ELLIPSE
        surface.position = (
            light_sample.to_light
            if lamp.kind >= LampKind.SUN
            else fma(light_sample.to_light, light_sample.distance, point)
        )
        surface.normal = surface.shading = lamp.axis if is_flat else to_eye
        surface.instance, surface.is_front, surface.location.place = NONE, True, Vec3(0.0)
    elif dot(to_eye, surface.normal) < 0.0:
        flip_surface(surface)
    surface.ray, surface.bounces, surface.distance = ray, ray != CAMERA_RAY, light_sample.distance
    run(scene, lamp.program, surface, to_eye, registers)
    return output(scene, lamp.program, registers, 0)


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
        colour *= _tint(scene, lamp, point, light_sample, ray, surface)
    return rgb_to_spectrum(wavelengths, colour) * tabulated_spectrum(scene, wavelengths, lamp.spectrum)


@entry
def survey_sky(scene: KernelScene, levels: Table[float], side: int, start: int, stop: int) -> None:
    """The sum of side × side brightnesses in each of a run of the sky map's cells."""
    sky, lamp, surface = scene.lamps.sky_map, scene.lamps.lamps[scene.lamps.count - 1], Surface()
    for texel in range(start, stop):
        level = 0.0
        for index in range(side * side):
            u = (to_float(index // side) + 0.5) / to_float(side)
            v = (to_float(index % side) + 0.5) / to_float(side)
            light_sample = LightSample(
                direction_in(sky, texel // sky.width, texel % sky.width, u, v), FAR, 1.0, 0.0
            )
            level += total(abs(_tint(scene, lamp, Vec3(0.0), light_sample, DIFFUSE_RAY, surface)))
        levels[texel] = level


@inlined
def _random_view(
    scene: KernelScene, lamp: Lamp, u: Float4, v: Float4, surface: Surface
) -> tuple[Vec3, LightSample]:
    """A point that the lamp lights, and its sight of the lamp, whose strength says how much it counts."""
    if lamp.kind == LampKind.MESH:
        point_on_mesh(scene, lamp, u.x, u.y, surface)
        outwards = cosine_weighted(surface.normal if u.z < 0.5 else -surface.normal, v.x, v.y)
        return surface.position + outwards, LightSample(-outwards, 1.0, 1.0, 0.0)
    start, outwards = lamp.position, direction_in_cone(lamp.axis, 2.0 * v.x, v.y)
    if lamp.cone > 0.0:
        start, outwards = beam_of(lamp, v)
    outside = 1.0 + (2.0 * lamp.size if lamp.kind == LampKind.BULB else length(lamp.across))
    point = fma(outwards, outside, start)
    return point, sample_lamp(scene, lamp, point, u, surface)


@entry
def survey_lamps(
    scene: KernelScene, lamps: Table[Lamp], levels: Table[float], samples: int, start: int, stop: int
) -> None:
    """The mean of each lamp's program, over its points and the directions in which it shines."""
    sampler, surface = Sampler(), Surface()
    for index in range(start, stop):
        level, weight = 0.0, 0.0
        for number in range(samples):
            start_sampler(sampler, scene.sobol, 0, index, number)
            point, light_sample = _random_view(
                scene, lamps[index], next_4d(sampler), next_4d(sampler), surface
            )
            if light_sample.strength > 0.0:
                level += light_sample.strength * total(
                    abs(_tint(scene, lamps[index], point, light_sample, DIFFUSE_RAY, surface))
                )
                weight += 3.0 * light_sample.strength
        levels[index] = level / weight if weight > 0.0 else 0.0
