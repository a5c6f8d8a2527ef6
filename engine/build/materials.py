"""Materials as the flat tables that kernels read."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..device import Array
from ..kernel.materials.layers import VARYING
from ..kernel.materials.records import LOBES, TWO_LOBED, Layer, LobeKind
from ..kernel.materials.records import Material as KernelMaterial
from ..kernel.maths import NONE
from ..scene.expressions import Expr, Like, Op, choose, dot, expr, typical_lanes
from ..scene.indices import D_LINE
from ..scene.materials import Material, Medium
from ..scene.values import Aovs, Warn
from .guards import UNGUARDED, Guards, factors_of
from .layers import Row, layers_of
from .programs import Programs
from .transforms import group_sums

# The greatest GGX alpha at which each kind of lobe is a caster. A blurrier reflection spreads its light so
# widely that next-event estimation does as well as light paths, and sooner for a faint coat.
CASTER_ALPHAS = np.full(len(LobeKind), -1.0)
CASTER_ALPHAS[[LobeKind.METAL, LobeKind.COAT]] = 0.36**2, 0.21**2
CASTER_ALPHAS[[LobeKind.GLASS, LobeKind.PANE, LobeKind.REFRACTION]] = 1
TRANSMITTING = (
    LobeKind.GLASS,
    LobeKind.PANE,
    LobeKind.REFRACTION,
    LobeKind.TRANSLUCENT,
    LobeKind.HAIR,
    LobeKind.HAIR_REFLECTION,
    LobeKind.HAIR_TRANSMISSION,
)
HARMLESS_AT_ZERO = "normal", "alpha", "partner_alpha"  # the fields that a black layer need not work out
UNSEEN = Material("", medium=Medium())  # of the caps that close holes
TOO_LARGE = "has too many nodes, so its textures were replaced by their means"


def _is_void(material: Material) -> bool:
    return not material.lobes and material.medium is not None


def _varying(row: Row) -> list[str]:
    return [name for name in VARYING if type(value := row.get(name)) is Expr and not value.is_constant]


def _guards_of(row: Row) -> Guards:
    """The numbers that make a layer black if any is zero."""
    colours = [factors_of(row[name]) for name in ("colour", "second") if not row[name].equals(0)]
    return frozenset.intersection(*colours) if colours else UNGUARDED


def _typical_row(row: Row) -> Row:
    """What stands in if the material's program is too large."""
    return row | {name: expr(typical_lanes(row[name])) for name in _varying(row)} | {"varying": 0}


def _layer_table(rows: list[Row], may_cast: Array) -> Array:
    """What varies is left to the material's program."""
    table = Layer.zeros(len(rows))
    # A coat only takes light from the layers under it.
    table["albedo_share"] = [row["kind"] not in (LobeKind.COAT, LobeKind.HOLDOUT) for row in rows]
    columns = defaultdict[str, dict[int, Any]](dict)
    for index, row in enumerate(rows):
        for name, value in row.items():
            if type(value) is not Expr or value.is_constant:
                columns[name][index] = value
    for name, column in columns.items():
        values: Any = list(column.values())
        if name in VARYING:
            lanes = slice(table[name].shape[1]) if table[name].ndim > 1 else 0
            values = np.array([expr(value).details for value in values])[:, lanes]
        table[name][list(column)] = values
    table["caster_alpha"] = np.where(may_cast, CASTER_ALPHAS[table["kind"]], -1)
    return table


def _casting(rows: list[Row]) -> Expr:
    """Above zero at the points where some layer casts a caustic."""
    result = expr(0)
    for row in (row for row in rows if CASTER_ALPHAS[row["kind"]] >= 0):
        excess = expr(row.get("alpha", 0.0)) - CASTER_ALPHAS[row["kind"]]
        if excess.is_constant and excess.details[0] <= 0:
            return expr(1)
        result += choose(excess, 0, dot(row["colour"] + row["second"], 1))
    return result


def _keeps_photons(material: Material, rows: list[Row]) -> bool:
    """All do but those that are smooth everywhere, where no eye path merges."""
    is_matte = not rows or any(row["kind"] in (LobeKind.DIFFUSE, LobeKind.TRANSLUCENT) for row in rows)
    is_rough = any(
        not expr(row.get(name, 0.0)).equals(0) for row in rows for name in ("alpha", "partner_alpha")
    )
    return (is_matte or is_rough) and not _is_void(material)


def _lets_light_through(material: Material, rows: list[Row]) -> bool:
    index = material.medium and material.medium.index
    is_airy = bool(index and abs(index(D_LINE) - 1) <= 1e-5)
    return (
        is_airy or _is_void(material) or any(row["kind"] in (LobeKind.CLEAR, LobeKind.PANE) for row in rows)
    )


def _albedos(layers: Array) -> Array:
    """As `_albedo_limit` in the kernels counts them, for layers that are constant."""
    is_first_alone = (layers["kind"] == LobeKind.METAL) | (layers["kind"] >= LobeKind.SUBSURFACE)
    colours = np.where(
        is_first_alone[:, None], layers["colour"], np.maximum(layers["colour"], layers["second"])
    )
    return np.asarray(colours * layers["albedo_share"][:, None])


class Materials:
    """Numbers materials as they are met."""

    def __init__(self, programs: Programs, aov_keys: list[str], warn: Warn) -> None:
        self._aov_keys, self._aov_programs = aov_keys, list[int]()
        self._programs, self._warn = programs, warn
        self._numbers: dict[Material, int] = {}
        self._layers: list[list[Row]] = []
        self._shading: list[int] = []
        self._glowing: list[int] = []
        self._casting: list[Expr] = []
        self._keep_photons: list[bool] = []
        self.has_films = False
        self.number(UNSEEN)

    def number(self, material: Material) -> int:
        if material not in self._numbers:
            index = material.medium and material.medium.index
            rows = list(layers_of(material.lobes, float(index(D_LINE)) if index else 0.0))
            lobes = itertools.accumulate(1 + (row["kind"] in TWO_LOBED) for row in rows)
            fitting = sum(count <= LOBES.most for count in lobes)
            if fitting < len(rows):
                self._warn(
                    f'Material "{material.name}" mixes more than {LOBES.most} lobes. The rest were left out'
                )
            self._numbers[material], rows = len(self._layers), rows[:fitting]
            outputs, guards = list[Like](), list[Guards]()
            for row in rows:
                names = _varying(row)
                row["varying"] = sum(1 << VARYING.index(name) for name in names)
                row["first_output"] = len(outputs)
                outputs += [row[name] for name in names]
                guards += [_guards_of(row) if name in HARMLESS_AT_ZERO else UNGUARDED for name in names]
            self._shading.append(program := self._compile(material, outputs, guards))
            self._layers.append([_typical_row(row) for row in rows] if outputs and program == NONE else rows)
            self._programs.expect_traits(
                material.reads[Op.TRAIT]
            )  # its medium is compiled after the geometry
            self._aov_programs.append(self.aov_program(material.aovs))
            self._glowing.append(self._compile(material, [material.emission]))
            self._casting.append(_casting(rows if material.may_cast else []))
            self._keep_photons.append(_keeps_photons(material, rows))
            self.has_films |= any("film_ior" in row for row in rows)
        return self._numbers[material]

    def _compile(self, material: Material, values: list[Like], guards: Sequence[Guards] = ()) -> int:
        """NONE if all are constant."""
        outputs = [expr(value) for value in values]
        if all(each.is_constant for each in outputs):
            return NONE
        if (number := self._programs.add(outputs, guards)) == NONE:
            self._warn(f'Material "{material.name}" {TOO_LARGE}')
        return number

    def aov_program(self, aovs: Aovs) -> int:
        """It has an output for each of the scene's keys."""
        return (
            self._programs.add([expr(dict(aovs).get(key, 0.0)) for key in self._aov_keys]) if aovs else NONE
        )

    @property
    def names(self) -> list[str]:
        return [material.name for material in self._numbers]

    def emissions(self) -> tuple[Array, Array]:
        """Each material's typical emission, and the program that gives the true one."""
        return np.array([typical_lanes(material.emission)[:3] for material in self._numbers]), np.array(
            self._glowing
        )

    def casting(self) -> tuple[Array, Array]:
        """Whether each material may cast caustics; and the program that says where, or NONE."""
        programs = [NONE if each.is_constant else self._programs.add([each]) for each in self._casting]
        return np.array([not each.equals(0) for each in self._casting]), np.array(programs)

    def tables(self) -> tuple[Array, Array]:
        """The materials, and all their layers."""
        table = KernelMaterial.zeros(len(self._layers))
        table["layers"], table["program"] = [len(layers) for layers in self._layers], self._shading
        table["first_layer"] = np.cumsum(table["layers"]) - table["layers"]
        table["aov_program"] = self._aov_programs
        table["one_sided"] = [material.one_sided for material in self._numbers]
        table["is_void"] = [_is_void(material) for material in self._numbers]
        kinds = [{row["kind"] for row in rows} for rows in self._layers]
        table["is_all_glass"] = [own <= {LobeKind.GLASS} for own in kinds]
        table["transmits"] = [not own.isdisjoint(TRANSMITTING) for own in kinds]
        table["has_subsurface"] = [LobeKind.SUBSURFACE in own for own in kinds]
        table["has_bump_correction"] = [material.has_bump_correction for material in self._numbers]
        table["keeps_photons"] = self._keep_photons
        owners, may_cast = (
            np.arange(len(table)).repeat(table["layers"]),
            np.array([each.may_cast for each in self._numbers]),
        )
        layers = _layer_table([row for rows in self._layers for row in rows], may_cast[owners])
        refracts = np.isin(layers["kind"], (LobeKind.GLASS, LobeKind.REFRACTION))
        table["has_glasses"] = np.bincount(owners, refracts, len(table)) > 1
        albedos = group_sums(owners, _albedos(layers), len(table))
        table["may_amplify"] = (table["program"] != NONE) | (albedos.max(1) > 1 + 1e-5)
        return table, layers

    def let_light_through(self) -> Array:
        """Whether a shadow ray might cross each, with air on its outside."""
        return np.array(
            [_lets_light_through(*each) for each in zip(self._numbers, self._layers, strict=True)]
        )
