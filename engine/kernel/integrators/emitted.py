"""The light that an eye path runs into: lamps, glowing surfaces and the sky."""

from ...device import Float8, inlined, kernel
from ..geometry.intersect import slabs_of
from ..geometry.records import DONE
from ..geometry.surface import Surface
from ..geometry.traverse import TraversalStack, descend, pop
from ..lights.lamps import LightSample, intersect_lamp, mesh_light_sample, sky_light_sample
from ..lights.light_tree import lamp_probability
from ..lights.radiance import lamp_colour
from ..lights.records import Lamp, LampKind
from ..media.free_flight import attenuation
from ..photons.emission import emission_pdf
from ..rays import CAMERA_RAY, HELD_OUT
from ..scene import KernelScene
from ..spectrum import rgb_to_spectrum
from .next_event import LAMP_MARGIN
from .path import Path


@kernel
def _weighted_emission(
    scene: KernelScene, path: Path, lamp: Lamp, light_sample: LightSample, source: Surface
) -> Float8:
    """The lamp's radiance, less the shares that shadow rays and light paths bring."""
    mis_sum, mis = 0.0, path.mis
    # A receiver gets all of a shadowless lamp from its shadow ray, which goes through any glass.
    is_counted = not lamp.casts_shadow and mis.receiver_count > 0 and (mis.is_refracted or not mis.is_cast)
    if mis.is_unlit or is_counted:
        return Float8(0.0)
    if path.pdf_solid > 0.0:
        sampled = light_sample.pdf_solid * lamp_probability(scene.lamps, lamp, path.vertex) / path.pdf_solid
        mis_sum = sampled * sampled
    if mis.caster_landing_sum > 0.0:
        emitted = emission_pdf(scene.guide, lamp, mis.location) * light_sample.pdf_solid / mis.cos
        mis_sum += mis.caster_landing_sum * emitted * emitted
    return lamp_colour(scene, path.wavelengths, lamp, path.vertex, light_sample, path.ray, source) * (
        light_sample.strength / (1.0 + mis_sum)
    )


@inlined
def lamp_emission_along(scene: KernelScene, path: Path, span: float) -> Float8:
    """The local lamps in the next `span` of the ray. They hide nothing, not even each other."""
    radiance, stack, slabs = Float8(0.0), TraversalStack(), slabs_of(path.vertex, path.direction)
    start, stop = path.travelled * (1.0 + LAMP_MARGIN), (path.travelled + span) * (1.0 + LAMP_MARGIN)
    child, depth = 0, 0
    while True:
        child, depth = descend(scene.lamps.nodes, slabs, stop, stack, child, depth, False)
        if child == DONE:
            return radiance
        lamp = scene.lamps.lamps[~child]
        if lamp.visible & path.ray:
            light_sample = intersect_lamp(lamp, path.vertex, path.direction)
            if light_sample.strength > 0.0 and start < light_sample.distance <= stop:
                kept = attenuation(scene, path.wavelengths, path.stack, light_sample.distance - start)
                radiance += _weighted_emission(scene, path, lamp, light_sample, Surface()) * kept
        child, depth = pop(stack, depth, stop)


@kernel
def surface_emission(scene: KernelScene, path: Path, surface: Surface, distance: float) -> Float8:
    """The light of a glowing surface, which comes from both its faces."""
    lamp = scene.lamps.lamps[surface.part.lamp]
    is_unseen = not surface.is_front and scene.materials[surface.part.material].one_sided
    if path.ray == CAMERA_RAY and (is_unseen or surface.visible & HELD_OUT):
        return Float8(0.0)
    return _weighted_emission(
        scene,
        path,
        lamp,
        mesh_light_sample(lamp, surface, path.direction, path.travelled + distance),
        surface,
    )


@kernel
def background_emission(scene: KernelScene, path: Path) -> Float8:
    """The world and the suns, for a ray that meets nothing."""
    lamps = scene.lamps
    radiance = rgb_to_spectrum(path.wavelengths, lamps.sky) if lamps.sky_visible & path.ray else Float8(0.0)
    for index in range(lamps.local, lamps.count):
        lamp = lamps.lamps[index]
        light_sample = (
            sky_light_sample(scene, path.direction)
            if lamp.kind == LampKind.SKY
            else intersect_lamp(lamp, path.vertex, path.direction)
        )
        if light_sample.strength > 0.0 and lamp.visible & path.ray:
            radiance += _weighted_emission(scene, path, lamp, light_sample, Surface())
    return radiance
