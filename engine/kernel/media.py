"""Which bodies a ray is inside, and so which indices meet at a surface.

A ray keeps a list of the bodies that it has entered. Where they overlap, the higher priority wins,
then the smaller volume, then the lower number: the answer never depends on the way the ray came.
A surface whose crossing does not change the winner is not there (Schmidt and Budge 2002).
"""

from typing import Annotated

from ..device import Record, Table, Vec3, at_most, entry, inlined, kernel, largest
from .layout import BODY_RAY, NONE, Bodies, Body, Stage, Wavelengths
from .maths import FAR, dot
from .spectrum import tabulated
from .surface import Surface, leave, locate
from .traverse import Hit, nearest_hit

MAX_NESTING = 12
MAX_CROSSINGS = 1024


class Media(Record):
    count: int
    solid: int  # the body that sets the index
    mist: int  # the medium that hangs in it
    is_clear: bool  # nothing absorbs or scatters
    bodies: Annotated[Table[int], MAX_NESTING]


class Interface(Record):
    eta: float  # at the path's own wavelength
    is_dispersive: bool
    is_void: bool  # the surface does nothing to light
    beyond: Media  # set only if the surface bounds a body


@kernel
def _beats(scene: Bodies, index: int, other: int) -> bool:
    body, rival = scene.bodies[index], scene.bodies[other]
    lead = scene.media[body.medium].priority - scene.media[rival.medium].priority
    if other == 0 or lead != 0:
        return other == 0 or lead > 0
    return body.volume < rival.volume or (body.volume == rival.volume and index < other)


@kernel
def _holds(outer: Body, inner: Body) -> bool:
    fits = at_most(outer.low, inner.low) & at_most(inner.high, outer.high) == 7
    return fits and inner.volume < outer.volume


@kernel
def _winning_solid(scene: Bodies, media: Media, solid: int) -> int:
    """The winner among `solid` and those on the list."""
    for slot in range(media.count):
        index = media.bodies[slot]
        if scene.bodies[index].is_solid and _beats(scene, index, solid):
            solid = index
    return solid


@kernel
def settle(scene: Bodies, media: Media) -> None:
    """Find the winners. A solid displaces all mist but that which lies wholly inside it."""
    solid, mist = _winning_solid(scene, media, 0), 0
    for slot in range(media.count):
        index = media.bodies[slot]
        body = scene.bodies[index]
        has_room = solid == 0 or _holds(scene.bodies[solid], body)
        if not body.is_solid and has_room and _beats(scene, index, mist):
            mist = index
    media.solid = solid
    media.mist = scene.bodies[mist].medium if mist or solid else scene.world_medium
    media.is_clear = scene.media[media.mist].is_clear and scene.media[scene.bodies[solid].medium].is_clear


@kernel
def _slot_of(scene: Bodies, media: Media, index: int) -> int:
    """Where a body is on the list; or else where a twin of it is; or NONE.

    A ray meets only one of two surfaces that coincide, so it may enter by one copy of a body and leave by
    another. Likewise all sheets of one medium bound the same water.
    """
    body, twin = scene.bodies[index], NONE
    for slot in range(media.count):
        if media.bodies[slot] == index:
            return slot
        other = scene.bodies[media.bodies[slot]]
        is_copy = body.volume == other.volume and largest(abs(body.low - other.low)) == 0.0
        is_alike = body.medium == other.medium or is_copy
        if is_alike and body.is_sheet == other.is_sheet and body.is_solid == other.is_solid:
            twin = slot
    return twin


@kernel
def _remove(scene: Bodies, media: Media, index: int) -> bool:
    """Take a body off the list, if it is there."""
    slot = _slot_of(scene, media, index)
    if slot != NONE:
        media.count -= 1
        media.bodies[slot] = media.bodies[media.count]
    return slot != NONE


@kernel
def _insert(media: Media, index: int) -> None:
    if media.count < MAX_NESTING:
        media.bodies[media.count] = index
        media.count += 1


@kernel
def _close_gap(stage: Stage, surface: Surface, beyond: Media) -> None:
    """If another solid faces the one being left across a hair of air, enter it in the same step."""
    scene, hit, other = stage.bodies, Hit(), Surface()
    hair, outwards = scene.bodies[surface.part.body].hair, -surface.normal
    reach = 2.0 * (hair + scene.widest_hair)
    if not nearest_hit(stage.geometry, leave(surface, outwards), outwards, reach, BODY_RAY, hit):
        return
    locate(stage.geometry, hit, outwards, other)
    body = scene.bodies[other.part.body]
    faces_it = other.is_front and dot(other.normal, surface.normal) > 0.9
    if body.is_solid and faces_it and hit.distance <= 2.0 * (hair + body.hair):
        _insert(beyond, other.part.body)
        surface.thickness = hit.distance + other.offset


@kernel
def _cross(
    stage: Stage, colours: Wavelengths, lane: int, media: Media, surface: Surface, interface: Interface
) -> None:
    interface.beyond = media
    scene, index, beyond = stage.bodies, surface.part.body, interface.beyond
    body = scene.bodies[index]
    if body.is_sheet or not surface.is_front:
        _remove(scene, beyond, index)
    # The surface says which side the ray is on, even if it came round the edge of a sheet.
    solid = _winning_solid(scene, beyond, index if body.is_solid and not surface.is_front else 0)
    if surface.is_front:
        _insert(beyond, index)
    elif body.has_neighbours and solid == index:
        _close_gap(stage, surface, beyond)
    settle(scene, beyond)
    if solid == beyond.solid:
        interface.is_void |= stage.materials[surface.part.material].is_all_glass
        return
    near = scene.media[scene.bodies[solid].medium]
    far = scene.media[scene.bodies[beyond.solid].medium]
    eta = tabulated(stage, colours, far.index)[lane] / tabulated(stage, colours, near.index)[lane]
    interface.eta = eta if abs(eta - 1.0) > 1e-5 else 1.0
    interface.is_dispersive = near.index != far.index and (near.is_dispersive or far.is_dispersive)


@inlined
def meet(
    stage: Stage, colours: Wavelengths, lane: int, media: Media, surface: Surface, interface: Interface
) -> None:
    """Describe the interface that a ray in `media` has come to."""
    interface.eta, interface.is_dispersive = 1.0, False
    interface.is_void = stage.materials[surface.part.material].is_void
    if surface.part.body:
        _cross(stage, colours, lane, media, surface, interface)


@kernel
def _probe(stage: Stage, point: Vec3, media: Media) -> None:
    """List the bodies that a ray going up leaves without having entered."""
    scene, entered, hit, surface = stage.bodies, Media(), Hit(), Surface()
    up, is_covered = Vec3(0.0137, 0.0211, 0.9996835), False  # askew, to miss modelled edges
    entered.count = 0
    for _ in range(MAX_CROSSINGS):
        if not nearest_hit(stage.geometry, point, up, FAR, BODY_RAY, hit):
            return
        locate(stage.geometry, hit, up, surface)
        index, point = surface.part.body, leave(surface, up)
        if index == 0:
            is_covered = True  # a cellar is not under the water of the pool above it
        elif surface.is_front:
            _insert(entered, index)
        elif not _remove(scene, entered, index) and not (is_covered and scene.bodies[index].is_sheet):
            _insert(media, index)


@inlined
def find_media(stage: Stage, point: Vec3, media: Media) -> None:
    """The media at a point where a path starts."""
    media.count = 0
    if at_most(stage.bodies.low, point) & at_most(point, stage.bodies.high) == 7:
        _probe(stage, point, media)
    settle(stage.bodies, media)


@entry
def list_bodies_at(stage: Stage, points: Table[Vec3], found: Table[int], start: int, stop: int) -> None:
    """For each point, a row of MAX_NESTING bodies that hold it, padded with NONE."""
    media = Media()
    for index in range(start, stop):
        find_media(stage, points[index], media)
        for slot in range(MAX_NESTING):
            found[index * MAX_NESTING + slot] = media.bodies[slot] if slot < media.count else NONE
