"""The path tracer: from a pixel, through the scene, to the film. `trace_eye_path` is the loop."""

from ...device import Vec3, entry, fma, inlined, single, stage
from ..camera.aovs import Aovs, record_bounce, record_surface, start_aovs
from ..camera.film import add_sample
from ..camera.light_passes import record_background
from ..camera.records import Film
from ..camera.tally import is_finite
from ..geometry.records import Hit
from ..geometry.surface import Surface, surface_at_hit
from ..geometry.traverse import nearest_hit
from ..materials.bsdf import sample_bsdf
from ..materials.records import BENEATH, STRAIGHT, Bsdf
from ..materials.steering import steered
from ..maths import NONE, mean
from ..media.free_flight import coefficients_in, sample_free_flight
from ..media.stack import Interface
from ..photons.merge import may_merge, merge_in_mist, merge_on_surface
from ..photons.records import LAMP_SAMPLES
from ..photons.statistics import (
    EYE_PATHS,
    eye_variance,
    importance_at,
    record_branch,
    record_split,
    record_technique,
    tile_at,
)
from ..rays import ON_STRANDS
from ..sampler import next_4d
from ..scene import KernelScene, is_in_phase
from .emitted import (
    add_background_emission,
    add_even_glow,
    add_lamp_emission_along,
    add_local_glint,
    add_surface_emission,
)
from .fields import cross_fields
from .hit import shade_hit
from .mis import SampleCounts, bsdf_per_lamp_sample, scatter_in_medium, update_mis_at_surface
from .next_event import next_event_in_medium, next_event_on_surface
from .path import MAX_STEPS, Path, follow_sample, start_from_camera
from .splitting import Trunk, counts_at_split, eye_path_survives, fork, may_fork, resume, split, start_trunk
from .subsurface import walk_beneath

BACKGROUND_DISTANCE = single(1e12)  # far beyond any scene


@inlined
def _may_scatter(scene: KernelScene, path: Path) -> bool:
    return path.bounces <= scene.max_bounces


@inlined
def _cross_mist(scene: KernelScene, path: Path, span: float, aovs: Aovs) -> tuple[bool, bool]:
    coefficients = coefficients_in(scene, path.wavelengths, path.stack)
    add_even_glow(scene, path, coefficients.extinction, span, aovs.light)
    if _may_scatter(scene, path) and mean(coefficients.scattering) > 0.0:
        next_event_in_medium(scene, path, coefficients, span, aovs.light)
        if may_merge(scene, path):
            merge_in_mist(scene, path, coefficients, span, aovs.light)
    distance = sample_free_flight(path, coefficients, span)
    if not distance < span:
        return False, True
    return True, scatter_in_medium(scene, path, coefficients, distance, path.stack.instance)


@stage
def _cross_medium(scene: KernelScene, path: Path, span: float, aovs: Aovs) -> tuple[bool, bool]:
    """Gather the light along a segment, and sample a flight. Returns whether the path scatters, and lives."""
    was_sharp = path.is_sharp
    if path.stack.fields:
        has_scattered, is_alive = cross_fields(scene, path, span, aovs.light)
    else:
        has_scattered, is_alive = _cross_mist(scene, path, span, aovs)
    if has_scattered:
        aovs.has_no_guides, path.guide_share = aovs.has_no_guides or was_sharp, 0.0
    return has_scattered, is_alive


@inlined
def _show_background(scene: KernelScene, path: Path, share: float, target: Vec3, aovs: Aovs) -> None:
    aovs.alpha -= share * mean(path.throughput * path.tint)
    if scene.light_rows.count:
        record_background(scene, path, share, target)


@stage
def _escape(scene: KernelScene, path: Path, aovs: Aovs) -> None:
    if scene.is_transparent and path.shows_background:
        _show_background(scene, path, 1.0, fma(path.direction, BACKGROUND_DISTANCE, path.origin), aovs)
    else:
        add_background_emission(scene, path, aovs.light)


@inlined
def _advance(scene: KernelScene, path: Path, hit: Hit, aovs: Aovs) -> tuple[bool, bool]:
    """Trace the ray, and gather the light along it. Returns whether the path is at `hit`, and lives."""
    path.cost += 1
    found = nearest_hit(scene.geometry, path.origin, path.direction, path.t_max, path.ray, hit)
    if scene.lamps.visible & path.ray:
        add_lamp_emission_along(scene, path, hit.distance, aovs.light)
        if path.cone.blur > 0.0 and path.travelled == 0.0:
            add_local_glint(scene, path, hit.distance, aovs.light)
    if not path.stack.is_clear:
        has_scattered, is_alive = _cross_medium(scene, path, hit.distance, aovs)
        if has_scattered or not is_alive:
            return False, is_alive
    if not found:
        _escape(scene, path, aovs)
    return found, found


@inlined
def _shade(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    aovs: Aovs,
    is_new: bool,
) -> None:
    """Find the surface's BSDF. If it is new, take its own light and record its AOVs."""
    if is_new and surface.part.lamp != NONE:
        add_surface_emission(scene, path, surface, surface.distance, aovs.light)
    shade_hit(scene, path, path.stack, path.direction, path.ray, surface, interface, bsdf)
    if is_new and path.guide_share > 0.0:
        record_surface(scene, path, surface, bsdf, aovs)
    if is_new and bsdf.holdout != 0.0 and path.shows_background:
        _show_background(scene, path, bsdf.holdout, surface.position, aovs)


@inlined
def _gather(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    counts: SampleCounts,
    aovs: Aovs,
    trunk: Trunk,
) -> None:
    """Light a rough surface from sampled lamps and from photons."""
    cost_before = path.cost
    variance = next_event_on_surface(scene, path, surface, interface, bsdf, counts, aovs.light)
    if counts.lamp > 1:
        cost = max((path.cost - cost_before) // counts.lamp, 1)  # one that needs no shadow ray is not free
        record_split(scene, path, LAMP_SAMPLES, trunk.tile, variance, cost)
    if may_merge(scene, path) and not surface.visible & ON_STRANDS:
        merge_on_surface(scene, path, surface, interface, bsdf, aovs.light)


@stage
def _bounce(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    aovs: Aovs,
    trunk: Trunk,
) -> tuple[bool, bool]:
    """Sample the BSDF, and follow it. Returns whether the path has come out from beneath, and lives."""
    u = steered(scene, path, surface, bsdf, next_4d(path.sampler), True)
    bsdf_sample, may_scatter = sample_bsdf(bsdf, u), _may_scatter(scene, path)
    if may_scatter and may_fork(path, bsdf, bsdf_sample):
        bsdf_sample = fork(scene, path, surface, interface, bsdf, bsdf_sample, u, trunk)
    if path.guide_share > 0.0:
        record_bounce(path, bsdf, bsdf_sample, aovs)
    if bsdf_sample.ray == BENEATH:
        return True, may_scatter and walk_beneath(scene, path, surface, interface, bsdf, bsdf_sample)
    if bsdf_sample.ray != STRAIGHT:
        update_mis_at_surface(scene, path, surface, bsdf, bsdf_sample)
    follow_sample(path, surface, interface, bsdf_sample, surface.distance)
    return False, (may_scatter or bsdf_sample.ray == STRAIGHT) and eye_path_survives(path, u.w)


@stage
def _visit(scene: KernelScene, path: Path, hit: Hit, aovs: Aovs, trunk: Trunk, is_new: bool) -> bool:
    """Shade the hit and leave it. Returns whether the path lives. A branch's first hit is not new."""
    surface, interface, bsdf = Surface(), Interface(), Bsdf()
    surface_at_hit(scene.geometry, hit, path.direction, surface)
    _shade(scene, path, surface, interface, bsdf, aovs, is_new)
    is_on_surface = is_alive = bsdf.count > 0
    while is_on_surface and is_alive:  # a second time where a walk under the surface comes out
        is_lit = is_new and bsdf.is_rough and _may_scatter(scene, path)
        is_first, counts = is_lit and trunk.branch == NONE and path.is_sharp, SampleCounts(1, 1)
        if (is_first or not is_new) and not scene.materials[surface.part.material].has_subsurface:
            counts = counts_at_split(scene, trunk)
        if is_lit:
            _gather(scene, path, surface, interface, bsdf, counts, aovs, trunk)
        if is_first:
            trunk.branch = 0
            if counts.bsdf > 1:
                split(path, hit, trunk)
        if is_first or not is_new:
            trunk.light_before, trunk.cost_before = mean(aovs.light.radiance), path.cost
        bounces = path.bounces
        is_on_surface, is_alive = _bounce(scene, path, surface, interface, bsdf, aovs, trunk)
        if path.bounces > bounces:  # or it went straight on, and the pdf is an earlier vertex's
            path.mis.pdf_solid *= bsdf_per_lamp_sample(counts)
    return is_alive


@inlined
def trace_eye_path(scene: KernelScene, path: Path, tile: int, aovs: Aovs) -> None:
    """Trace a path and its offshoots in one loop, which keeps a GPU's threads in step."""
    hit, trunk, steps, is_new = Hit(), Trunk(), 0, True
    start_trunk(scene, trunk, tile)
    while True:
        is_at_hit, is_alive = _advance(scene, path, hit, aovs) if is_new else (True, True)
        if is_at_hit:
            is_alive = _visit(scene, path, hit, aovs, trunk, is_new)
        path.cost, steps, is_new = path.cost + 1, steps + 1, True  # shading costs about as much as a ray
        if not is_alive or steps == MAX_STEPS:
            if not trunk.is_waiting:
                break
            steps, is_new = 0, not resume(path, hit, trunk)
    if tile != NONE and trunk.branch == 0:
        alone = (mean(aovs.light.radiance) - trunk.light_before) / path.branch_share
        record_branch(scene, path, tile, alone, path.cost - trunk.cost_before)


@entry
def render_pixels(scene: KernelScene, film: Film, first: int, count: int, start: int, stop: int) -> None:
    """Add samples `first` to `first + count` to the running means of a run of pixels."""
    camera, path, aovs, variance = scene.camera, Path(), Aovs(), 0
    path.cost = 0
    for pixel in range(start, stop):
        if film.stopped_at[pixel] or not is_in_phase(scene, pixel, first):
            continue
        row, column = pixel // camera.width, pixel % camera.width
        tile = tile_at(scene, column, row)
        path.pixel, path.importance = pixel, importance_at(scene, column, row)
        for index in range(first, first + count):
            u = start_from_camera(scene, path, column, row, index)
            start_aovs(aovs)
            if path.t_max != 0.0:  # or it is outside a fisheye's circle
                trace_eye_path(scene, path, tile, aovs)
            if is_finite(scene, aovs.light.radiance, NONE):  # finite terms can have a sum that is not
                error = add_sample(scene, film, path, aovs, u, index)
                variance += eye_variance(path, error) if index else 0
    if scene.photons.paths:
        record_technique(scene.photons, EYE_PATHS, start, variance, path.cost)
