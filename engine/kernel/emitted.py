"""The light that an eye path runs into: lamps, glowing surfaces and the sky."""

from ..device import Float8, inlined, kernel
from .aim import aimed_density
from .direct import LAMP_MARGIN
from .intersect import slabs_of
from .lamp_choice import lamp_chance
from .lamps import Sight, meet_lamp, sight_of_mesh, sight_of_sky
from .layout import CAMERA_RAY, DONE, HELD_OUT, Lamp, LampKind, Stage
from .mist import attenuation
from .path import Path
from .radiance import lamp_colour
from .spectrum import lift
from .surface import Surface
from .traverse import Trail, descend, pop


@kernel
def _weighted(stage: Stage, path: Path, lamp: Lamp, sight: Sight, source: Surface) -> Float8:
    """The lamp's radiance, less the shares that shadow rays and light paths bring."""
    rivals, chain = 0.0, path.chain
    # A receiver gets all of a shadowless lamp from its shadow ray, which goes through any glass.
    is_counted = not lamp.casts_shadow and chain.receivers > 0 and (chain.is_refracted or not chain.is_cast)
    if chain.is_unlit or is_counted:
        return Float8(0.0)
    if path.pdf_solid > 0.0:
        sampled = sight.pdf_solid * lamp_chance(stage.lamps, lamp, path.vertex) / path.pdf_solid
        rivals = sampled * sampled
    if chain.earlier > 0.0:
        emitted = aimed_density(stage.aim, lamp, chain.spot) * sight.pdf_solid / chain.cos
        rivals += chain.earlier * emitted * emitted
    return lamp_colour(stage, path.colours, lamp, path.vertex, sight, path.ray, source) * (
        sight.strength / (1.0 + rivals)
    )


@inlined
def lamps_along(stage: Stage, path: Path, span: float) -> Float8:
    """The local lamps in the next `span` of the ray. They hide nothing, not even each other."""
    radiance, trail, slabs = Float8(0.0), Trail(), slabs_of(path.vertex, path.direction)
    start, stop = path.travelled * (1.0 + LAMP_MARGIN), (path.travelled + span) * (1.0 + LAMP_MARGIN)
    child, depth = 0, 0
    while True:
        child, depth = descend(stage.lamps.nodes, slabs, stop, trail, child, depth, False)
        if child == DONE:
            return radiance
        lamp = stage.lamps.lamps[~child]
        if lamp.visible & path.ray:
            sight = meet_lamp(lamp, path.vertex, path.direction)
            if sight.strength > 0.0 and start < sight.distance <= stop:
                kept = attenuation(stage, path.colours, path.media, sight.distance - start)
                radiance += _weighted(stage, path, lamp, sight, Surface()) * kept
        child, depth = pop(trail, depth, stop)


@kernel
def glow(stage: Stage, path: Path, surface: Surface, distance: float) -> Float8:
    """The light of a glowing surface, which comes from both its faces."""
    lamp = stage.lamps.lamps[surface.part.lamp]
    is_unseen = not surface.is_front and stage.materials[surface.part.material].one_sided
    if path.ray == CAMERA_RAY and (is_unseen or surface.visible & HELD_OUT):
        return Float8(0.0)
    return _weighted(
        stage, path, lamp, sight_of_mesh(lamp, surface, path.direction, path.travelled + distance), surface
    )


@kernel
def sky(stage: Stage, path: Path) -> Float8:
    """The world and the suns, for a ray that meets nothing."""
    lamps = stage.lamps
    radiance = lift(path.colours, lamps.sky) if lamps.sky_visible & path.ray else Float8(0.0)
    for index in range(lamps.local, lamps.count):
        lamp = lamps.lamps[index]
        sight = (
            sight_of_sky(stage, path.direction)
            if lamp.kind == LampKind.SKY
            else meet_lamp(lamp, path.vertex, path.direction)
        )
        if sight.strength > 0.0 and lamp.visible & path.ray:
            radiance += _weighted(stage, path, lamp, sight, Surface())
    return radiance
