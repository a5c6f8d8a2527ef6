"""How much light gets along a straight line: through mist, alpha and thin panes, but not through
glass that bends it. That light arrives as a caustic."""

from ..device import Float8, Vec3, inlined, kernel, largest
from .bsdf import Bsdf
from .layout import CAMERA_RAY, HELD_OUT, LobeKind, Stage
from .material import shade
from .media import MAX_CROSSINGS, Interface, Media, meet
from .mist import attenuation
from .path import Path
from .surface import Surface, leave, locate
from .traverse import Hit, any_hit, is_opaque, nearest_hit


@kernel
def arrive(
    stage: Stage,
    path: Path,
    media: Media,
    direction: Vec3,
    ray: int,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
) -> None:
    """Find the interface and the lobes for a ray that has come to a located surface."""
    meet(stage, path.colours, path.lane, media, surface, interface)
    if ray == CAMERA_RAY and not surface.is_front:
        interface.is_void |= stage.materials[surface.part.material].one_sided
    surface.ray, surface.bounces = ray, path.bounces
    shade(stage, path.colours, surface, interface, -direction, bsdf)
    if ray == CAMERA_RAY and surface.visible & HELD_OUT and not interface.is_void:
        bsdf.count, bsdf.holdout = 0, 1.0


@kernel
def walk(
    stage: Stage, path: Path, media: Media, origin: Vec3, direction: Vec3, reach: float, ray: int
) -> Float8:
    """The transmittance along a line, surface by surface."""
    hit, surface, interface, bsdf = Hit(), Surface(), Interface(), Bsdf()
    kept, here = Float8(1.0), Interface()
    here.beyond = media
    for _ in range(MAX_CROSSINGS):
        path.effort += 1
        found = nearest_hit(stage.geometry, origin, direction, reach, ray, hit)
        kept *= attenuation(stage, path.colours, here.beyond, hit.distance)
        if not found:
            return kept
        if is_opaque(stage, hit):
            break
        locate(stage.geometry, hit, direction, surface)
        arrive(stage, path, here.beyond, direction, ray, surface, interface, bsdf)
        clear = Float8(0.0)
        for index in range(bsdf.count):
            if bsdf.lobes[index].kind == LobeKind.CLEAR:
                clear += bsdf.lobes[index].colour
        kept *= clear
        if largest(kept) == 0.0:
            break
        if surface.part.body:
            here.beyond = interface.beyond
        origin, reach = leave(surface, direction), reach - hit.distance
    return Float8(0.0)


@inlined
def transmittance(
    stage: Stage, path: Path, media: Media, origin: Vec3, direction: Vec3, reach: float, ray: int
) -> Float8:
    """At the path's wavelengths, from a point in `media`."""
    hit, path.effort = Hit(), path.effort + 1
    if media.count and not media.solid:  # in a body of mist, whose surface is most likely on the way
        return walk(stage, path, media, origin, direction, reach, ray)
    if not any_hit(stage.geometry, origin, direction, reach, ray, hit):
        return Float8(1.0) if media.is_clear else attenuation(stage, path.colours, media, reach)
    if is_opaque(stage, hit):
        return Float8(0.0)
    return walk(stage, path, media, origin, direction, reach, ray)
