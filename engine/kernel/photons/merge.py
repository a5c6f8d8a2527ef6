"""Merging: the caustic light at an eye path's vertex, from the photons round it."""

from ...device import Float4, Float8, Vec3, aside, fma, inlined, kernel, minimum, sqrt, to_float
from ..camera.lens import pixel_width
from ..geometry.surface import Surface
from ..integrators.mis import evaluate_landing, landing_areas, mis_term, mis_weight
from ..integrators.path import Path, hero_only
from ..materials.bsdf import Bsdf
from ..maths import NONE, PI, dot, exp_negative, mean
from ..media.free_flight import MediumCoefficients, sample_equiangular_mix
from ..media.phase import evaluate_phase
from ..media.stack import Interface
from ..rays import SCATTER_RAY
from ..sampler import next_4d
from ..scene import KernelScene
from .boundary import boundary_correction, is_occluded, thickness_of
from .grid import Neighbours, find_photons, is_in_mist, paths_at, radius_at
from .merge_kernel import MergeKernel, add_to_footprint, fitted_kernel, kernel_half_sides, round_kernel
from .radii import is_splatted, level_at, merge_in_medium_at
from .records import Footprint, Photon
from .statistics import record_variance
from .tuning import (
    LEAST_NORMAL_COSINE,
    MERGES_ALONG_CAMERA_RAY,
    MOST_TESTED,
    TESTED_AFTER_MORE_RECEIVERS,
    TESTED_AFTER_ONE_RECEIVER,
    TESTS_BEFORE_TRUST,
    TESTS_PER_CONTRIBUTION,
    TRUSTED_TEST_PROBABILITY,
)


@inlined
def may_merge(scene: KernelScene, path: Path) -> bool:
    return scene.photons.stored > 0 and not is_splatted(scene, path)


@inlined
def _most_tested(path: Path) -> int:
    receiver_count = path.mis.receiver_count
    return (
        MOST_TESTED
        if receiver_count == 0
        else TESTED_AFTER_ONE_RECEIVER
        if receiver_count == 1
        else TESTED_AFTER_MORE_RECEIVERS
    )


@inlined
def _fits(scene: KernelScene, path: Path, photon: Photon) -> bool:
    return photon.bounces + path.bounces <= scene.max_bounces


@inlined
def _chosen(neighbours: Neighbours, share: float) -> int:
    """The photon at this place among the weights, which by now are what each brought."""
    for index in range(neighbours.count):
        share -= neighbours.weights[index]
        if share < 0.0:
            return index
    return NONE


@inlined
def _estimate(
    scene: KernelScene, path: Path, neighbours: Neighbours, chosen: int, light: Float8, factor: Float8
) -> Float8:
    """Scale the photons' light to radiance, and blame its noise on the chosen one's entry."""
    scale, guide_bin = mean(path.throughput * factor), scene.photons.slots[neighbours.slots[chosen]].guide_bin
    light *= to_float(neighbours.stride)
    record_variance(
        scene, guide_bin, path.importance, mean(light) * neighbours.weights[chosen] * scale * scale
    )
    return light * factor


@inlined
def _boundary_test_probability(
    path: Path, footprint: Footprint, is_on_footprint: bool, brightness: float
) -> float:
    """Edges are seldom looked for where a pixel has met none, or where the light is faint."""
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
    """And whether the point is on the pixel's patch."""
    point = surface.position
    radius, pixel = radius_at(scene, point, level), pixel_width(scene.camera, point)
    if path.is_sharp and add_to_footprint(footprint, point, pixel):
        return fitted_kernel(footprint, point, surface.normal, radius, pixel), True
    return round_kernel(point, radius), False


@aside
def merge_on_surface(
    scene: KernelScene, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf
) -> Float8:
    photons, point, normal = scene.photons, surface.position, surface.normal
    level, footprint = level_at(scene, path, point), photons.footprints[path.pixel]
    merge_kernel, is_on_footprint = _kernel_for(scene, path, surface, footprint, level)
    neighbours, u, thickness = Neighbours(), next_4d(path.sampler), thickness_of(merge_kernel, surface)
    half_sides = kernel_half_sides(merge_kernel, normal, thickness)
    find_photons(scene, merge_kernel, half_sides, level, False, _most_tested(path), u.y, neighbours)
    if not neighbours.count:
        return Float8(0.0)
    landing, light = landing_areas(scene, path, surface, level), Float8(0.0)
    for index in range(neighbours.count):
        photon, brought = photons.slots[neighbours.slots[index]], Float8(0.0)
        facing = dot(photon.normal, normal)
        is_on_plane = (
            abs(facing) >= LEAST_NORMAL_COSINE and abs(dot(photon.position - point, normal)) <= thickness
        )
        if is_on_plane and facing * dot(photon.to_light, normal) > 0.0 and _fits(scene, path, photon):
            brought = photon.power * evaluate_landing(
                bsdf, photon.to_light, photon.rays, photon.mis_sum, landing
            )
            brought *= hero_only(path) if facing < 0.0 and interface.is_dispersive else Float8(1.0)
            brought *= neighbours.weights[index]
        light, neighbours.weights[index] = light + brought, mean(brought)
    chosen = _chosen(neighbours, u.x * mean(light))
    if chosen == NONE:
        return Float8(0.0)
    density = 2.0 / PI / (merge_kernel.radius * merge_kernel.radius * to_float(paths_at(photons, level)))
    probability = _boundary_test_probability(
        path,
        footprint,
        is_on_footprint,
        mean(light * path.throughput) * density * to_float(neighbours.stride),
    )
    if u.z < probability:
        gain = boundary_correction(
            scene, path.sampler, surface, merge_kernel, photons.slots[neighbours.slots[chosen]].position
        )
        density *= 1.0 + (gain - 1.0) / probability
        footprint.checks += is_on_footprint
        footprint.has_boundary |= is_on_footprint and gain != 1.0
        path.cost += 3
    return _estimate(scene, path, neighbours, chosen, light, Float8(density))


@inlined
def _merge_at(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, point: Vec3, factor: Float8, u: Float4
) -> Float8:
    photons, neighbours, light = scene.photons, Neighbours(), Float8(0.0)
    level, radius, area = merge_in_medium_at(scene, path, coefficients, point)
    find_photons(
        scene, round_kernel(point, radius), Vec3(radius), level, True, _most_tested(path), u.z, neighbours
    )
    for index in range(neighbours.count):
        photon, brought = photons.slots[neighbours.slots[index]], Float8(0.0)
        if is_in_mist(photon) and photon.rays & SCATTER_RAY and _fits(scene, path, photon):
            cos = dot(photon.to_light, path.direction)
            phase, pdf_solid = evaluate_phase(scene.volumes, coefficients.medium, path.wavelengths, cos)
            share = mis_weight(mis_term(area, 1.0, pdf_solid), photon.mis_sum)
            brought = photon.power * phase * (share * neighbours.weights[index])
        light, neighbours.weights[index] = light + brought, mean(brought)
    chosen = _chosen(neighbours, u.y * mean(light))
    if chosen == NONE or is_occluded(scene, point, photons.slots[neighbours.slots[chosen]].position):
        return Float8(0.0)
    density = 15.0 / (8.0 * PI) / (radius * radius * radius * to_float(paths_at(photons, level)))
    return _estimate(scene, path, neighbours, chosen, light, factor * density)


@kernel
def merge_in_mist(scene: KernelScene, path: Path, coefficients: MediumCoefficients, span: float) -> Float8:
    """The caustic light that is scattered into the ray, from points along its span."""
    radiance, u, extinction = Float8(0.0), next_4d(path.sampler), mean(coefficients.extinction)
    count = MERGES_ALONG_CAMERA_RAY if path.is_sharp else 1
    for step in range(count):
        share = (to_float(step) + u.x) / to_float(count)
        distance, pdf_length = sample_equiangular_mix(
            path.origin, path.direction, span, extinction, path.origin, False, share
        )
        if pdf_length > 0.0:
            factor = (
                coefficients.scattering
                * exp_negative(coefficients.extinction * distance)
                / (pdf_length * to_float(count))
            )
            radiance += _merge_at(
                scene, path, coefficients, fma(path.direction, distance, path.origin), factor, u
            )
    return radiance
