"""The path tracer: from a pixel, through the scene, to the film."""

from ..device import Float4, Float8, atomic_add, entry, inlined, minimum, single, to_float
from .bsdf import STRAIGHT, Bsdf, sample
from .camera import camera_ray
from .direct import light_mist, light_surface
from .emitted import glow, lamps_along, sky
from .feedback import attention_at, cell_at, eye_noise_of, is_finite, note_branch
from .forks import Forks, fork, goes_on, may_fork, split
from .layout import CAMERA_RAY, NONE, Film, Stage
from .maths import mean
from .media import Interface, find_media
from .merge import may_merge, merge_in_mist, merge_on_surface
from .mist import Haze, fly, haze_in, scatter
from .notes import Notes, file_notes, note_bounce, note_surface, start_notes
from .overlaps import is_hidden_copy
from .path import MAX_STEPS, Path, follow, start_path
from .sampler import draw, start_sampler
from .shadow import arrive
from .spectrum import WAVELENGTH_SETS, to_rgb
from .surface import Surface, locate
from .traverse import Hit, nearest_hit
from .weights import landing_term, note_mist, note_turn

LEAST_REFLECTED = single(0.2)  # of the paths that meet glass after one receiver, which its reflections light


@inlined
def _brought(path: Path, light: Float8, is_caustic: bool, notes: Notes) -> Float8:
    """A caustic is light that came through casters to the path's first receiver."""
    light *= path.weight
    if is_caustic:
        notes.caustics += light
    return light


@inlined
def _gather_in_mist(stage: Stage, path: Path, haze: Haze, span: float, notes: Notes) -> Float8:
    radiance = path.weight * light_mist(stage, path, haze, span)
    if may_merge(stage, path):
        radiance += _brought(path, merge_in_mist(stage, path, haze, span), path.chain.receivers == 0, notes)
    return radiance


@inlined
def _gather(
    stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf, notes: Notes
) -> Float8:
    is_focused = path.chain.receivers == 1 and bsdf.lobes[bsdf.count - 1].casts
    radiance = _brought(path, light_surface(stage, path, surface, interface, bsdf), is_focused, notes)
    if may_merge(stage, path):
        merged = merge_on_surface(stage, path, surface, interface, bsdf)
        radiance += _brought(path, merged, is_focused or path.chain.receivers == 0, notes)
    return radiance


@inlined
def _trace(stage: Stage, path: Path, notes: Notes, forks: Forks) -> tuple[Float8, float]:
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    radiance, alpha = Float8(0.0), 1.0
    for _ in range(MAX_STEPS):
        may_turn = path.bounces <= stage.max_bounces
        is_focused = path.chain.receivers == 1 and path.chain.is_cast
        path.effort += 2
        found = nearest_hit(stage.geometry, path.origin, path.direction, path.reach, path.ray, hit)
        if stage.lamps.visible & path.ray:
            radiance += _brought(path, lamps_along(stage, path, hit.distance), is_focused, notes)
        if not path.media.is_clear:
            haze = haze_in(stage, path.colours, path.media)
            if may_turn and mean(haze.scattering) > 0.0:
                radiance += _gather_in_mist(stage, path, haze, hit.distance, notes)
            distance = fly(path, haze, hit.distance)
            if distance < hit.distance:
                area = note_mist(stage, path, haze, distance)
                notes.is_lost, notes.is_open = notes.is_lost or notes.is_open, False
                if may_turn and scatter(stage, path, haze.medium, distance):
                    path.chain.landings = landing_term(area, 1.0, path.pdf_solid)
                    continue
                break
        if not found:
            if stage.is_transparent and path.ray == CAMERA_RAY:
                return radiance, alpha - mean(path.weight)
            return radiance + _brought(path, sky(stage, path), is_focused, notes), alpha
        locate(stage.geometry, hit, path.direction, surface)
        if surface.part.lamp != NONE:
            radiance += _brought(path, glow(stage, path, surface, hit.distance), is_focused, notes)
        arrive(stage, path, path.media, path.direction, path.ray, surface, interface, bsdf)
        if notes.is_open:
            note_surface(stage, path, surface, bsdf, notes)
        if stage.photons.has_overlaps and path.chain.landings > 0.0 and surface.spot.cell != NONE:
            is_hidden_copy(stage.geometry, surface)
        if path.ray == CAMERA_RAY:
            alpha -= bsdf.holdout * mean(path.weight)
        if bsdf.count == 0:
            break
        if may_turn and bsdf.is_rough:
            radiance += _gather(stage, path, surface, interface, bsdf, notes)
            if forks.branches and path.chain.is_sharp:
                if forks.branches > 1:
                    split(stage, path, surface, interface, bsdf, forks)
                forks.branches, forks.light_before, forks.effort_before = 0, mean(radiance), path.effort
        u = draw(path.sampler)
        bounce = sample(bsdf, u, LEAST_REFLECTED if path.chain.receivers == 1 and path.bounces < 3 else 0.0)
        if may_turn and may_fork(path, bsdf, bounce):
            bounce = fork(stage, path, surface, interface, bsdf, bounce, u.x, forks)
        if notes.is_open:
            note_bounce(bsdf, bounce, notes)
        if bounce.ray != STRAIGHT:
            note_turn(stage, path, surface, bsdf, bounce)
        follow(path, surface, interface, bounce, hit.distance)
        if not ((may_turn or bounce.ray == STRAIGHT) and goes_on(path, u.w)):
            break
    return radiance, alpha


@inlined
def trace_eye_path(stage: Stage, path: Path, cell: int, notes: Notes) -> tuple[Float8, float]:
    """The radiance that comes back along a path and its forks, and its alpha."""
    forks, branch, radiance, alpha = Forks(), path, Float8(0.0), 1.0
    forks.count, forks.effort_before = 0, NONE
    forks.branches = 0 if cell == NONE else stage.splits.branches[cell]
    while True:
        light, cover = _trace(stage, branch, notes, forks)
        if forks.effort_before != NONE:
            alone = (mean(light) - forks.light_before) / path.chain.share
            note_branch(stage, path, cell, alone, path.effort - forks.effort_before)
            forks.effort_before = NONE
        radiance, alpha, notes.is_open = radiance + light, alpha + cover - 1.0, False
        path.effort = branch.effort
        if not forks.count:
            return radiance, alpha
        forks.count -= 1
        branch = forks.paths[forks.count]
        branch.effort = path.effort


@entry
def render_pixels(stage: Stage, film: Film, first: int, count: int, start: int, stop: int) -> None:
    """Add samples `first` to `first + count` to the running means of a run of pixels."""
    camera, path, notes, noise = stage.camera, Path(), Notes(), 0
    path.effort = 0
    for pixel in range(start, stop):
        if film.stopped_at[pixel]:
            continue
        row, column = pixel // camera.width, pixel % camera.width
        stream = camera.first_pixel + row * camera.frame_width + column
        average, cell = film.means[pixel], cell_at(stage, column, row)
        path.chain.pixel, path.chain.attention = pixel, attention_at(stage, column, row)
        for index in range(first, first + count):
            path.colours = stage.wavelengths[(stage.first_sample + index) % WAVELENGTH_SETS]
            start_sampler(path.sampler, stage.sobol, stage.seed, stream, stage.first_sample + index)
            origin, direction, reach = camera_ray(camera, column, row, draw(path.sampler))
            start_path(stage, path, origin, direction, CAMERA_RAY)
            start_notes(stage, notes)
            find_media(stage, origin, path.media)
            path.reach = reach
            radiance, alpha = trace_eye_path(stage, path, cell, notes)
            rgb = to_rgb(path.colours, radiance)
            if is_finite(stage, radiance):
                error = Float4(rgb.x, rgb.y, rgb.z, minimum(alpha, 1.0)) - average
                average += error / to_float(index + 1)
                grey = (error.x + error.y + error.z) / 3.0
                noise += eye_noise_of(path, grey) if index else 0
                if stage.note_rows:
                    file_notes(stage, path, radiance, notes, film.notes, pixel, index)
        film.means[pixel] = average
    if stage.photons.paths:
        atomic_add(stage.photons.noises, 0, noise)
        atomic_add(stage.photons.efforts, 0, path.effort)
