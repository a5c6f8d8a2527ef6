"""Light tracing: from a lamp, through casters, to the vertices where a caustic lands.

A light path scatters only at casting lobes. At each surface or stretch of mist after its first caster it
lands: it is splatted to the camera, and may be stored as a photon. Eye paths make any further bounces.
"""

from ...device import (
    Float4,
    Float8,
    Vec3,
    atomic_add,
    bits_of,
    blend,
    entry,
    fma,
    inlined,
    kernel,
    largest,
    maximum,
    single,
    stage,
)
from ..camera.tally import is_finite
from ..geometry.records import Hit
from ..geometry.surface import Location, Surface, flip_surface, offset_origin, surface_at_hit
from ..geometry.traverse import any_hit, is_opaque, nearest_hit
from ..lights.lamps import sample_lamp, shines_on
from ..lights.light_tree import lamp_probability
from ..lights.radiance import lamp_colour
from ..materials.bsdf import evaluate_lobe, sample_bsdf
from ..materials.records import STRAIGHT, Bsdf, BsdfSample, LobeKind
from ..materials.shading import shade_towards
from ..materials.steering import steered
from ..maths import FAR, dot, exp_negative, mean
from ..media.free_flight import coefficients_in, sample_equiangular_mix
from ..media.stack import Interface, find_stack
from ..photons.emission import sample_start
from ..photons.grid import rank_of
from ..photons.overlaps import is_hidden_copy
from ..photons.radii import caster_photon_weight, merge_area
from ..photons.splat import splat_mist, splat_surface
from ..photons.state import LightPathState, store_photon
from ..photons.statistics import LIGHT_PATHS, record_technique
from ..photons.strength import light_path_strength
from ..rays import BODY_RAY, BOUNCED_RAYS, DIFFUSE_RAY, ON_STRANDS, SHADOW_RAY, TRANSMISSION_RAY
from ..sampler import MAX_SAMPLES, next_4d, next_4d_ordered, start_sampler
from ..scene import KernelScene, is_in_phase
from ..spectrum import WAVELENGTH_SETS
from .fields import land_in_fields
from .hit import shade_hit
from .mis import mis_term
from .next_event import LAMP_MARGIN
from .path import MAX_STEPS, MOST_THROUGHPUT, Path, follow_sample, hero_only, start_path, survives_roulette
from .transmittance import attenuation, stepwise_transmittance
from .tuning import ROULETTE_THRESHOLD

# For each sample, so that renders of different sample ranges use different random numbers.
MOST_PATHS = 1 << 30
LEAST_THROUGHPUT = single(1e-9)  # below which a path has been absorbed
# A landing divides by its cosine. Below this, that is only rounding, as between faces that lie in one plane.
LEAST_LANDING_COSINE = single(1e-7)


@inlined
def _transmittance_to_lamp(scene: KernelScene, path: Path, to_light: Vec3, t_max: float, ray: int) -> Float8:
    """It also finds the path's medium stack: at the lamp if nothing is between, which is cheaper."""
    hit, origin = Hit(), path.origin
    if not any_hit(scene.geometry, origin, to_light, t_max, ray, hit):
        find_stack(scene, fma(to_light, t_max if ray == SHADOW_RAY else 0.0, origin), path.stack)
        return attenuation(scene, path, path.stack, origin, to_light, t_max)
    if is_opaque(scene, hit):
        return Float8(0.0)
    find_stack(scene, origin, path.stack)
    return stepwise_transmittance(scene, path, path.stack, origin, to_light, t_max, ray, hit)


@stage
def _emit(scene: KernelScene, path: Path, state: LightPathState, surface: Surface) -> float:
    """Sample a point on a caster, and a lamp from there. `state.power` is zero if that fails.

    Returns the pdf of next-event estimation from that point over the pdf of this light path, but for the
    lobe's pdf, which is not known until the path has scattered.
    """
    u = next_4d_ordered(path.sampler, True)
    state.guide_bin, state.lamp = sample_start(scene.guide, scene.geometry, u, next_4d(path.sampler), surface)
    lamp = scene.lamps.lamps[state.lamp]
    state.strength = light_path_strength(scene, state.lamp, state.guide_bin)
    source = Surface()
    light_sample = sample_lamp(scene, lamp, surface.position, Float4(u.z, u.w, 0.0, 0.0), source)
    state.power, state.rays = Float8(0.0), lamp.visible & BOUNCED_RAYS
    is_passed = surface.part.body != 0 and not surface.visible & lamp.shadow_ray  # see `is_shadowless`
    if is_passed or not (light_sample.strength > 0.0 and shines_on(scene.geometry, lamp, surface.instance)):
        return 0.0
    if scene.photons.has_overlaps and is_hidden_copy(scene.geometry, surface, Location()):
        atomic_add(scene.photons.overlaps, 0, 1)
        return 0.0
    if dot(light_sample.to_light, surface.normal) < 0.0:
        flip_surface(surface)
    start_path(
        scene, path, offset_origin(surface, light_sample.to_light), -light_sample.to_light, DIFFUSE_RAY
    )
    per_projected_pdf = (
        dot(light_sample.to_light, surface.normal)
        * surface.location.stretch
        / scene.guide.pdfs_area[state.guide_bin]
    )
    per_pdf = per_projected_pdf / light_sample.pdf_solid if light_sample.pdf_solid > 0.0 else 0.0
    state.mis_sum = per_pdf * per_pdf
    state.power = _transmittance_to_lamp(
        scene, path, light_sample.to_light, light_sample.distance * (1.0 - LAMP_MARGIN), lamp.shadow_ray
    )
    state.power *= lamp_colour(
        scene, path.wavelengths, lamp, surface.position, light_sample, DIFFUSE_RAY, source
    )
    state.power *= light_sample.strength * (per_pdf if per_pdf > 0.0 else per_projected_pdf)
    return per_projected_pdf * lamp_probability(scene.lamps, lamp, path.origin)


@kernel
def _keep_casters(bsdf: Bsdf, may_go_straight: bool, may_turn: bool) -> None:
    """Reduce the BSDF to the lobes that a light path may follow, and renormalise their probabilities."""
    count, whole = 0, 0.0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        if may_go_straight if lobe.kind == LobeKind.CLEAR else may_turn and lobe.casts:
            whole += lobe.probability
            if count < index:
                bsdf.lobes[count] = lobe
            count += 1
    bsdf.count = count
    for index in range(count):
        bsdf.lobes[index].probability /= whole


@kernel
def _adjoint(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    bsdf_sample: BsdfSample,
) -> tuple[Float8, float]:
    """The adjoint BSDF's sample weight; and the pdf with which an eye path would come the other way.

    This is the one place that corrects for shading normals and for the squared ratio of indices (Veach
    1997, 5.2 and 5.3). A rough lobe is shaded again from the eye's side, so that both directions get
    exactly the same value.
    """
    to_light, to_eye, lobe = -path.direction, bsdf_sample.direction, bsdf.lobes[bsdf_sample.lobe]
    cosine_ratio = abs(dot(to_eye, surface.normal) / dot(to_light, surface.normal))
    if lobe.alpha == 0.0:
        eta_squared = lobe.eta * lobe.eta if bsdf_sample.ray == TRANSMISSION_RAY else 1.0
        return bsdf_sample.weight * (
            cosine_ratio * abs(dot(to_light, lobe.normal) / dot(to_eye, lobe.normal)) / eta_squared
        ), 0.0
    seen = Bsdf()
    shade_towards(scene, path.wavelengths, surface, interface, to_eye, seen)
    for index in range(seen.count):
        twin = seen.lobes[index]
        if twin.casts and twin.alpha > 0.0 and twin.layer == lobe.layer and twin.kind == lobe.kind:
            value, pdf_solid = evaluate_lobe(seen, twin, to_light)
            return value * (cosine_ratio / bsdf_sample.pdf_solid), pdf_solid
    return Float8(0.0), 0.0


@stage
def _scatter(
    scene: KernelScene,
    path: Path,
    state: LightPathState,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    next_event_ratio: float,
) -> bool:
    """Sample the next direction, and add this vertex to the MIS sum. Returns whether the path lives."""
    _keep_casters(bsdf, path.bounces > 0, path.bounces < scene.max_bounces)
    u, blind_rays = next_4d(path.sampler), state.rays & ~surface.visible if path.bounces else 0
    if blind_rays:  # the surface is hidden from these kinds of ray, so half of the paths go straight on
        path.throughput *= 2.0 if bsdf.count else 1.0
        if not bsdf.count or next_4d(path.sampler).x < 0.5:
            path.origin, state.rays = offset_origin(surface, path.direction), blind_rays
            return True
    if not bsdf.count:
        return False
    bsdf_sample = sample_bsdf(bsdf, steered(scene, path, surface, bsdf, u, False))
    if not largest(bsdf_sample.weight) > 0.0 or not (
        bsdf_sample.ray == STRAIGHT or state.rays & bsdf_sample.ray
    ):
        return False
    if bsdf_sample.ray == STRAIGHT:
        state.rays &= surface.visible
    else:
        weight, pdf_solid = _adjoint(scene, path, surface, interface, bsdf, bsdf_sample)
        if path.bounces:
            kept = caster_photon_weight(bsdf.lobes[bsdf_sample.lobe].alpha)
            area = merge_area(scene, surface.position, 0) * kept
            state.mis_sum += mis_term(area, -dot(path.direction, surface.normal), pdf_solid)
        else:
            state.mis_sum += mis_term(next_event_ratio, 1.0, pdf_solid)
        bsdf_sample = BsdfSample(bsdf_sample.direction, weight, 0.0, bsdf_sample.ray, 0)
        state.rays = surface.visible & BOUNCED_RAYS
    follow_sample(path, surface, interface, bsdf_sample, 0.0)
    if path.is_dispersed:  # a light path drops its other wavelengths at once
        path.throughput *= hero_only(path)
        path.pdf_ratios = blend(1 << path.hero, Float8(8.0), Float8(0.0))
    return state.rays != 0 and survives_roulette(path, u.w, ROULETTE_THRESHOLD)


@stage
def _cross_medium(scene: KernelScene, path: Path, state: LightPathState, span: float) -> None:
    """Land in the medium along a segment, then attenuate the path. Multiple scattering is for eye paths."""
    if path.stack.fields:
        land_in_fields(scene, path, state, span)
        return
    coefficients = coefficients_in(scene, path.wavelengths, path.stack)
    if mean(coefficients.scattering) > 0.0:
        if state.may_splat:
            splat_mist(scene, path, state, coefficients, span)
        if state.slot < scene.photons.stored:
            extinction, u = mean(coefficients.extinction), next_4d(path.sampler).x
            distance, pdf_length = sample_equiangular_mix(
                path.origin, path.direction, span, extinction, scene.camera.position, True, u
            )
            if pdf_length > 0.0:
                power = (
                    state.power
                    * path.throughput
                    * exp_negative(coefficients.extinction * distance)
                    / pdf_length
                )
                store_photon(
                    scene, path, state, fma(path.direction, distance, path.origin), Vec3(0.0), power, 1.0
                )
    path.throughput *= exp_negative(coefficients.extinction * span)


@inlined
def _photon_weight(bsdf: Bsdf) -> float:
    """That of its roughest lobe. Merges reach across a black part, so that counts as a receiver."""
    weight = 0.0 if bsdf.count else 1.0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        weight = maximum(weight, caster_photon_weight(lobe.alpha) if lobe.casts else 1.0)
    return weight


@inlined
def _land(
    scene: KernelScene, path: Path, state: LightPathState, surface: Surface, interface: Interface, bsdf: Bsdf
) -> None:
    """Splat the path's light from this surface, and offer it as a photon."""
    cos = -dot(path.direction, surface.normal)
    if cos < LEAST_LANDING_COSINE:
        return
    if state.may_splat and bsdf.is_rough:
        splat_surface(scene, path, state, surface, interface)
    if state.slot < scene.photons.stored and not surface.visible & ON_STRANDS:
        power = state.power * path.throughput / cos
        store_photon(scene, path, state, surface.position, surface.normal, power, _photon_weight(bsdf))


@inlined
def trace_light_path(scene: KernelScene, path: Path, state: LightPathState) -> None:
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    next_event_ratio = _emit(scene, path, state, surface)
    if not (is_finite(scene, state.power, state.lamp) and largest(state.power) > 0.0):
        path.cost += 3  # its start, its lamp and the shadow ray between
        return
    for _ in range(MAX_STEPS):
        path.cost += 2
        shade_hit(scene, path, path.stack, path.direction, DIFFUSE_RAY, surface, interface, bsdf)
        if path.bounces and scene.materials[surface.part.material].keeps_photons and not interface.is_void:
            _land(scene, path, state, surface, interface, bsdf)
        if not _scatter(scene, path, state, surface, interface, bsdf, next_event_ratio):
            return
        found = nearest_hit(scene.geometry, path.origin, path.direction, FAR, BODY_RAY, hit)
        if not path.stack.is_clear:
            _cross_medium(scene, path, state, hit.distance)
        # A path in a body of no thickness seems to leave it at every bounce, so that the factors of
        # `_adjoint` compound and never cancel. The upper limit ends it.
        if not (found and LEAST_THROUGHPUT < largest(path.throughput) < MOST_THROUGHPUT):
            return
        surface_at_hit(scene.geometry, hit, path.direction, surface)


@entry
def trace_light_paths(scene: KernelScene, sample_index: int, start: int, stop: int) -> None:
    """Trace a run of this iteration's light paths, at the wavelengths of its eye paths."""
    photons, path, state = scene.photons, Path(), LightPathState()
    path.wavelengths = scene.wavelengths[(scene.first_sample + sample_index) % WAVELENGTH_SETS]
    path.cost, state.variance, state.brightest = 0, 0, 0.0
    for slot in range(start, stop):
        if not is_in_phase(scene, slot, sample_index):
            continue
        index = (
            scene.first_sample * MOST_PATHS + photons.first_path + (rank_of(photons, slot) ^ photons.shuffle)
        )
        start_sampler(path.sampler, scene.sobol, scene.seed, ~(index // MAX_SAMPLES), index % MAX_SAMPLES)
        state.slot, state.offered = slot, 0.0
        state.may_splat = photons.splat_stride > 0 and slot & (photons.splat_stride - 1) == 0
        trace_light_path(scene, path, state)
        if slot < photons.stored:
            photons.slots[slot].power *= state.offered
            photons.slots[slot].rays *= state.offered > 0.0
    record_technique(photons, LIGHT_PATHS, start, state.variance, path.cost)
    atomic_add(photons.peaks, bits_of(Float4(state.brightest))[0] >> 23, 1)
