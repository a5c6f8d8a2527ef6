"""Follows single rays for a diagram. At glass a ray splits in two, so that nothing is left to chance."""

from ..device import Record, Table, Vec3, entry, inlined
from .bsdf import Bounce, Bsdf
from .layout import DIFFUSE_RAY, SHADOW_RAY, LobeKind, Stage
from .maths import FAR, dot
from .media import Interface, find_media
from .mist import attenuation
from .optics import fresnel, reflect, refract, schlick
from .path import Path, follow, start_path
from .sampler import start_sampler
from .shadow import arrive
from .surface import Surface, locate
from .traverse import Hit, nearest_hit

BRANCHES = 3  # reflected, refracted and straight on


class Stroke(Record):
    """A ray's flight. Its energy is that of the path's own lane."""

    path: Path
    length: float
    energy: float  # at its start; 0 for none
    end_energy: float


@entry
def start_strokes(stage: Stage, strokes: Table[Stroke], count: int) -> None:
    """The paths must have their origins, directions, colours and lanes."""
    for index in range(count):
        path, lane = strokes[index].path, strokes[index].path.lane
        start_sampler(path.sampler, stage.sobol, 0, index, 0)
        start_path(stage, path, path.origin, path.direction, DIFFUSE_RAY)
        find_media(stage, path.origin, path.media)
        path.lane, strokes[index].energy = lane, 1.0


@inlined
def _branch(
    parent: Stroke, surface: Surface, interface: Interface, direction: Vec3, share: float, child: Stroke
) -> None:
    if share > 0.0:
        child.path = parent.path
        follow(
            child.path, surface, interface, Bounce(direction, parent.path.weight, 0.0, DIFFUSE_RAY, 0), 0.0
        )
        child.energy += parent.end_energy * share


@entry
def advance_strokes(stage: Stage, strokes: Table[Stroke], children: Table[Stroke], count: int) -> None:
    """Find where each ends, and its BRANCHES children. Casters count as smooth, and all else stops it."""
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    for index in range(count):
        stroke = strokes[index]
        path, lane = stroke.path, stroke.path.lane
        found = nearest_hit(stage.geometry, path.origin, path.direction, FAR, SHADOW_RAY, hit)
        stroke.length = hit.distance
        stroke.end_energy = stroke.energy * attenuation(stage, path.colours, path.media, hit.distance)[lane]
        if not found:
            continue
        locate(stage.geometry, hit, path.direction, surface)
        arrive(stage, path, path.media, path.direction, DIFFUSE_RAY, surface, interface, bsdf)
        for number in range(bsdf.count):
            lobe, first = bsdf.lobes[number], BRANCHES * index
            cos, mirrored = dot(bsdf.to_eye, lobe.normal), reflect(bsdf.to_eye, lobe.normal)
            if lobe.kind == LobeKind.CLEAR or lobe.kind == LobeKind.PANE:
                _branch(stroke, surface, interface, path.direction, lobe.colour[lane], children[first + 2])
            elif lobe.casts and lobe.kind == LobeKind.METAL:
                _branch(
                    stroke,
                    surface,
                    interface,
                    mirrored,
                    schlick(cos, lobe.colour, lobe.second)[lane],
                    children[first],
                )
            elif lobe.casts:
                reflected, bent = fresnel(cos, lobe.eta), refract(bsdf.to_eye, lobe.normal, lobe.eta)
                _branch(stroke, surface, interface, mirrored, reflected * lobe.second[lane], children[first])
                _branch(
                    stroke,
                    surface,
                    interface,
                    bent,
                    (1.0 - reflected) * lobe.colour[lane],
                    children[first + 1],
                )
