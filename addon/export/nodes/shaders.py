"""The surface shaders, as lobes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....engine import (
    Clear,
    Coat,
    Diffuse,
    Glass,
    Holdout,
    Lobe,
    Metal,
    Pane,
    Refraction,
    ThinFilm,
    Translucent,
)
from ....engine.scene.expressions import (
    Expr,
    Like,
    clamp,
    dot,
    exp,
    expr,
    fma,
    maximum,
    minimum,
    mix,
    sqrt,
    typical,
)
from .glass_tricks import merged_glass
from .inputs import NORMAL, facing
from .normals import bumped
from .tree import Closure, Node, Translators, Tree


class Shading:
    """All that a tree's surface adds up to."""

    def __init__(self, tree: Tree, is_thin: bool = False, ior: float | None = None) -> None:
        """`ior`, if given, replaces that of every glass."""
        self.tree, self._is_thin, self._ior = tree, is_thin, ior
        self.lobes: list[Lobe] = []
        self.indices: list[float] = []  # of each glass that refracts
        self.abbe, self.has_shadow_trick = 0.0, False
        self._read()
        if self.indices:
            tree.faults.clear()
            tree.read_as_glass()
            clear = self._count_clear()
            self._read()
            self.has_shadow_trick = self._count_clear() < clear
        self.lobes, self.ior, self.abbe = merged_glass(self.lobes, self.indices, self.abbe)

    def _count_clear(self) -> int:
        return sum(isinstance(lobe, Clear) for lobe in self.lobes)

    def _read(self) -> None:
        self.lobes, self.indices, self.emission, output = [], [], expr(0), self.tree.output
        closure = output and output.linked("Surface")
        self.has_surface, self._normal = closure is not None, None
        if displacement := output and output.linked("Displacement"):
            if getattr(self.tree.data, "displacement_method", "BUMP") != "BUMP":
                output.approximate("the true displacement")
            self._normal = bumped(self.tree, NORMAL, dot(displacement, NORMAL), expr(1))
        for node, weight in (closure or {}).items():
            if isinstance(node, Expr):
                self.emission += weight * node
            else:
                self.lobes += SURFACES.get(node.own.type, _unknown)(self, node, weight)

    def normal(self, node: Node, name: str = "Normal") -> Any:
        return node.linked(name) or self._normal

    def finish(self, node: Node) -> dict[str, Any]:
        """What all of a node's glossy lobes share."""
        thickness = node["Thin Film Thickness"]
        film = None if thickness.equals(0) else ThinFilm(thickness, node["Thin Film IOR"])
        return {"roughness": node["Roughness"], "normal": self.normal(node), "film": film}

    def glass(self, node: Node, through: Expr, back: Expr) -> Lobe:
        if self.is_thin(node):
            return Pane(through, back, ior=self._ior or node["IOR"], **self.finish(node))
        self.indices.append(node.uniform(node["IOR"], "IOR")[0])
        return Glass(through, back, **self.finish(node))

    def is_thin(self, node: Node) -> bool:
        return self._is_thin or not node["Thin Wall"].equals(0)


def _approximate_if_set(node: Node, *identifiers: str) -> None:
    for identifier in identifiers:
        if not node[identifier].equals(0):
            node.approximate(identifier)


def _unknown(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    node.approximate()
    return [Diffuse(weight * node.get("Color", 0.8), normal=shading.normal(node))]


def _diffuse(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    _approximate_if_set(node, "Roughness")
    return [Diffuse(weight * node["Color"], normal=shading.normal(node))]


def _glossy(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    _approximate_if_set(node, "Anisotropy")
    return [Metal(weight * node["Color"], weight * node["Color"], **shading.finish(node))]


def _metal(shading: Shading, node: Node, weight: Expr, colour: Expr, edge: Expr) -> Lobe:
    """Schlick's curve, tinted by `edge` at 82° (Hoffman 2019)."""
    cos, at_edge = facing(node), mix(colour, 1, (6 / 7) ** 5)
    dip = at_edge * (1 - edge) * (7 * (7 / 6) ** 6) * (cos * (1 - cos) ** 6)
    return Metal(weight * (colour - dip), weight * (1 - dip), **shading.finish(node))


def _conductor(real: Expr, imaginary: Expr, cos: float) -> Expr:
    """Fresnel's reflectance for a complex index."""
    sine_squared = 1 - cos * cos
    rest = real**2 - imaginary**2 - sine_squared
    square = sqrt(rest**2 + 4 * (real * imaginary) ** 2)
    linear = 2 * cos * sqrt((square + rest) / 2)
    across = (square + cos * cos - linear) / (square + cos * cos + linear)
    even = cos * cos * square + sine_squared**2
    return across * even / (even + linear * sine_squared)


def _metallic(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    _approximate_if_set(node, "Anisotropy")
    colour, edge = clamp(node["Base Color"]), clamp(node["Edge Tint"])
    if node.own.fresnel_type == "PHYSICAL_CONDUCTOR":
        colour, edge = (_conductor(node["IOR"], node["Extinction"], cos) for cos in (1, 1 / 7))
        edge /= mix(colour, 1, (6 / 7) ** 5)
    return [_metal(shading, node, weight, colour, edge)]


def _refraction(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    if shading.is_thin(node):
        return [Clear(weight * node["Color"])]
    shading.indices.append(node.uniform(node["IOR"], "IOR")[0])
    return [Refraction(weight * node["Color"], node["Roughness"], normal=shading.normal(node))]


def _emission(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    shading.emission += weight * node["Strength"] * node["Color"]
    return []


def _sheen_albedo(cos: Expr, roughness: Expr) -> Expr:
    """MaterialX's fit to the sheen of Zeltner et al. 2022, whose light is here spread as if diffuse."""
    r = clamp(roughness, 0.01, 1)
    width = r * (0.0206607 + 1.58491 * r) / (0.0379424 + r * (1.32227 + r))
    middle = r * (-0.193854 + r * (-1.14885 + r * (1.7932 - 0.95943 * r * r))) / (0.046391 + r)
    base = r * (0.000654023 + (-0.0207818 + 0.119681 * r) * r) / (1.26264 + r * (-1.92021 + r))
    return clamp(fma(exp(-0.5 * ((cos - middle) / width) ** 2), 1 / (width * (2 * np.pi) ** 0.5), base))


def _specular_ior(ior: Expr, level: Expr) -> Expr:
    """The index whose reflectance head on is `2 × level` times that of `ior`."""
    root = clamp((ior - 1) / (ior + 1) * sqrt(2 * level), -0.99, 0.99)
    return (1 + root) / (1 - root)


def _brightest(colour: Expr) -> Expr:
    return maximum(maximum(colour["x"], colour["y"]), colour["z"])


def _principled_base(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    """Metal, glass and glossy paint, in their shares."""
    colour, tint, lobes = maximum(node["Base Color"], 0), node["Specular Tint"], list[Lobe]()
    metallic, transmission = clamp(node["Metallic"]), clamp(node["Transmission Weight"])
    if not metallic.equals(0):
        lobes.append(_metal(shading, node, weight * metallic, minimum(colour, 1), minimum(tint, 1)))
    weight *= 1 - metallic
    if not (share := weight * transmission).equals(0):
        lobes.append(
            shading.glass(node, share * minimum(colour, 1) ** (1 if shading.is_thin(node) else 0.5), share)
        )
        if strength := typical(node["Transmission Dispersion Scale"])[0]:
            shading.abbe = typical(node["Transmission Dispersion Abbe Number"])[0] / strength
    if not (share := weight * (1 - transmission)).equals(0):
        paint = Diffuse(share * colour, normal=shading.normal(node))
        ior = _specular_ior(node["IOR"], node["Specular IOR Level"])
        gloss = Coat(share * tint, _brightest(tint), ior=ior, under=(paint,), **shading.finish(node))
        lobes.append(paint if ior.equals(1) else gloss)
    return lobes


def _principled(shading: Shading, node: Node, weight: Expr) -> list[Lobe]:
    _approximate_if_set(node, "Subsurface Weight", "Anisotropic", "Diffuse Roughness")
    alpha, coat, ior = clamp(node["Alpha"]), clamp(node["Coat Weight"]), maximum(node["Coat IOR"], 1)
    lobes: list[Lobe] = [] if alpha.equals(1) else [Clear(weight * (1 - alpha))]
    weight *= alpha
    sheen = _sheen_albedo(facing(node), node["Sheen Roughness"]) * node["Sheen Weight"] * node["Sheen Tint"]
    if not sheen.equals(0):
        lobes.append(Diffuse(weight * sheen, normal=shading.normal(node)))
        weight *= clamp(1 - _brightest(sheen))
    tinted = weight
    if not node["Coat Tint"].equals(1):
        tinted *= mix(1, node["Coat Tint"] ** (ior / sqrt(ior * ior - 1 + facing(node) ** 2)), coat)
    shading.emission += (
        tinted
        * node["Emission Strength"]
        * node["Emission Color"]
        * (1 - coat * ((ior - 1) / (ior + 1)) ** 2)
    )
    base = _principled_base(shading, node, tinted)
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
            normal=shading.normal(node, "Coat Normal"),
        ),
    ]


SURFACES: dict[str, Callable[[Shading, Node, Expr], list[Lobe]]] = {
    "BSDF_DIFFUSE": _diffuse,
    "BSDF_GLOSSY": _glossy,
    "BSDF_METALLIC": _metallic,
    "BSDF_GLASS": lambda shading, node, weight: [
        shading.glass(node, weight * node["Color"], weight * node["Color"])
    ],
    "BSDF_REFRACTION": _refraction,
    "BSDF_TRANSLUCENT": lambda shading, node, weight: [
        Translucent(weight * node["Color"], normal=shading.normal(node))
    ],
    "BSDF_TRANSPARENT": lambda _, node, weight: [Clear(weight * node["Color"])],
    "BSDF_PRINCIPLED": _principled,
    "HOLDOUT": lambda _, __, weight: [Holdout(weight)],
    "EMISSION": _emission,
    "BACKGROUND": _emission,
}


def _combined(node: Node, _: str) -> Closure:
    share, whole = clamp(node["Fac"]), Closure()
    weights: tuple[Like, Like] = (1 - share, share) if node.own.type == "MIX_SHADER" else (1, 1)
    for name, weight in zip(("Shader", "Shader_001"), weights, strict=True):
        for part, own in ({} if expr(weight).equals(0) else node.linked(name) or {}).items():
            whole[part] = fma(own, weight, whole.get(part, 0.0))
    return whole


TRANSLATORS: Translators = {"MIX_SHADER": _combined, "ADD_SHADER": _combined}
