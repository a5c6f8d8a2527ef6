"""Splatting: a light path's vertex is connected to the camera, which gives a caustic with no blur at all."""

from ...device import (
    Float8,
    Vec3,
    fma,
    inlined,
    kernel,
    largest,
    stage,
    to_float,
    to_int,
)
from ..camera.lens import (
    is_in_view,
    line_of_sight,
    on_film,
    point_on_lens,
    stretch_in_view,
)
from ..camera.light_passes import glossy_ray, share_of
from ..camera.splats import deposit
from ..features import LIGHT_PASSES
from ..geometry.strands import strand_normal
from ..geometry.surface import Surface, offset_origin
from ..integrators.mis import LandingAreas, evaluate_landing, mis_term, mis_weight
from ..integrators.path import Path, dispersion_factor
from ..integrators.transmittance import transmittance
from ..materials.records import Bsdf
from ..materials.shading import shade_towards
from ..maths import clamp, cross, dot, exp_negative, length, mean
from ..media.free_flight import MediumCoefficients, sample_equiangular_mix
from ..media.phase import evaluate_phase
from ..media.records import Medium
from ..media.stack import Interface
from ..rays import CAMERA_RAY, DIFFUSE_RAY, HELD_OUT, ON_STRANDS, SCATTER_RAY
from ..sampler import next_4d
from ..scene import KernelScene
from .radii import splat_area
from .state import LightPathState
from .tuning import MIST_MIS_GAIN, MOST_SPLATS_PER_SEGMENT, PIXELS_PER_SPLAT


@LIGHT_PASSES.kernel
def _diffuse_landing(bsdf: Bsdf, to_light: Vec3, state: LightPathState, areas: LandingAreas) -> Float8:
    return evaluate_landing(bsdf, to_light, state.rays & DIFFUSE_RAY, state.mis_sum, areas, state.strength)


@stage
def _value_towards_eye(
    scene: KernelScene,
    path: Path,
    state: LightPathState,
    surface: Surface,
    interface: Interface,
    to_eye: Vec3,
    area: float,
) -> tuple[Float8, Float8, int]:
    """The BSDF with its MIS weight, the share of that which is diffuse, and the kind of ray of the rest."""
    bsdf, areas, diffuse_share = Bsdf(), LandingAreas(area, area, 0.0, False, False), Float8(0.0)
    shade_towards(scene, path.wavelengths, surface, interface, to_eye, bsdf)
    value = evaluate_landing(bsdf, -path.direction, state.rays, state.mis_sum, areas, state.strength)
    if scene.light_rows.count:
        diffuse_share = share_of(_diffuse_landing(bsdf, -path.direction, state, areas), value)
    return value, diffuse_share, glossy_ray(bsdf, -path.direction)


@stage
def splat_surface(
    scene: KernelScene, path: Path, state: LightPathState, surface: Surface, interface: Interface
) -> None:
    """Connect a vertex on a surface to a point of the lens, if that sees it."""
    camera, point, lens = scene.camera, surface.position, Vec3(0.0)
    if camera.aperture.x > 0.0:
        u = next_4d(path.sampler)
        lens = point_on_lens(camera, u.x, u.y)
    seen = on_film(camera, lens, point)
    if not (surface.visible & (CAMERA_RAY | HELD_OUT) == CAMERA_RAY and is_in_view(camera, seen)):
        return
    to_eye, distance, pixel_area = line_of_sight(camera, lens, point, seen)
    cos_light, cos_eye = dot(path.direction, surface.normal), dot(to_eye, surface.normal)
    footprint_cosine = cos_eye
    if (
        surface.visible & ON_STRANDS
    ):  # the eye sees as much of a fibre's width as the light does, at any angle
        surface.normal = surface.shading = strand_normal(surface.tangent, to_eye, surface.location.place.y)
        cos_light, cos_eye = (
            length(cross(surface.tangent, path.direction)),
            length(cross(surface.tangent, to_eye)),
        )
        footprint_cosine = 1.0
    if scene.materials[surface.part.material].one_sided and surface.is_front != (cos_eye > 0.0):
        return
    is_behind = cos_eye < 0.0 and surface.part.body != 0
    stack = interface.far_stack if is_behind else path.stack
    kept = transmittance(scene, path, stack, offset_origin(surface, to_eye), to_eye, distance, CAMERA_RAY)
    if not largest(kept) > 0.0:
        return
    surface.ray, surface.bounces, surface.depths, surface.distance = CAMERA_RAY, 0, 0, distance
    area = splat_area(scene, point, footprint_cosine)
    value, diffuse_share, ray = _value_towards_eye(scene, path, state, surface, interface, to_eye, area)
    value *= kept * dispersion_factor(path, interface) if is_behind else kept
    spread = abs(cos_eye / cos_light) / pixel_area
    deposit(scene, path, state, seen, state.power * path.throughput * value * spread, ray, diffuse_share)


@inlined
def _point_count(scene: KernelScene, lens: Vec3, start: Vec3, end: Vec3) -> int:
    """How many points of a segment to splat, by its length in the picture."""
    first, last = on_film(scene.camera, lens, start), on_film(scene.camera, lens, end)
    step = last / last.z - first / first.z
    return to_int(
        clamp(length(Vec3(step.x, step.y, 0.0)) / PIXELS_PER_SPLAT, 1.0, to_float(MOST_SPLATS_PER_SEGMENT))
    )


@inlined
def splat_in_medium(
    scene: KernelScene,
    path: Path,
    state: LightPathState,
    medium: Medium,
    lens: Vec3,
    point: Vec3,
    factor: Float8,
) -> None:
    """Connect a point of a segment to the lens. `factor` has all that the medium does up to there."""
    seen = on_film(scene.camera, lens, point)
    if not is_in_view(scene.camera, seen):
        return
    to_eye, distance, pixel_area = line_of_sight(scene.camera, lens, point, seen)
    value, pdf_solid = evaluate_phase(scene.volumes, medium, path.wavelengths, dot(path.direction, to_eye))
    own = mis_term(MIST_MIS_GAIN * splat_area(scene, point, 1.0), 1.0, pdf_solid)
    value *= factor * (mis_weight(own, state.mis_sum) * state.strength / pixel_area)
    value *= transmittance(scene, path, path.stack, point, to_eye, distance, CAMERA_RAY)
    deposit(scene, path, state, seen, state.power * path.throughput * value, SCATTER_RAY, Float8(0.0))


@kernel
def splat_mist(
    scene: KernelScene, path: Path, state: LightPathState, coefficients: MediumCoefficients, span: float
) -> None:
    """Splat stratified points of the part of a segment that is in view."""
    camera, direction, u = scene.camera, path.direction, next_4d(path.sampler)
    lens = point_on_lens(camera, u.z, u.w)
    start, stop = stretch_in_view(camera, lens, path.origin, direction, span)
    if not (start < stop and state.rays & SCATTER_RAY):
        return
    origin, is_near = fma(direction, start, path.origin), not camera.is_orthographic
    count = _point_count(scene, lens, origin, fma(direction, stop, path.origin))
    for step in range(count):
        share = (to_float(step) + u.x) / to_float(count)
        along, pdf_length = sample_equiangular_mix(
            origin, direction, stop - start, mean(coefficients.extinction), camera.position, is_near, share
        )
        if pdf_length > 0.0:
            kept = exp_negative(coefficients.extinction * (start + along)) / (pdf_length * to_float(count))
            point = fma(direction, along, origin)
            splat_in_medium(
                scene, path, state, coefficients.medium, lens, point, coefficients.scattering * kept
            )
