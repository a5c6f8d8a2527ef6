"""Casters that lie exactly on one another, such as two panes that overlap or a mirror with doubled faces.

A ray meets only one of them, but light paths would start on each, and so multiply the caustic. Here one copy
owns each point: the one that a short ray along the normal finds. Light paths start only on the owner, and eye
paths take its emission density for their MIS weights. It costs a ray, so it is done in the pilot, and
afterwards only if the pilot found an overlap.
"""

from ...device import Vec3, aside, assign, copysign, fma, inlined
from ..geometry.records import Geometry, Hit
from ..geometry.surface import Location, Surface, surface_at_hit
from ..geometry.traverse import nearest_hit
from ..maths import NONE, dot
from ..rays import BODY_RAY
from ..scene import KernelScene


@aside
def _locate(geometry: Geometry, hit: Hit, location: Location) -> None:
    """Apart from the probe, so that a GPU's stack never holds this surface under a traversal's."""
    owner = Surface()
    surface_at_hit(geometry, hit, Vec3(0.0), owner)
    assign(location, owner.location)


@aside
def is_hidden_copy(geometry: Geometry, surface: Surface, start: Location) -> bool:
    """Whether another face owns the point. If so, `start` is given the point's location on that face."""
    hit = Hit()
    # The probe must come from the same side, whichever side the path is on.
    down = surface.normal * copysign(1.0, dot(surface.normal, Vec3(0.31, 0.53, -0.79)))
    height = surface.offset + 1e-20  # the offset is zero on a plane through the origin
    if not nearest_hit(geometry, fma(down, -height, surface.position), down, 2.0 * height, BODY_RAY, hit):
        return False
    if hit.instance == surface.instance and hit.face == surface.location.face:
        return False
    _locate(geometry, hit, start)
    return True


@inlined
def find_start(scene: KernelScene, surface: Surface, start: Location) -> None:
    """Where a light path would start from this point. It may be on another mesh than the surface's own."""
    assign(start, surface.location)
    if scene.photons.has_overlaps and start.patch != NONE:
        is_hidden_copy(scene.geometry, surface, start)
