"""The camera and the film's buffers, as the host lays them out."""

from enum import IntEnum
from typing import Annotated

from ...device import Float4, Float8, Record, Table, Vec3
from ..maths import Axes


class Projection(IntEnum):
    """Of a panorama. The comments give its `parameters`."""

    FLAT = 0
    EQUIRECTANGULAR = 1  # the least and the most longitude, and the same of latitude
    CENTRAL_CYLINDRICAL = 2  # the same, with heights for latitudes
    EQUIANGULAR_CUBEMAP_FACE = 3
    MIRRORBALL = 4
    # The field of view, the sensor's width and height, and five terms of the angle from the radius on it.
    FISHEYE_LENS_POLYNOMIAL = 5
    FISHEYE_EQUISOLID = 6  # the first three of those, and the focal length


class Camera(Record):
    position: Vec3
    axes: Axes  # right, up, forward
    window: Float4  # the whole frame's left, right, bottom and top, at depth one
    corner: Vec3  # of the first pixel, in the camera's space at depth one
    pixel: Vec3  # its width and height there
    is_orthographic: bool
    projection: Projection  # unless it is FLAT, `corner` and `pixel` are in shares of the frame
    parameters: Float8
    near: float
    far: float
    focus: float
    aperture: Vec3  # half its width and height
    blades: int
    blade_turn: float
    filter_offsets: Table[float]  # the pixel filter's inverse distribution
    filter_reach: float
    filter_weights: Table[float]  # its density, from the centre out to its reach
    # For each step of `filter_offsets`, the shares of the pixel before, its own and the one after: sharing.py
    filter_shares: Table[float]
    pixel_side: float  # a pixel's side at depth one
    width: int
    height: int
    first_pixel: int  # numbers the pixels of a border as in the whole frame
    frame_width: int


class Offer(Record):
    """A pixel's latest sample, which its neighbours may share."""

    pixel: int
    samples: int  # that the pixel has with this one
    x_index: int  # these two are where `Camera.filter_shares` has the pixel's own share, on each axis
    y_index: int
    peak: float  # its brightest channel
    limit: float  # above which it may be a firefly


class Sharing(Record):
    """The film's buffers for sharing.py."""

    offers: Table[Offer]  # [pixel & ring_mask]
    offered: Table[Float4]  # [pixel & ring_mask, row]: their light
    ring_mask: int
    usual: Table[Float4]  # [pixel, row]: the mean of what it has offered so far
    # The first row has the undispersed RGB. The numbers of the others are 0 if they are absent.
    rows: int  # 0 if samples are not shared
    fire_row: int  # the colour that dispersion adds to that
    detail_row: int  # the caustics in the first, and alpha
    detail_fire_row: int  # the colour that dispersion adds to those
    # [pixel]: the mean of its unweighted gains, in the channel (row + column) % 3. A tile so has all three.
    gains: Table[float]
    gain_weights: Table[float]  # [tile]: how much of a gain its pixels take
    tile_columns: int


class Film(Record):
    means: Table[Float4]  # [pixel]: RGBA, the running mean of its eye paths
    aovs: Table[Float4]  # [pixel, row]: see aovs.py
    outliers: Table[Float4]  # [pixel, row]: see outliers.py
    has_outliers: bool  # whether it keeps those
    stopped_at: Table[int]  # [pixel]: the samples at which adaptive sampling stopped it; or 0
    sharing: Sharing
    subpixels: Table[Float4]  # [pixel, subpixel, row]: see subpixels.py
    has_subpixels: bool
    # [pixel, subpixel if any]: sums of `Tally.cast` below the outlier limit, and of its squared length.
    caustics: Table[Float4]
    has_caustics: bool


# The passes that eye paths fill, beside the light groups. After the first two come the direct and the
# indirect light of each kind of bounced ray, in the order of their bits.
EMISSION_PASS, ENVIRONMENT_PASS, FIRST_SCATTERED_PASS = 0, 1, 2
DISPERSED_PASS, MATTE_PASS, SHIFT_PASS, LIGHT_PASS_COUNT = 10, 11, 12, 13


class LightRows(Record):
    """The film's sums for light passes and light groups: see light_passes.py. A row is NONE if unwanted."""

    sums: Table[Vec3]  # [pixel, row]
    count: int
    of_pass: Annotated[Table[int], LIGHT_PASS_COUNT]
    of_group: Table[int]
    in_splats: Table[int]  # [row]: its row of `Photons.splats`; NONE if splats bring it nothing


class DataRows(Record):
    """The film's sums for the passes of integrators/data.py. A row is NONE if unwanted."""

    sums: Table[Float4]  # [pixel, row]. Row 0 has the samples, their coverage and their roughness
    count: int
    colours: Annotated[Table[int], 3]  # the rows of the diffuse, glossy and transmission colours
    outputs: int  # of each material's `aov_program`
    of_output: Table[int]
    is_first_only: Table[bool]  # [output]: it is that of the first sample, and not a mean
    world_program: int
    # The first row of the Cryptomatte of objects, of materials, of assets, and of objects behind glass.
    mattes: Annotated[Table[int], 4]
    matte_rows: int  # of each, with two pairs of an id and a coverage in a row
    object_ids: Table[Float4]  # [owner]: its own, and its asset's
    material_ids: Table[float]
