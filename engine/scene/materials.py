"""Materials as the flat tables that kernels read."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..device import Array
from ..kernel import layout
from ..kernel.bsdf import MAX_LOBES
from ..kernel.layout import LobeKind
from ..kernel.microfacet import SMOOTH_ALPHA
from .description import Clear, Coat, Diffuse, Glass, Lobe, Material, Medium, Metal, Pane, Warn
from .media import HIGHEST_IOR

# A blurrier reflection spreads its light so widely that shadow rays do as well as light paths.
CASTER_ALPHAS = np.full(len(LobeKind), -1.0)
CASTER_ALPHAS[[LobeKind.METAL, LobeKind.COAT]] = 0.36**2, 0.21**2
UNSEEN = Material("", medium=Medium())  # of the caps that close holes


def _is_void(material: Material) -> bool:
    return not material.lobes and material.medium is not None


def _alpha(roughness: float) -> float:
    alpha = min(max(0.0, roughness), 1.0) ** 2
    return alpha if alpha >= SMOOTH_ALPHA else 0.0


def _glass_layers(lobe: Glass | Pane) -> Iterator[dict[str, Any]]:
    through = _alpha(lobe.roughness)
    back = through if lobe.reflection_roughness is None else _alpha(lobe.reflection_roughness)
    whole = dict(colour=lobe.colour, second=lobe.reflection, alpha=through, partner_alpha=back)
    if isinstance(lobe, Pane):
        yield dict(kind=LobeKind.PANE, ior=min(max(1.0, lobe.ior), HIGHEST_IOR), **whole)
    elif back == through:
        yield dict(kind=LobeKind.GLASS, **whole)
    else:
        yield dict(kind=LobeKind.GLASS, colour=lobe.colour, alpha=through, partner_alpha=back)
        yield dict(kind=LobeKind.GLASS, second=lobe.reflection, alpha=back, partner_alpha=through)


def _layers(lobes: Iterable[Lobe]) -> Iterator[dict[str, Any]]:
    for lobe in lobes:
        match lobe:
            case Diffuse(colour, checker, checker_colour):
                yield dict(kind=LobeKind.DIFFUSE, colour=colour, second=checker_colour, checker=checker)
            case Metal(colour, grazing, roughness):
                yield dict(kind=LobeKind.METAL, colour=colour, second=grazing, alpha=_alpha(roughness))
            case Glass() | Pane():
                yield from _glass_layers(lobe)
            case Coat(colour, weight, roughness, ior, under):
                covered = list(_layers(under))
                yield dict(
                    kind=LobeKind.COAT,
                    colour=colour,
                    second=weight,
                    alpha=_alpha(roughness),
                    ior=ior,
                    covers=len(covered),
                )
                yield from covered
            case Clear(colour):
                yield dict(kind=LobeKind.CLEAR, colour=colour)


def _layer_table(material: Material, warn: Warn) -> Array:
    rows = list(_layers(material.lobes))
    table = layout.Layer.zeros(len(rows))
    for index, row in enumerate(rows):
        for name, value in row.items():
            table[name][index] = value
    for name in ("colour", "second"):
        table[name] = np.maximum(np.nan_to_num(table[name], posinf=1), 0)
    is_glass = (table["kind"] == LobeKind.GLASS) | (table["kind"] == LobeKind.PANE)
    table["casts"] = is_glass | (table["alpha"] <= CASTER_ALPHAS[table["kind"]])
    fits = np.cumsum(1 + (table["kind"] == LobeKind.PANE)) <= MAX_LOBES
    if not fits.all():
        warn(f'Material "{material.name}" mixes more than {MAX_LOBES} shaders. The rest were left out')
    return table[fits]


class Materials:
    """Numbers materials as they are met."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._numbers: dict[Material, int] = {}
        self._layers: list[Array] = []
        self.number(UNSEEN)

    def number(self, material: Material) -> int:
        if material not in self._numbers:
            self._numbers[material] = len(self._layers)
            self._layers.append(_layer_table(material, self._warn))
        return self._numbers[material]

    def emissions(self) -> Array:
        return np.nan_to_num(np.array([material.emission for material in self._numbers]), posinf=0, neginf=0)

    def casts(self) -> Array:
        """Whether each material casts caustics."""
        return np.array([layers["casts"].any() for layers in self._layers])

    def tables(self) -> tuple[Array, Array]:
        """The materials, and all their layers."""
        table = layout.Material.zeros(len(self._layers))
        table["layers"] = [len(layers) for layers in self._layers]
        table["first_layer"] = np.cumsum(table["layers"]) - table["layers"]
        table["one_sided"] = [material.one_sided for material in self._numbers]
        table["is_void"] = [_is_void(material) for material in self._numbers]
        table["is_all_glass"] = [(layers["kind"] == LobeKind.GLASS).all() for layers in self._layers]
        return table, np.concatenate(self._layers, dtype=self._layers[0].dtype)

    def lets_light_through(self, material: Material) -> bool:
        """Whether a shadow ray can cross it whatever lies on its two sides."""
        kinds = self._layers[self.number(material)]["kind"].tolist()
        return LobeKind.CLEAR in kinds or LobeKind.PANE in kinds or _is_void(material)
