"""Materials, and the media that they enclose."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..device import Array
from .expressions import Expr, Like, Op, expr, in_order, rewritten
from .indices import Cauchy, Curve
from .lobes import Lobe
from .values import BLACK, RGB, Aovs, Colour, Number, added, undigested

T = TypeVar("T")
NAMING = {Op.ATTRIBUTE, Op.TRAIT}
PLAIN = {float, bool, str, type(None)}  # the types of most fields, which hold no texture


@dataclass(frozen=True)
class Field:
    """A medium's coefficients, where they vary from point to point. Fields add to whatever they overlap."""

    absorption: Colour = BLACK
    scattering: Colour = BLACK
    emission: Colour = BLACK
    anisotropy: Number = 0.0


@dataclass(frozen=True)
class Absorption:
    """Absorption per metre, at rising wavelengths. It is linear between them, and level beyond."""

    nanometres: tuple[float, ...]
    coefficients: tuple[float, ...]

    def __call__(self, nanometres: Array) -> Array:
        return np.asarray(np.interp(nanometres, self.nanometres, self.coefficients))

    def times(self, factor: float) -> "Absorption":
        return Absorption(self.nanometres, tuple(factor * each for each in self.coefficients))


@dataclass(frozen=True)
class Medium:
    """What fills a mesh or the world. Coefficients are per metre."""

    index: Curve | None = None  # None for mist, which takes the index of what is round it
    absorption: RGB = BLACK
    depth: float = 0.0  # after which white has exactly the colour exp(-absorption × depth); 0 to choose
    scattering: RGB = BLACK
    anisotropy: float = 0.0
    drop_radius: float = 0.0  # above 0, it scatters as water drops do
    priority: int = 0
    is_liquid: bool = False  # wets what it touches
    emission: RGB = added(BLACK)  # radiance
    field: Field | None = added(None)  # in a closed mesh. The even coefficients stand in for it elsewhere
    is_additive: bool = added(False)  # mist that adds to the mist it overlaps, whatever their priorities
    spectrum: Absorption | None = added(None)  # added to `absorption`


AIR = Medium(Cauchy(1.0))


def denser(medium: Medium, factor: float) -> Medium:
    """With its even coefficients so many times as large."""
    scaled: dict[str, Any] = {
        name: tuple(factor * each for each in getattr(medium, name))
        for name in ("absorption", "scattering", "emission")
    }
    return replace(
        medium,
        **scaled,
        depth=medium.depth / factor,
        spectrum=medium.spectrum and medium.spectrum.times(factor),
    )


def _textures(parts: Iterable[Any]) -> list[Expr]:
    found = []
    for part in parts:
        if (kind := type(part)) is Expr:
            if not part.is_constant:
                found.append(part)
        elif kind in PLAIN:
            continue
        elif isinstance(part, tuple):
            found += _textures(part)
        elif names := getattr(part, "__dataclass_fields__", None):
            found += _textures([getattr(part, name) for name in names])
    return found


def retextured(value: T, rule: Callable[[Expr], Like | None]) -> T:
    """A material or a part of one, with every texture `rewritten` by the rule."""
    whole: Any = value
    if isinstance(whole, Expr):
        whole = rewritten(whole, rule)
    elif isinstance(whole, tuple):
        whole = tuple(retextured(part, rule) for part in whole)
    elif is_dataclass(value):
        whole = replace(
            whole, **{each.name: retextured(getattr(whole, each.name), rule) for each in fields(value)}
        )
    return whole


@dataclass(frozen=True)
class Material:
    name: str
    lobes: tuple[Lobe, ...] = ()
    emission: Colour = BLACK
    medium: Medium | None = None
    one_sided: bool = False  # the camera sees through its back
    # Its nodes hid the glass from shadow rays, as is done for windows. It tells a pane from water.
    has_shadow_trick: bool = undigested(False)
    displacement: Expr | None = added(None)  # of the mesh's vertices, in the world's space
    has_bump_correction: bool = added(False)  # bumps on its matte lobes shade each other
    aovs: Aovs = undigested(())
    may_cast: bool = added(True)  # whether light paths follow its glossy lobes

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.lobes, self.emission, self.medium))

    @cached_property
    def glows(self) -> bool:
        return not expr(self.emission).equals(0)

    @cached_property
    def textures(self) -> list[Expr]:
        return _textures([self])

    @cached_property
    def steps(self) -> list[Expr]:
        """Of all its textures."""
        return in_order(self.textures)

    @cached_property
    def ops(self) -> set[Op | None]:
        return {step.op for step in self.steps}

    @property
    def is_textured(self) -> bool:
        return bool(self.steps)

    @cached_property
    def reads(self) -> dict[Op, frozenset[str]]:
        """The names of its attributes, and of its traits."""
        named = [(part.op, part.details[0]) for part in self.steps if part.op in NAMING]
        return {op: frozenset([name for own, name in named if own is op]) for op in NAMING}
