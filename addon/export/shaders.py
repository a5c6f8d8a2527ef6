"""Translates shader nodes into the engine's lobes and coefficients, by Cycles' conventions."""

from collections.abc import Callable

import numpy as np

from ...engine import RGB, Array, Clear, Coat, Diffuse, Glass, Lobe, Metal, Pane
from .nodes import Place, Tree

MOST_SHADERS = 256  # visited in one tree: links that fan out and rejoin multiply without limit


def rgb(colour: Array | float) -> RGB:
    red, green, blue = np.broadcast_to(colour, 3).tolist()
    return red, green, blue


class Shading:
    """All that a tree's output adds up to."""

    def __init__(self, tree: Tree, is_thin: bool = False, ior: float | None = None) -> None:
        """`ior`, if given, replaces that of every glass."""
        self.tree, self.is_thin, self.ior = tree, is_thin, ior
        self.lobes: list[Lobe] = []
        self.emission, self.absorption, self.scattering = np.zeros((3, 3))
        self.refracts = self.has_surface = False
        self._forwardness, self._visits = 0.0, 0
        if tree.output:
            self.has_surface = tree.source(tree.output, "Surface") is not None
            self.add(tree.output, "Surface", 1.0)
            self.add(tree.output, "Volume", 1.0, VOLUMES)
            if displacement := tree.source(tree.output, "Displacement"):
                tree.ignore(displacement.node)
        tree.report()

    @property
    def anisotropy(self) -> float:
        return float(self._forwardness / self.scattering.sum()) if self.scattering.any() else 0.0

    def add(self, place: Place, identifier: str, weight: float, known: "Translators | None" = None) -> None:
        """Add the shader that is linked to an input."""
        source, known = self.tree.source(place, identifier), known or SURFACES
        if source is None or weight <= 0:
            return
        node, self._visits = source.node, self._visits + 1
        if self._visits > MOST_SHADERS:
            self.tree.ignore(node)
        elif node.type in ("MIX_SHADER", "ADD_SHADER"):
            share = self.tree.share(source, "Fac") if node.type == "MIX_SHADER" else None
            self.add(source, "Shader", weight * (1 if share is None else 1 - share), known)
            self.add(source, "Shader_001", weight * (1 if share is None else share), known)
        elif translate := known.get(node.type):
            if normal := self.tree.source(source, "Normal"):
                self.tree.ignore(normal.node)
            translate(self, source, weight)
        elif node.type in ("RGB", "VALUE") and known is SURFACES:
            self.emission += weight * self.tree.colour(place, identifier)
        else:
            self.tree.ignore(node)
            if known is SURFACES:
                self.lobes.append(Diffuse(rgb(weight * self.tree.colour(source, "Color", 0.8))))

    def glass(
        self, through: Array, back: Array | float, roughness: float, ior: float, is_thin: bool = False
    ) -> Lobe:
        """The first glass in a tree sets the index of them all."""
        self.ior = ior if self.ior is None else self.ior
        if self.is_thin or is_thin:
            return Pane(rgb(through), rgb(back), roughness, self.ior)
        self.refracts = True
        return Glass(rgb(through), rgb(back), roughness)

    def scatter(self, coefficients: Array, anisotropy: float) -> None:
        self.scattering += coefficients
        self._forwardness += anisotropy * coefficients.sum()

    def ignore_if_set(self, place: Place, *identifiers: str) -> None:
        for identifier in identifiers:
            if self.tree.value(place, identifier):
                self.tree.ignore(place.node, identifier)


Translators = dict[str, Callable[[Shading, Place, float], None]]


def _diffuse(shading: Shading, place: Place, weight: float) -> None:
    shading.ignore_if_set(place, "Roughness")
    shading.lobes.append(Diffuse(rgb(weight * shading.tree.colour(place, "Color"))))


def _glossy(shading: Shading, place: Place, weight: float) -> None:
    shading.ignore_if_set(place, "Anisotropy")
    colour = rgb(weight * shading.tree.colour(place, "Color"))
    shading.lobes.append(Metal(colour, colour, shading.tree.share(place, "Roughness")))


def _glass(shading: Shading, place: Place, weight: float) -> None:
    shading.ignore_if_set(place, "Thin Film Thickness")
    tree = shading.tree
    colour = weight * tree.colour(place, "Color")
    shading.lobes.append(
        shading.glass(colour, colour, tree.share(place, "Roughness"), tree.value(place, "IOR"))
    )


def _transparent(shading: Shading, place: Place, weight: float) -> None:
    shading.lobes.append(Clear(rgb(weight * shading.tree.colour(place, "Color"))))


def _emission(shading: Shading, place: Place, weight: float) -> None:
    shading.emission += weight * shading.tree.colour(place, "Color") * shading.tree.value(place, "Strength")


def _specular_ior(ior: float, level: float) -> float:
    """The index whose reflectance head on is `2 × level` times that of `ior`."""
    root = min(abs(ior - 1) / (ior + 1) * (2 * max(level, 0.0)) ** 0.5, 0.99)
    return float((1 + root) / (1 - root) if ior >= 1 else (1 - root) / (1 + root))


def _principled_base(shading: Shading, place: Place, weight: Array) -> list[Lobe]:
    """Metal, glass and glossy paint, in their shares."""
    tree, lobes = shading.tree, list[Lobe]()
    colour, roughness = np.maximum(tree.colour(place, "Base Color"), 0), tree.share(place, "Roughness")
    metallic, transmission = tree.share(place, "Metallic"), tree.share(place, "Transmission Weight")
    ior = tree.value(place, "IOR")
    if metallic:
        lobes.append(Metal(rgb(weight * metallic * np.minimum(colour, 1)), rgb(weight * metallic), roughness))
    weight = weight * (1 - metallic)
    if transmission and metallic < 1:
        is_thin, share = bool(tree.value(place, "Thin Wall")), weight * transmission
        through = np.minimum(colour, 1) ** (1 if is_thin or shading.is_thin else 0.5)
        lobes.append(shading.glass(share * through, share, roughness, ior, is_thin))
    weight = weight * (1 - transmission)
    if weight.any():
        paint = Diffuse(rgb(weight * colour))
        ior = _specular_ior(max(ior, 1e-5), tree.value(place, "Specular IOR Level"))
        tint = tree.colour(place, "Specular Tint")
        lobes.append(
            paint if ior == 1 else Coat(rgb(weight * tint), float(tint.max()), roughness, ior, (paint,))
        )
    return lobes


def _principled(shading: Shading, place: Place, weight: float) -> None:
    absent = "Subsurface Weight", "Sheen Weight", "Anisotropic", "Thin Film Thickness", "Diffuse Roughness"
    shading.ignore_if_set(place, *absent)
    tree = shading.tree
    alpha, coat = tree.share(place, "Alpha"), tree.share(place, "Coat Weight")
    if alpha < 1:
        shading.lobes.append(Clear(rgb(weight * (1 - alpha))))
    weight *= alpha
    tinted = weight * (1 + coat * (tree.colour(place, "Coat Tint") - 1)) if coat else np.full(3, weight)
    if strength := tree.value(place, "Emission Strength"):
        shading.emission += tinted * strength * tree.colour(place, "Emission Color")
    lobes = _principled_base(shading, place, tinted)
    if coat:
        roughness, ior = tree.share(place, "Coat Roughness"), max(tree.value(place, "Coat IOR"), 1.0)
        lobes = [Coat(rgb(weight * coat), coat, roughness, ior, tuple(lobes))]
    shading.lobes += lobes


def _absorption(shading: Shading, place: Place, weight: float) -> None:
    density = weight * max(shading.tree.value(place, "Density"), 0.0)
    shading.absorption += density * np.maximum(1 - shading.tree.colour(place, "Color"), 0)


def _anisotropy(shading: Shading, place: Place) -> float:
    if getattr(place.node, "phase", "HENYEY_GREENSTEIN") != "HENYEY_GREENSTEIN":
        shading.tree.ignore(place.node, "the phase function")
    return shading.tree.value(place, "Anisotropy")


def _scatter(shading: Shading, place: Place, weight: float) -> None:
    density = weight * max(shading.tree.value(place, "Density"), 0.0)
    shading.scatter(density * shading.tree.colour(place, "Color"), _anisotropy(shading, place))


def _principled_volume(shading: Shading, place: Place, weight: float) -> None:
    shading.ignore_if_set(place, "Emission Strength", "Blackbody Intensity")
    tree = shading.tree
    density, colour = weight * max(tree.value(place, "Density"), 0.0), tree.colour(place, "Color")
    kept = np.sqrt(np.maximum(tree.colour(place, "Absorption Color"), 0))
    shading.absorption += density * np.maximum(1 - colour, 0) * np.maximum(1 - kept, 0)
    shading.scatter(density * colour, _anisotropy(shading, place))


def _coefficients(shading: Shading, place: Place, weight: float) -> None:
    shading.ignore_if_set(place, "Emission Coefficients")
    shading.absorption += weight * shading.tree.colour(place, "Absorption Coefficients")
    shading.scatter(weight * shading.tree.colour(place, "Scatter Coefficients"), _anisotropy(shading, place))


SURFACES: Translators = {
    "BSDF_DIFFUSE": _diffuse,
    "BSDF_GLOSSY": _glossy,
    "BSDF_GLASS": _glass,
    "BSDF_TRANSPARENT": _transparent,
    "BSDF_PRINCIPLED": _principled,
    "EMISSION": _emission,
    "BACKGROUND": _emission,
}
VOLUMES: Translators = {
    "VOLUME_ABSORPTION": _absorption,
    "VOLUME_SCATTER": _scatter,
    "PRINCIPLED_VOLUME": _principled_volume,
    "VOLUME_COEFFICIENTS": _coefficients,
}
