"""Finds the patches of caster that deserve photons, but that photons alone would be slow to find."""

from ...device import Table, Vec3, atomic_add, entry, fma, inlined, to_float, to_int
from ..camera.lens import pixel_width
from ..geometry.surface import Surface, offset_origin, surface_at_hit
from ..geometry.traverse import Hit, nearest_hit
from ..lights.lamps import beam_of, sample_lamp
from ..materials.optics import refract
from ..maths import FAR, NONE, dot, from_local, in_disc, normalize
from ..media.stack import Interface, MediumStack, find_interface, find_stack
from ..rays import BODY_RAY, SHADOW_RAY
from ..sampler import Sampler, next_4d, start_sampler
from ..scene import KernelScene
from ..spectrum import WAVELENGTH_SETS
from .emission import leaf_at, sample_start
from .statistics import record_visit

PROBED_SURFACES, CORRECTIONS = 16, 6


@entry
def probe_beams(scene: KernelScene, lamps: Table[int], count: int, start: int, stop: int) -> None:
    """Note the casters that narrow beams strike."""
    sampler, hit, surface = Sampler(), Hit(), Surface()
    for index in range(start, stop):
        start_sampler(sampler, scene.sobol, scene.seed, index % count, index // count)
        origin, direction = beam_of(scene.lamps.lamps[lamps[index % count]], next_4d(sampler))
        for _ in range(PROBED_SURFACES):
            if not nearest_hit(scene.geometry, origin, direction, FAR, SHADOW_RAY, hit):
                break
            surface_at_hit(scene.geometry, hit, direction, surface)
            record_visit(scene, surface.location)
            if not surface.part.is_see_through:
                break
            origin = offset_origin(surface, direction)


@inlined
def _probe_beside(scene: KernelScene, sampler: Sampler) -> None:
    """Note the surroundings of a point at which light paths start, from a 16th of a frame to a frame away.

    A caustic does not end where a cell does, but a large cell that has only a corner in it gets too
    few photons to find that out.
    """
    guide, hit, surface = scene.guide, Hit(), Surface()
    source, _ = sample_start(guide, scene.geometry, next_4d(sampler), next_4d(sampler), surface)
    u, normal = next_4d(sampler), surface.normal
    frame = pixel_width(scene.camera, surface.position) * to_float(scene.camera.width)
    radius = frame / to_float(1 << to_int(5.0 * u.z))
    above = fma(from_local(normal, in_disc(u.x, u.y)) + normal, radius, surface.position)
    if nearest_hit(scene.geometry, above, -normal, 2.0 * radius, BODY_RAY, hit):
        surface_at_hit(scene.geometry, hit, -normal, surface)
        if surface.location.patch != NONE:
            atomic_add(
                guide.neighbour_hits, source - source % guide.leaf_count + leaf_at(guide, surface.location), 1
            )


@inlined
def _refract_out(
    scene: KernelScene, origin: Vec3, direction: Vec3, t_max: float, pick: int
) -> tuple[Vec3, Vec3, int]:
    """Where and which way a ray leaves the last caster, and that one's leaf; NONE if it meets none."""
    hit, surface, interface, stack, leaf = Hit(), Surface(), Interface(), MediumStack(), NONE
    wavelengths = scene.wavelengths[pick // 8 % WAVELENGTH_SETS]
    find_stack(scene, origin, stack)
    for _ in range(PROBED_SURFACES):
        if not nearest_hit(scene.geometry, origin, direction, t_max, SHADOW_RAY, hit):
            break
        surface_at_hit(scene.geometry, hit, direction, surface)
        if surface.location.patch == NONE or not surface.part.body:
            break
        find_interface(scene, wavelengths, pick % 8, stack, surface, interface)
        direction, leaf = (
            refract(-direction, surface.normal, interface.eta),
            leaf_at(scene.guide, surface.location),
        )
        origin, t_max, stack = (
            offset_origin(surface, -surface.normal),
            t_max - hit.distance,
            interface.far_stack,
        )
    return origin, direction, leaf


@inlined
def _probe_towards_lamp(scene: KernelScene, sampler: Sampler, index: int) -> None:
    """Note where a lamp's light enters glass on its way to a point in view, if a few corrections find it.

    They do through flat glass and calm water, whose size is what hides a close-up from the photons.
    """
    guide, u, source = scene.guide, next_4d(sampler), Surface()
    point = guide.view_points[to_int(u.z * to_float(guide.view_point_count))]
    if not abs(point.x) < FAR:
        return
    lamp = scene.lamps.lamps[guide.lamps[guide.group_starts[to_int(u.w * to_float(guide.group_count))]]]
    light_sample = sample_lamp(scene, lamp, point, u, source)
    direction = light_sample.to_light
    for _ in range(CORRECTIONS if light_sample.strength > 0.0 else 0):
        outlet, heading, leaf = _refract_out(scene, point, direction, light_sample.distance, index)
        if leaf == NONE:
            return
        error = sample_lamp(scene, lamp, outlet, u, source).to_light - heading
        if dot(error, error) < 1e-4:
            atomic_add(guide.neighbour_hits, lamp.guide_group * guide.leaf_count + leaf, 1)
            return
        direction = normalize(fma(error, 0.6, direction))


@entry
def probe_neighbours(scene: KernelScene, start: int, stop: int) -> None:
    """Note the cells that may well light the view, though no photon of theirs has shown it yet."""
    sampler = Sampler()
    for index in range(start, stop):
        start_sampler(sampler, scene.sobol, scene.seed, scene.photons.first_path, index)
        _probe_beside(scene, sampler)
        _probe_towards_lamp(scene, sampler, index)
