"""Node trees as kernels read them: straight runs of steps on registers of four floats.

A number fills all four lanes. An operand is a register, or the complement of a constant's index.
"""

from enum import IntEnum
from typing import Annotated

from ...device import Float4, Record, Room, Short, Table

REGISTERS = Room(16, 128)  # a program of noise, ramps and a bump takes under ten
BRICK = 8
# The counts in `Path.depths`, and the bits of each. The last is 1 after a smooth lobe.
DIFFUSE_DEPTH, GLOSSY_DEPTH, TRANSMISSION_DEPTH, TRANSPARENT_DEPTH, IS_SINGULAR = range(5)
DEPTH_BITS = 15


class Op(IntEnum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3  # 0 where b is
    FMA = 4
    MINIMUM = 5
    MAXIMUM = 6
    CHOOSE = 7  # b where a is above 0, else c
    FLOOR = 8
    SQRT = 9
    DOT = 10  # of three lanes
    SHUFFLE = 11  # detail: an octal digit for each lane, the first lowest, that picks from a and b

    POWER = 12  # these five have the detail of how many lanes differ: 1 or 3
    LOGARITHM = 13
    EXPONENTIAL = 14
    SINE = 15
    ARCTAN2 = 16

    CURVE = 17  # details: image, Interpolation. Each lane looks up its own channel, from 0 to 1
    IMAGE = 18  # details: image, Interpolation, Extension
    WHITE_NOISE = 19  # detail: dimensions
    PERLIN = 20  # detail: dimensions
    FBM = 21  # details: dimensions, and whether it is normalised. b is as `fbm` takes it
    BRICK_NOISE = 22  # of the column and the row in a
    VORONOI = 23  # see voronoi.py

    POSITION = 24
    NORMAL = 25  # both normals face the ray
    TRUE_NORMAL = 26
    TO_EYE = 27
    TANGENT = 28  # detail: 1 or 2, for the two that are square to the true normal
    BARYCENTRIC = 29
    RAY = 30  # its bounces, its length, whether it met a back, and a pixel's width there
    IS_RAY = 31  # detail: the kinds
    DEPTH = 32  # detail: which count of `Path.depths`
    IN_CAMERA = 33
    FROM_CAMERA = 34
    IN_WINDOW = 35
    LOCATION = 36
    TO_OBJECT = 37  # these two turn a vector; with a detail of 1, a normal
    TO_WORLD = 38
    ATTRIBUTE = 39  # details: its number; 0, or the tangent along which to take its slope. a if absent
    TRAIT = 40  # an attribute of the whole instance

    GRID = 41  # details: grid, Interpolation. a is the place in voxels. From here on they are rare
    GABOR = 42  # see gabor.py
    OCCLUSION = 43  # details: rays, and whether only its own object counts. a is the normal, and b the reach
    BEVEL = 44  # detail: probes. a is the radius
    CORNER = 45  # detail: which corner of the triangle
    STRAND = 46  # the tangent of hair, and in the last lane 1 on hair


# In place of an Op, and never in an expression: if a is zero, so are the results of the next steps, which are
# not run. Its detail is their count. See build/guards.py.
SKIP = -1


class Interpolation(IntEnum):
    """By the number of texels along each side."""

    CLOSEST = 1
    LINEAR = 2
    CUBIC = 4


class Extension(IntEnum):
    REPEAT = 0
    EXTEND = 1
    CLIP = 2
    MIRROR = 3


class Step(Record):
    op: Op
    target: int
    operands: Annotated[Table[int], 3]
    details: Annotated[Table[int], 3]


class Program(Record):
    first_step: int
    steps: int
    first_output: int


class Image(Record):
    """RGBA, with the bottom row first, in one of the two tables."""

    bytes: Table[int]
    floats: Table[Float4]
    is_float: bool
    width: int
    height: int


class Grid(Record):
    """Sparse voxels, in bricks of BRICK a side. A voxel's value is its integer times its brick's scale."""

    numbers: Table[int]  # [x, y, z]: of the brick at each place; NONE where all is zero
    voxels: Table[Short]  # [brick, x, y, z, channel]
    scales: Table[float]
    sides: Annotated[Table[int], 3]  # in bricks
    channels: int  # 1 or 3


class Programs(Record):
    programs: Table[Program]
    steps: Table[Step]
    outputs: Table[int]  # operands
    constants: Table[Float4]
    images: Table[Image]
    grids: Table[Grid]
    gradients: Table[Float4]  # of Perlin noise
