"""Ray diagrams, traced through a scene by the kernels that render it."""

from typing import NamedTuple

import numpy as np

from ..device import Array, Resident
from ..kernel.integrators.diagram import BRANCHES, Stroke, advance_strokes, start_strokes
from ..kernel.rays import CAMERA_RAY, DIFFUSE_RAY

FAINTEST = 0.001  # of a ray's energy: the second internal reflection in glass, and the secondary rainbow
MOST_BOUNCES, MOST_STROKES = 24, 200_000  # rays double at each surface, and the viewport must draw them all


class Strokes(NamedTuple):
    """Straight stretches of rays. One that meets nothing is 1e30 long."""

    origins: Array
    directions: Array
    lengths: Array
    travelled: Array  # before each starts
    energies: Array  # (n, 2): at each end, as shares of the ray's first
    nanometres: Array
    bounces: Array  # before each starts

    def cut(self, distance: float) -> "Strokes":
        """The part that light has covered when it has gone so far."""
        lengths = np.minimum(self.lengths, distance - self.travelled)
        return Strokes(*(column[lengths > 0] for column in self._replace(lengths=lengths)))

    def ends(self) -> Array:
        """(n, 2, 3)."""
        return np.stack([self.origins, self.origins + self.directions * self.lengths[:, None]], 1)


def _taken(strokes: Array, chosen: Array) -> Array:
    taken = Stroke.zeros(len(chosen))
    taken[:] = strokes[chosen]
    return taken


def trace(
    kernel_scene: Resident, origins: Array, directions: Array, nanometres: Array, is_sight: bool
) -> Strokes:
    """Each ray takes the nearest of the scene's wavelengths. A line of sight starts as a camera's ray."""
    strokes, sets = Stroke.zeros(len(origins)), kernel_scene["wavelengths"]
    wanted, which = np.unique(nanometres, return_inverse=True)
    nearest = abs(sets["nanometres"].ravel() - wanted[:, None]).argmin(1)[which]
    paths = strokes["path"]
    paths["origin"] = origins
    paths["direction"] = directions
    paths["hero"] = nearest
    start_strokes(kernel_scene, strokes, len(strokes), CAMERA_RAY if is_sight else DIFFUSE_RAY)
    found, travelled, room = [], np.zeros(len(strokes)), MOST_STROKES
    for _ in range(MOST_BOUNCES):
        children, paths = Stroke.zeros(BRANCHES * len(strokes)), strokes["path"]
        advance_strokes(kernel_scene, strokes, children, len(strokes))
        energies = np.stack([strokes["energy"], strokes["end_energy"]], 1)
        found.append(
            Strokes(
                paths["origin"],
                paths["direction"],
                strokes["length"],
                travelled,
                energies,
                nanometres,
                paths["bounces"],
            )
        )
        room -= len(strokes)
        alive = np.flatnonzero(children["energy"] > FAINTEST)[: max(room, 0)]
        travelled = (travelled + strokes["length"])[alive // BRANCHES]
        nanometres = nanometres[alive // BRANCHES]
        strokes = _taken(children, alive)
    return Strokes(*map(np.concatenate, zip(*found, strict=True)))
