"""The MIS weights: how the techniques that can find a path share it, by the power heuristic.

A caustic path runs from a lamp through one or more *casters* to a rough vertex. A light path *lands* there:
as a splat if the camera sees that vertex directly, and otherwise as a photon to be merged. It can land on
rough casters too. With pdfs relative to that of the eye path that hits the lamp, the techniques are:

    the eye path hits the lamp      1                    `hit_weight`
    next-event estimation           P × p_lamp / p_lobe  `next_event_sums`
    landing at vertex i             ρ × A_i / q_i        `evaluate_landing`

Here P is the probability of selecting the lamp, over `bsdf_per_lamp_sample`; ρ is the pdf of light paths at
the first caster, per area and projected solid angle; A_i is the area of photons/radii.py; and q_i is the eye
path's pdf at vertex i, per projected solid angle. The pdfs of crossing the casters between are taken to be
the same both ways.

Each weight is 1 / (1 + the sum of the squared ratios of the other pdfs to its own). An eye path accumulates
Σ (A_i / q_i)² in `MisState.landing_sum`, and a light path its terms in `LightPathState.mis_sum`. Both must
compute the same numbers, but an error that they share costs only noise.

Next-event estimation applies its weights lobe by lobe in materials/bsdf.py, and for mist in next_event.py.
docs/light-transport.md derives them all.
"""

from typing import NamedTuple

from ...device import Float8, Vec3, fma, inlined, kernel, maximum, minimum, to_float
from ..geometry.surface import Location, Surface, is_shadowless, offset_origin
from ..lights.lamps import LightSample, is_only_sampled, shines_on
from ..lights.light_tree import lamp_probability
from ..lights.records import Lamp
from ..materials.bsdf import evaluate_lobe, ray_from
from ..materials.records import Bsdf, BsdfSample, Lobe
from ..maths import FAR, dot
from ..media.free_flight import MediumCoefficients, scatter
from ..photons.emission import emission_pdf
from ..photons.overlaps import find_start
from ..photons.radii import (
    caster_photon_weight,
    cone_radius_at,
    is_splatted,
    level_at,
    merge_area,
    merge_in_medium_at,
    splat_area,
)
from ..photons.statistics import record_visit
from ..photons.tuning import HIDDEN_BLUR, HIDDEN_BLUR_IN_MEDIUM
from ..rays import ON_STRANDS, TRANSMISSION_RAY
from ..scene import KernelScene
from .path import Path
from .ray_cone import widen_cone


class LandingAreas(NamedTuple):
    """What the weight of a landing needs to know of the eye path's side."""

    area: float  # A, for a receiving lobe
    caster_area: float  # and for a casting one
    eye_sum: float  # the eye path's `landing_sum` so far. Only a casting lobe could carry a light path on
    is_past_receiver: bool  # whether what a casting lobe scatters is then a caustic too
    is_merge: bool


class SampleCounts(NamedTuple):
    """At one vertex. They are 1 but at a pixel's first rough one, where no light path can start."""

    lamp: int  # of each class of lamps
    bsdf: int


@inlined
def bsdf_per_lamp_sample(counts: SampleCounts) -> float:
    """For each sample of a lamp. It multiplies the lobes' pdfs wherever those are held against a lamp's."""
    return to_float(counts.bsdf) / to_float(counts.lamp)


@kernel
def landing_areas(scene: KernelScene, path: Path, surface: Surface, level: int) -> LandingAreas:
    """A light path passes a caster without knowing the eye path's level there, so both take it as 0."""
    point, is_hair = surface.position, surface.visible & ON_STRANDS
    if is_splatted(scene, path):
        area = splat_area(scene, point, 1.0 if is_hair else dot(path.direction, surface.normal))
        return LandingAreas(area, area, 0.0, False, False)
    if is_hair:  # a merge needs a surface wider than its kernel
        return LandingAreas(0.0, 0.0, 0.0, False, False)
    return LandingAreas(
        merge_area(scene, point, level),
        merge_area(scene, point, 0),
        path.mis.landing_sum,
        path.mis.receiver_count > 0,
        True,
    )


@inlined
def _area_for(landing: LandingAreas, lobe: Lobe) -> float:
    if not lobe.casts:
        return landing.area
    return landing.caster_area * (caster_photon_weight(lobe.alpha) if landing.is_merge else 1.0)


@kernel
def mis_term(area: float, cos: float, pdf_solid: float) -> float:
    """(A / q)², for a lobe's pdf per solid angle. It is capped so that sums stay finite."""
    density = minimum(area * cos / pdf_solid, 1e18) if pdf_solid > 0.0 else 0.0
    return density * density


@kernel
def mis_weight(own: float, mis_sum: float) -> float:
    """The power heuristic, from squared pdfs: a technique's own, and the sum of the others'."""
    return own / (own + mis_sum) if own > 0.0 else 0.0


@inlined
def evaluate_landing(
    bsdf: Bsdf, to_light: Vec3, rays: int, mis_sum: float, landing: LandingAreas, strength: float
) -> Float8:
    """The value of the rough lobes for a light path that lands, each times its MIS weight.

    Where that makes a caustic, it is also times the `caustic_strength`.
    """
    result, cos = Float8(0.0), abs(dot(to_light, bsdf.normal))
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        if lobe.alpha > 0.0 and rays & ray_from(bsdf, lobe, to_light):
            value, pdf_solid = evaluate_lobe(bsdf, lobe, to_light)
            own = mis_term(_area_for(landing, lobe), cos, pdf_solid)
            weight = mis_weight(own, mis_sum + landing.eye_sum if lobe.casts else mis_sum)
            result += value * (weight * strength if landing.is_past_receiver or not lobe.casts else weight)
    return result


@inlined
def hit_weight(scene: KernelScene, path: Path, lamp: Lamp, light_sample: LightSample) -> float:
    """The MIS weight of an eye path that has hit a lamp."""
    mis_sum, mis = 0.0, path.mis
    # A receiver gets all of a shadowless lamp by next-event estimation, which goes through any glass.
    is_counted = not lamp.casts_shadow and mis.receiver_count > 0 and (mis.is_refracted or not mis.is_cast)
    if mis.is_unlit or is_counted or not shines_on(scene.geometry, lamp, path.instance):
        return 0.0
    if is_only_sampled(lamp) and path.bounces:
        is_alone = mis.pdf_solid == 0.0 and mis.caster_landing_sum == 0.0
        return 1.0 if is_alone and not lamp.is_never_hit else 0.0
    if mis.pdf_solid > 0.0:
        ratio = light_sample.pdf_solid * lamp_probability(scene.lamps, lamp, path.vertex) / mis.pdf_solid
        mis_sum = ratio * ratio
    if mis.caster_landing_sum > 0.0:
        rho = emission_pdf(scene.guide, lamp, mis.location) * light_sample.pdf_solid / mis.cos
        mis_sum += mis.caster_landing_sum * rho * rho
    return 1.0 / (1.0 + mis_sum)


@inlined
def next_event_sums(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    lamp: Lamp,
    light_sample: LightSample,
    probability: float,
) -> tuple[float, float]:
    """For a sampled lamp, the S with which a lobe's MIS weight is 1 / (1 + S × the lobe's pdf²).

    The first is for receiving lobes, where the only other technique is to hit the lamp. The second is for
    casting ones, at which a light path could have started.
    """
    mis, cos = path.mis, dot(light_sample.to_light, surface.normal)
    hit = 1.0 / (light_sample.pdf_solid * probability) if light_sample.pdf_solid > 0.0 else 0.0
    hit *= hit
    if not lamp.casts_shadow:  # see `hit_weight`
        is_counted = mis.receiver_count > 0 and (mis.is_refracted or cos < 0.0)
        return 0.0, FAR if is_counted else hit
    if not mis.landing_sum > 0.0:
        return hit, hit
    location = Location()
    find_start(scene, surface, location)
    start = emission_pdf(scene.guide, lamp, location) / (abs(cos) * probability)
    return hit, fma(mis.landing_sum * start, start, hit)


@inlined
def update_mis_at_surface(
    scene: KernelScene, path: Path, surface: Surface, bsdf: Bsdf, bsdf_sample: BsdfSample
) -> None:
    """Update an eye path's MIS state and its ray cone, before it follows a BSDF sample."""
    mis, lobe, point = path.mis, bsdf.lobes[bsdf_sample.lobe], surface.position
    if scene.regularisation > 0.0:
        widen_cone(scene, path, surface, lobe, bsdf_sample.ray)
    mis.is_unlit = mis.receiver_count > 0 and is_shadowless(surface)
    if scene.photons.is_pilot and not (mis.receiver_count or lobe.casts):
        scene.guide.view_points[path.pixel] = offset_origin(surface, bsdf_sample.direction)
    mis.receiver_count, mis.is_cast = mis.receiver_count + (not lobe.casts), lobe.casts
    path.is_sharp &= lobe.alpha == 0.0
    path.shows_background &= (
        bsdf_sample.ray == TRANSMISSION_RAY and lobe.casts and lobe.alpha <= scene.clear_alpha
    )
    mis.is_refracted = lobe.casts and (mis.is_refracted or bsdf_sample.ray == TRANSMISSION_RAY)
    if not scene.photons.paths:
        return
    cos, own = abs(dot(bsdf_sample.direction, surface.normal)), 0.0
    if lobe.alpha > 0.0:
        landing = landing_areas(scene, path, surface, level_at(scene, path, point))
        own = mis_term(_area_for(landing, lobe), cos, bsdf_sample.pdf_solid)
    mis.caster_landing_sum = mis.landing_sum if lobe.casts else 0.0
    if mis.caster_landing_sum > 0.0:
        find_start(scene, surface, mis.location)
        mis.cos = cos
        if scene.photons.is_pilot:
            record_visit(scene, mis.location)
    mis.landing_sum, mis.blur = mis.caster_landing_sum + own, cone_radius_at(path, point)
    mis.spread = maximum(mis.spread, HIDDEN_BLUR * lobe.alpha)


@kernel
def _update_mis_in_medium(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, distance: float
) -> float:
    """Update an eye path's MIS state, before it scatters. Returns A there, for when q is known."""
    mis, point = path.mis, fma(path.direction, distance, path.origin)
    mis.receiver_count, mis.is_cast, mis.is_unlit = mis.receiver_count + 1, False, False
    path.is_sharp = path.shows_background = mis.is_refracted = False
    path.cone.blur = 0.0
    if not scene.photons.paths:
        return 0.0
    area = merge_in_medium_at(scene, path, coefficients, point)[2]
    mis.caster_landing_sum, mis.blur, mis.spread = 0.0, cone_radius_at(path, point), HIDDEN_BLUR_IN_MEDIUM
    return area


@inlined
def scatter_in_medium(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, distance: float, instance: int
) -> bool:
    """Scatter an eye path, with its MIS state. Returns whether it lives."""
    area, path.instance = _update_mis_in_medium(scene, path, coefficients, distance), instance
    is_alive = path.bounces <= scene.max_bounces and scatter(scene, path, coefficients.medium, distance)
    path.mis.landing_sum = mis_term(area, 1.0, path.mis.pdf_solid)
    return is_alive
