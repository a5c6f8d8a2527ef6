"""DOC."""

from ...device import Float4, Float8, Long, Record, Table, Vec3


class Patch(Record):
    """A patch of a caster: a run of its faces, or a window on one face or on a sphere."""

    uv_box: Float4  # least u and v, and their spans
    instance: int
    first_face: int  # into `EmissionGuide.faces`
    faces: int  # 0 on a sphere
    child: int  # the first of its two halves; in a leaf, the complement of the leaf's number


class EmissionGuide(Record):
    """Where light paths start. An entry is a pair of a channel of lamps and a leaf cell."""

    patches: Table[Patch]
    leaves: Table[int]
    leaf_count: int
    faces: Table[int]
    face_cdf: Table[float]  # of its root's area, up to and with each face
    lamps: Table[int]  # in order of channel
    group_starts: Table[int]  # where each starts in `lamps`, and where the last one ends
    group_count: int
    cdf: Table[float]  # [channel, leaf]
    lookup: Table[int]  # the first entry to reach into each equal step of it
    lookup_size: int
    pdfs_area: Table[float]  # [channel, leaf]: per lamp, and per area of the object's own space
    variances: Table[Long]  # [channel, leaf]: the noise that its photons made
    visits: Table[Long]  # [leaf]: the scouts that crossed it
    neighbour_hits: Table[
        Long
    ]  # [channel, leaf]: the scouts that found it beside photons' starts, or over the view
    view_points: Table[Vec3]  # [scout]: the first point that it met which is not on a caster
    view_point_count: int


class Photon(Record):
    power: Float8
    position: Vec3
    to_light: Vec3
    normal: Vec3  # on the side that it landed on; zero in mist
    mis_sum: float  # see weights.py
    bounces: int
    rays: int  # the kinds that could have come this way from here; 0 for an empty slot
    guide_bin: int


class BucketRank(Record):
    """Where a photon of one level belongs in the grid."""

    bucket: int  # NONE for an empty slot
    rank: int


class Footprint(Record):
    """Where the paths of one pixel have landed, behind smooth casters."""

    middle: Vec3
    squares: Vec3  # their covariances: xx, yy, zz
    products: Vec3  # xy, yz, zx
    count: int
    strays: int  # landings elsewhere
    checks: int  # for edges
    has_boundary: bool


class SplittingGrid(Record):
    """How eye paths branch at their first rough surface, in a grid over the picture."""

    branches: Table[int]  # [row, column]
    sums: Table[Long]  # [noise or effort, row, column]: of first branches, as if they were alone
    rows: int
    columns: int


class Photons(Record):
    """The light paths of one pass."""

    paths: int  # 0 in a scene without casters
    first_path: Long  # counted over all passes
    shuffle: int  # swaps runs of paths, so that those which splat or reach a level differ from pass to pass
    stored: int  # the first so many paths each have a slot
    slots: Table[Photon]
    buckets: Table[int]  # where each starts in `items`
    bucket_mask: int
    block_sums: Table[int]  # the photons in each run of buckets
    bucket_ranks: Table[BucketRank]
    items: Table[Float4]  # a position, and its slot and level
    radius: float  # in pixels' footprints
    mist_level: int
    mis_scale: float  # scales their share against eye paths; 1 but to test them alone
    splat_stride: int  # one path in so many splats; 0 for none
    is_pilot: bool
    footprints: Table[Footprint]  # [pixel]
    branch_radiances: Table[float]  # [pixel]: what its last first branch brought
    splats: Table[Long]  # [pixel, channel]
    splat_unit: float  # the integer that stands for a radiance of one there
    peaks: Table[Long]  # [float32 exponent]: not zero for that of the brightest splat, and zero above it
    stopped_at: Table[int]  # as in `Film`
    has_overlaps: bool  # whether casters may lie exactly on one another: see overlaps.py
    overlaps: Table[Long]  # counts the light paths that started on a hidden copy
    importance: Table[float]  # how much noise matters in each block of pixels
    block: int  # its side
    technique_variances: Table[Long]  # of the eye paths, and of the splats
    technique_costs: Table[Long]  # of the eye paths, and of the light paths
