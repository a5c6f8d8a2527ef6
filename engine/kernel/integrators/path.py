"""A path under way, and the steps that move it on from a surface.

A path carries eight wavelengths, of which one, the hero, decides where it refracts and scatters. The
throughput includes the spectral MIS weight: it is divided by the mean of the eight pdfs that the path would
have had with each wavelength as the hero (Wilkie et al., "Hero Wavelength Spectral Sampling", 2014).
"""

from ...device import (
    Float4,
    Float8,
    Long,
    Record,
    Reference,
    Short,
    Vec3,
    blend,
    inlined,
    kernel,
    largest,
    lowest_bit,
    minimum,
    single,
    stage,
    to_int,
)
from ..camera.lens import camera_ray
from ..geometry.surface import Location, Surface, offset_origin
from ..materials.records import STRAIGHT, BsdfSample
from ..maths import FAR, NONE, dot
from ..media.stack import Interface, MediumStack, find_stack
from ..rays import CAMERA_RAY
from ..sampler import Sampler, next_4d, start_sampler
from ..scene import KernelScene
from ..spectrum import WAVELENGTH_SETS, Wavelengths
from ..textures.program import DEPTH_BITS, TRANSPARENT_DEPTH

MAX_STEPS = 4096  # surfaces and scatterings of one path, transparent surfaces included
MOST_THROUGHPUT = single(1e6)  # far above any gain from indices or roulette, and far from overflowing


class MisState(Record):
    """What an eye path keeps in order to weigh itself against light paths. See mis.py."""

    location: Location  # of the last vertex, where a light path would have started
    cos: float  # between the face there and the ray that left it
    pdf_solid: float  # of that ray, times `bsdf_per_lamp_sample`; 0 from a smooth lobe or the camera
    # Σ (pdf of a light path's landing / pdf of this path)², over its vertices from the last receiver on.
    landing_sum: float
    caster_landing_sum: float  # the same without the last vertex; 0 unless that vertex is on a caster
    blur: float  # the merge radius that earlier rough bounces would hide, at the last vertex
    spread: float  # the growth of that per metre
    receiver_count: Short  # its vertices that are not on casters
    is_cast: bool  # whether its last vertex is on a caster
    is_refracted: bool  # whether it has gone through a caster since its last receiver
    # Whether next-event estimation has counted the lamps ahead already, through shadowless glass.
    is_unlit: bool


class RayCone(Record):
    """At an eye path's last vertex. See ray_cone.py."""

    width: float
    angle: float
    facets: float  # Σ a pixel's width over a flat face's, wherever the path has reflected inside a body
    blur: float  # the angle by which lamps are blurred for its present ray; 0 if they are not


class Path(Record):
    """Its fields are in order of alignment, which leaves no gaps."""

    throughput: Float8
    pdf_ratios: Float8  # the path's pdf with each wavelength as the hero, over the mean of those
    tint: Float8  # the factor on its light that its choices among coloured glasses make: see steering.py
    vertex: Vec3  # where it last scattered
    origin: Vec3  # of the present ray: `vertex`, or the last transparent surface since
    direction: Vec3
    mis: MisState
    sampler: Sampler
    wavelengths: Reference[Wavelengths]
    depths: Long  # its bounces by kind, for the Light Path node: see textures/program.py
    stack: MediumStack
    cone: RayCone
    t_max: float
    instance: int  # on or in which it last scattered, for light linking; or NONE
    travelled: float  # from there to `origin`
    cost: int  # about how many rays it has traced. Unlike a time, this repeats exactly
    branch_share: float  # one over the branches, once it has split. The throughput includes it
    guide_share: float  # of the denoiser's guides, that its next surfaces are still to give: see aovs.py
    pixel: int
    importance: float  # the weight of a squared error in that pixel: see photons/statistics.py
    ray: Short  # the present one's kind: see rays.py
    first_ray: Short  # the kind that left its first vertex, which decides its light pass
    hero: Short  # the lane of the hero wavelength
    bounces: Short
    shows_background: bool  # whether a transparent film would be see-through where it ends
    is_dispersed: bool  # whether it has taken a refraction that only the hero could: see `hero_only`
    is_sharp: bool  # whether it is the pixel's first path, the trunk, and has met only smooth lobes


@inlined
def start_path(scene: KernelScene, path: Path, origin: Vec3, direction: Vec3, ray: int) -> None:
    """Start a path. Its sampler and wavelengths must be set; its medium stack is the caller's to find."""
    path.throughput = path.pdf_ratios = path.tint = Float8(1.0)
    path.bounces = -1
    path.hero = to_int(8.0 * next_4d(path.sampler).x) if scene.is_chromatic else 0
    start_segment(path, origin, direction, ray, 0.0)
    path.mis.landing_sum = path.mis.caster_landing_sum = path.mis.blur = path.mis.spread = 0.0
    path.mis.receiver_count, path.mis.is_cast, path.mis.is_unlit = 0, False, False
    path.is_sharp, path.mis.is_refracted, path.branch_share = True, False, 1.0
    path.shows_background = True
    path.cone.angle = path.cone.facets = path.cone.blur = 0.0
    path.is_dispersed, path.depths, path.instance = False, 0, NONE
    path.guide_share = 1.0 if scene.aov_rows else 0.0


@stage
def start_from_camera(scene: KernelScene, path: Path, column: int, row: int, index: int) -> Float4:
    """Start a pixel's sample. Returns the numbers that made its ray."""
    camera, sample = scene.camera, scene.first_sample + index
    path.wavelengths = scene.wavelengths[sample % WAVELENGTH_SETS]
    start_sampler(
        path.sampler, scene.sobol, scene.seed, camera.first_pixel + row * camera.frame_width + column, sample
    )
    u = next_4d(path.sampler)
    origin, direction, t_max = camera_ray(camera, column, row, u)
    start_path(scene, path, origin, direction, CAMERA_RAY)
    find_stack(scene, origin, path.stack)
    path.t_max = t_max
    return u


@inlined
def start_segment(path: Path, origin: Vec3, direction: Vec3, ray: int, pdf_solid: float) -> None:
    """Begin the ray that leaves a scattering vertex."""
    path.origin, path.vertex, path.direction, path.ray = origin, origin, direction, ray
    path.t_max, path.travelled, path.mis.pdf_solid = FAR, 0.0, pdf_solid
    path.first_ray, path.bounces = path.first_ray if path.bounces else ray, path.bounces + 1


@kernel
def hero_only(path: Path) -> Float8:
    """The factor on the throughput of a path that has been dispersed, which only the hero could follow.

    An eye path's throughput keeps all eight wavelengths, and the factor goes on the light that it gathers.
    The film so gets that light both with and without it: see camera/outliers.py.
    """
    return blend(1 << path.hero, 8.0 / path.pdf_ratios, Float8(0.0))


@inlined
def dispersed(path: Path, light: Float8) -> Float8:
    """The true colour of light that an eye path gathers with its throughput."""
    return light * (path.tint * hero_only(path) if path.is_dispersed else path.tint)


@kernel
def dispersion_factor(path: Path, interface: Interface) -> Float8:
    """The factor on light that is evaluated across an interface, beyond what the path has already."""
    return hero_only(path) if interface.is_dispersive and not path.is_dispersed else Float8(1.0)


@inlined
def follow_sample(
    path: Path, surface: Surface, interface: Interface, bsdf_sample: BsdfSample, distance: float
) -> None:
    """Move on from a surface, which lay `distance` along the ray, in the direction of a BSDF sample."""
    path.throughput *= bsdf_sample.weight
    path.depths += 1 << DEPTH_BITS * lowest_bit(bsdf_sample.ray >> 1 | 1 << TRANSPARENT_DEPTH)
    origin = offset_origin(surface, bsdf_sample.direction)
    if bsdf_sample.ray == STRAIGHT:  # it is no bounce, so nothing else stops a colour above one compounding
        path.throughput = minimum(path.throughput, Float8(MOST_THROUGHPUT))
        path.origin, path.t_max, path.travelled = origin, path.t_max - distance, path.travelled + distance
    else:
        start_segment(path, origin, bsdf_sample.direction, bsdf_sample.ray, bsdf_sample.pdf_solid)
        path.instance = surface.instance
    if surface.part.body and dot(bsdf_sample.direction, surface.normal) < 0.0:
        path.stack = interface.far_stack
        path.is_dispersed |= interface.is_dispersive and bsdf_sample.ray != STRAIGHT


@inlined
def survives_roulette(path: Path, u: float, threshold: float) -> bool:
    """Russian roulette. A path whose throughput is above `threshold` always survives."""
    probability = minimum(largest(path.throughput) / (threshold * largest(path.pdf_ratios)), 1.0)
    if not u < probability:
        return False
    path.throughput *= 1.0 / probability
    return True
