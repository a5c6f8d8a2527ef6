"""The scene as kernels read it: every record and table, ending in the `KernelScene` that holds them all."""

from enum import IntEnum
from typing import Annotated

from ..device import Float4, Float8, Long, Record, Table, Vec3, Word4
from .program import Programs

# The kinds of ray, as bits of a visibility mask.
CAMERA_RAY, DIFFUSE_RAY, GLOSSY_RAY, TRANSMISSION_RAY, SCATTER_RAY, SHADOW_RAY = 1, 2, 4, 8, 16, 32
BOUNCED_RAYS = DIFFUSE_RAY | GLOSSY_RAY | TRANSMISSION_RAY | SCATTER_RAY
BODY_RAY = 64  # asks which bodies are where, whatever the user has hidden
HELD_OUT = 128  # beside them: the camera sees a hole in the picture
NONE = -1
DONE = -(1 << 31)  # in place of a node's child: there is nothing more to visit


class BvhNode(Record):
    """Eight boxes. A child is a node's index, or the complement of a leaf's.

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
    """A mesh in its own space."""

    nodes: Table[BvhNode]
    packs: Table[TrianglePack]
    faces: Table[Face]
    normals: Table[Vec3]
    attributes: Table[Attribute]  # as the programs number them


class Axes(Record):
    """A linear map, by the images of the three axes."""

    x: Vec3
    y: Vec3
    z: Vec3


class Instance(Record):
    to_object: Axes
    position: Vec3
    shape: int  # NONE for the unit sphere
    visible: int
    first_part: int
    first_patch: int  # NONE unless it casts caustics
    to_world: Axes
    volume: float  # of a unit cube of object space


class Part(Record):
    """The faces of one instance that share a material and a body."""

    material: int
    body: int  # 0 if the faces enclose nothing
    lamp: int  # NONE unless they glow
    patch: int  # their root, counted from the instance's first; NONE unless they cast caustics
    index: int  # its object's, for the pass
    is_see_through: bool  # whether a shadow ray might get through
    is_hollow: bool  # its body lies in front of it, as round a bubble


class Geometry(Record):
    nodes: Table[BvhNode]  # each leaf is an instance
    instances: Table[Instance]
    shapes: Table[Shape]
    parts: Table[Part]
    traits: Table[Float4]  # [instance, trait]
    trait_count: int
    is_flat: bool  # the only instance is a mesh in world space


class LobeKind(IntEnum):
    DIFFUSE = 0
    METAL = 1
    GLASS = 2
    COAT = 3
    CLEAR = 4
    PANE = 5
    REFRACTION = 6
    TRANSLUCENT = 7
    HOLDOUT = 8


class Layer(Record):
    """One lobe of a material, in RGB."""

    kind: LobeKind
    colour: Vec3
    second: Vec3  # a metal's colour at grazing; glass's reflection; a checker's other squares
    normal: Vec3  # zero for the surface's own
    alpha: float
    partner_alpha: float  # of a pane's reflection; of the other half, when glass is in two layers
    ior: float  # of a coat or a pane
    film_thickness: float  # nanometres
    film_ior: float
    covers: int  # how many of the following layers a coat lies over
    checker: float  # squares per metre, or 0
    caster_alpha: float  # light paths go on through it wherever its alpha is no more than this
    albedo_share: float  # how much its colour counts towards the material's albedo: see `_albedo_limit`


class Material(Record):
    first_layer: int
    layers: int
    program: int  # NONE if its layers are constant
    one_sided: bool
    is_void: bool  # no surface at all, as round mist
    is_all_glass: bool
    transmits: bool  # whether any layer scatters light to the far side
    keeps_photons: (
        bool  # everywhere, even where it is black or cut out, since merges reach across those parts
    )
    may_amplify: bool  # whether its colours might add up to more than one


class Medium(Record):
    """What fills a body. Its index and coefficients are rows of `KernelScene.spectra`."""

    index: int
    absorption: int
    scattering: int
    anisotropy: float
    rain: int  # into `KernelScene.rains`, or NONE
    priority: int
    is_clear: bool
    is_dispersive: bool


class Rain(Record):
    """A phase function over angle and wavelength."""

    phase: Table[float]  # [angle, wavelength]
    cdf: Table[float]  # of the sampling density, per step of angle
    angles: int
    wavelengths: int
    shortest: float
    spacing: float


class Body(Record):
    """A connected shell of one instance. Body 0 is the open air."""

    medium: int
    volume: float
    low: Vec3
    high: Vec3
    shell_offset: float  # how far its surface was moved, to part it from what it touches
    is_solid: bool  # sets the index of refraction, as mist does not
    is_sheet: bool
    has_neighbours: bool


class Volumes(Record):
    bodies: Table[Body]
    media: Table[Medium]  # medium 0 is a vacuum
    rains: Table[Rain]
    world_medium: int
    low: Vec3  # no point outside this box is in any body
    high: Vec3
    widest_shell_offset: float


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
    position: Vec3
    axis: Vec3  # the way it shines
    across: Vec3  # half an area lamp's side; a spot's stretched axis
    along: Vec3
    size: float  # a bulb's radius, an area, or a sun's 1 - cos(half angle)
    cone: float  # 1 - cos of a spot's half angle; the tangent of half an area lamp's spread; 0 for neither
    softness: float  # one over the width of a spot's edge; the spread's normalisation
    beam_radius: float  # its light stays within a cone of this radius at the lamp
    beam_slope: float  # and this growth per metre; 0 if the light is not narrow
    instance: int
    first_face: int  # into `Lamps.faces`
    faces: int
    slot: int  # 8 * node + lane in the tree
    probability: float  # of a sun being picked among suns
    guide_group: int  # the group in which photons are aimed from it, or NONE


class Cluster(Record):
    """What the lamp tree knows of a node's eight children, beside their boxes."""

    intensity: Float8
    slot: int  # of this node in its parent


class SkyMap(Record):
    rows: Table[float]  # cumulative chances, from the zenith down
    columns: Table[float]  # the same within each row
    width: int
    height: int


class Lamps(Record):
    lamps: Table[Lamp]  # local ones, then suns, then a textured sky
    local: int
    count: int
    nodes: Table[BvhNode]
    clusters: Table[Cluster]
    faces: Table[int]  # of glowing meshes
    cdf: Table[float]  # share of its lamp's area up to and with each face
    visible: int  # the kinds of ray that can meet a local lamp other than a mesh
    sky: Vec3  # if it is one colour
    sky_map: SkyMap
    sky_visible: int


class Camera(Record):
    position: Vec3
    axes: Axes  # right, up, forward
    window: Float4  # the whole frame's left, right, bottom and top, at depth one
    corner: Vec3  # of the first pixel, in the camera's space at depth one
    pixel: Vec3  # its width and height there
    is_orthographic: bool
    near: float
    far: float
    focus: float
    aperture: Vec3  # half its width and height
    blades: int
    blade_turn: float
    filter_offsets: Table[float]  # the pixel filter's inverse distribution
    filter_reach: float
    filter_weights: Table[float]  # its density, from the centre out to its reach
    pixel_side: float  # a pixel's side at depth one
    width: int
    height: int
    first_pixel: int  # numbers the pixels of a border as in the whole frame
    frame_width: int


class Wavelengths(Record):
    """The eight wavelengths that a sample carries."""

    nanometres: Float8
    basis: Annotated[Table[Float8], 3]  # RGB to reflectance
    sensor: Annotated[Table[Float8], 3]  # radiance to RGB, with the sampling weights
    first_spectrum: int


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


class Film(Record):
    means: Table[Float4]
    aovs: Table[Float4]  # [pixel, row]: see notes.py
    stopped_at: Table[int]  # the samples at which a pixel was clean enough; or 0


class KernelScene(Record):
    geometry: Geometry
    materials: Table[Material]
    layers: Table[Layer]
    programs: Programs
    volumes: Volumes
    lamps: Lamps
    camera: Camera
    guide: EmissionGuide
    photons: Photons
    splits: SplittingGrid
    wavelengths: Table[Wavelengths]
    spectra: Table[Float8]  # [set of wavelengths, spectrum]
    albedos: Table[Float4]
    sobol: Table[Word4]
    non_finite: Table[Long]  # counts the samples that were dropped for being infinite or NaN
    seed: int
    first_sample: int
    aov_rows: int
    max_bounces: int
    is_transparent: bool
    may_split: bool  # a catcher's two renders must take the same paths, so that their noise cancels
    is_all_opaque: bool  # no part may let a shadow ray pass
    is_chromatic: bool  # whether any medium sends wavelengths different ways
