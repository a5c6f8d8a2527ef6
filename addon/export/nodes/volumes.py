"""The volume shaders, whose coefficients are the same throughout a body."""

import numpy as np

from ....engine import Medium
from ....engine.scene.expressions import Expr, expr, maximum, sqrt
from .tree import Node, Tree

GLOWING = "Emission Strength", "Blackbody Intensity", "Emission Coefficients"


def _coefficients(node: Node) -> tuple[Expr, Expr] | None:
    """Of absorption and of scattering."""
    density, colour = maximum(node["Density"], 0), node["Color"]
    return {
        "VOLUME_ABSORPTION": (density * maximum(1 - colour, 0), expr(0)),
        "VOLUME_SCATTER": (expr(0), density * colour),
        "PRINCIPLED_VOLUME": (
            density * maximum(1 - colour, 0) * maximum(1 - sqrt(node["Absorption Color"]), 0),
            density * colour,
        ),
        "VOLUME_COEFFICIENTS": (node["Absorption Coefficients"], node["Scatter Coefficients"]),
    }.get(node.own.type)


def volume_of(tree: Tree) -> Medium | None:
    """None if nothing is linked to the output's Volume."""
    if not (closure := tree.output and tree.output.linked("Volume")):
        return None
    sums, forwardness = np.zeros((2, 3)), 0.0
    for node, weight in closure.items():
        if not (isinstance(node, Node) and (coefficients := _coefficients(node))):
            tree.output.approximate("the glow or the surface shader in the volume")
            continue
        if not all(node[name].equals(0) for name in GLOWING):
            node.approximate("the glow")
        if getattr(node.own, "phase", "HENYEY_GREENSTEIN") != "HENYEY_GREENSTEIN":
            node.approximate("the phase function")
        own = np.array([node.uniform(weight * each, "the density or colour") for each in coefficients])
        sums += own
        forwardness += own[1].sum() * node.uniform(node["Anisotropy"], "Anisotropy")[0]
    absorption, scattering = ((red, green, blue) for red, green, blue in sums.tolist())
    return Medium(absorption=absorption, scattering=scattering, anisotropy=forwardness / (sums[1].sum() or 1))
