"""The path tracer: from a pixel, through the scene, to the film."""

from ...device import Float4, Float8, atomic_add, entry, inlined, minimum, to_float
from ..camera.aovs import Aovs, record_bounce, record_surface, start_aovs, write_aovs
from ..camera.lens import camera_ray
from ..camera.records import Film
from ..geometry.surface import Surface, surface_at_hit
from ..geometry.traverse import Hit, nearest_hit
from ..materials.bsdf import STRAIGHT, Bsdf, sample_bsdf
from ..maths import NONE, mean
from ..media.free_flight import MediumCoefficients, coefficients_in, sample_free_flight, scatter
from ..media.stack import Interface, find_stack
from ..photons.merge import may_merge, merge_in_mist, merge_on_surface
from ..photons.overlaps import is_hidden_copy
from ..photons.statistics import eye_variance, importance_at, is_finite, record_branch, tile_at
from ..rays import CAMERA_RAY
from ..sampler import next_4d, start_sampler
from ..scene import KernelScene
from ..spectrum import WAVELENGTH_SETS, to_rgb
from .emitted import background_emission, lamp_emission_along, surface_emission
from .hit import shade_hit
from .mis import mis_term, update_mis_at_surface, update_mis_in_medium
from .next_event import next_event_in_medium, next_event_on_surface
from .path import MAX_STEPS, Path, follow_sample, start_path
from .splitting import Forks, eye_path_survives, fork, may_fork, split
from .tuning import BOOSTED_BOUNCES, LEAST_REFLECTION_PROBABILITY


@inlined
def _brought(path: Path, light: Float8, is_caustic: bool, aovs: Aovs) -> Float8:
    """A caustic is light that came through casters to the path's first receiver."""
    light *= path.throughput
    if is_caustic:
        aovs.caustics += light
    return light


@inlined
def _gather_in_mist(
    scene: KernelScene, path: Path, coefficients: MediumCoefficients, span: float, aovs: Aovs
) -> Float8:
    radiance = path.throughput * next_event_in_medium(scene, path, coefficients, span)
    if may_merge(scene, path):
        radiance += _brought(
            path, merge_in_mist(scene, path, coefficients, span), path.mis.receiver_count == 0, aovs
        )
    return radiance


@inlined
def _gather(
    scene: KernelScene, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf, aovs: Aovs
) -> Float8:
    is_focused = path.mis.receiver_count == 1 and bsdf.lobes[bsdf.count - 1].casts
    radiance = _brought(path, next_event_on_surface(scene, path, surface, interface, bsdf), is_focused, aovs)
    if may_merge(scene, path):
        merged = merge_on_surface(scene, path, surface, interface, bsdf)
        radiance += _brought(path, merged, is_focused or path.mis.receiver_count == 0, aovs)
    return radiance


@inlined
def _trace(scene: KernelScene, path: Path, aovs: Aovs, forks: Forks) -> tuple[Float8, float]:
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    radiance, alpha = Float8(0.0), 1.0
    for _ in range(MAX_STEPS):
        may_turn = path.bounces <= scene.max_bounces
        is_focused = path.mis.receiver_count == 1 and path.mis.is_cast
        path.cost += 2
        found = nearest_hit(scene.geometry, path.origin, path.direction, path.t_max, path.ray, hit)
        if scene.lamps.visible & path.ray:
            radiance += _brought(path, lamp_emission_along(scene, path, hit.distance), is_focused, aovs)
        if not path.stack.is_clear:
            coefficients = coefficients_in(scene, path.wavelengths, path.stack)
            if may_turn and mean(coefficients.scattering) > 0.0:
                radiance += _gather_in_mist(scene, path, coefficients, hit.distance, aovs)
            distance = sample_free_flight(path, coefficients, hit.distance)
            if distance < hit.distance:
                area = update_mis_in_medium(scene, path, coefficients, distance)
                aovs.has_no_guides, aovs.needs_guides = aovs.has_no_guides or aovs.needs_guides, False
                if may_turn and scatter(scene, path, coefficients.medium, distance):
                    path.mis.landing_sum = mis_term(area, 1.0, path.pdf_solid)
                    continue
                break
        if not found:
            if scene.is_transparent and path.ray == CAMERA_RAY:
                return radiance, alpha - mean(path.throughput)
            return radiance + _brought(path, background_emission(scene, path), is_focused, aovs), alpha
        surface_at_hit(scene.geometry, hit, path.direction, surface)
        if surface.part.lamp != NONE:
            radiance += _brought(path, surface_emission(scene, path, surface, hit.distance), is_focused, aovs)
        shade_hit(scene, path, path.stack, path.direction, path.ray, surface, interface, bsdf)
        if aovs.needs_guides:
            record_surface(scene, path, surface, bsdf, aovs)
        if scene.photons.has_overlaps and path.mis.landing_sum > 0.0 and surface.location.patch != NONE:
            is_hidden_copy(scene.geometry, surface)
        if path.ray == CAMERA_RAY:
            alpha -= bsdf.holdout * mean(path.throughput)
        if bsdf.count == 0:
            break
        if may_turn and bsdf.is_rough:
            radiance += _gather(scene, path, surface, interface, bsdf, aovs)
            if forks.branches and path.is_sharp:
                if forks.branches > 1:
                    split(scene, path, surface, interface, bsdf, forks)
                forks.branches, forks.light_before, forks.cost_before = 0, mean(radiance), path.cost
        u = next_4d(path.sampler)
        bsdf_sample = sample_bsdf(
            bsdf,
            u,
            LEAST_REFLECTION_PROBABILITY
            if path.mis.receiver_count == 1 and path.bounces < BOOSTED_BOUNCES
            else 0.0,
        )
        if may_turn and may_fork(path, bsdf, bsdf_sample):
            bsdf_sample = fork(scene, path, surface, interface, bsdf, bsdf_sample, u.x, forks)
        if aovs.needs_guides:
            record_bounce(bsdf, bsdf_sample, aovs)
        if bsdf_sample.ray != STRAIGHT:
            update_mis_at_surface(scene, path, surface, bsdf, bsdf_sample)
        follow_sample(path, surface, interface, bsdf_sample, hit.distance)
        if not ((may_turn or bsdf_sample.ray == STRAIGHT) and eye_path_survives(path, u.w)):
            break
    return radiance, alpha


@inlined
def trace_eye_path(scene: KernelScene, path: Path, tile: int, aovs: Aovs) -> tuple[Float8, float]:
    """The radiance that comes back along a path and its forks, and its alpha."""
    forks, branch, radiance, alpha = Forks(), path, Float8(0.0), 1.0
    forks.count, forks.cost_before = 0, NONE
    forks.branches = 0 if tile == NONE else scene.splits.branches[tile]
    while True:
        light, cover = _trace(scene, branch, aovs, forks)
        if forks.cost_before != NONE:
            alone = (mean(light) - forks.light_before) / path.branch_share
            record_branch(scene, path, tile, alone, path.cost - forks.cost_before)
            forks.cost_before = NONE
        radiance, alpha, aovs.needs_guides = radiance + light, alpha + cover - 1.0, False
        path.cost = branch.cost
        if not forks.count:
            return radiance, alpha
        forks.count -= 1
        branch = forks.paths[forks.count]
        branch.cost = path.cost


@entry
def render_pixels(scene: KernelScene, film: Film, first: int, count: int, start: int, stop: int) -> None:
    """Add samples `first` to `first + count` to the running means of a run of pixels."""
    camera, path, aovs, variance = scene.camera, Path(), Aovs(), 0
    path.cost = 0
    for pixel in range(start, stop):
        if film.stopped_at[pixel]:
            continue
        row, column = pixel // camera.width, pixel % camera.width
        stream = camera.first_pixel + row * camera.frame_width + column
        average, tile = film.means[pixel], tile_at(scene, column, row)
        path.pixel, path.importance = pixel, importance_at(scene, column, row)
        for index in range(first, first + count):
            path.wavelengths = scene.wavelengths[(scene.first_sample + index) % WAVELENGTH_SETS]
            start_sampler(path.sampler, scene.sobol, scene.seed, stream, scene.first_sample + index)
            origin, direction, t_max = camera_ray(camera, column, row, next_4d(path.sampler))
            start_path(scene, path, origin, direction, CAMERA_RAY)
            start_aovs(scene, aovs)
            find_stack(scene, origin, path.stack)
            path.t_max = t_max
            radiance, alpha = trace_eye_path(scene, path, tile, aovs)
            rgb = to_rgb(path.wavelengths, radiance)
            if is_finite(scene, radiance):
                error = Float4(rgb.x, rgb.y, rgb.z, minimum(alpha, 1.0)) - average
                average += error / to_float(index + 1)
                grey = (error.x + error.y + error.z) / 3.0
                variance += eye_variance(path, grey) if index else 0
                if scene.aov_rows:
                    write_aovs(scene, path, radiance, aovs, film.aovs, pixel, index)
        film.means[pixel] = average
    if scene.photons.paths:
        atomic_add(scene.photons.technique_variances, 0, variance)
        atomic_add(scene.photons.technique_costs, 0, path.cost)
