"""A path under way, and the steps that move it on from a surface.

A path carries eight wavelengths, but its own `lane` alone decides where it refracts and scatters.
`odds` holds how likely each lane would have been to make the same path, scaled to a mean of one,
and `weight` is already divided by that mean (Wilkie et al. 2014).
"""

from ..device import Float8, Record, Vec3, blend, inlined, kernel, largest, minimum, single, to_int
from .bsdf import STRAIGHT, Bounce
from .layout import Stage, Wavelengths
from .maths import FAR, dot
from .media import Interface, Media
from .sampler import Sampler, draw
from .surface import Spot, Surface, leave

MAX_STEPS = 4096  # of every sort, clear surfaces included
FAINT = single(0.22)  # the weight at which roulette starts


class Chain(Record):
    """What an eye path remembers in order to share its caustics with light paths. See weights.py."""

    landings: float  # of the vertices at which a light path could still be joined to it
    earlier: float  # the same without the last vertex; 0 unless that is a caster
    spot: Spot  # of the last vertex
    cos: float  # at which the path left it
    blur: float  # the merging radius that would go unseen there
    spread: float  # its growth per metre
    receivers: int  # how often it has turned at anything but a caster
    is_sharp: bool  # whether it is the pixel's own path, and has met only smooth casters
    is_cast: bool  # whether it last turned at a caster
    is_refracted: bool  # whether it has gone through a caster since its last receiver
    is_unlit: bool  # whether the lamps ahead were counted already, through shadowless glass
    share: float  # one over the branches, once it has split. The weight includes it
    pixel: int
    attention: float  # how much noise matters there


class Path(Record):
    weight: Float8
    odds: Float8
    colours: Wavelengths
    origin: Vec3
    direction: Vec3
    reach: float
    ray: int  # its kind
    lane: int
    bounces: int
    vertex: Vec3  # where it last turned
    travelled: float  # from there to `origin`
    pdf_solid: float  # of that turn; 0 if no shadow ray could have come this way
    effort: int  # about how many rays it has cost. Unlike a time, this repeats exactly
    chain: Chain
    sampler: Sampler
    media: Media


@inlined
def start_path(stage: Stage, path: Path, origin: Vec3, direction: Vec3, ray: int) -> None:
    """Set out. The sampler and the colours must be in place; the media are the caller's to find."""
    path.weight, path.odds, path.bounces = Float8(1.0), Float8(1.0), -1
    path.lane = to_int(8.0 * draw(path.sampler).x) if stage.is_chromatic else 0
    turn(path, origin, direction, ray, 0.0)
    path.chain.landings = path.chain.earlier = path.chain.blur = path.chain.spread = 0.0
    path.chain.receivers, path.chain.is_cast, path.chain.is_unlit = 0, False, False
    path.chain.is_sharp, path.chain.is_refracted, path.chain.share = True, False, 1.0


@inlined
def turn(path: Path, origin: Vec3, direction: Vec3, ray: int, pdf_solid: float) -> None:
    path.origin, path.vertex, path.direction, path.ray = origin, origin, direction, ray
    path.reach, path.travelled, path.pdf_solid = FAR, 0.0, pdf_solid
    path.bounces += 1


@kernel
def own_lane_only(path: Path) -> Float8:
    """The factor on the weight where the other wavelengths part company."""
    return blend(1 << path.lane, 8.0 / path.odds, Float8(0.0))


@inlined
def follow(path: Path, surface: Surface, interface: Interface, bounce: Bounce, distance: float) -> None:
    """Leave a surface that lay `distance` along the ray."""
    path.weight *= bounce.weight
    origin = leave(surface, bounce.direction)
    if bounce.ray == STRAIGHT:
        path.origin, path.reach, path.travelled = origin, path.reach - distance, path.travelled + distance
    else:
        turn(path, origin, bounce.direction, bounce.ray, bounce.pdf_solid)
    if surface.part.body and dot(bounce.direction, surface.normal) < 0.0:
        path.media = interface.beyond
        if interface.is_dispersive and bounce.ray != STRAIGHT:
            path.weight *= own_lane_only(path)
            path.odds = blend(1 << path.lane, Float8(8.0), Float8(0.0))


@inlined
def survives(path: Path, u: float, faintest: float) -> bool:
    """Russian roulette, which spares a path until its weight has fallen to `faintest`."""
    chance = minimum(largest(path.weight) / (faintest * largest(path.odds)), 1.0)
    if not u < chance:
        return False
    path.weight *= 1.0 / chance
    return True
