"""The records of light paths: the emission guide, the photons and their statistics."""

from ...device import Float4, Float8, Long, Record, Short, Table, Vec3


class Patch(Record):
    """A node of a caster's tree: a run of its faces, or a box in one face's or a sphere's (u, v)."""

    uv_box: Float4  # least u and v, and their spans
    instance: int
    first_face: int  # into `EmissionGuide.faces`
    faces: int  # 0 on a sphere
    child: int  # the first of its two halves; in a leaf, the complement of the leaf's number


class EmissionGuide(Record):
    """The distribution of light paths' starts: piecewise constant over bins of (lamp group, leaf patch)."""

    patches: Table[Patch]  # the roots first
    leaves: Table[int]  # the patch of each leaf
    leaf_count: int
    faces: Table[int]  # of all casters, root by root
    face_cdf: Table[float]  # of its root's area, up to and with each face
    lamps: Table[int]  # in order of group
    group_starts: Table[int]  # where each starts in `lamps`, and where the last one ends
    group_count: int
    cdf: Table[float]  # [bin]
    lookup: Table[int]  # the first bin to reach into each equal step of the CDF, which spares a binary search
    lookup_size: int
    pdfs_area: Table[float]  # [bin]: per lamp, and per area of the object's own space
    variances: Table[Long]  # [bin]: what its light paths added to the picture's variance
    visits: Table[Long]  # [leaf]: the pilot's eye paths and beam probes that met it
    neighbour_hits: Table[Long]  # [bin]: the probe rays that found it: see probes.py
    view_points: Table[Vec3]  # [pilot pixel]: its first receiver; NaN for none
    view_point_count: int


class Photon(Record):
    power: Float8  # over the cosine at its surface, since BSDF values include that
    position: Vec3
    to_light: Vec3
    normal: Vec3  # on the side that it landed on; zero in mist
    mis_sum: float  # as in `LightPathState`
    bounces: Short  # these two are short so that a photon fits in two cache lines
    rays: Short  # the kinds of eye ray that could retrace its path from here; 0 for an empty slot
    lamp: int
    guide_bin: int  # in which its path started


class BucketRank(Record):
    """Where a photon of one level belongs in the grid: its bucket, and its place within that."""

    bucket: int  # NONE for an empty slot
    rank: int


class Footprint(Record):
    """The mean and covariance of the points at which a pixel's sharp eye paths have merged."""

    middle: Vec3
    squares: Vec3  # their covariances: xx, yy, zz
    products: Vec3  # xy, yz, zx
    count: int
    strays: int  # points too far away to belong. If they outnumber the rest, it starts again from them
    checks: int  # the boundary tests made in it
    has_boundary: bool  # whether any of those found one


BRANCHES, LAMP_SAMPLES = range(2)  # the kinds of count in a `SplittingGrid`


class SplittingGrid(Record):
    """How many samples eye paths take at their first rough surface, for each tile of the picture."""

    counts: Table[int]  # [kind, row, column]
    sums: Table[Long]  # [kind, row, column, variance or cost]: of one such sample, as if it were alone
    rows: int
    columns: int
    fewest_lamp_samples: int  # 2 in a pilot, since their variance is found from how they differ


class Photons(Record):
    """The light paths of one iteration, the grid of their photons, and what is measured of them."""

    paths: int  # 0 in a scene without casters
    first_path: Long  # the index of its first in the random sequence, counted over all iterations
    shuffle: int  # XORed into the paths' indices, so that those which splat or reach a wide level vary
    stored: int  # the first so many paths each have a slot
    slots: Table[Photon]
    buckets: Table[int]  # of the hash grid: where each starts in `items`
    bucket_mask: int
    block_sums: Table[int]  # the photons in each block of buckets, for the prefix sum
    group_sums: Table[int]  # and in each group of blocks
    bucket_ranks: Table[BucketRank]
    items: Table[Float4]  # sorted by bucket: a position, and LEVELS × slot + level
    radius: float  # of level 0, in pixel widths
    eye: Vec3  # these two are the camera's place and `pixel_side`, held still for as long as the grid is used
    pixel_side: float
    mist_level: int  # the narrowest level that is used in mist
    mis_scale: float  # multiplies light paths' pdfs in the MIS weights. It is 1, or huge to test them alone
    splat_stride: int  # one path in so many splats; 0 for none
    is_pilot: bool
    footprints: Table[Footprint]  # [pixel]
    branch_radiances: Table[float]  # [pixel]: what its first branch brought in the last iteration
    splats: Table[Long]  # [pixel, row, RGB]: sums in fixed point, which the threads' order cannot change
    splat_rows: int  # one, or one for each subpixel; and then those of `LightRows.in_splats`
    splat_unit: float  # the integer that stands for a radiance of one there
    # [pixel, subpixel, 4]: the RGB of splats above the outlier limit, and the roots of its lengths.
    splat_outliers: Table[Long]
    has_outliers: bool  # whether it keeps those
    splat_squares: Table[Long]  # [pixel]: of the lengths of splats below that limit, each times SQUARE_SCALE
    has_squares: bool
    has_subpixels: bool  # whether a pixel has four, as in camera/subpixels.py, or one
    has_white_splats: bool  # whether each lands on one pixel: see camera/splats.py
    peaks: Table[Long]  # [float32 exponent]: not zero for that of the brightest splat, and zero above it
    stopped_at: Table[int]  # as in `Film`
    has_overlaps: bool  # whether casters may lie exactly on one another: see overlaps.py
    overlaps: Table[Long]  # counts the light paths that started on a hidden copy
    importance: Table[float]  # [block of pixels]: the weight of a squared error there
    outlier_limits: Table[float]  # [block of pixels]: the radiance above which a sample may be a firefly
    block: int  # a block's side in pixels
    technique_variances: Table[Long]  # [stripe, 2]: of the eye paths, and of the splats
    technique_costs: Table[Long]  # likewise, of the eye paths and of the light paths
