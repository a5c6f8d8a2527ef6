"""Light paths: from a lamp, through casters, to where their caustics land."""

from ..device import (
    Float4,
    Float8,
    Vec3,
    atomic_add,
    bits_of,
    entry,
    fma,
    inlined,
    kernel,
    largest,
    to_float,
)
from .aim import pick_start
from .bsdf import STRAIGHT, Bounce, Bsdf, evaluate_lobe, sample
from .direct import LAMP_MARGIN
from .feedback import is_finite
from .lamp_choice import lamp_chance
from .lamps import sample_lamp
from .layout import BODY_RAY, BOUNCED_RAYS, DIFFUSE_RAY, SHADOW_RAY, TRANSMISSION_RAY, LobeKind, Stage
from .light import Light, leave_photon
from .material import shade_towards
from .maths import FAR, decay, dot, mean
from .media import Interface, find_media
from .mist import attenuation, haze_in, sample_towards
from .overlaps import is_hidden_copy
from .path import FAINT, MAX_STEPS, Path, follow, start_path, survives
from .photon_grid import rank_of
from .radiance import lamp_colour
from .sampler import MAX_SAMPLES, draw, draw_ordered, start_sampler
from .shadow import arrive, walk
from .spectrum import WAVELENGTH_SETS
from .splat import splat_mist, splat_surface
from .surface import Surface, leave, locate, turn_over
from .traverse import Hit, any_hit, is_opaque, nearest_hit
from .weights import landing_term, merge_area

MOST_PATHS = 1 << 30  # in a pass


@inlined
def _reach_lamp(stage: Stage, path: Path, to_light: Vec3, reach: float) -> Float8:
    """The transmittance to the lamp. It also finds the media, cheaply if the lamp is in the same."""
    hit, origin = Hit(), path.origin
    if not any_hit(stage.geometry, origin, to_light, reach, SHADOW_RAY, hit):
        find_media(stage, fma(to_light, reach, origin), path.media)
        return attenuation(stage, path.colours, path.media, reach)
    if is_opaque(stage, hit):
        return Float8(0.0)
    find_media(stage, origin, path.media)
    return walk(stage, path, path.media, origin, to_light, reach, SHADOW_RAY)


@inlined
def _emit(stage: Stage, path: Path, light: Light, surface: Surface) -> float:
    """Bring a path to its first caster. Returns a shadow ray's relative density, times the lobe's."""
    u = draw_ordered(path.sampler, True)
    light.entry, index = pick_start(stage.aim, stage.geometry, u, draw(path.sampler), surface)
    lamp = stage.lamps.lamps[index]
    source = Surface()
    sight = sample_lamp(stage, lamp, surface.position, Float4(u.z, u.w, 0.0, 0.0), source)
    light.power, light.rays = Float8(0.0), lamp.visible & BOUNCED_RAYS
    if not sight.strength > 0.0:
        return 0.0
    if stage.photons.has_overlaps and is_hidden_copy(stage.geometry, surface):
        atomic_add(stage.photons.overlaps, 0, 1)
        return 0.0
    if dot(sight.to_light, surface.normal) < 0.0:
        turn_over(surface)
    start_path(stage, path, leave(surface, sight.to_light), -sight.to_light, DIFFUSE_RAY)
    seen_area = dot(sight.to_light, surface.normal) * surface.spot.stretch / stage.aim.densities[light.entry]
    extent = seen_area / sight.pdf_solid if sight.pdf_solid > 0.0 else 0.0
    light.rivals = extent * extent
    light.power = _reach_lamp(stage, path, sight.to_light, sight.distance * (1.0 - LAMP_MARGIN))
    light.power *= lamp_colour(stage, path.colours, lamp, surface.position, sight, DIFFUSE_RAY, source)
    light.power *= sight.strength * (extent if extent > 0.0 else seen_area)
    return seen_area * lamp_chance(stage.lamps, lamp, path.origin)


@kernel
def _keep_casters(bsdf: Bsdf, may_go_straight: bool, may_turn: bool) -> None:
    count, whole = 0, 0.0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        if may_go_straight if lobe.kind == LobeKind.CLEAR else may_turn and lobe.casts:
            whole += lobe.chance
            if count < index:
                bsdf.lobes[count] = lobe
            count += 1
    bsdf.count = count
    for index in range(count):
        bsdf.lobes[index].chance /= whole


@kernel
def _adjoint(
    stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf, bounce: Bounce
) -> tuple[Float8, float]:
    """The weight that matches an eye path coming the other way, and that path's density.

    This is the one place that corrects for smooth normals and for indices (Veach 1997, 5.2 and 5.3).
    """
    to_light, to_eye, lobe = -path.direction, bounce.direction, bsdf.lobes[bounce.lobe]
    slant = abs(dot(to_eye, surface.normal) / dot(to_light, surface.normal))
    if lobe.alpha == 0.0:
        squeeze = lobe.eta * lobe.eta if bounce.ray == TRANSMISSION_RAY else 1.0
        return bounce.weight * (
            slant * abs(dot(to_light, lobe.normal) / dot(to_eye, lobe.normal)) / squeeze
        ), 0.0
    seen = Bsdf()
    shade_towards(stage, path.colours, surface, interface, to_eye, seen)
    for index in range(seen.count):
        twin = seen.lobes[index]
        if twin.casts and twin.layer == lobe.layer and twin.kind == lobe.kind:
            value, pdf_solid = evaluate_lobe(seen, twin, to_light)
            return value * (slant / bounce.pdf_solid), pdf_solid
    return Float8(0.0), 0.0


@inlined
def _pass_on(
    stage: Stage, path: Path, light: Light, surface: Surface, interface: Interface, bsdf: Bsdf, sampled: float
) -> bool:
    """Leave a surface. Returns whether the path lives."""
    _keep_casters(bsdf, path.bounces > 0, path.bounces < stage.max_bounces)
    u, unseeing = draw(path.sampler), light.rays & ~surface.visible if path.bounces else 0
    if unseeing:  # to some kinds of ray, this surface is not there
        path.weight *= 2.0 if bsdf.count else 1.0
        if not bsdf.count or draw(path.sampler).x < 0.5:
            path.origin, light.rays = leave(surface, path.direction), unseeing
            return True
    if not bsdf.count:
        return False
    bounce = sample(bsdf, u, 0.0)
    if not largest(bounce.weight) > 0.0 or not (bounce.ray == STRAIGHT or light.rays & bounce.ray):
        return False
    if bounce.ray == STRAIGHT:
        light.rays &= surface.visible
    else:
        weight, pdf_solid = _adjoint(stage, path, surface, interface, bsdf, bounce)
        if path.bounces:
            cos = dot(path.direction, surface.normal)
            light.rivals += landing_term(merge_area(stage, surface.position, 0), -cos, pdf_solid)
        else:
            light.rivals += landing_term(sampled, 1.0, pdf_solid)
        bounce = Bounce(bounce.direction, weight, 0.0, bounce.ray, 0)
        light.rays = surface.visible & BOUNCED_RAYS
    follow(path, surface, interface, bounce, 0.0)
    return light.rays != 0 and survives(path, u.w, FAINT)


@kernel
def _cross_medium(stage: Stage, path: Path, light: Light, span: float) -> None:
    """Land in it, and weigh the path for going on. Scattered light is for eye paths to carry."""
    haze = haze_in(stage, path.colours, path.media)
    if mean(haze.scattering) > 0.0:
        if light.may_splat:
            splat_mist(stage, path, light, haze, span)
        if light.slot < stage.photons.stored:
            extinction, u = mean(haze.extinction), draw(path.sampler).x
            distance, pdf_length = sample_towards(
                path.origin, path.direction, span, extinction, stage.camera.position, True, u
            )
            if pdf_length > 0.0:
                power = light.power * path.weight * decay(haze.extinction * distance) / pdf_length
                leave_photon(stage, path, light, fma(path.direction, distance, path.origin), Vec3(0.0), power)
    path.weight *= decay(haze.extinction * span)


@inlined
def _land(stage: Stage, path: Path, light: Light, surface: Surface, interface: Interface, bsdf: Bsdf) -> None:
    if light.may_splat and bsdf.is_rough:
        splat_surface(stage, path, light, surface, interface)
    if light.slot < stage.photons.stored:
        power = light.power * path.weight / -dot(path.direction, surface.normal)
        leave_photon(stage, path, light, surface.position, surface.normal, power)


@inlined
def trace_light_path(stage: Stage, path: Path, light: Light) -> None:
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    sampled = _emit(stage, path, light, surface)
    if not (is_finite(stage, light.power) and largest(light.power) > 0.0):
        return
    for _ in range(MAX_STEPS):
        path.effort += 2
        arrive(stage, path, path.media, path.direction, DIFFUSE_RAY, surface, interface, bsdf)
        if path.bounces and stage.materials[surface.part.material].keeps_photons and not interface.is_void:
            _land(stage, path, light, surface, interface, bsdf)
        if not _pass_on(stage, path, light, surface, interface, bsdf, sampled):
            return
        found = nearest_hit(stage.geometry, path.origin, path.direction, FAR, BODY_RAY, hit)
        if not path.media.is_clear:
            _cross_medium(stage, path, light, hit.distance)
        if not (found and largest(path.weight) > 1e-9):
            return
        locate(stage.geometry, hit, path.direction, surface)


@entry
def trace_light_paths(stage: Stage, sample_index: int, start: int, stop: int) -> None:
    """Trace a run of this pass's light paths, at the wavelengths of its eye paths."""
    photons, path, light = stage.photons, Path(), Light()
    path.colours = stage.wavelengths[(stage.first_sample + sample_index) % WAVELENGTH_SETS]
    path.effort, light.noise, light.brightest = 0, 0, 0.0
    for slot in range(start, stop):
        index = (
            stage.first_sample * MOST_PATHS + photons.first_path + (rank_of(photons, slot) ^ photons.twist)
        )
        start_sampler(path.sampler, stage.sobol, stage.seed, ~(index // MAX_SAMPLES), index % MAX_SAMPLES)
        light.slot, light.landings = slot, 0
        light.may_splat = photons.splat_stride > 0 and slot & (photons.splat_stride - 1) == 0
        trace_light_path(stage, path, light)
        if slot < photons.stored:
            photons.slots[slot].power *= to_float(light.landings)
            photons.slots[slot].rays *= light.landings > 0
    atomic_add(photons.efforts, 1, path.effort)
    atomic_add(photons.noises, 1, light.noise)
    atomic_add(photons.peaks, bits_of(Float4(light.brightest))[0] >> 23, 1)
