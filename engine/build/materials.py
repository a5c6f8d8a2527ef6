"""Materials as the flat tables that kernels read."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..device import Array
from ..kernel.materials.bsdf import MAX_LOBES
from ..kernel.materials.microfacet import SMOOTH_ALPHA
from ..kernel.materials.records import Layer, LobeKind
from ..kernel.materials.records import Material as KernelMaterial
from ..kernel.materials.shading import VARYING
from ..kernel.maths import NONE
from ..scene.description import (
    Clear,
    Coat,
    Diffuse,
    Glass,
    Holdout,
    Lobe,
    Material,
    Medium,
    Metal,
    Pane,
    Refraction,
    Translucent,
    Warn,
)
from ..scene.expressions import Expr, Like, choose, clamp, dot, expr, maximum, typical
from ..scene.indices import D_LINE
from .media.table import HIGHEST_IOR
from .programs import Programs

# The greatest GGX alpha at which each kind of lobe is a caster. A blurrier reflection spreads its light so
# widely that next-event estimation does as well as light paths, and sooner for a faint coat.
CASTER_ALPHAS = np.full(len(LobeKind), -1.0)
CASTER_ALPHAS[[LobeKind.METAL, LobeKind.COAT]] = 0.36**2, 0.21**2
CASTER_ALPHAS[[LobeKind.GLASS, LobeKind.PANE, LobeKind.REFRACTION]] = 1
TRANSMITTING = LobeKind.GLASS, LobeKind.PANE, LobeKind.REFRACTION, LobeKind.TRANSLUCENT
UNSEEN = Material("", medium=Medium())  # of the caps that close holes
TOO_LARGE = "has too many nodes, so its textures were replaced by their means"


def _is_void(material: Material) -> bool:
    return not material.lobes and material.medium is not None


def _alpha(roughness: Like) -> Expr:
    alpha = clamp(roughness) ** 2
    return choose(float(SMOOTH_ALPHA) - alpha, 0, alpha)


def _glass_layers(lobe: Glass | Pane) -> Iterator[dict[str, Any]]:
    through = _alpha(lobe.roughness)
    back = through if lobe.reflection_roughness is None else _alpha(lobe.reflection_roughness)
    whole = dict(colour=lobe.colour, second=lobe.reflection, alpha=through, partner_alpha=back)
    if isinstance(lobe, Pane):
        yield dict(kind=LobeKind.PANE, ior=clamp(lobe.ior, 1, HIGHEST_IOR), **whole)
    elif back is through:
        yield dict(kind=LobeKind.GLASS, **whole)
    else:
        half = dict(kind=LobeKind.GLASS, albedo_share=0.5)
        yield half | dict(colour=lobe.colour, alpha=through, partner_alpha=back)
        yield half | dict(second=lobe.reflection, alpha=back, partner_alpha=through)


def _own_layers(lobe: Lobe) -> Iterator[dict[str, Any]]:
    match lobe:
        case Diffuse(colour, checker, checker_colour):
            yield dict(kind=LobeKind.DIFFUSE, colour=colour, second=checker_colour, checker=checker)
        case Translucent(colour):
            yield dict(kind=LobeKind.TRANSLUCENT, colour=colour)
        case Metal(colour, grazing, roughness):
            yield dict(kind=LobeKind.METAL, colour=colour, second=grazing, alpha=_alpha(roughness))
        case Glass() | Pane():
            yield from _glass_layers(lobe)
        case Refraction(colour, roughness):
            yield dict(kind=LobeKind.REFRACTION, colour=colour, alpha=_alpha(roughness))
        case Coat(colour, weight, roughness, ior):
            ior = clamp(ior, 1 / HIGHEST_IOR, 1e3)
            yield dict(kind=LobeKind.COAT, colour=colour, second=weight, alpha=_alpha(roughness), ior=ior)
        case Clear(colour):
            yield dict(kind=LobeKind.CLEAR, colour=colour)
        case Holdout(share):
            yield dict(kind=LobeKind.HOLDOUT, colour=share)


def _layers(lobes: Iterable[Lobe]) -> Iterator[dict[str, Any]]:
    for lobe in lobes:
        covered = list(_layers(lobe.under)) if isinstance(lobe, Coat) else []
        shared: dict[str, Any] = dict(covers=len(covered), normal=getattr(lobe, "normal", None) or 0.0)
        if film := getattr(lobe, "film", None):
            shared |= dict(
                film_thickness=maximum(film.nanometres, 0), film_ior=clamp(film.ior, 1, HIGHEST_IOR)
            )
        for row in _own_layers(lobe):
            yield row | shared | {name: maximum(row.get(name, 0.0), 0) for name in ("colour", "second")}
        yield from covered


def _layer_table(rows: list[dict[str, Any]]) -> Array:
    """What varies is given its typical value, which stands in if the material's program is too large."""
    table = Layer.zeros(len(rows))
    # A coat only takes light from the layers under it.
    table["albedo_share"] = [row["kind"] not in (LobeKind.COAT, LobeKind.HOLDOUT) for row in rows]
    for index, row in enumerate(rows):
        for name, value in row.items():
            table[name][index] = (
                value if name not in VARYING else typical(value)[slice(3) if table[name].ndim > 1 else 0]
            )
    table["caster_alpha"] = CASTER_ALPHAS[table["kind"]]
    return table


def _casting(rows: list[dict[str, Any]]) -> Expr:
    """Above zero at the points where some layer casts a caustic."""
    result = expr(0)
    for row in rows:
        excess = expr(row.get("alpha", 0.0)) - CASTER_ALPHAS[row["kind"]]
        if excess.is_constant and excess.details[0] <= 0:
            return expr(1)
        result += choose(excess, 0, dot(row["colour"] + row["second"], 1))
    return result


def _keeps_photons(material: Material, rows: list[dict[str, Any]]) -> bool:
    """All do but those that are smooth everywhere, where no eye path merges."""
    is_matte = not rows or any(row["kind"] in (LobeKind.DIFFUSE, LobeKind.TRANSLUCENT) for row in rows)
    is_rough = any(
        not expr(row.get(name, 0.0)).equals(0) for row in rows for name in ("alpha", "partner_alpha")
    )
    return (is_matte or is_rough) and not _is_void(material)


def _may_amplify(layers: Array) -> bool:
    """As `_albedo_limit` in the kernels finds, for layers that are constant."""
    is_metal = layers["kind"][:, None] == LobeKind.METAL
    colours = np.where(is_metal, layers["colour"], np.maximum(layers["colour"], layers["second"]))
    return bool((colours * layers["albedo_share"][:, None]).sum(0).max() > 1 + 1e-5)


class Materials:
    """Numbers materials as they are met."""

    def __init__(self, programs: Programs, warn: Warn) -> None:
        self._programs, self._warn = programs, warn
        self._numbers: dict[Material, int] = {}
        self._layers: list[Array] = []
        self._shading: list[int] = []
        self._glowing: list[int] = []
        self._casting: list[Expr] = []
        self._keep_photons: list[bool] = []
        self.has_films = False
        self.number(UNSEEN)

    def number(self, material: Material) -> int:
        if material not in self._numbers:
            rows = list(_layers(material.lobes))
            fitting = (
                np.cumsum([1 + (row["kind"] in (LobeKind.PANE, LobeKind.GLASS)) for row in rows]) <= MAX_LOBES
            ).sum()
            if fitting < len(rows):
                self._warn(
                    f'Material "{material.name}" mixes more than {MAX_LOBES} lobes. The rest were left out'
                )
            self._numbers[material], rows = len(self._layers), rows[:fitting]
            self._layers.append(_layer_table(rows))
            self._shading.append(
                self._compile(material, [row.get(name, 0.0) for row in rows for name in VARYING])
            )
            self._glowing.append(self._compile(material, [material.emission]))
            self._casting.append(_casting(rows))
            self._keep_photons.append(_keeps_photons(material, rows))
            self.has_films |= any("film_ior" in row for row in rows)
        return self._numbers[material]

    def _compile(self, material: Material, values: list[Like]) -> int:
        """NONE if all are constant."""
        outputs = [expr(value) for value in values]
        if all(each.is_constant for each in outputs):
            return NONE
        if (number := self._programs.add(outputs)) == NONE:
            self._warn(f'Material "{material.name}" {TOO_LARGE}')
        return number

    def emissions(self) -> tuple[Array, Array]:
        """Each material's typical emission, and the program that gives the true one."""
        return np.array([typical(material.emission) for material in self._numbers]), np.array(self._glowing)

    def casting(self) -> tuple[Array, Array]:
        """Whether each material may cast caustics; and the program that says where, or NONE."""
        programs = [NONE if each.is_constant else self._programs.add([each]) for each in self._casting]
        return np.array([not each.equals(0) for each in self._casting]), np.array(programs)

    def tables(self) -> tuple[Array, Array]:
        """The materials, and all their layers."""
        table = KernelMaterial.zeros(len(self._layers))
        table["layers"], table["program"] = [len(layers) for layers in self._layers], self._shading
        table["first_layer"] = np.cumsum(table["layers"]) - table["layers"]
        table["one_sided"] = [material.one_sided for material in self._numbers]
        table["is_void"] = [_is_void(material) for material in self._numbers]
        table["is_all_glass"] = [(layers["kind"] == LobeKind.GLASS).all() for layers in self._layers]
        table["transmits"] = [np.isin(layers["kind"], TRANSMITTING).any() for layers in self._layers]
        table["keeps_photons"] = self._keep_photons
        table["may_amplify"] = (table["program"] != NONE) | [_may_amplify(layers) for layers in self._layers]
        return table, np.concatenate(self._layers, dtype=self._layers[0].dtype)

    def lets_light_through(self, material: Material) -> bool:
        """Whether a shadow ray might cross it, with air on its outside."""
        kinds = self._layers[self.number(material)]["kind"].tolist()
        index = material.medium and material.medium.index
        is_airy = bool(index and abs(index(D_LINE) - 1) <= 1e-5)
        return LobeKind.CLEAR in kinds or LobeKind.PANE in kinds or _is_void(material) or is_airy
