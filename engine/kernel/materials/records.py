"""Materials as the host lays them out, in RGB layers; and the spectral lobes that shading makes of them."""

from enum import IntEnum
from typing import Annotated, NamedTuple

from ...device import Float4, Float8, Record, Room, Short, Table, Vec3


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
    SUBSURFACE = 9  # from here on they are rare: see rare.py
    BRUSHED_METAL = 10
    BRUSHED_COAT = 11
    GLOSSY_TOON = 12
    HAIR = 13
    HAIR_REFLECTION = 14
    HAIR_TRANSMISSION = 15
    ROUGH_DIFFUSE = 16  # from here on they send diffuse rays
    SHEEN = 17
    VELVET = 18
    TOON = 19


class Layer(Record):
    """One term of a material, in RGB. Shading turns it into one or two spectral lobes."""

    colour: Vec3
    second: Vec3  # a metal's colour at grazing; glass's reflection; a checker's other squares
    normal: Vec3  # zero for the surface's own
    tint: Vec3  # of a dielectric's reflection head on, less one
    tangent: Vec3  # of a brushed lobe or of hair. Under the surface, the mean free paths
    shape: Float4  # a rare lobe's own numbers. On a metal or a coat, the first is its stretch, or 0
    kind: LobeKind
    alpha: float  # GGX roughness, the square of Cycles'; 0 when smooth
    partner_alpha: float  # of a pane's reflection; of the other half, when glass is in two layers
    ior: float  # of a coat, a pane or hair. For glass, its own over its medium's; or 0
    film_thickness: float  # nanometres
    film_ior: float
    varying: int  # a bit for each of layers.py's VARYING that the material's program writes
    first_output: Short  # of that program, which has them layer by layer
    covers: Short  # how many of the following layers a coat lies over
    checker: float  # squares per metre, or 0
    caster_alpha: float  # light paths go on through it wherever its alpha is no more than this
    albedo_share: float  # how much its colour counts towards the material's albedo: see `_albedo_limit`
    loses_energy: bool  # whether light that scatters twice among its microfacets is lost


class Material(Record):
    first_layer: int
    layers: int
    program: int  # NONE if its layers are constant
    aov_program: int  # see integrators/data.py; or NONE
    one_sided: bool
    is_void: bool  # no surface at all, as round mist
    is_all_glass: bool
    has_glasses: bool  # several layers that refract: see steering.py
    transmits: bool  # whether any layer scatters light to the far side
    keeps_photons: bool  # even where it is black or cut out, since merges reach across those parts
    has_subsurface: bool
    has_bump_correction: bool
    may_amplify: bool  # whether its colours might add up to more than one


LOBES = Room(4, 16)  # a Principled shader with a coat; and three with every layer in use, mixed
TWO_LOBED = LobeKind.PANE, LobeKind.GLASS  # the layers that may give two lobes
STRAIGHT = 0  # in place of a kind of ray: the sample is transparent, and the ray carries on as it was
BENEATH = -1  # likewise: the sample goes under the surface, where integrators/subsurface.py follows it


class Lobe(Record):
    """A coat is GLASS that only reflects. A PANE is frosted: a metal's lobe, mirrored to the far side."""

    colour: Float8
    second: Float8  # a metal's colour at grazing; glass's reflection
    normal: Vec3  # bent so that a mirror reflection clears the face; behind it, if translucent
    tangent: Vec3  # these two are set only in the kinds from SUBSURFACE on, as in their layers
    shape: Float4
    kind: LobeKind
    alpha: float  # GGX roughness; 0 when smooth, 1 when diffuse
    eta: float
    probability: float  # of being selected
    layer: int  # of the material, from which it came
    bumpiness: float  # of a diffuse lobe: see `bump_shadowing`
    casts: bool  # whether light paths follow it. If not, it is a receiver


class Bsdf(Record):
    to_eye: Vec3
    normal: Vec3
    smooth: Vec3  # the shading normal, without any bump
    holdout: float
    count: int
    is_rough: bool  # whether any lobe is not smooth, and so can be evaluated
    lobes: Annotated[Table[Lobe], LOBES]


class BsdfSample(NamedTuple):
    direction: Vec3
    weight: Float8  # value over pdf; zero if the sample failed
    pdf_solid: float  # with the lobe's probability; 0 from a smooth lobe
    ray: int
    lobe: int
