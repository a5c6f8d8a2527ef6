"""Materials as the host lays them out: lists of layers in RGB."""

from enum import IntEnum

from ...device import Record, Vec3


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
    """One term of a material, in RGB. Shading turns it into one or two spectral lobes."""

    kind: LobeKind
    colour: Vec3
    second: Vec3  # a metal's colour at grazing; glass's reflection; a checker's other squares
    normal: Vec3  # zero for the surface's own
    alpha: float  # GGX roughness, the square of Cycles'; 0 when smooth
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
    keeps_photons: bool  # even where it is black or cut out, since merges reach across those parts
    may_amplify: bool  # whether its colours might add up to more than one
