"""Next-event estimation: the light that comes straight from a sampled lamp to a surface or to mist."""

from ..device import Float8, Vec3, aside, fma, inlined, kernel, largest, single
from .aim import aimed_density
from .bsdf import Bsdf, evaluate
from .lamp_choice import lamp_chance, pick_lamp
from .lamps import Sight, sample_lamp, stretch_in_beam
from .layout import DIFFUSE_RAY, NONE, SCATTER_RAY, SHADOW_RAY, Lamp, Stage
from .maths import FAR, decay, dot, length, mean, power_heuristic
from .media import Interface, Media
from .mist import Haze, sample_towards
from .path import Path, own_lane_only
from .phase import evaluate_phase
from .radiance import lamp_colour
from .sampler import draw
from .shadow import transmittance
from .surface import Surface, is_shadowless, leave
from .terminator import is_at_terminator, terminator_lift

LAMP_MARGIN = single(1e-4)  # a lamp this share of its distance behind a surface still shines


@inlined
def _arriving(
    stage: Stage,
    path: Path,
    media: Media,
    lamp: Lamp,
    origin: Vec3,
    sight: Sight,
    source: Surface,
    is_shadowed: bool,
) -> Float8:
    """The lamp's light at `origin`, over the density of the sight."""
    strength = sight.strength / sight.pdf_solid if sight.pdf_solid > 0.0 else sight.strength
    light = lamp_colour(stage, path.colours, lamp, origin, sight, DIFFUSE_RAY, source) * strength
    if not is_shadowed:
        return light
    reach = sight.distance * (1.0 - LAMP_MARGIN)
    return light * transmittance(stage, path, media, origin, sight.to_light, reach, SHADOW_RAY)


@inlined
def _groups(stage: Stage) -> tuple[int, int]:
    """The range of groups to take a lamp from: 0 is the local lamps, 1 the suns."""
    return 0 if stage.lamps.local else 1, 2 if stage.lamps.count > stage.lamps.local else 1


@inlined
def _rivals(
    stage: Stage, path: Path, surface: Surface, lamp: Lamp, sight: Sight, chance: float
) -> tuple[float, float]:
    """What `evaluate` needs to know of the other techniques: for receiving lobes, and for casting ones."""
    chain, cos = path.chain, dot(sight.to_light, surface.normal)
    meeting = 1.0 / (sight.pdf_solid * chance) if sight.pdf_solid > 0.0 else 0.0
    meeting *= meeting
    if not lamp.casts_shadow:
        is_counted = chain.receivers > 0 and (chain.is_refracted or cos < 0.0)  # by the last receiver
        return 0.0, FAR if is_counted else meeting
    if not chain.landings > 0.0:
        return meeting, meeting
    landing = aimed_density(stage.aim, lamp, surface.spot) / (abs(cos) * chance)
    return meeting, fma(chain.landings * landing, landing, meeting)


@inlined
def _seen_from(sight: Sight, shift: Vec3) -> Sight:
    """The line to the same point of the lamp, from a shifted start."""
    if sight.distance == FAR:
        return sight
    offset = sight.to_light * sight.distance - shift
    return Sight(offset / length(offset), length(offset), sight.strength, sight.pdf_solid)


@aside
def _value_below_face(bsdf: Bsdf, surface: Surface, lamp: Lamp, to_light: Vec3) -> Float8:
    """As if the face had the smooth normal. No other technique can go this way, so there is no MIS weight."""
    bsdf.normal = surface.shading
    value, bsdf.normal = evaluate(bsdf, to_light, lamp.visible, 0.0, 0.0), surface.normal
    return value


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
        is_below, is_lifted = (
            dot(sight.to_light, surface.normal) < 0.0,
            is_at_terminator(stage, surface, sight.to_light),
        )
        if is_below and is_lifted:
            value = _value_below_face(bsdf, surface, lamp, sight.to_light)
        else:
            at_receivers, at_casters = _rivals(stage, path, surface, lamp, sight, chance)
            value = evaluate(bsdf, sight.to_light, lamp.visible, at_receivers, at_casters)
        if not largest(value) > 0.0:
            continue
        media, origin = path.media, leave(surface, sight.to_light)
        if is_lifted:
            lift = terminator_lift(stage, surface, sight.to_light)
            origin, sight = point + lift, _seen_from(sight, lift)
        elif surface.part.body and is_below:
            media = interface.beyond
            value *= own_lane_only(path) if interface.is_dispersive else Float8(1.0)
        # Glass is shadowed from any lamp, or both of its sides would be lit by it.
        is_shadowed = lamp.casts_shadow or interface.eta != 1.0
        radiance += (
            value * _arriving(stage, path, media, lamp, origin, sight, source, is_shadowed) * (1.0 / chance)
        )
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
        if sight.pdf_solid > 0.0 and lamp.casts_shadow:
            value *= power_heuristic(sight.pdf_solid * lamp_chance(stage.lamps, lamp, point), pdf_solid)
        value *= haze.scattering * decay(haze.extinction * (start + along)) / (pdf_length * chance)
        radiance += value * _arriving(stage, path, path.media, lamp, point, sight, source, lamp.casts_shadow)
    return radiance
