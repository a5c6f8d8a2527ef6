"""How fast a surface's normal turns, for the ray cones of integrators/ray_cone.py."""

from ...device import copysign, inlined, sqrt
from ..maths import NONE, apply_transposed, cross, dot
from .records import Geometry
from .surface import Surface
from .triangles import corner_of


@inlined
def curvature_at(geometry: Geometry, surface: Surface) -> tuple[float, float]:
    """The mean curvature, positive where it bulges towards the ray; and of a flat face, one over its size."""
    instance, location = geometry.instances[surface.instance], surface.location
    upwards, per_metre = apply_transposed(instance.to_world, surface.normal), 1.0 / sqrt(location.stretch)
    if location.face == NONE:
        return copysign(per_metre, dot(location.place, upwards)), 0.0
    shape = geometry.shapes[instance.shape]
    pack, lane, rows = shape.packs[location.face >> 3], location.face & 7, shape.faces[location.face].normals
    corner = corner_of(pack, lane, 0)
    first, second = corner_of(pack, lane, 1) - corner, corner_of(pack, lane, 2) - corner
    span = cross(first, second)
    per_area = 1.0 / sqrt(dot(span, span))
    if rows[0] == NONE:
        return 0.0, sqrt(per_area) * per_metre
    # Half the rate at which the triangle grows, if its corners move out along their normals.
    normal = shape.normals[rows[0]]
    growth = cross(shape.normals[rows[1]] - normal, second) + cross(first, shape.normals[rows[2]] - normal)
    return dot(growth, span * per_area) * per_area * copysign(0.5 * per_metre, dot(normal, upwards)), 0.0
