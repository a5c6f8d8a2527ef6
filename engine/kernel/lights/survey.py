"""Averages lamps' programs while the scene is built, so that each is sampled by its real power."""

from ...device import Float4, Table, Vec3, entry, fma, inlined, to_float, total
from ..geometry.surface import Surface
from ..maths import FAR, cosine_weighted, direction_in_cone, length
from ..rays import DIFFUSE_RAY
from ..sampler import Sampler, next_4d, start_sampler
from ..scene import KernelScene
from .lamps import LightSample, beam_of, point_on_mesh, sample_lamp
from .radiance import lamp_tint
from .records import Lamp, LampKind
from .sky import direction_in


@entry
def survey_sky(scene: KernelScene, levels: Table[float], side: int, start: int, stop: int) -> None:
    """The sum of side × side brightnesses in each of a run of the sky map's texels."""
    sky, lamp, surface = scene.lamps.sky_map, scene.lamps.lamps[scene.lamps.count - 1], Surface()
    for texel in range(start, stop):
        level = 0.0
        for index in range(side * side):
            u = (to_float(index // side) + 0.5) / to_float(side)
            v = (to_float(index % side) + 0.5) / to_float(side)
            light_sample = LightSample(
                direction_in(sky, texel // sky.width, texel % sky.width, u, v), FAR, 1.0, 0.0
            )
            level += total(abs(lamp_tint(scene, lamp, Vec3(0.0), light_sample, DIFFUSE_RAY, surface)))
        levels[texel] = level


@inlined
def _random_view(
    scene: KernelScene, lamp: Lamp, u: Float4, v: Float4, surface: Surface
) -> tuple[Vec3, LightSample]:
    """A point that the lamp lights, and its sample of the lamp, whose strength says how much it counts."""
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
                    abs(lamp_tint(scene, lamps[index], point, light_sample, DIFFUSE_RAY, surface))
                )
                weight += 3.0 * light_sample.strength
        levels[index] = level / weight if weight > 0.0 else 0.0
