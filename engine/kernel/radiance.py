"""The colour of a lamp's light, which a program may vary from point to point."""

from ..device import Float4, Float8, Table, Vec3, aside, entry, fma, inlined, to_float, total
from .interpreter import Registers, output, run
from .lamps import Sight, beam_of, point_on_mesh, sample_lamp
from .layout import CAMERA_RAY, DIFFUSE_RAY, NONE, Lamp, LampKind, Stage, Wavelengths
from .maths import FAR, at_angle, cosine_weighted, dot, length
from .sampler import Sampler, draw, start_sampler
from .sky import direction_in
from .spectrum import lift, tabulated
from .surface import Surface, turn_over


@aside
def _tint(stage: Stage, lamp: Lamp, point: Vec3, sight: Sight, ray: int, surface: Surface) -> Vec3:
    registers, to_eye = Registers(), -sight.to_light
    if lamp.kind != LampKind.MESH:
        is_flat = lamp.kind == LampKind.RECTANGLE or lamp.kind == LampKind.ELLIPSE
        surface.position = (
            sight.to_light if lamp.kind >= LampKind.SUN else fma(sight.to_light, sight.distance, point)
        )
        surface.normal = surface.shading = lamp.axis if is_flat else to_eye
        surface.instance, surface.is_front, surface.spot.place = NONE, True, Vec3(0.0)
    elif dot(to_eye, surface.normal) < 0.0:
        turn_over(surface)
    surface.ray, surface.bounces, surface.distance = ray, ray != CAMERA_RAY, sight.distance
    run(stage, lamp.program, surface, to_eye, registers)
    return output(stage, lamp.program, registers, 0)


@inlined
def lamp_colour(
    stage: Stage, colours: Wavelengths, lamp: Lamp, point: Vec3, sight: Sight, ray: int, surface: Surface
) -> Float8:
    """As seen from `point`. `surface` is the point of a glowing mesh; for other lamps it is scratch."""
    colour = lamp.colour
    if lamp.program != NONE:
        colour *= _tint(stage, lamp, point, sight, ray, surface)
    return lift(colours, colour) * tabulated(stage, colours, lamp.spectrum)


@entry
def survey_sky(stage: Stage, levels: Table[float], side: int, start: int, stop: int) -> None:
    """The sum of side × side brightnesses in each of a run of the sky map's cells."""
    sky, lamp, surface = stage.lamps.sky_map, stage.lamps.lamps[stage.lamps.count - 1], Surface()
    for cell in range(start, stop):
        level = 0.0
        for index in range(side * side):
            u = (to_float(index // side) + 0.5) / to_float(side)
            v = (to_float(index % side) + 0.5) / to_float(side)
            sight = Sight(direction_in(sky, cell // sky.width, cell % sky.width, u, v), FAR, 1.0, 0.0)
            level += total(abs(_tint(stage, lamp, Vec3(0.0), sight, DIFFUSE_RAY, surface)))
        levels[cell] = level


@inlined
def _random_sight(stage: Stage, lamp: Lamp, u: Float4, v: Float4, surface: Surface) -> tuple[Vec3, Sight]:
    """A point that the lamp lights, and its sight of the lamp, whose strength says how much it counts."""
    if lamp.kind == LampKind.MESH:
        point_on_mesh(stage, lamp, u.x, u.y, surface)
        outwards = cosine_weighted(surface.normal if u.z < 0.5 else -surface.normal, v.x, v.y)
        return surface.position + outwards, Sight(-outwards, 1.0, 1.0, 0.0)
    start, outwards = lamp.position, at_angle(lamp.axis, 2.0 * v.x, v.y)
    if lamp.cone > 0.0:
        start, outwards = beam_of(lamp, v)
    outside = 1.0 + (2.0 * lamp.size if lamp.kind == LampKind.BULB else length(lamp.across))
    point = fma(outwards, outside, start)
    return point, sample_lamp(stage, lamp, point, u, surface)


@entry
def survey_lamps(
    stage: Stage, lamps: Table[Lamp], levels: Table[float], samples: int, start: int, stop: int
) -> None:
    """The mean of each lamp's program, over its points and the directions in which it shines."""
    sampler, surface = Sampler(), Surface()
    for index in range(start, stop):
        level, weight = 0.0, 0.0
        for number in range(samples):
            start_sampler(sampler, stage.sobol, 0, index, number)
            point, sight = _random_sight(stage, lamps[index], draw(sampler), draw(sampler), surface)
            if sight.strength > 0.0:
                level += sight.strength * total(
                    abs(_tint(stage, lamps[index], point, sight, DIFFUSE_RAY, surface))
                )
                weight += 3.0 * sight.strength
        levels[index] = level / weight if weight > 0.0 else 0.0
