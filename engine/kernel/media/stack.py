"""Nested dielectrics: the medium stack of the bodies that a ray is inside, and so the indices at a surface.

Where bodies overlap, the higher priority wins, then the smaller volume, then the lower number, so the
answer never depends on the way the ray came. A surface whose crossing does not change the winner is a false
intersection (Schmidt and Budge 2002).
"""

from typing import Annotated

from ...device import Record, Short, Table, Vec3, at_most, entry, inlined, kernel, largest, stage
from ..geometry.records import Hit
from ..geometry.surface import Surface, offset_origin, surface_at_hit
from ..geometry.traverse import nearest_hit
from ..maths import FAR, NONE, dot
from ..rays import BODY_RAY
from ..scene import KernelScene, tabulated_spectrum
from ..spectrum import Wavelengths
from .records import Body, Volumes

MAX_NESTING = 12  # bodies on a stack. A bubble in ice in a drink in a glass in mist is five
MAX_CROSSINGS = 1024  # surfaces that one straight ray goes through, which bounds its time in foliage


class MediumStack(Record):
    solid: int  # the body that sets the index
    mist: int  # the medium that hangs in it
    instance: int  # of that mist, or else of the solid; NONE for the world
    count: Short
    fields: Short  # a bit for each of `bodies` whose medium has a program. Those add to the others
    is_clear: bool  # nothing absorbs, scatters or glows
    bodies: Annotated[Table[int], MAX_NESTING]


class Interface(Record):
    eta: float  # the far index over the near one, at the hero wavelength
    is_dispersive: bool
    is_void: bool  # the surface does nothing to light
    far_stack: MediumStack  # set only if the surface bounds a body


@kernel
def _beats(volumes: Volumes, index: int, other: int) -> bool:
    body, rival = volumes.bodies[index], volumes.bodies[other]
    lead = volumes.media[body.medium].priority - volumes.media[rival.medium].priority
    if other == 0 or lead != 0:
        return other == 0 or lead > 0
    return body.volume < rival.volume or (body.volume == rival.volume and index < other)


@kernel
def _holds(outer: Body, inner: Body) -> bool:
    fits = at_most(outer.low, inner.low) & at_most(inner.high, outer.high) == 7
    return fits and inner.volume < outer.volume


@kernel
def _winning_solid(volumes: Volumes, stack: MediumStack, solid: int) -> int:
    """The winner among `solid` and those on the list."""
    for slot in range(stack.count):
        index = stack.bodies[slot]
        if volumes.bodies[index].is_solid and _beats(volumes, index, solid):
            solid = index
    return solid


@kernel
def resolve_stack(volumes: Volumes, stack: MediumStack) -> None:
    """Find the winning solid and mist. A solid displaces all mist but that which lies wholly inside it."""
    solid, mist, stack.fields = _winning_solid(volumes, stack, 0), 0, 0
    for slot in range(stack.count):
        index = stack.bodies[slot]
        body = volumes.bodies[index]
        has_room = solid == 0 or _holds(volumes.bodies[solid], body)
        if volumes.media[body.medium].program != NONE:
            stack.fields |= (index == solid if body.is_solid else has_room) << slot
        elif not body.is_solid and has_room and _beats(volumes, index, mist):
            mist = index
    stack.solid, stack.instance = solid, volumes.bodies[mist if mist else solid].instance
    stack.mist = volumes.bodies[mist].medium if mist or solid else volumes.world_medium
    stack.is_clear = stack.fields == 0 and (
        volumes.media[stack.mist].is_clear and volumes.media[volumes.bodies[solid].medium].is_clear
    )


@kernel
def _slot_of(volumes: Volumes, stack: MediumStack, index: int) -> int:
    """Where a body is on the list; or else where a twin of it is; or NONE.

    A ray meets only one of two surfaces that coincide, so it may enter by one copy of a body and leave by
    another. Likewise all sheets of one medium bound the same water.
    """
    body, twin = volumes.bodies[index], NONE
    for slot in range(stack.count):
        if stack.bodies[slot] == index:
            return slot
        other = volumes.bodies[stack.bodies[slot]]
        is_copy = body.volume == other.volume and largest(abs(body.low - other.low)) == 0.0
        is_alike = body.medium == other.medium or is_copy
        if is_alike and body.is_sheet == other.is_sheet and body.is_solid == other.is_solid:
            twin = slot
    return twin


@kernel
def _remove(volumes: Volumes, stack: MediumStack, index: int) -> bool:
    """Take a body off the list, if it is there."""
    slot = _slot_of(volumes, stack, index)
    if slot != NONE:
        stack.count -= 1
        stack.bodies[slot] = stack.bodies[stack.count]
    return slot != NONE


@kernel
def _insert(stack: MediumStack, index: int) -> None:
    if stack.count < MAX_NESTING:
        stack.bodies[stack.count] = index
        stack.count += 1


@stage
def _enter_if_touching(scene: KernelScene, surface: Surface, hit: Hit, far_stack: MediumStack) -> None:
    bodies, other = scene.volumes.bodies, Surface()
    surface_at_hit(scene.geometry, hit, -surface.normal, other)
    body = bodies[other.part.body]
    faces_it = other.is_front and dot(other.normal, surface.normal) > 0.9  # within 25°
    if (
        body.is_solid
        and faces_it
        and hit.distance <= 2.0 * (bodies[surface.part.body].shell_offset + body.shell_offset)
    ):
        _insert(far_stack, other.part.body)
        surface.thickness = hit.distance + other.offset


@kernel
def _close_gap(scene: KernelScene, surface: Surface, far_stack: MediumStack) -> None:
    """If another solid faces the one being left across no more than their shell offsets, enter it at once."""
    volumes, hit, outwards = scene.volumes, Hit(), -surface.normal
    t_max = 2.0 * (volumes.bodies[surface.part.body].shell_offset + volumes.widest_shell_offset)
    if nearest_hit(scene.geometry, offset_origin(surface, outwards), outwards, t_max, BODY_RAY, hit):
        _enter_if_touching(scene, surface, hit, far_stack)


@kernel
def _cross(
    scene: KernelScene,
    wavelengths: Wavelengths,
    hero: int,
    stack: MediumStack,
    surface: Surface,
    interface: Interface,
) -> None:
    """Fill in the stack on the far side of a body's surface, and the ratio of the indices."""
    interface.far_stack = stack
    volumes, index, far_stack = scene.volumes, surface.part.body, interface.far_stack
    body = volumes.bodies[index]
    if body.is_sheet or not surface.is_front:
        _remove(volumes, far_stack, index)
    # The surface says which side the ray is on, even if it came round the edge of a sheet.
    solid = _winning_solid(volumes, far_stack, index if body.is_solid and not surface.is_front else 0)
    if surface.is_front:
        _insert(far_stack, index)
    elif body.has_neighbours and solid == index:
        _close_gap(scene, surface, far_stack)
    resolve_stack(volumes, far_stack)
    if solid == far_stack.solid:
        interface.is_void |= scene.materials[surface.part.material].is_all_glass
        return
    near = volumes.media[volumes.bodies[solid].medium]
    far = volumes.media[volumes.bodies[far_stack.solid].medium]
    eta = (
        tabulated_spectrum(scene, wavelengths, far.index)[hero]
        / tabulated_spectrum(scene, wavelengths, near.index)[hero]
    )
    interface.eta = eta if abs(eta - 1.0) > 1e-5 else 1.0
    interface.is_dispersive = near.index != far.index and (near.is_dispersive or far.is_dispersive)


@inlined
def find_interface(
    scene: KernelScene,
    wavelengths: Wavelengths,
    hero: int,
    stack: MediumStack,
    surface: Surface,
    interface: Interface,
) -> None:
    """Describe the interface that a ray within `stack` has come to."""
    interface.eta, interface.is_dispersive = 1.0, False
    interface.is_void = scene.materials[surface.part.material].is_void
    if surface.part.body:
        _cross(scene, wavelengths, hero, stack, surface, interface)


@kernel
def _probe(scene: KernelScene, point: Vec3, stack: MediumStack) -> None:
    """List the bodies that a ray going up leaves without having entered."""
    volumes, entered, hit, surface = scene.volumes, MediumStack(), Hit(), Surface()
    up, is_covered = Vec3(0.0137, 0.0211, 0.9996835), False  # askew, to miss modelled edges
    entered.count = 0
    for _ in range(MAX_CROSSINGS):
        if not nearest_hit(scene.geometry, point, up, FAR, BODY_RAY, hit):
            return
        surface_at_hit(scene.geometry, hit, up, surface)
        index, point = surface.part.body, offset_origin(surface, up)
        if index == 0:
            is_covered = True  # a cellar is not under the water of the pool above it
        elif surface.is_front:
            _insert(entered, index)
        elif not _remove(volumes, entered, index) and not (is_covered and volumes.bodies[index].is_sheet):
            _insert(stack, index)


@inlined
def find_stack(scene: KernelScene, point: Vec3, stack: MediumStack) -> None:
    """The medium stack at a point where a path starts."""
    stack.count = 0
    if at_most(scene.volumes.low, point) & at_most(point, scene.volumes.high) == 7:
        _probe(scene, point, stack)
    resolve_stack(scene.volumes, stack)


@entry
def list_bodies_at(scene: KernelScene, points: Table[Vec3], found: Table[int], start: int, stop: int) -> None:
    """For each point, a row of MAX_NESTING bodies that hold it, padded with NONE."""
    stack = MediumStack()
    for index in range(start, stop):
        find_stack(scene, points[index], stack)
        for slot in range(MAX_NESTING):
            found[index * MAX_NESTING + slot] = stack.bodies[slot] if slot < stack.count else NONE
