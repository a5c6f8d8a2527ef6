"""The ways in which a surface scatters light. A material is a sum of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from .expressions import Expr
from .values import BLACK, WHITE, Colour, Number, added


@dataclass(frozen=True)
class ThinFilm:
    """A layer thin enough for its reflections to interfere."""

    nanometres: Number
    ior: Number = 1.33


@dataclass(frozen=True)
class Brushing:
    """Anisotropy. The GGX alpha is multiplied by `stretch` along the tangent, and divided by it across."""

    tangent: Colour  # in the world's space
    stretch: Number


@dataclass(frozen=True, kw_only=True)
class _Oriented:
    normal: Expr | None = None  # in the world's space; None for the surface's own


@dataclass(frozen=True, kw_only=True)
class _Glossy(_Oriented):
    film: ThinFilm | None = None
    loses_energy: bool = added(False)  # plain GGX, without the light that microfacets pass to each other


@dataclass(frozen=True)
class Translucent(_Oriented):
    """Diffuses light to the far side."""

    colour: Colour


@dataclass(frozen=True)
class Refraction(_Oriented):
    """Glass that loses nothing to reflection."""

    colour: Colour = WHITE
    roughness: Number = 0.0
    ior: Number | None = added(None)  # as in `Glass`


@dataclass(frozen=True)
class Holdout:
    """The camera sees a hole in the picture."""

    share: Number = 1.0


@dataclass(frozen=True)
class Diffuse(_Oriented):
    colour: Colour
    checker: float = 0.0  # squares per metre, in the world's space
    checker_colour: Colour = BLACK
    roughness: Number = added(0.0)  # Oren and Nayar's. A rough one has no checker
    albedo: Colour | None = added(None)  # of a rough one's facets, if `colour` is only a share of that


@dataclass(frozen=True)
class Metal(_Glossy):
    colour: Colour
    grazing: Colour
    roughness: Number = 0.0
    brushing: Brushing | None = added(None)


@dataclass(frozen=True)
class Glass(_Glossy):
    """The surface of a material's medium, whose index it takes."""

    colour: Colour = WHITE
    reflection: Colour = WHITE
    roughness: Number = 0.0
    reflection_roughness: Number | None = None
    ior: Number | None = added(None)  # in the place of the medium's, whose dispersion it keeps
    tint: Colour = added(WHITE)  # of the reflection head on


@dataclass(frozen=True)
class Pane(_Glossy):
    """Both faces of a thin sheet of glass."""

    colour: Colour = WHITE
    reflection: Colour = WHITE
    roughness: Number = 0.0
    ior: Number = 1.5
    reflection_roughness: Number | None = None


@dataclass(frozen=True)
class Coat(_Glossy):
    """A glossy film. What it reflects, times `weight`, does not reach the lobes under it."""

    colour: Colour
    weight: Number
    roughness: Number
    ior: Number
    under: tuple["Lobe", ...]
    brushing: Brushing | None = added(None)
    tint: Colour = added(WHITE)  # as in `Glass`


@dataclass(frozen=True)
class Clear:
    colour: Colour = WHITE


@dataclass(frozen=True)
class Subsurface(_Oriented):
    """Light enters the mesh, which should be closed, and comes out elsewhere."""

    albedo: Colour  # the colour of a thick piece
    radius: Colour  # the mean free paths
    share: Colour = WHITE  # of the light, that enters
    anisotropy: Number = 0.0
    roughness: Number = 0.5  # these two are of the surface by which it enters
    ior: Number = 1.4
    diffused: Number = 0.0  # the share that enters diffusely instead


@dataclass(frozen=True)
class Sheen(_Oriented):
    """A fuzz of fibres. `colour` includes their albedo from the direction of view."""

    colour: Colour
    roughness: Number = 0.5


@dataclass(frozen=True)
class Velvet(_Oriented):
    colour: Colour
    roughness: Number = 0.5


@dataclass(frozen=True)
class Toon(_Oriented):
    """Even light within a cone about the normal, or the mirror direction. Sizes are in right angles."""

    colour: Colour
    size: Number = 0.5
    rim: Number = 0.0
    is_glossy: bool = False


@dataclass(frozen=True)
class Hair:
    """A clear fibre with pigment in it."""

    absorption: Colour  # per radius
    colour: Colour = WHITE
    roughness: Number = 0.3
    radial_roughness: Number = 0.3
    coat: Number = 0.0  # the share by which the first reflection is smoother
    ior: Number = 1.55
    tilt: Number = 0.035  # of the scales on it


@dataclass(frozen=True)
class PlainHair:
    """One highlight of a fibre. The widths are along it and round it."""

    colour: Colour
    widths: tuple[Number, Number] = (0.1, 1.0)
    tilt: Number = 0.0
    is_transmitted: bool = False
    tangent: Expr | None = None  # None for the strand's own


RareLobe: TypeAlias = Subsurface | Sheen | Velvet | Toon | Hair | PlainHair
Lobe: TypeAlias = (
    Diffuse | Metal | Glass | Pane | Coat | Clear | Translucent | Refraction | Holdout | RareLobe
)


def flattened(lobes: Iterable[Lobe]) -> list[Lobe]:
    """With those that lie under coats."""
    found = list[Lobe]()
    for lobe in lobes:
        found += [lobe, *flattened(lobe.under)] if isinstance(lobe, Coat) else [lobe]
    return found
