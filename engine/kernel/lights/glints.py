"""Path regularisation: a small lamp is blurred for a path that could find it only by luck.

Deep in a gem or a bottle, one pixel's rays leave in all directions, and the rare one that meets a lamp is a
firefly. So such a ray takes light from every lamp within `RayCone.blur` of it, weighted by a kernel that
integrates to one (Kaplanyan and Dachsbacher, "Path Space Regularization for Holistic and Robust Light
Transport", 2013). No light is lost, and it moves by less than the pixel's own rays differ. The blur shrinks
with the samples.

Only `blurred_share` of a lamp is treated so, and the rest is hit as usual. Glowing meshes are always hit.
"""

from ...device import Float4, Float8, Vec3, aside, below, fma, inlined, lowest_bit, maximum
from ..geometry.surface import Surface
from ..integrators.path import Path
from ..integrators.tuning import LEAST_BLURRED_POWER
from ..maths import FAR, PI, clamp, dot
from ..scene import KernelScene
from .lamps import LightSample, is_only_sampled, sample_lamp
from .records import Lamp, LampKind


@inlined
def _peak(path: Path) -> float:
    """Of the kernel, per solid angle. It falls from there as (1 - (chord / blur)²)²."""
    return 3.0 / (PI * path.cone.blur * path.cone.blur)


@inlined
def blurred_share(path: Path, lamp: Lamp, pdf_solid: float) -> float:
    """Of the light from a direction that is sampled with this pdf. What is wider than the blur has none."""
    if path.cone.blur == 0.0 or is_only_sampled(lamp):
        return 0.0
    return clamp(pdf_solid / (_peak(path) * LEAST_BLURRED_POWER) - 1.0, 0.0, 1.0)


@aside
def _sky_glint(scene: KernelScene, path: Path, lamp: Lamp, u: float) -> LightSample:
    """One of the sky's bright points, chosen by its weight, stands for all that the blur reaches."""
    sky, per_square = scene.lamps.sky_map, 1.0 / (path.cone.blur * path.cone.blur)
    whole, chosen = 0.0, 0
    for pack in range(sky.point_packs):
        points = sky.points[pack]
        x, y, z = points.x - path.direction.x, points.y - path.direction.y, points.z - path.direction.z
        falloff = 1.0 - fma(x, x, fma(y, y, z * z)) * per_square
        lanes = below(Float8(0.0), falloff)
        while lanes:  # reservoir sampling, with `u` stretched for each new choice
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            weight = falloff[lane] * falloff[lane] * blurred_share(path, lamp, points.pdf_solid[lane])
            whole += weight
            if u * whole < weight:
                chosen, u = 8 * pack + lane, u * whole / weight
            elif weight < whole:
                u = (u * whole - weight) / (whole - weight)
    if whole == 0.0:
        return LightSample(path.direction, FAR, 0.0, 0.0)
    points, lane = sky.points[chosen >> 3], chosen & 7
    to_light, strength = Vec3(points.x[lane], points.y[lane], points.z[lane]), whole * _peak(path)
    return LightSample(to_light, FAR, strength * points.solid_angle[lane], points.pdf_solid[lane])


@inlined
def sample_glint(scene: KernelScene, path: Path, lamp: Lamp, u: Float4, source: Surface) -> LightSample:
    """A point of a lamp, with the strength at which the ray counts as hitting it. Shadows are left out."""
    if lamp.kind == LampKind.SKY:
        return _sky_glint(scene, path, lamp, u.x)
    found = sample_lamp(scene, lamp, path.vertex, u, source)
    chord = (found.to_light - path.direction) / path.cone.blur
    falloff = maximum(1.0 - dot(chord, chord), 0.0)
    weight = falloff * falloff * blurred_share(path, lamp, found.pdf_solid) * _peak(path)
    strength = found.strength * weight / found.pdf_solid if weight > 0.0 else 0.0
    return LightSample(found.to_light, found.distance, strength, found.pdf_solid)
