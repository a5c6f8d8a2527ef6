"""Next-event estimation: the light that comes straight from a sampled lamp to a surface or to mist."""

from ..device import Float8, Vec3, fma, inlined, kernel, largest, single
from .aim import aimed_density
from .bsdf import Bsdf, evaluate
from .lamp_choice import lamp_chance, pick_lamp
from .lamps import Sight, sample_lamp, stretch_in_beam
from .layout import DIFFUSE_RAY, NONE, SCATTER_RAY, SHADOW_RAY, Lamp, Stage
from .maths import decay, dot, mean, power_heuristic
from .media import Interface, Media
from .mist import Haze, sample_towards
from .path import Path, own_lane_only
from .phase import evaluate_phase
from .radiance import lamp_colour
from .sampler import draw
from .shadow import transmittance
from .surface import Surface, is_shadowless, leave

LAMP_MARGIN = single(1e-4)  # a lamp this share of its distance behind a surface still shines


@inlined
def _arriving(
    stage: Stage, path: Path, media: Media, lamp: Lamp, origin: Vec3, sight: Sight, source: Surface
) -> Float8:
    """The lamp's light at `origin`, over the density of the sight."""
    strength = sight.strength / sight.pdf_solid if sight.pdf_solid > 0.0 else sight.strength
    light = lamp_colour(stage, path.colours, lamp, origin, sight, DIFFUSE_RAY, source) * strength
    if not lamp.casts_shadow:
        return light
    reach = sight.distance * (1.0 - LAMP_MARGIN)
    return light * transmittance(stage, path, media, origin, sight.to_light, reach, SHADOW_RAY)


@inlined
def _groups(stage: Stage) -> tuple[int, int]:
    """The range of groups to take a lamp from: 0 is the local lamps, 1 the suns."""
    return 0 if stage.lamps.local else 1, 2 if stage.lamps.count > stage.lamps.local else 1


@inlined
def light_surface(stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf) -> Float8:
    radiance, u, source = Float8(0.0), draw(path.sampler), Surface()
    if path.chain.receivers and is_shadowless(surface):
        return radiance
    point = leave(surface, surface.normal)
    first, stop = _groups(stage)
    for group in range(first, stop):
        index, chance = pick_lamp(stage.lamps, group == 1, point, Vec3(0.0), 0.0, u.z)
        if index == NONE:
            continue
        lamp = stage.lamps.lamps[index]
        sight = sample_lamp(stage, lamp, point, u, source)
        if not sight.strength > 0.0:
            continue
        meeting, landing = 1.0 / (sight.pdf_solid * chance) if sight.pdf_solid > 0.0 else 0.0, 0.0
        if path.chain.landings > 0.0:
            cos = abs(dot(sight.to_light, surface.normal))
            landing = aimed_density(stage.aim, lamp, surface.spot) / (cos * chance)
        value = evaluate(
            bsdf, sight.to_light, lamp.visible, meeting * meeting, path.chain.landings * landing * landing
        )
        if not largest(value) > 0.0:
            continue
        media, origin = path.media, leave(surface, sight.to_light)
        if surface.part.body and dot(sight.to_light, surface.normal) < 0.0:
            media = interface.beyond
            value *= own_lane_only(path) if interface.is_dispersive else Float8(1.0)
        radiance += value * _arriving(stage, path, media, lamp, origin, sight, source) * (1.0 / chance)
    return radiance


@kernel
def light_mist(stage: Stage, path: Path, haze: Haze, span: float) -> Float8:
    """The light that is scattered once into the ray, anywhere along its span."""
    radiance, u, source = Float8(0.0), draw(path.sampler), Surface()
    first, end = _groups(stage)
    for group in range(first, end):
        index, chance = pick_lamp(stage.lamps, group == 1, path.origin, path.direction, span, u.z)
        if index == NONE or not stage.lamps.lamps[index].visible & SCATTER_RAY:
            continue
        lamp = stage.lamps.lamps[index]
        start, stop = stretch_in_beam(lamp, path.origin, path.direction, span)
        if not start < stop:
            continue
        origin = fma(path.direction, start, path.origin)
        along, pdf_length = sample_towards(
            origin, path.direction, stop - start, mean(haze.extinction), lamp.position, group == 0, u.w
        )
        point = fma(path.direction, along, origin)
        sight = sample_lamp(stage, lamp, point, u, source)
        if not (sight.strength > 0.0 and pdf_length > 0.0):
            continue
        cos = dot(sight.to_light, path.direction)
        value, pdf_solid = evaluate_phase(stage.bodies, haze.medium, path.colours, cos)
        if sight.pdf_solid > 0.0:
            value *= power_heuristic(sight.pdf_solid * lamp_chance(stage.lamps, lamp, point), pdf_solid)
        value *= haze.scattering * decay(haze.extinction * (start + along)) / (pdf_length * chance)
        radiance += value * _arriving(stage, path, path.media, lamp, point, sight, source)
    return radiance
