"""Turns described lobes into the fields of the kernels' layers. A field may be a texture."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..kernel.materials.microfacet import SMOOTH_ALPHA
from ..kernel.materials.records import LobeKind
from ..scene.expressions import Expr, Like, choose, clamp, expr, maximum, with_lane
from ..scene.lobes import (
    Clear,
    Coat,
    Diffuse,
    Glass,
    Hair,
    Holdout,
    Lobe,
    Metal,
    Pane,
    PlainHair,
    RareLobe,
    Refraction,
    Sheen,
    Subsurface,
    Toon,
    Translucent,
    Velvet,
)
from ..scene.values import WHITE
from .media.table import HIGHEST_IOR, LOWEST_IOR

Row: TypeAlias = dict[str, Any]


def _alpha(roughness: Like) -> Expr:
    alpha = clamp(roughness) ** 2
    return choose(float(SMOOTH_ALPHA) - alpha, 0, alpha)


def _lanes(*numbers: Like) -> Expr:
    result = expr(0)
    for lane, number in enumerate(numbers):
        result = with_lane(result, lane, number)
    return result


def _own_index(lobe: Glass | Refraction, index: float) -> Like:
    """Over that of its medium; 0 if they are the same."""
    if lobe.ior is None or not index or expr(lobe.ior).equals(float(np.float32(index))):
        return 0.0
    return clamp(lobe.ior, LOWEST_IOR, HIGHEST_IOR) / min(max(index, LOWEST_IOR), HIGHEST_IOR)


def _hair_variance(roughness: Expr) -> Expr:
    """This and the spread below are Chiang's fits, which make the roughnesses look even."""
    return (0.726 * roughness + 0.812 * roughness**2 + 3.7 * roughness**20) ** 2


def _rare_layer(lobe: RareLobe) -> Row:
    """Each is given the alpha of a lobe that blurs as much."""
    match lobe:
        case Subsurface(albedo, radius, share, anisotropy, roughness, ior, diffused):
            shape = _lanes(clamp(anisotropy, -0.99, 0.99), maximum(_alpha(roughness), 1e-4), diffused)
            colours = dict(colour=clamp(albedo) * share, second=albedo, tangent=radius)
            return dict(kind=LobeKind.SUBSURFACE, shape=shape, ior=clamp(ior, 1.01, HIGHEST_IOR), **colours)
        case Sheen(colour, roughness):
            return dict(kind=LobeKind.SHEEN, colour=colour, shape=roughness)
        case Velvet(colour, roughness):
            return dict(kind=LobeKind.VELVET, colour=colour, shape=clamp(roughness, 0.01))
        case Toon(colour, size, rim, is_glossy):
            shape = _lanes(clamp(size, 1e-3), clamp(rim)) * (np.pi / 2)
            return dict(kind=LobeKind.GLOSSY_TOON if is_glossy else LobeKind.TOON, colour=colour, shape=shape)
        case Hair(absorption, colour, roughness, radial, coat, ior, tilt):
            along, around = clamp(roughness, 0.01), clamp(radial, 0.01)
            spread = (0.265 * around + 1.194 * around**2 + 5.372 * around**22) * (np.pi / 8) ** 0.5
            shape = _lanes(
                _hair_variance(along), spread, _hair_variance(clamp(along * (1 - clamp(coat)), 0.01)), tilt
            )
            return dict(
                kind=LobeKind.HAIR,
                colour=colour,
                second=absorption,
                shape=shape,
                ior=clamp(ior, 1.001, HIGHEST_IOR),
            )
        case PlainHair(colour, widths, tilt, is_transmitted, tangent):
            kind = LobeKind.HAIR_TRANSMISSION if is_transmitted else LobeKind.HAIR_REFLECTION
            shape = _lanes(*(clamp(width, 1e-3) for width in widths), tilt)
            return dict(kind=kind, colour=colour, shape=shape, tangent=tangent or 0.0)


def _glass_layers(lobe: Glass | Pane, index: float) -> Iterator[Row]:
    through = _alpha(lobe.roughness)
    back = through if lobe.reflection_roughness is None else _alpha(lobe.reflection_roughness)
    whole = dict(colour=lobe.colour, second=lobe.reflection, alpha=through, partner_alpha=back)
    own = dict(ior=_own_index(lobe, index)) if isinstance(lobe, Glass) else {}
    if isinstance(lobe, Pane):
        yield dict(kind=LobeKind.PANE, ior=clamp(lobe.ior, 1, HIGHEST_IOR), **whole)
    elif back is through:
        yield dict(kind=LobeKind.GLASS, **whole, **own)
    else:
        half = dict(kind=LobeKind.GLASS, albedo_share=0.5, **own)
        yield half | dict(colour=lobe.colour, alpha=through, partner_alpha=back)
        yield half | dict(second=lobe.reflection, alpha=back, partner_alpha=through)


def _own_layers(lobe: Lobe, index: float) -> Iterator[Row]:
    match lobe:
        case Diffuse(colour, roughness=roughness, albedo=albedo) if not expr(roughness).equals(0):
            yield dict(
                kind=LobeKind.ROUGH_DIFFUSE,
                colour=colour,
                second=albedo or colour,
                alpha=1.0,
                shape=clamp(roughness),
            )
        case Diffuse(colour, checker, checker_colour):
            yield dict(kind=LobeKind.DIFFUSE, colour=colour, second=checker_colour, checker=checker)
        case Translucent(colour):
            yield dict(kind=LobeKind.TRANSLUCENT, colour=colour)
        case Metal(colour, grazing, roughness):
            yield dict(kind=LobeKind.METAL, colour=colour, second=grazing, alpha=_alpha(roughness))
        case Glass() | Pane():
            yield from _glass_layers(lobe, index)
        case Refraction(colour, roughness):
            yield dict(
                kind=LobeKind.REFRACTION, colour=colour, alpha=_alpha(roughness), ior=_own_index(lobe, index)
            )
        case Coat(colour, weight, roughness, ior):
            ior = clamp(ior, 1 / HIGHEST_IOR, 1e3)
            yield dict(kind=LobeKind.COAT, colour=colour, second=weight, alpha=_alpha(roughness), ior=ior)
        case Clear(colour):
            yield dict(kind=LobeKind.CLEAR, colour=colour)
        case Holdout(share):
            yield dict(kind=LobeKind.HOLDOUT, colour=share)
        case _:
            yield _rare_layer(lobe) | dict(alpha=1.0)


def layers_of(lobes: Iterable[Lobe], index: float) -> Iterator[Row]:
    """`index` is that of the material's medium; 0 if it has none."""
    for lobe in lobes:
        covered = list(layers_of(lobe.under, index)) if isinstance(lobe, Coat) else []
        shared: Row = dict(covers=len(covered), normal=getattr(lobe, "normal", None) or 0.0)
        if film := getattr(lobe, "film", None):
            shared |= dict(
                film_thickness=maximum(film.nanometres, 0), film_ior=clamp(film.ior, 1, HIGHEST_IOR)
            )
        if brushing := getattr(lobe, "brushing", None):
            shared |= dict(tangent=brushing.tangent, shape=clamp(brushing.stretch, 1e-3, 1e3))
        if getattr(lobe, "tint", WHITE) is not WHITE:
            shared |= dict(tint=maximum(vars(lobe)["tint"], 0) - 1)
        if getattr(lobe, "loses_energy", False):
            shared |= dict(loses_energy=True)
        for row in _own_layers(lobe, index):
            row.update(
                shared, colour=maximum(row.get("colour", 0.0), 0), second=maximum(row.get("second", 0.0), 0)
            )
            yield row
        yield from covered
