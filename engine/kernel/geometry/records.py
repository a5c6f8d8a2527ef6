"""The geometry as the host lays it out: a two-level BVH of instances and their triangles."""

from typing import Annotated

from ...device import Float4, Float8, Record, Table, Vec3
from ..maths import Axes

DONE = -(1 << 31)  # in place of a node's child: there is nothing more to visit


class BvhNode(Record):
    """Eight children and their boxes. A child is a node's index, or the complement (~) of a leaf's.

    An unused lane has an empty box and the child DONE. A ray that is infinite or NaN may pass any box test,
    and then ends its traversal there.
    """

    planes: Annotated[Table[Float8], 6]  # low x, high x, low y, ...
    children: Annotated[Table[int], 8]


class TrianglePack(Record):
    """The eight triangles of a leaf. Unused lanes are NaN."""

    corners: Annotated[Table[Float8], 9]  # first corner's x, y, z, second's, third's


class Face(Record):
    """What shading needs of the triangle in lane `index % 8` of pack `index // 8`."""

    normals: Annotated[Table[int], 3]  # NONE when flat
    part: int  # counted from the instance's first


class Attribute(Record):
    values: Table[Float4]  # one for each of a shape's normals
    is_present: bool


class Shape(Record):
    """A mesh in its own space, with its bottom-level BVH."""

    nodes: Table[BvhNode]
    packs: Table[TrianglePack]
    faces: Table[Face]
    normals: Table[Vec3]
    attributes: Table[Attribute]  # as the programs number them
    # Hair has these in the place of packs, faces and normals, and an attribute for each: see strands.py.
    points: Table[Float4]
    rest_areas: Table[float]  # [face]: of a mesh that deforms, as the lamps and the emission guide know them


class Instance(Record):
    """One placed copy of a shape: a leaf of the top-level BVH."""

    to_object: Axes
    position: Vec3
    shape: int  # NONE for the unit sphere
    visible: int  # the kinds of ray that see it: see rays.py
    first_part: int
    first_patch: int  # its first root in the emission guide; NONE unless it casts caustics
    unlit_by: int  # the bits of the light links that leave it out: see `Lamp.light_link`
    group: int  # its light group, for a medium that glows
    caustic_gain: float  # its caustic strength less one: see `caustic_strength`
    to_world: Axes
    volume: float  # of a unit cube of object space


class Part(Record):
    """The faces of one instance that share a material and a body."""

    material: int
    body: int  # 0 if the faces enclose nothing
    lamp: int  # NONE unless they glow
    patch: int  # their root in the emission guide, counted from the instance's first; NONE unless they cast
    owner: int  # their object's number, for Cryptomatte
    index: int  # their object's, for the Object Index AOV
    is_see_through: bool  # whether a shadow ray might get through
    is_hollow: bool  # its body lies in front of it, as round a bubble


class Geometry(Record):
    nodes: Table[BvhNode]  # the top-level BVH, whose leaves are instances
    instances: Table[Instance]
    shapes: Table[Shape]
    parts: Table[Part]
    # [instance, trait]: values that programs read of a whole instance, such as its colour.
    traits: Table[Float4]
    trait_count: int
    is_flat: bool  # the only instance is one mesh in world space, so the top level is skipped


class Hit(Record):
    # Barycentric coordinates. On a sphere, the point in its own space. On a strand, the share along its
    # segment, and the distance from its axis in radii, from -1 to 1.
    place: Vec3
    distance: float  # the ray's t_max, if it met nothing
    instance: int
    face: int  # on a strand, the first point of its segment
