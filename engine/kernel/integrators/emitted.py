"""The light that an eye path hits: lamps, emissive surfaces and media, and the sky."""

from ...device import Float8, aside, below, blend, inlined, kernel, largest, stage
from ..camera.light_passes import sort_emitted
from ..camera.tally import PathKind, Tally, add_light, path_kind
from ..geometry.descent import TraversalStack, descend, pop
from ..geometry.intersect import slabs_of
from ..geometry.records import DONE
from ..geometry.surface import Surface
from ..lights.glints import blurred_share, sample_glint
from ..lights.lamps import LightSample, intersect_lamp, mesh_light_sample, sky_light_sample
from ..lights.light_tree import select_lamp
from ..lights.radiance import lamp_colour
from ..lights.records import LampKind
from ..maths import NONE, exp_negative
from ..media.free_flight import glow_in
from ..photons.strength import caustic_strength
from ..rays import CAMERA_RAY, HELD_OUT
from ..sampler import side_4d
from ..scene import KernelScene
from ..spectrum import rgb_to_spectrum
from .mis import hit_weight
from .next_event import LAMP_MARGIN
from .path import Path, dispersed
from .transmittance import attenuation, transmittance

GLINT_DRAW = 64  # the first side draw for glints, clear of those that a merge's boundary test makes


@inlined
def _kind_of(path: Path) -> PathKind:
    return path_kind(path.mis.receiver_count, path.mis.is_cast)


@inlined
def _add(
    scene: KernelScene, path: Path, light: Float8, index: int, group: int, is_world: bool, tally: Tally
) -> None:
    if scene.has_caustic_gains and path.mis.is_cast and path.mis.receiver_count:
        light *= caustic_strength(scene, index, path.instance)
    if add_light(scene, path, tally, light, index, _kind_of(path)) and scene.light_rows.count:
        sort_emitted(scene, path, dispersed(path, light), group, is_world)


@kernel
def _add_hit(
    scene: KernelScene,
    path: Path,
    index: int,
    light_sample: LightSample,
    source: Surface,
    throughput: Float8,
    tally: Tally,
) -> None:
    lamp = scene.lamps.lamps[index]
    weight = hit_weight(scene, path, lamp, light_sample)
    if weight != 0.0:
        colour = lamp_colour(scene, path.wavelengths, lamp, path.vertex, light_sample, path.ray, source)
        _add(
            scene,
            path,
            throughput * colour * (light_sample.strength * weight),
            index,
            lamp.group,
            lamp.kind == LampKind.SKY,
            tally,
        )


@stage
def add_lamp_emission_along(scene: KernelScene, path: Path, span: float, tally: Tally) -> None:
    """The local lamps in the next `span` of the ray. They hide nothing, not even each other."""
    stack, slabs = TraversalStack().pending, slabs_of(path.vertex, path.direction)
    start, stop = path.travelled * (1.0 + LAMP_MARGIN), (path.travelled + span) * (1.0 + LAMP_MARGIN)
    child, depth = 0, 0
    while True:
        child, depth = descend(scene.lamps.nodes, slabs, stop, stack, child, depth, False)
        if child == DONE:
            return
        lamp = scene.lamps.lamps[~child]
        if lamp.visible & path.ray:
            light_sample = intersect_lamp(lamp, path.vertex, path.direction)
            if light_sample.strength > 0.0 and start < light_sample.distance <= stop:
                kept = attenuation(
                    scene, path, path.stack, path.origin, path.direction, light_sample.distance - start
                )
                kept *= 1.0 - blurred_share(path, lamp, light_sample.pdf_solid)
                _add_hit(scene, path, ~child, light_sample, Surface(), path.throughput * kept, tally)
        child, depth = pop(stack, depth, stop)


@aside
def add_local_glint(scene: KernelScene, path: Path, span: float, tally: Tally) -> None:
    """The blurred share of one local lamp, for a ray that has just left its vertex."""
    u, source = side_4d(path.sampler, GLINT_DRAW), Surface()
    index, probability = select_lamp(scene.lamps, False, path.origin, path.direction, span, u.z)
    if index == NONE:
        return
    lamp = scene.lamps.lamps[index]
    if lamp.kind == LampKind.MESH or not lamp.visible & path.ray:
        return
    glint = sample_glint(scene, path, lamp, u, source)
    if glint.strength > 0.0:
        t_max = glint.distance * (1.0 - LAMP_MARGIN)
        kept = transmittance(scene, path, path.stack, path.origin, glint.to_light, t_max, path.ray)
        _add_hit(scene, path, index, glint, source, path.throughput * kept / probability, tally)


@kernel
def add_surface_emission(
    scene: KernelScene, path: Path, surface: Surface, distance: float, tally: Tally
) -> None:
    """The light of a glowing surface, which comes from both its faces."""
    lamp = scene.lamps.lamps[surface.part.lamp]
    is_unseen = not surface.is_front and scene.materials[surface.part.material].one_sided
    if (path.ray == CAMERA_RAY and is_unseen) or (path.shows_background and surface.visible & HELD_OUT):
        return
    light_sample = mesh_light_sample(lamp, surface, path.direction, path.travelled + distance)
    _add_hit(scene, path, surface.part.lamp, light_sample, surface, path.throughput, tally)


@kernel
def add_glow(scene: KernelScene, path: Path, radiance: Float8, instance: int, tally: Tally) -> None:
    """The light of a glowing medium, which only eye paths find."""
    group = scene.lamps.sky_group if instance == NONE else scene.geometry.instances[instance].group
    _add(scene, path, path.throughput * radiance, NONE, group, False, tally)


@inlined
def add_even_glow(scene: KernelScene, path: Path, extinction: Float8, span: float, tally: Tally) -> None:
    glow = glow_in(scene, path.stack)
    if largest(abs(glow)) > 0.0:
        depth = extinction * span  # for a thin medium, the series keeps the digits
        lengths = blend(
            below(depth, 0.01), (1.0 - 0.5 * depth) * span, (1.0 - exp_negative(depth)) / extinction
        )
        add_glow(scene, path, rgb_to_spectrum(path.wavelengths, glow) * lengths, path.stack.instance, tally)


@kernel
def add_background_emission(scene: KernelScene, path: Path, tally: Tally) -> None:
    """The world and the suns, for a ray that meets nothing."""
    lamps, source = scene.lamps, Surface()
    if lamps.sky_visible & path.ray:
        _add(
            scene,
            path,
            path.throughput * rgb_to_spectrum(path.wavelengths, lamps.sky),
            NONE,
            lamps.sky_group,
            True,
            tally,
        )
    for index in range(lamps.local, lamps.count):
        lamp = lamps.lamps[index]
        if not lamp.visible & path.ray:
            continue
        light_sample = (
            sky_light_sample(scene, path.direction)
            if lamp.kind == LampKind.SKY
            else intersect_lamp(lamp, path.vertex, path.direction)
        )
        sharp = 1.0 - blurred_share(path, lamp, light_sample.pdf_solid)
        if light_sample.strength * sharp > 0.0:
            _add_hit(scene, path, index, light_sample, source, path.throughput * sharp, tally)
        if path.cone.blur > 0.0:  # the ray has found the way open, and stands in for a shadow ray
            glint = sample_glint(scene, path, lamp, side_4d(path.sampler, GLINT_DRAW + 1 + index), source)
            if glint.strength > 0.0:
                _add_hit(scene, path, index, glint, source, path.throughput, tally)
