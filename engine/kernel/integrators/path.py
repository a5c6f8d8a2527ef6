"""A path under way, and the steps that move it on from a surface.

A path carries eight wavelengths, but its own `lane` alone decides where it refracts and scatters.
`pdf_ratios` holds how likely each lane would have been to make the same path, scaled to a mean of one,
and `weight` is already divided by that mean (Wilkie et al. 2014).
"""

from ...device import Float8, Record, Vec3, blend, inlined, kernel, largest, minimum, single, to_int
from ..geometry.surface import Location, Surface, offset_origin
from ..materials.bsdf import STRAIGHT, BsdfSample
from ..maths import FAR, dot
from ..media.stack import Interface, MediumStack
from ..sampler import Sampler, next_4d
from ..scene import KernelScene
from ..spectrum import Wavelengths

MAX_STEPS = 4096  # of every sort, clear surfaces included
ROULETTE_THRESHOLD = single(0.22)  # the weight at which roulette starts


class MisState(Record):
    """What an eye path remembers in order to share its caustics with light paths. See weights.py."""

    landing_sum: float  # of the vertices at which a light path could still be joined to it
    caster_landing_sum: float  # the same without the last vertex; 0 unless that is a caster
    location: Location  # of the last vertex
    cos: float  # at which the path left it
    blur: float  # the merging radius that would go unseen there
    spread: float  # its growth per metre
    receiver_count: int  # how often it has turned at anything but a caster
    is_cast: bool  # whether it last turned at a caster
    is_refracted: bool  # whether it has gone through a caster since its last receiver
    is_unlit: bool  # whether the lamps ahead were counted already, through shadowless glass


class Path(Record):
    throughput: Float8
    pdf_ratios: Float8
    wavelengths: Wavelengths
    origin: Vec3
    direction: Vec3
    t_max: float
    ray: int  # its kind
    hero: int
    bounces: int
    vertex: Vec3  # where it last turned
    travelled: float  # from there to `origin`
    pdf_solid: float  # of that turn; 0 if no shadow ray could have come this way
    cost: int  # about how many rays it has cost. Unlike a time, this repeats exactly
    is_sharp: bool  # whether it is the pixel's own path, and has met only smooth casters
    branch_share: float  # one over the branches, once it has split. The weight includes it
    pixel: int
    importance: float  # how much noise matters there
    mis: MisState
    sampler: Sampler
    stack: MediumStack


@inlined
def start_path(scene: KernelScene, path: Path, origin: Vec3, direction: Vec3, ray: int) -> None:
    """Set out. The sampler and the colours must be in place; the media are the caller's to find."""
    path.throughput, path.pdf_ratios, path.bounces = Float8(1.0), Float8(1.0), -1
    path.hero = to_int(8.0 * next_4d(path.sampler).x) if scene.is_chromatic else 0
    start_segment(path, origin, direction, ray, 0.0)
    path.mis.landing_sum = path.mis.caster_landing_sum = path.mis.blur = path.mis.spread = 0.0
    path.mis.receiver_count, path.mis.is_cast, path.mis.is_unlit = 0, False, False
    path.is_sharp, path.mis.is_refracted, path.branch_share = True, False, 1.0


@inlined
def start_segment(path: Path, origin: Vec3, direction: Vec3, ray: int, pdf_solid: float) -> None:
    path.origin, path.vertex, path.direction, path.ray = origin, origin, direction, ray
    path.t_max, path.travelled, path.pdf_solid = FAR, 0.0, pdf_solid
    path.bounces += 1


@kernel
def hero_only(path: Path) -> Float8:
    """The factor on the weight where the other wavelengths part company."""
    return blend(1 << path.hero, 8.0 / path.pdf_ratios, Float8(0.0))


@inlined
def follow_sample(
    path: Path, surface: Surface, interface: Interface, bsdf_sample: BsdfSample, distance: float
) -> None:
    """Leave a surface that lay `distance` along the ray."""
    path.throughput *= bsdf_sample.weight
    origin = offset_origin(surface, bsdf_sample.direction)
    if bsdf_sample.ray == STRAIGHT:
        path.origin, path.t_max, path.travelled = origin, path.t_max - distance, path.travelled + distance
    else:
        start_segment(path, origin, bsdf_sample.direction, bsdf_sample.ray, bsdf_sample.pdf_solid)
    if surface.part.body and dot(bsdf_sample.direction, surface.normal) < 0.0:
        path.stack = interface.far_stack
        if interface.is_dispersive and bsdf_sample.ray != STRAIGHT:
            path.throughput *= hero_only(path)
            path.pdf_ratios = blend(1 << path.hero, Float8(8.0), Float8(0.0))


@inlined
def survives_roulette(path: Path, u: float, threshold: float) -> bool:
    """Russian roulette, which spares a path until its weight has fallen to `threshold`."""
    probability = minimum(largest(path.throughput) / (threshold * largest(path.pdf_ratios)), 1.0)
    if not u < probability:
        return False
    path.throughput *= 1.0 / probability
    return True
