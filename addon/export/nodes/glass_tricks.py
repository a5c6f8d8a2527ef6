"""Cycles has no dispersion, so artists add a red, a green and a blue glass. They mean one glass."""

from dataclasses import replace

import numpy as np

from ....engine import Glass, Lobe, Refraction
from ....engine.scene.expressions import expr, typical
from ....engine.scene.indices import C_LINE, F_LINE

RED, BLUE = 610.0, 465.0  # the wavelengths that the channels stand for


def merged_glass(
    lobes: list[Lobe], indices: list[float], abbe: float
) -> tuple[list[Lobe], float | None, float]:
    """The lobes, and the index and Abbe number of the one medium that they bound."""
    glasses = [lobe for lobe in lobes if isinstance(lobe, Glass | Refraction)]
    if len(glasses) != len(indices) or len(set(indices)) < 2:
        return lobes, indices[0] if indices else None, abbe
    colours = np.array([abs(typical(glass.colour)) for glass in glasses]) + 1e-6
    red, green, blue = (np.array(indices) @ colours / colours.sum(0)).tolist()
    spread = abs(blue - red) * (F_LINE**-2 - C_LINE**-2) / (BLUE**-2 - RED**-2)
    if spread < 1e-4 or len({type(glass) for glass in glasses}) > 1:
        return lobes, green, abbe
    whole = replace(glasses[0], colour=sum((expr(glass.colour) for glass in glasses), expr(0)))
    if isinstance(whole, Glass):
        whole = replace(
            whole, reflection=sum((expr(vars(glass)["reflection"]) for glass in glasses), expr(0))
        )
    return [whole, *(lobe for lobe in lobes if lobe not in glasses)], green, abs(green - 1) / spread
