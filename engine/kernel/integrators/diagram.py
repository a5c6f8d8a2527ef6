"""Follows single rays for a diagram. At glass a ray splits in two, so that nothing is left to chance."""

from ...device import Record, Table, Vec3, entry, inlined
from ..geometry.records import Hit
from ..geometry.surface import Surface, surface_at_hit
from ..geometry.traverse import nearest_hit
from ..materials.optics import fresnel, reflect, refract, schlick
from ..materials.records import STRAIGHT, Bsdf, BsdfSample, LobeKind
from ..maths import FAR, dot
from ..media.stack import Interface, find_stack
from ..rays import CAMERA_RAY, DIFFUSE_RAY, SHADOW_RAY
from ..sampler import start_sampler
from ..scene import KernelScene
from .hit import shade_hit
from .path import Path, follow_sample, start_path
from .transmittance import attenuation

BRANCHES = 3  # reflected, refracted and straight on


class Stroke(Record):
    """A ray's flight. Its energy is that of the path's hero wavelength."""

    path: Path
    length: float
    energy: float  # at its start; 0 for none
    end_energy: float


@entry
def start_strokes(scene: KernelScene, strokes: Table[Stroke], count: int, ray: int) -> None:
    """The paths must have origins, directions, and heroes that count through all the sets of wavelengths.

    `ray` is their first kind.
    """
    for index in range(count):
        path, hero = strokes[index].path, strokes[index].path.hero
        path.wavelengths = scene.wavelengths[hero // 8]
        start_sampler(path.sampler, scene.sobol, 0, index, 0)
        start_path(scene, path, path.origin, path.direction, ray)
        find_stack(scene, path.origin, path.stack)
        path.hero, strokes[index].energy = hero % 8, 1.0


@inlined
def _branch(
    parent: Stroke,
    surface: Surface,
    interface: Interface,
    direction: Vec3,
    ray: int,
    share: float,
    child: Stroke,
) -> None:
    if share > 0.0:
        child.path = parent.path
        follow_sample(
            child.path,
            surface,
            interface,
            BsdfSample(direction, parent.path.throughput, 0.0, ray, 0),
            0.0,
        )
        child.energy += parent.end_energy * share


@entry
def advance_strokes(scene: KernelScene, strokes: Table[Stroke], children: Table[Stroke], count: int) -> None:
    """Find where each ends, and its BRANCHES children. Casters count as smooth, and all else stops it."""
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    for index in range(count):
        stroke = strokes[index]
        path, hero = stroke.path, stroke.path.hero
        kind = CAMERA_RAY if path.ray == CAMERA_RAY else SHADOW_RAY
        found = nearest_hit(scene.geometry, path.origin, path.direction, FAR, kind, hit)
        stroke.length = hit.distance
        stroke.end_energy = (
            stroke.energy
            * attenuation(scene, path, path.stack, path.origin, path.direction, hit.distance)[hero]
        )
        if not found:
            continue
        surface_at_hit(scene.geometry, hit, path.direction, surface)
        shade_hit(scene, path, path.stack, path.direction, path.ray, surface, interface, bsdf)
        for number in range(bsdf.count):
            lobe, first = bsdf.lobes[number], BRANCHES * index
            cos, mirrored = dot(bsdf.to_eye, lobe.normal), reflect(bsdf.to_eye, lobe.normal)
            if lobe.kind == LobeKind.CLEAR or lobe.kind == LobeKind.PANE:
                _branch(
                    stroke,
                    surface,
                    interface,
                    path.direction,
                    STRAIGHT,
                    lobe.colour[hero],
                    children[first + 2],
                )
            elif lobe.casts and (lobe.kind == LobeKind.METAL or lobe.kind == LobeKind.BRUSHED_METAL):
                _branch(
                    stroke,
                    surface,
                    interface,
                    mirrored,
                    DIFFUSE_RAY,
                    schlick(cos, lobe.colour, lobe.second)[hero],
                    children[first],
                )
            elif lobe.casts:
                reflected, bent = fresnel(cos, lobe.eta), refract(bsdf.to_eye, lobe.normal, lobe.eta)
                _branch(
                    stroke,
                    surface,
                    interface,
                    mirrored,
                    DIFFUSE_RAY,
                    reflected * lobe.second[hero],
                    children[first],
                )
                _branch(
                    stroke,
                    surface,
                    interface,
                    bent,
                    DIFFUSE_RAY,
                    (1.0 - reflected) * lobe.colour[hero],
                    children[first + 1],
                )
