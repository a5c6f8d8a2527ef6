"""Sorts the light of eye paths into the light passes and light groups that a render asks for.

As in Cycles, a path's first bounce decides its pass, and it is direct if it has no other. Callers pass light
that `add_light` has accepted, if the film has any such rows. splats.py sorts the splats.
"""

from ...device import Float8, Vec3, inlined, kernel, lowest_bit, maximum, minimum, to_float
from ..features import LIGHT_PASSES
from ..integrators.path import Path
from ..lights.records import Lamp
from ..materials.bsdf import evaluate_bsdf
from ..materials.records import Bsdf
from ..maths import NONE, dot, mean
from ..photons.grid import Neighbours
from ..photons.state import DISPERSED
from ..rays import DIFFUSE_RAY, GLOSSY_RAY, SCATTER_RAY, TRANSMISSION_RAY
from ..scene import KernelScene
from ..spectrum import to_rgb
from .lens import on_film
from .records import (
    DISPERSED_PASS,
    EMISSION_PASS,
    ENVIRONMENT_PASS,
    FIRST_SCATTERED_PASS,
    MATTE_PASS,
    SHIFT_PASS,
    Projection,
)


@inlined
def scattered_pass(ray: int, is_direct: bool) -> int:
    return FIRST_SCATTERED_PASS + 2 * (lowest_bit(ray) - 1) + (not is_direct)


@inlined
def _add_rgb(scene: KernelScene, path: Path, row: int, rgb: Vec3) -> None:
    if row != NONE:
        scene.light_rows.sums[path.pixel * scene.light_rows.count + row] += rgb


@kernel
def _sort(scene: KernelScene, path: Path, light: Float8, group: int, which: int, is_dispersed: bool) -> None:
    rows, rgb = scene.light_rows, to_rgb(path.wavelengths, light)
    _add_rgb(scene, path, rows.of_pass[which], rgb)
    _add_rgb(scene, path, rows.of_group[group], rgb)
    if is_dispersed or path.is_dispersed:
        _add_rgb(scene, path, rows.of_pass[DISPERSED_PASS], rgb)


@inlined
def _pass_from_vertex(path: Path, ray: int, is_direct: bool) -> int:
    """Of light that is scattered into the path at its present vertex, by a lobe of this kind of ray."""
    return scattered_pass(path.first_ray, False) if path.bounces else scattered_pass(ray, is_direct)


@inlined
def glossy_ray(bsdf: Bsdf, to_light: Vec3) -> int:
    """The kind of ray of any lobe but a diffuse one."""
    return GLOSSY_RAY if dot(to_light, bsdf.normal) > 0.0 else TRANSMISSION_RAY


@inlined
def share_of(part: Float8, whole: Float8) -> Float8:
    return minimum(maximum(part / whole, Float8(0.0)), Float8(1.0))  # 0 for NaN


@LIGHT_PASSES.kernel
def sort_emitted(scene: KernelScene, path: Path, light: Float8, group: int, is_world: bool) -> None:
    seen = ENVIRONMENT_PASS if is_world else EMISSION_PASS
    _sort(
        scene,
        path,
        light,
        group,
        scattered_pass(path.first_ray, path.bounces == 1) if path.bounces else seen,
        False,
    )


@LIGHT_PASSES.kernel
def sort_lit_medium(scene: KernelScene, path: Path, light: Float8, lamp: Lamp) -> None:
    _sort(scene, path, light, lamp.group, _pass_from_vertex(path, SCATTER_RAY, True), False)


@LIGHT_PASSES.kernel
def sort_lit_surface(
    scene: KernelScene,
    path: Path,
    light: Float8,
    lamp: Lamp,
    bsdf: Bsdf,
    to_light: Vec3,
    mis_sums: tuple[float, float],
) -> None:
    """From next-event estimation, which `evaluate_bsdf` weighed with these sums."""
    if not path.bounces:
        at_receivers, at_casters = mis_sums
        glossy = evaluate_bsdf(bsdf, to_light, lamp.visible & ~DIFFUSE_RAY, at_receivers, at_casters, 1.0)
        share = share_of(
            glossy,
            glossy + evaluate_bsdf(bsdf, to_light, lamp.visible & DIFFUSE_RAY, at_receivers, at_casters, 1.0),
        )
        _sort(scene, path, light * share, lamp.group, scattered_pass(glossy_ray(bsdf, to_light), True), False)
        light *= 1.0 - share
    _sort(scene, path, light, lamp.group, _pass_from_vertex(path, DIFFUSE_RAY, True), False)


@LIGHT_PASSES.kernel
def sort_merged(scene: KernelScene, path: Path, light: Float8, neighbours: Neighbours, ray: int) -> None:
    """Share it among its photons, wavelength by wavelength. Their weights are their mean contributions."""
    slots, whole = scene.photons.slots, Float8(0.0)
    for index in range(neighbours.count):
        if neighbours.weights[index] > 0.0:
            power = slots[neighbours.slots[index]].power
            whole += power * (neighbours.weights[index] / mean(power))
    for index in range(neighbours.count):
        if neighbours.weights[index] > 0.0:
            photon = slots[neighbours.slots[index]]
            share = share_of(photon.power * (neighbours.weights[index] / mean(photon.power)), whole)
            group, which = scene.lamps.lamps[photon.lamp].group, _pass_from_vertex(path, ray, False)
            _sort(scene, path, light * share, group, which, photon.rays & DISPERSED != 0)


@LIGHT_PASSES.kernel
def record_background(scene: KernelScene, path: Path, share: float, target: Vec3) -> None:
    """The path has come to a hole in a transparent film, at a point that shows the background."""
    camera, rows, kept = scene.camera, scene.light_rows, path.throughput * path.tint * share
    _add_rgb(scene, path, rows.of_pass[MATTE_PASS], to_rgb(path.wavelengths, kept))
    shift = Vec3(0.0, 0.0, 1.0)
    if path.bounces and camera.projection == Projection.FLAT:
        seen, frame = on_film(camera, Vec3(0.0), target), camera.window
        place = Vec3(seen.x, seen.y, 0.0) / maximum(
            seen.z, 1e-20
        )  # what lies behind goes to the frame's edge
        low = (Vec3(frame.x, frame.z, 0.0) - camera.corner) / camera.pixel + 0.5
        high = (Vec3(frame.y, frame.w, 0.0) - camera.corner) / camera.pixel - 0.5
        place = minimum(maximum(place, low), high) - 0.5
        shift = Vec3(
            place.x - to_float(path.pixel % camera.width), place.y - to_float(path.pixel // camera.width), 1.0
        )
    _add_rgb(scene, path, rows.of_pass[SHIFT_PASS], shift * mean(kept))
