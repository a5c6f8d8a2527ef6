"""Finds the patches of caster that deserve photons, but that photons alone would be slow to find."""

from ..device import Table, Vec3, atomic_add, entry, fma, inlined, to_float, to_int
from .aim import leaf_at, pick_start
from .camera import footprint
from .feedback import note_visit
from .lamps import beam_of, sample_lamp
from .layout import BODY_RAY, NONE, SHADOW_RAY, Stage
from .maths import FAR, about, dot, in_disc, normalize
from .media import Interface, Media, find_media, meet
from .optics import refract
from .sampler import Sampler, draw, start_sampler
from .spectrum import WAVELENGTH_SETS
from .surface import Surface, leave, locate
from .traverse import Hit, nearest_hit

SCOUTED_SURFACES, CORRECTIONS = 16, 6


@entry
def scout_beams(stage: Stage, lamps: Table[int], count: int, start: int, stop: int) -> None:
    """Note the casters that narrow beams strike."""
    sampler, hit, surface = Sampler(), Hit(), Surface()
    for index in range(start, stop):
        start_sampler(sampler, stage.sobol, stage.seed, index % count, index // count)
        origin, direction = beam_of(stage.lamps.lamps[lamps[index % count]], draw(sampler))
        for _ in range(SCOUTED_SURFACES):
            if not nearest_hit(stage.geometry, origin, direction, FAR, SHADOW_RAY, hit):
                break
            locate(stage.geometry, hit, direction, surface)
            note_visit(stage, surface.spot)
            if not surface.part.may_pass:
                break
            origin = leave(surface, direction)


@inlined
def _scout_beside(stage: Stage, sampler: Sampler) -> None:
    """Note the surroundings of a point at which light paths start, from a 16th of a frame to a frame away.

    A caustic does not end where a cell does, but a large cell that has only a corner in it gets too
    few photons to find that out.
    """
    aim, hit, surface = stage.aim, Hit(), Surface()
    source, _ = pick_start(aim, stage.geometry, draw(sampler), draw(sampler), surface)
    u, normal = draw(sampler), surface.normal
    frame = footprint(stage.camera, surface.position) * to_float(stage.camera.width)
    radius = frame / to_float(1 << to_int(5.0 * u.z))
    above = fma(about(normal, in_disc(u.x, u.y)) + normal, radius, surface.position)
    if nearest_hit(stage.geometry, above, -normal, 2.0 * radius, BODY_RAY, hit):
        locate(stage.geometry, hit, -normal, surface)
        if surface.spot.cell != NONE:
            atomic_add(aim.fringes, source - source % aim.leaf_count + leaf_at(aim, surface.spot), 1)


@inlined
def _refract_out(
    stage: Stage, origin: Vec3, direction: Vec3, reach: float, pick: int
) -> tuple[Vec3, Vec3, int]:
    """Where and which way a ray leaves the last caster, and that one's leaf; NONE if it meets none."""
    hit, surface, interface, media, leaf = Hit(), Surface(), Interface(), Media(), NONE
    colours = stage.wavelengths[pick // 8 % WAVELENGTH_SETS]
    find_media(stage, origin, media)
    for _ in range(SCOUTED_SURFACES):
        if not nearest_hit(stage.geometry, origin, direction, reach, SHADOW_RAY, hit):
            break
        locate(stage.geometry, hit, direction, surface)
        if surface.spot.cell == NONE or not surface.part.body:
            break
        meet(stage, colours, pick % 8, media, surface, interface)
        direction, leaf = refract(-direction, surface.normal, interface.eta), leaf_at(stage.aim, surface.spot)
        origin, reach, media = leave(surface, -surface.normal), reach - hit.distance, interface.beyond
    return origin, direction, leaf


@inlined
def _scout_above(stage: Stage, sampler: Sampler, index: int) -> None:
    """Note where a lamp's light enters glass on its way to a point in view, if a few corrections find it.

    They do through flat glass and calm water, whose size is what hides a close-up from the photons.
    """
    aim, u, source = stage.aim, draw(sampler), Surface()
    point = aim.sights[to_int(u.z * to_float(aim.sight_count))]
    if not abs(point.x) < FAR:
        return
    lamp = stage.lamps.lamps[aim.lamps[aim.channels[to_int(u.w * to_float(aim.channel_count))]]]
    sight = sample_lamp(stage, lamp, point, u, source)
    direction = sight.to_light
    for _ in range(CORRECTIONS if sight.strength > 0.0 else 0):
        outlet, heading, leaf = _refract_out(stage, point, direction, sight.distance, index)
        if leaf == NONE:
            return
        error = sample_lamp(stage, lamp, outlet, u, source).to_light - heading
        if dot(error, error) < 1e-4:
            atomic_add(aim.fringes, lamp.channel * aim.leaf_count + leaf, 1)
            return
        direction = normalize(fma(error, 0.6, direction))


@entry
def scout_fringes(stage: Stage, start: int, stop: int) -> None:
    """Note the cells that may well light the view, though no photon of theirs has shown it yet."""
    sampler = Sampler()
    for index in range(start, stop):
        start_sampler(sampler, stage.sobol, stage.seed, stage.photons.first_path, index)
        _scout_beside(stage, sampler)
        _scout_above(stage, sampler, index)
