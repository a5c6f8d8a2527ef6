"""Next-event estimation: the light that comes straight from a sampled lamp to a surface or to mist."""

from ...device import (
    Float4,
    Float8,
    Record,
    Vec3,
    aside,
    fma,
    inlined,
    kernel,
    largest,
    single,
    stage,
    to_float,
)
from ..camera.light_passes import sort_lit_medium, sort_lit_surface
from ..camera.tally import Tally, add_light, path_kind
from ..geometry.surface import Surface, is_shadowless, offset_origin
from ..geometry.terminator import is_at_terminator, terminator_lift
from ..lights.lamps import LightSample, sample_lamp, shines_on, stretch_in_beam
from ..lights.light_tree import lamp_probability, select_lamp
from ..lights.radiance import lamp_colour
from ..lights.records import Lamp
from ..materials.bsdf import evaluate_bsdf, is_caster
from ..materials.records import Bsdf
from ..maths import FAR, NONE, dot, exp_negative, length, mean, power_heuristic
from ..media.fields import Collision
from ..media.free_flight import MediumCoefficients, sample_equiangular_mix
from ..media.phase import evaluate_phase
from ..media.records import Medium
from ..media.stack import Interface, MediumStack
from ..photons.strength import caustic_strength
from ..rays import DIFFUSE_RAY, SCATTER_RAY
from ..sampler import next_4d, one_of_4d, start_draw
from ..scene import KernelScene
from .mis import SampleCounts, bsdf_per_lamp_sample, next_event_sums
from .path import Path, dispersed, dispersion_factor
from .transmittance import transmittance

# A lamp up to this share of its distance behind a surface still shines, as one set flush in a ceiling must.
LAMP_MARGIN = single(1e-4)


class _Connection(Record):
    """A line from a vertex to a point of a lamp."""

    light: Float8  # that it would add to the pixel, if nothing were in the way
    origin: Vec3
    to_light: Vec3
    distance: float
    lamp: int
    at_receivers: float  # these two are from `next_event_sums`
    at_casters: float


@inlined
def _incident_radiance(
    scene: KernelScene, path: Path, lamp: Lamp, origin: Vec3, light_sample: LightSample, source: Surface
) -> Float8:
    """The lamp's unshadowed radiance at `origin`, over the sample's pdf."""
    strength = (
        light_sample.strength / light_sample.pdf_solid
        if light_sample.pdf_solid > 0.0
        else light_sample.strength
    )
    return lamp_colour(scene, path.wavelengths, lamp, origin, light_sample, DIFFUSE_RAY, source) * strength


@inlined
def _shadow(scene: KernelScene, path: Path, stack: MediumStack, line: _Connection) -> None:
    t_max, ray = line.distance * (1.0 - LAMP_MARGIN), scene.lamps.lamps[line.lamp].shadow_ray
    kept = transmittance(scene, path, stack, line.origin, line.to_light, t_max, ray)
    line.light *= kept


@inlined
def _lamp_classes(scene: KernelScene) -> tuple[int, int]:
    """The range of classes to take one lamp from: 0 is the local lamps, 1 the distant ones."""
    return 0 if scene.lamps.local else 1, 2 if scene.lamps.count > scene.lamps.local else 1


@inlined
def _seen_from(light_sample: LightSample, shift: Vec3) -> LightSample:
    """The line to the same point of the lamp, from a shifted start."""
    if light_sample.distance == FAR:
        return light_sample
    offset = light_sample.to_light * light_sample.distance - shift
    return LightSample(offset / length(offset), length(offset), light_sample.strength, light_sample.pdf_solid)


@aside
def _value_below_face(bsdf: Bsdf, surface: Surface, lamp: Lamp, to_light: Vec3) -> Float8:
    """As if the face had the smooth normal. No other technique can go this way, so there is no MIS weight."""
    bsdf.normal = surface.shading
    value, bsdf.normal = evaluate_bsdf(bsdf, to_light, lamp.visible, 0.0, 0.0, 1.0), surface.normal
    return value


@stage
def _connect(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    is_distant: bool,
    u: Float4,
    counts: SampleCounts,
    line: _Connection,
) -> tuple[bool, bool]:
    """Sample a lamp of one class. Returns whether it might give light, and through the medium beyond."""
    point, source = offset_origin(surface, surface.normal), Surface()
    line.lamp, probability = select_lamp(scene.lamps, is_distant, point, Vec3(0.0), 0.0, u.z)
    if line.lamp == NONE:
        return False, False
    lamp = scene.lamps.lamps[line.lamp]
    light_sample = sample_lamp(scene, lamp, point, u, source)
    if not (light_sample.strength > 0.0 and shines_on(scene.geometry, lamp, surface.instance)):
        return False, False
    is_below = dot(light_sample.to_light, surface.normal) < 0.0
    is_lifted = is_at_terminator(scene, surface, light_sample.to_light)
    if is_below and is_lifted:
        value = _value_below_face(bsdf, surface, lamp, light_sample.to_light)
        line.at_receivers = line.at_casters = 0.0
    else:
        line.at_receivers, line.at_casters = next_event_sums(
            scene, path, surface, lamp, light_sample, probability / bsdf_per_lamp_sample(counts)
        )
        is_scaled = scene.has_caustic_gains and path.mis.receiver_count > 0
        strength = caustic_strength(scene, line.lamp, surface.instance) if is_scaled else 1.0
        value = evaluate_bsdf(
            bsdf, light_sample.to_light, lamp.visible, line.at_receivers, line.at_casters, strength
        )
    if not largest(value) > 0.0:
        return False, False
    line.origin = offset_origin(surface, light_sample.to_light)
    is_beyond = is_below and not is_lifted and surface.part.body != 0
    if is_lifted:
        lift = terminator_lift(scene, surface, light_sample.to_light)
        line.origin, light_sample = point + lift, _seen_from(light_sample, lift)
    elif is_beyond:
        value *= dispersion_factor(path, interface)
    value *= _incident_radiance(scene, path, lamp, line.origin, light_sample, source)
    line.light = path.throughput * value * (1.0 / (probability * to_float(counts.lamp)))
    line.to_light, line.distance = light_sample.to_light, light_sample.distance
    return True, is_beyond


@stage
def _light_on_surface(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    is_distant: bool,
    u: Float4,
    counts: SampleCounts,
    tally: Tally,
) -> float:
    """Add one sample of one class of lamps. Returns its brightness."""
    line = _Connection()
    may_be_lit, is_beyond = _connect(scene, path, surface, interface, bsdf, is_distant, u, counts, line)
    if not may_be_lit:
        return 0.0
    lamp = scene.lamps.lamps[line.lamp]
    # Glass is shadowed from any lamp, or both of its sides would be lit by it.
    if lamp.casts_shadow or interface.eta != 1.0:
        _shadow(scene, path, interface.far_stack if is_beyond else path.stack, line)
    kind = path_kind(path.mis.receiver_count + (not is_caster(bsdf)), is_caster(bsdf))
    if add_light(scene, path, tally, line.light, line.lamp, kind) and scene.light_rows.count:
        sums = line.at_receivers, line.at_casters
        sort_lit_surface(scene, path, dispersed(path, line.light), lamp, bsdf, line.to_light, sums)
    return mean(line.light)


@inlined
def next_event_on_surface(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    counts: SampleCounts,
    tally: Tally,
) -> float:
    """Sample each class of lamps. With several samples, returns the variance that one alone would have."""
    deviations, count = 0.0, to_float(counts.lamp)
    seeds = start_draw(path.sampler)  # once, since a shadow ray through smoke makes draws of its own
    if path.mis.receiver_count and is_shadowless(surface):
        return 0.0
    first, stop = _lamp_classes(scene)
    for is_distant in range(first, stop):
        whole = squares = 0.0
        for which in range(counts.lamp):
            u = one_of_4d(path.sampler, seeds, which, counts.lamp)
            grey = _light_on_surface(scene, path, surface, interface, bsdf, is_distant == 1, u, counts, tally)
            whole, squares = whole + grey, fma(grey, grey, squares)
        deviations += count * squares - whole * whole
    return deviations * count / (count - 1.0) if counts.lamp > 1 else 0.0


@stage
def _connect_in_medium(scene: KernelScene, path: Path, medium: Medium, u: Float4, line: _Connection) -> bool:
    """Complete a line that has its lamp, its origin, and in `light` a factor. Returns whether it is lit."""
    lamp, point, source = scene.lamps.lamps[line.lamp], line.origin, Surface()
    light_sample = sample_lamp(scene, lamp, point, u, source)
    if not light_sample.strength > 0.0:
        return False
    cos = dot(light_sample.to_light, path.direction)
    value, pdf_solid = evaluate_phase(scene.volumes, medium, path.wavelengths, cos)
    if light_sample.pdf_solid > 0.0 and lamp.casts_shadow:
        value *= power_heuristic(
            light_sample.pdf_solid * lamp_probability(scene.lamps, lamp, point), pdf_solid
        )
    line.light *= path.throughput * value * _incident_radiance(scene, path, lamp, point, light_sample, source)
    line.to_light, line.distance = light_sample.to_light, light_sample.distance
    return True


@inlined
def _light_in_medium(
    scene: KernelScene,
    path: Path,
    medium: Medium,
    index: int,
    point: Vec3,
    u: Float4,
    factor: Float8,
    tally: Tally,
) -> None:
    """Add what a point of the ray scatters from one lamp, times `factor`."""
    lamp, line = scene.lamps.lamps[index], _Connection()
    line.lamp, line.origin, line.light = index, point, factor
    if not _connect_in_medium(scene, path, medium, u, line):
        return
    if lamp.casts_shadow:
        _shadow(scene, path, path.stack, line)
    kind = path_kind(path.mis.receiver_count + 1, False)
    if add_light(scene, path, tally, line.light, index, kind) and scene.light_rows.count:
        sort_lit_medium(scene, path, dispersed(path, line.light), lamp)


@inlined
def _lights_medium(scene: KernelScene, index: int, instance: int) -> bool:
    if index == NONE:
        return False
    lamp = scene.lamps.lamps[index]
    return lamp.visible & SCATTER_RAY != 0 and shines_on(scene.geometry, lamp, instance)


@kernel
def next_event_in_field(
    scene: KernelScene, path: Path, collision: Collision, factor: Float8, tally: Tally
) -> None:
    """The light that is scattered once into the ray at a collision."""
    u, point = next_4d(path.sampler), fma(path.direction, collision.distance, path.origin)
    first, end = _lamp_classes(scene)
    for is_distant in range(first, end):
        index, probability = select_lamp(scene.lamps, is_distant == 1, point, Vec3(0.0), 0.0, u.z)
        if _lights_medium(scene, index, collision.instance):
            _light_in_medium(scene, path, collision.medium, index, point, u, factor / probability, tally)


@inlined
def next_event_in_medium(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, span: float, tally: Tally
) -> None:
    """The light that is scattered once into the ray, anywhere along its span."""
    u, extinction = next_4d(path.sampler), coefficients.extinction
    first, end = _lamp_classes(scene)
    for is_distant in range(first, end):
        index, probability = select_lamp(scene.lamps, is_distant == 1, path.origin, path.direction, span, u.z)
        if not _lights_medium(scene, index, path.stack.instance):
            continue
        lamp = scene.lamps.lamps[index]
        start, stop = stretch_in_beam(lamp, path.origin, path.direction, span)
        if not start < stop:
            continue
        origin = fma(path.direction, start, path.origin)
        along, pdf_length = sample_equiangular_mix(
            origin, path.direction, stop - start, mean(extinction), lamp.position, is_distant == 0, u.w
        )
        if pdf_length > 0.0:
            factor = (
                coefficients.scattering
                * exp_negative(extinction * (start + along))
                / (pdf_length * probability)
            )
            _light_in_medium(
                scene, path, coefficients.medium, index, fma(path.direction, along, origin), u, factor, tally
            )
