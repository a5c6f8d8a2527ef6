"""Lamps as the host lays them out, with the light tree and the sky's sampling table."""

from enum import IntEnum

from ...device import Float8, Record, Table, Vec3
from ..geometry.records import BvhNode


class LampKind(IntEnum):
    BULB = 0
    RECTANGLE = 1
    ELLIPSE = 2
    MESH = 3
    SUN = 4  # from here on, they are infinitely far
    SKY = 5


class Lamp(Record):
    kind: LampKind
    colour: Vec3  # radiance; without size, a bulb's intensity or a sun's irradiance
    program: int  # multiplies the colour; or NONE
    spectrum: int
    visible: int
    casts_shadow: bool
    is_soft: bool  # a bulb that is a disc, turned to whatever it lights
    is_never_hit: bool  # but by the camera. It is then weighed as a lamp of no size
    light_link: int  # one bit, for the set of objects that it lights; 0 if it lights all
    group: int  # its light group; 0 for none
    caustic_gain: float  # as in `Instance`
    shadow_ray: int  # the kind of ray that its blockers stop: see rays.py
    position: Vec3
    axis: Vec3  # the way it shines
    across: Vec3  # half an area lamp's side; a spot's stretched axis
    along: Vec3
    size: float  # a bulb's radius, an area, or a sun's 1 - cos(half angle). 0 for hair, which is only hit
    cone: float  # 1 - cos of a spot's half angle; the tangent of half an area lamp's spread; 0 for neither
    softness: float  # one over the width of a spot's edge; the spread's normalisation
    beam_radius: float  # its light stays within a cone of this radius at the lamp
    beam_slope: float  # and this growth per metre; 0 if the light is not narrow
    instance: int
    first_face: int  # into `Lamps.faces`
    faces: int
    slot: int  # 8 × node + lane in the light tree
    probability: float  # of a sun or the sky being selected among those
    guide_group: int  # its group in the emission guide; NONE if it has no light paths


class Cluster(Record):
    """What the light tree knows of a node's eight children, beside their boxes."""

    intensity: Float8
    slot: int  # of this node in its parent


class SkyPoints(Record):
    """Eight directions that each stand for an equal share of the sky's bright parts: see glints.py."""

    x: Float8
    y: Float8
    z: Float8
    solid_angle: Float8  # over which its radiance gives that share
    pdf_solid: Float8


class Span(Record):
    """A row of the sky map, in 1 - cos from the zenith; or a column, in turns."""

    start: float
    size: float


class SkyMap(Record):
    """Its rows and columns are even steps of angle, but those through a bright spot are cut finer."""

    rows: Table[float]  # the marginal CDF, from the zenith down
    columns: Table[float]  # the conditional CDF within each row
    row_spans: Table[Span]
    column_spans: Table[Span]
    row_at: Table[int]  # for each of `steps` fine steps from the zenith to the nadir
    column_at: Table[int]  # and of twice as many round the horizon
    points: Table[SkyPoints]
    point_packs: int
    steps: int
    width: int
    height: int


class Lamps(Record):
    lamps: Table[Lamp]  # local ones, then suns, then a textured sky
    local: int
    count: int
    nodes: Table[BvhNode]  # the light tree, or lamp tree: a BVH over the local lamps
    clusters: Table[Cluster]
    faces: Table[int]  # of glowing meshes
    cdf: Table[float]  # share of its lamp's area up to and with each face
    visible: int  # the kinds of ray that can meet a local lamp other than a mesh
    sky: Vec3  # if it is one colour
    sky_map: SkyMap
    sky_visible: int
    sky_group: int
