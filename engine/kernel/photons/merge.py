"""Merging: the caustic radiance at an eye path's vertex, by density estimation from the photons round it.

    L = Σ kernel(distance) × BSDF × power × MIS weight / (light paths × the kernel's integral)

Testing every photon for walls would cost a ray each. So one is chosen, in proportion to its contribution,
and its boundary correction stands for all. That is unbiased in brightness.
"""

from ...device import Float4, Float8, Vec3, aside, fma, inlined, minimum, sqrt, stage, to_float
from ..camera.lens import pixel_width
from ..camera.light_passes import sort_merged
from ..camera.tally import PathKind, Tally, add_light, is_finite, path_kind
from ..geometry.surface import Surface
from ..integrators.mis import evaluate_landing, landing_areas, mis_term, mis_weight
from ..integrators.path import Path, dispersed, dispersion_factor
from ..materials.bsdf import is_caster, ray_from
from ..materials.records import Bsdf
from ..maths import NONE, PI, dot, exp_negative, mean
from ..media.free_flight import MediumCoefficients, sample_equiangular_mix
from ..media.phase import evaluate_phase
from ..media.stack import Interface
from ..rays import SCATTER_RAY
from ..sampler import next_4d
from ..scene import KernelScene
from ..spectrum import to_rgb
from .boundary import boundary_correction, is_occluded, thickness_of
from .grid import Neighbours, find_photons, is_in_mist, paths_at, radius_at
from .merge_kernel import MergeKernel, add_to_footprint, fitted_kernel, kernel_half_sides, round_kernel
from .radii import is_splatted, level_at, merge_in_medium_at
from .records import Footprint, Photon
from .statistics import record_variance
from .strength import light_path_strength
from .tuning import (
    LEAST_NORMAL_COSINE,
    MOST_TESTED,
    TESTED_AFTER_RECEIVER,
    TESTS_BEFORE_TRUST,
    TESTS_PER_CONTRIBUTION,
    TRUSTED_TEST_PROBABILITY,
)


@inlined
def may_merge(scene: KernelScene, path: Path) -> bool:
    """Whether there are photons, and splats do not serve this vertex instead."""
    return scene.photons.stored > 0 and not is_splatted(scene, path)


@inlined
def _most_tested(path: Path) -> int:
    return TESTED_AFTER_RECEIVER if path.mis.receiver_count else MOST_TESTED


@inlined
def _fits(scene: KernelScene, path: Path, photon: Photon) -> bool:
    """Whether the whole path is within the limit on bounces."""
    return photon.bounces + path.bounces <= scene.max_bounces


@inlined
def _weighed(scene: KernelScene, neighbours: Neighbours, index: int, radiance: Float8) -> Float8:
    """What a photon scatters, times its kernel weight. Its contribution then replaces that weight."""
    radiance *= neighbours.weights[index]
    if not is_finite(scene, radiance, scene.photons.slots[neighbours.slots[index]].lamp):
        radiance = Float8(0.0)
    neighbours.weights[index] = mean(radiance)
    return radiance


@inlined
def _choose(neighbours: Neighbours, merged: Float8, u: float) -> int:
    """One of the photons, in proportion to its contribution; NONE if none has any."""
    share = u * mean(merged)
    for index in range(neighbours.count):
        share -= neighbours.weights[index]
        if share < 0.0:
            return index
    return NONE


@stage
def _add_estimate(
    scene: KernelScene,
    path: Path,
    neighbours: Neighbours,
    chosen: int,
    merged: Float8,
    factor: Float8,
    kind: PathKind,
    ray: int,
    tally: Tally,
) -> None:
    """Scale the photons' sum to radiance. The chosen photon's bin is charged with the variance of all.

    `ray` is the kind that stands for all of the vertex's lobes in the light passes.
    """
    factor *= path.throughput
    square = mean(merged) * to_float(neighbours.stride) * neighbours.weights[chosen]
    photon = scene.photons.slots[neighbours.slots[chosen]]
    record_variance(scene, photon.guide_bin, path.importance, square * mean(factor) * mean(factor))
    merged *= factor * to_float(neighbours.stride)
    if not add_light(scene, path, tally, merged, photon.lamp, kind):
        return
    if path.is_sharp:
        tally.unshared += to_rgb(path.wavelengths, merged)
    if scene.light_rows.count:
        sort_merged(scene, path, dispersed(path, merged), neighbours, ray)


@inlined
def _boundary_test_probability(
    path: Path, footprint: Footprint, is_on_footprint: bool, brightness: float
) -> float:
    """Boundaries are seldom looked for where a pixel has found none, or where the light is faint."""
    if is_on_footprint:
        return (
            1.0
            if footprint.has_boundary or footprint.checks < TESTS_BEFORE_TRUST
            else TRUSTED_TEST_PROBABILITY
        )
    strength = brightness * sqrt(path.importance)
    return minimum(TESTS_PER_CONTRIBUTION * strength, 1.0) if strength > 0.0 else 1.0


@inlined
def _kernel_for(
    scene: KernelScene, path: Path, surface: Surface, footprint: Footprint, level: int
) -> tuple[MergeKernel, bool]:
    """The kernel for a merge, and whether its point belongs to the pixel's footprint."""
    point = surface.position
    radius, pixel = radius_at(scene, point, level), pixel_width(scene.camera, point)
    if path.is_sharp and add_to_footprint(footprint, point, pixel):
        return fitted_kernel(footprint, point, surface.normal, radius, pixel), True
    return round_kernel(point, radius), False


@inlined
def _is_on_surface(photon: Photon, surface: Surface, thickness: float) -> bool:
    """Whether it lies near the tangent plane, on a parallel face, and on the side that it lit."""
    facing, height = (
        dot(photon.normal, surface.normal),
        dot(photon.position - surface.position, surface.normal),
    )
    is_on_plane = abs(facing) >= LEAST_NORMAL_COSINE and abs(height) <= thickness
    return is_on_plane and facing * dot(photon.to_light, surface.normal) > 0.0


@stage
def _sum_on_surface(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    level: int,
    thickness: float,
    neighbours: Neighbours,
) -> Float8:
    areas, merged = landing_areas(scene, path, surface, level), Float8(0.0)
    for index in range(neighbours.count):
        photon, value = scene.photons.slots[neighbours.slots[index]], Float8(0.0)
        if _is_on_surface(photon, surface, thickness) and _fits(scene, path, photon):
            strength = light_path_strength(scene, photon.lamp, photon.guide_bin)
            value = evaluate_landing(bsdf, photon.to_light, photon.rays, photon.mis_sum, areas, strength)
            if dot(photon.normal, surface.normal) < 0.0:
                value *= dispersion_factor(path, interface)
        merged += _weighed(scene, neighbours, index, photon.power * value)
    return merged


@aside
def merge_on_surface(
    scene: KernelScene, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf, tally: Tally
) -> None:
    photons, neighbours = scene.photons, Neighbours()
    level, footprint = level_at(scene, path, surface.position), photons.footprints[path.pixel]
    merge_kernel, is_on_footprint = _kernel_for(scene, path, surface, footprint, level)
    u, thickness = next_4d(path.sampler), thickness_of(merge_kernel, surface)
    half_sides = kernel_half_sides(merge_kernel, surface.normal, thickness)
    find_photons(scene, merge_kernel, half_sides, level, False, _most_tested(path), u.y, neighbours)
    if not neighbours.count:
        return
    merged = _sum_on_surface(scene, path, surface, interface, bsdf, level, thickness, neighbours)
    chosen = _choose(neighbours, merged, u.x)
    if chosen == NONE:
        return
    density = 2.0 / PI / (merge_kernel.radius * merge_kernel.radius * to_float(paths_at(photons, level)))
    brightness = mean(merged * path.throughput) * density * to_float(neighbours.stride)
    probability = _boundary_test_probability(path, footprint, is_on_footprint, brightness)
    if u.z < probability:
        landing = photons.slots[neighbours.slots[chosen]].position
        gain = boundary_correction(scene, path.sampler, surface, merge_kernel, landing)
        density *= 1.0 + (gain - 1.0) / probability
        if is_on_footprint:  # the others' pages are never written, and so take no memory
            footprint.checks += 1
            footprint.has_boundary |= gain != 1.0
        path.cost += 3
    ray = ray_from(bsdf, bsdf.lobes[bsdf.count - 1], photons.slots[neighbours.slots[chosen]].to_light)
    kind = path_kind(max(path.mis.receiver_count + (not is_caster(bsdf)), 1), True)
    _add_estimate(scene, path, neighbours, chosen, merged, Float8(density), kind, ray, tally)


@inlined
def merge_at(
    scene: KernelScene,
    path: Path,
    coefficients: MediumCoefficients,
    point: Vec3,
    factor: Float8,
    u: Float4,
    tally: Tally,
) -> None:
    """Within a ball round a point in mist."""
    photons, neighbours = scene.photons, Neighbours()
    level, radius, area = merge_in_medium_at(scene, path, coefficients, point)
    ball, kind = round_kernel(point, radius), path_kind(path.mis.receiver_count + 1, True)
    find_photons(scene, ball, Vec3(radius), level, True, _most_tested(path), u.z, neighbours)
    merged = Float8(0.0)
    for index in range(neighbours.count):
        photon, value = photons.slots[neighbours.slots[index]], Float8(0.0)
        if is_in_mist(photon) and photon.rays & SCATTER_RAY and _fits(scene, path, photon):
            cos = dot(photon.to_light, path.direction)
            phase, pdf_solid = evaluate_phase(scene.volumes, coefficients.medium, path.wavelengths, cos)
            value = phase * mis_weight(mis_term(area, 1.0, pdf_solid), photon.mis_sum)
            value *= light_path_strength(scene, photon.lamp, photon.guide_bin)
        merged += _weighed(scene, neighbours, index, photon.power * value)
    chosen = _choose(neighbours, merged, u.y)
    if chosen != NONE and not is_occluded(scene, point, photons.slots[neighbours.slots[chosen]].position):
        density = 15.0 / (8.0 * PI) / (radius * radius * radius * to_float(paths_at(photons, level)))
        _add_estimate(scene, path, neighbours, chosen, merged, factor * density, kind, SCATTER_RAY, tally)


@aside
def merge_in_mist(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, span: float, tally: Tally
) -> None:
    """The caustic light that is scattered into the ray, from one point along its span."""
    u, extinction = next_4d(path.sampler), coefficients.extinction
    distance, pdf_length = sample_equiangular_mix(
        path.origin, path.direction, span, mean(extinction), path.origin, False, u.x
    )
    if pdf_length > 0.0:
        factor = coefficients.scattering * exp_negative(extinction * distance) / pdf_length
        merge_at(scene, path, coefficients, fma(path.direction, distance, path.origin), factor, u, tally)
