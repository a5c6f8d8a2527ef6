"""Moves pieces that lie one after another in some tables into the world's space, as one mesh."""

from ...device import Record, Table, Vec3, entry, inlined
from ..maths import NONE, Axes, apply, dot, normalize
from .triangles import Soup


class Joint(Record):
    """A piece. Its rows of each table end where the next joint's begin."""

    to_world: Axes
    for_normals: Axes
    position: Vec3
    first_point: int
    first_normal: int
    first_triangle: int
    first_part: int
    is_mirrored: bool  # then its triangles are turned over


@inlined
def _renumber(corners: Table[int], triangle: int, first: int, is_mirrored: bool) -> None:
    a, b, c = corners[3 * triangle], corners[3 * triangle + 1], corners[3 * triangle + 2]
    if a != NONE:
        corners[3 * triangle], corners[3 * triangle + 1] = first + (c if is_mirrored else a), first + b
        corners[3 * triangle + 2] = first + (a if is_mirrored else c)


@entry
def join_pieces(soup: Soup, normals: Table[Vec3], joints: Table[Joint], start: int, stop: int) -> None:
    for index in range(start, stop):
        joint, after = joints[index], joints[index + 1]
        for row in range(joint.first_point, after.first_point):
            soup.points[row] = apply(joint.to_world, soup.points[row]) + joint.position
        for row in range(joint.first_normal, after.first_normal):
            normal = apply(joint.for_normals, normals[row])
            normals[row] = normalize(normal) if dot(normal, normal) > 0.0 else normal
        for triangle in range(joint.first_triangle, after.first_triangle):
            _renumber(soup.corners, triangle, joint.first_point, joint.is_mirrored)
            _renumber(soup.normal_indices, triangle, joint.first_normal, joint.is_mirrored)
            soup.parts[triangle] += joint.first_part
