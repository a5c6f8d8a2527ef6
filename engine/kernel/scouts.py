"""Finds the patches of caster that deserve photons, but that photons alone would be slow to find."""

from ..device import Table, atomic_add, entry, fma, to_float, to_int
from .aim import leaf_at, pick_start
from .camera import footprint
from .feedback import note_visit
from .lamps import beam_of
from .layout import BODY_RAY, NONE, SHADOW_RAY, Stage
from .maths import FAR, about, in_disc
from .sampler import Sampler, draw, start_sampler
from .surface import Surface, leave, locate
from .traverse import Hit, nearest_hit


@entry
def scout_beams(stage: Stage, lamps: Table[int], count: int, start: int, stop: int) -> None:
    """Note the casters that narrow beams strike."""
    sampler, hit, surface = Sampler(), Hit(), Surface()
    for index in range(start, stop):
        start_sampler(sampler, stage.sobol, stage.seed, index % count, index // count)
        origin, direction = beam_of(stage.lamps.lamps[lamps[index % count]], draw(sampler))
        for _ in range(16):
            if not nearest_hit(stage.geometry, origin, direction, FAR, SHADOW_RAY, hit):
                break
            locate(stage.geometry, hit, direction, surface)
            note_visit(stage, surface.spot)
            if not surface.part.may_pass:
                break
            origin = leave(surface, direction)


@entry
def scout_fringes(stage: Stage, start: int, stop: int) -> None:
    """Note the surroundings of the points at which light paths start, from a 16th of a frame to a frame away.

    A caustic does not end where a cell does, but a large cell that has only a corner in it gets too
    few photons to find that out.
    """
    aim, sampler, hit, surface = stage.aim, Sampler(), Hit(), Surface()
    for index in range(start, stop):
        start_sampler(sampler, stage.sobol, stage.seed, stage.photons.first_path, index)
        source, _ = pick_start(aim, stage.geometry, draw(sampler), draw(sampler), surface)
        u, normal = draw(sampler), surface.normal
        frame = footprint(stage.camera, surface.position) * to_float(stage.camera.width)
        radius = frame / to_float(1 << to_int(5.0 * u.z))
        above = fma(about(normal, in_disc(u.x, u.y)) + normal, radius, surface.position)
        if nearest_hit(stage.geometry, above, -normal, 2.0 * radius, BODY_RAY, hit):
            locate(stage.geometry, hit, -normal, surface)
            if surface.spot.cell != NONE:
                atomic_add(aim.fringes, source - source % aim.leaf_count + leaf_at(aim, surface.spot), 1)
