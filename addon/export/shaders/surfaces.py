"""The surface shaders, as lobes. fibres.py has those for cloth and hair, and subsurface.py those for wax."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....engine import (
    Brushing,
    Clear,
    Coat,
    Diffuse,
    Glass,
    Holdout,
    Lobe,
    Metal,
    Pane,
    Refraction,
    Sheen,
    Subsurface,
    ThinFilm,
    Toon,
    Translucent,
)
from ....engine.scene.expressions import (
    Expr,
    choose,
    clamp,
    expr,
    folded_whole,
    maximum,
    minimum,
    mix,
    sqrt,
    typical,
)
from ....engine.scene.values import WHITE
from ..nodes.inputs import NORMAL, OWN_TANGENT, facing
from ..nodes.maths import turned_about
from ..nodes.tree import Node
from .fibres import cloth, plain_hair, principled_hair, sheen_albedo
from .subsurface import subsurface_lobes

VISIBLY_ROUGH = 0.05


class Surface:
    """What the shaders of one tree share, and what they give beside their lobes."""

    def __init__(self, is_thin: bool, ior: float | None, normal: Expr | None) -> None:
        """`ior`, if given, replaces that of every glass. `normal` is for the shaders that have none."""
        self._is_thin, self._ior, self._normal = is_thin, ior, normal
        self.emission, self.abbe = expr(0), 0.0

    def normal(self, node: Node, name: str = "Normal") -> Any:
        return node.linked(name) or self._normal

    def finish(self, node: Node) -> dict[str, Any]:
        """What all of a node's glossy lobes share."""
        thickness, distribution = node["Thin Film Thickness"], _distribution(node)
        film = None if thickness.equals(0) else ThinFilm(thickness, node["Thin Film IOR"])
        return dict(
            roughness=node["Roughness"],
            normal=self.normal(node),
            film=film,
            loses_energy=distribution == "GGX",
        )

    def glass(self, node: Node, through: Expr, back: Expr) -> Lobe:
        tint = node.get("Specular Tint", 1)
        if self.is_thin(node):
            if not tint.equals(1):
                node.revise()
            return Pane(through, back * tint, ior=self._ior or node["IOR"], **self.finish(node))
        return Glass(
            through, back, ior=self.ior(node), tint=WHITE if tint.equals(1) else tint, **self.finish(node)
        )

    def ior(self, node: Node) -> Expr:
        return expr(self._ior) if self._ior else node["IOR"]

    def is_thin(self, node: Node) -> bool:
        return self._is_thin or not node["Thin Wall"].equals(0)


def _distribution(node: Node) -> str:
    """GGX stands in for the others, which matters once they are rough enough for their tails to show."""
    if node.own.distribution not in ("GGX", "MULTI_GGX") and typical(node["Roughness"])[0] > VISIBLY_ROUGH:
        node.approximate("the distribution")
    return str(node.own.distribution)


def _brushing(node: Node, stretch: Expr, turn_input: str) -> Brushing | None:
    if stretch.equals(1):
        return None
    node.revise()
    tangent, turn = node.linked("Tangent") or OWN_TANGENT, node[turn_input]
    if not turn.equals(0):
        tangent = turned_about(tangent, node.linked("Normal") or NORMAL, 2 * np.pi * turn)
    return Brushing(tangent, stretch)


@folded_whole
def _stretch(anisotropy: Expr) -> Expr:
    return 1 / sqrt(1 - 0.9 * clamp(anisotropy))


def _metallic_brushing(node: Node) -> Brushing | None:
    """Of the Principled and the Metallic shaders."""
    names = (
        ("Anisotropy", "Rotation")
        if node.own.type == "BSDF_METALLIC"
        else ("Anisotropic", "Anisotropic Rotation")
    )
    return _brushing(node, _stretch(node[names[0]]), names[1])


def _matte(surface: Surface, node: Node, weight: Expr, colour: Expr, roughness: Expr) -> Diffuse:
    if roughness.equals(0):
        return Diffuse(weight * colour, normal=surface.normal(node))
    return Diffuse(weight * colour, roughness=roughness, albedo=colour, normal=surface.normal(node))


def unknown_shader(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    node.approximate()
    return [Diffuse(weight * node.get("Color", 0.8), normal=surface.normal(node))]


def _diffuse(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    return [_matte(surface, node, weight, node["Color"], node["Roughness"])]


def _glossy(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    anisotropy = clamp(node["Anisotropy"], -0.99, 0.99)
    brushing = _brushing(node, choose(anisotropy, 1 - anisotropy, 1 / (1 + anisotropy)), "Rotation")
    return [Metal(weight * node["Color"], weight * node["Color"], brushing=brushing, **surface.finish(node))]


def _metal(surface: Surface, node: Node, weight: Expr, colour: Expr, edge: Expr) -> Lobe:
    """Schlick's curve, tinted by `edge` at 82° (Hoffman 2019)."""
    cos, at_edge = facing(node), mix(colour, 1, (6 / 7) ** 5)
    dip = at_edge * (1 - edge) * (7 * (7 / 6) ** 6) * (cos * (1 - cos) ** 6)
    return Metal(
        weight * (colour - dip), weight * (1 - dip), brushing=_metallic_brushing(node), **surface.finish(node)
    )


def _conductor(real: Expr, imaginary: Expr, cos: float) -> Expr:
    """Fresnel's reflectance for a complex index."""
    sine_squared = 1 - cos * cos
    rest = real**2 - imaginary**2 - sine_squared
    square = sqrt(rest**2 + 4 * (real * imaginary) ** 2)
    linear = 2 * cos * sqrt((square + rest) / 2)
    across = (square + cos * cos - linear) / (square + cos * cos + linear)
    even = cos * cos * square + sine_squared**2
    return across * even / (even + linear * sine_squared)


def _metallic(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    colour, edge = clamp(node["Base Color"]), clamp(node["Edge Tint"])
    if node.own.fresnel_type == "PHYSICAL_CONDUCTOR":
        colour, edge = (_conductor(node["IOR"], node["Extinction"], cos) for cos in (1, 1 / 7))
        edge /= mix(colour, 1, (6 / 7) ** 5)
    return [_metal(surface, node, weight, colour, edge)]


def _refraction(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    if surface.is_thin(node):
        return [Clear(weight * node["Color"])]
    _distribution(node)
    return [
        Refraction(weight * node["Color"], node["Roughness"], surface.ior(node), normal=surface.normal(node))
    ]


def _emission(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    surface.emission += weight * node["Strength"] * node["Color"]
    return []


@folded_whole
def _specular_ior(ior: Expr, level: Expr) -> Expr:
    """The index whose reflectance head on is `2 × level` times that of `ior`."""
    root = clamp((ior - 1) / (ior + 1) * sqrt(2 * level), -0.99, 0.99)
    return (1 + root) / (1 - root)


def _brightest(colour: Expr) -> Expr:
    return maximum(maximum(colour["x"], colour["y"]), colour["z"])


def _subsurface(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    if (radius := maximum(node["Radius"] * node["Scale"], 0)).equals(0):
        return [Diffuse(weight * node["Color"], normal=surface.normal(node))]
    lobe = Subsurface(
        node["Color"],
        radius,
        weight,
        node["Anisotropy"],
        node.get("Roughness", 1),
        node["IOR"],
        normal=surface.normal(node),
    )
    return subsurface_lobes(node, node.own.falloff, lobe)


def _paint(surface: Surface, node: Node, weight: Expr, colour: Expr, ior: Expr) -> tuple[Lobe, ...]:
    """What lies under the Principled shader's gloss."""
    share, lobes = clamp(node["Subsurface Weight"]), list[Lobe]()
    radius = share if share.equals(0) else maximum(node["Subsurface Radius"] * node["Subsurface Scale"], 0)
    if radius.equals(0):
        return (_matte(surface, node, weight, colour, node["Diffuse Roughness"]),)
    anisotropy = node["Subsurface Anisotropy"]
    if surface.is_thin(node):
        node.revise()
        share *= clamp(0.5 + 0.5 * anisotropy)
        lobes.append(Translucent(weight * share * colour, normal=surface.normal(node)))
    else:
        lobe = Subsurface(
            colour, radius, weight * share, anisotropy, node["Roughness"], ior, normal=surface.normal(node)
        )
        lobes += subsurface_lobes(node, node.own.subsurface_method, lobe)
    if not share.equals(1):
        lobes.append(_matte(surface, node, weight * (1 - share), colour, node["Diffuse Roughness"]))
    return tuple(lobes)


def _principled_base(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    """Metal, glass and glossy paint, in their shares."""
    colour, tint, lobes = maximum(node["Base Color"], 0), node["Specular Tint"], list[Lobe]()
    metallic, transmission = clamp(node["Metallic"]), clamp(node["Transmission Weight"])
    if not metallic.equals(0):
        lobes.append(_metal(surface, node, weight * metallic, minimum(colour, 1), minimum(tint, 1)))
    weight *= 1 - metallic
    if not (share := weight * transmission).equals(0):
        lobes.append(
            surface.glass(node, share * minimum(colour, 1) ** (1 if surface.is_thin(node) else 0.5), share)
        )
        if strength := typical(node["Transmission Dispersion Scale"])[0]:
            surface.abbe = typical(node["Transmission Dispersion Abbe Number"])[0] / strength
    if not (share := weight * (1 - transmission)).equals(0):
        ior, brushing = _specular_ior(node["IOR"], node["Specular IOR Level"]), _metallic_brushing(node)
        paint = _paint(surface, node, share, colour, ior)
        if typical(ior)[0] < 0.9:  # Cycles then shows the paint even where its gloss reflects everything
            node.approximate("the IOR below one")
        if not tint.equals(1):
            node.revise()
        gloss = Coat(
            share,
            expr(1),
            ior=ior,
            under=paint,
            brushing=brushing,
            tint=WHITE if tint.equals(1) else tint,
            **surface.finish(node),
        )
        lobes += paint if ior.equals(1) else [gloss]
    return lobes


def _principled(surface: Surface, node: Node, weight: Expr) -> list[Lobe]:
    alpha, coat, ior = clamp(node["Alpha"]), clamp(node["Coat Weight"]), maximum(node["Coat IOR"], 1)
    lobes: list[Lobe] = [] if alpha.equals(1) else [Clear(weight * (1 - alpha))]
    weight *= alpha
    if not (node["Sheen Weight"].equals(0) or node["Sheen Tint"].equals(0)):
        sheen = (
            sheen_albedo(facing(node), node["Sheen Roughness"]) * node["Sheen Weight"] * node["Sheen Tint"]
        )
        node.revise()
        lobes.append(Sheen(weight * sheen, node["Sheen Roughness"], normal=surface.normal(node)))
        weight *= clamp(1 - _brightest(sheen))
    tinted = weight
    if not (coat.equals(0) or node["Coat Tint"].equals(1)):
        tinted *= mix(1, node["Coat Tint"] ** (ior / sqrt(ior * ior - 1 + facing(node) ** 2)), coat)
    if not (glow := tinted * node["Emission Strength"]).equals(0):
        surface.emission += glow * node["Emission Color"] * (1 - coat * ((ior - 1) / (ior + 1)) ** 2)
    base = _principled_base(surface, node, tinted)
    if coat.equals(0):
        return lobes + base
    return [
        *lobes,
        Coat(
            weight * coat,
            coat,
            node["Coat Roughness"],
            ior,
            tuple(base),
            normal=surface.normal(node, "Coat Normal"),
        ),
    ]


SURFACES: dict[str, Callable[[Surface, Node, Expr], list[Lobe]]] = {
    "BSDF_DIFFUSE": _diffuse,
    "BSDF_GLOSSY": _glossy,
    "BSDF_METALLIC": _metallic,
    "BSDF_GLASS": lambda surface, node, weight: [
        surface.glass(node, weight * node["Color"], weight * node["Color"])
    ],
    "BSDF_REFRACTION": _refraction,
    "BSDF_TRANSLUCENT": lambda surface, node, weight: [
        Translucent(weight * node["Color"], normal=surface.normal(node))
    ],
    "BSDF_TRANSPARENT": lambda _, node, weight: [Clear(weight * node["Color"])],
    "BSDF_PRINCIPLED": _principled,
    "SUBSURFACE_SCATTERING": _subsurface,
    "BSDF_SHEEN": lambda surface, node, weight: [cloth(node, weight, surface.normal(node))],
    "BSDF_TOON": lambda surface, node, weight: [
        Toon(
            weight * node["Color"],
            node["Size"],
            node["Smooth"],
            node.own.component == "GLOSSY",
            normal=surface.normal(node),
        )
    ],
    "BSDF_HAIR": lambda _, node, weight: [plain_hair(node, weight)],
    "BSDF_HAIR_PRINCIPLED": lambda _, node, weight: [principled_hair(node, weight)],
    "HOLDOUT": lambda _, __, weight: [Holdout(weight)],
    "EMISSION": _emission,
    "BACKGROUND": _emission,
}
