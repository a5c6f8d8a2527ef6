"""Measures what textures do over real surfaces. No single value of a texture can stand for all of it."""

import numpy as np

from ...device import Array, Resident, Workers
from ...kernel.lights.records import Lamp, LampKind
from ...kernel.lights.survey import survey_lamps
from ...kernel.maths import NONE
from ..geometry.instances import Built
from .mesh_lights import is_on_strands

# Points in all, which take about a tenth of a second; and the least and the most for one surface. The most
# finds a "laser" that shines into a thousandth of all directions.
BUDGET, FEWEST_POINTS, MOST_POINTS = 1 << 18, 4, 1 << 15
MOST_CASTING_POINTS = 1 << 12  # a smooth spot that these miss is tiny, and eye paths still find its caustic
# Of the mean for its program, or else of one: a lamp's survey may have missed its bright parts.
FAINTEST = 0.05


def _levels(kernel_scene: Resident, lamps: Array, most_points: int, workers: Workers) -> Array:
    levels = np.zeros(len(lamps), "f4")
    if len(lamps):
        points = np.clip(BUDGET // len(lamps), FEWEST_POINTS, most_points)
        workers.launch(survey_lamps, range(len(lamps)), kernel_scene, lamps, levels, points)
    return np.nan_to_num(levels).astype("f8")


def lamp_levels(kernel_scene: Resident, count: int, workers: Workers) -> Array:
    """The factor that its program puts on the power of each of the first so many lamps."""
    lamps, levels = kernel_scene["lamps"]["lamps"][:count], np.ones(count)
    textured = np.flatnonzero((lamps["program"] != NONE) & ~is_on_strands(lamps))
    chosen = Lamp.zeros(len(textured))
    chosen[:] = lamps[textured]
    found, programs = _levels(kernel_scene, chosen, MOST_POINTS, workers), chosen["program"]
    means = (np.bincount(programs, found) / np.maximum(np.bincount(programs), 1))[programs]
    levels[textured] = np.maximum(found, FAINTEST * np.where(means > 0, means, 1))
    return levels


def casting_parts(
    kernel_scene: Resident, built: Built, may_cast: Array, programs: Array, workers: Workers
) -> list[Array]:
    """For each group, which of its parts cast caustics. The arrays are those of `Materials.casting`.

    A part whose roughness is textured is surveyed as a lamp that glows where the part is smooth enough.
    """
    casts, surveyed = [], list[tuple[Array, int]]()
    lamps, faces, cdf = [Lamp.zeros(0)], [np.zeros(0, "i4")], [np.zeros(0, "f4")]
    face_count = 0
    for group in built.groups:
        materials = built.geometry["parts"]["material"][group.parts[0]]
        casts.append(may_cast[materials])
        if (programs[materials] != NONE).any():
            found = group.faces_of(programs[materials] != NONE)
            block = Lamp.zeros(len(found.parts))
            block["kind"], block["program"] = LampKind.MESH, programs[materials[found.parts]]
            block["instance"], block["faces"] = group.instances[0], found.counts
            block["first_face"] = face_count + np.cumsum(found.counts) - found.counts
            lamps.append(block)
            faces.append(found.faces)
            cdf.append(found.cdf)
            surveyed += [(casts[-1], part) for part in found.parts]
            face_count += len(found.faces)
    tables = kernel_scene["lamps"].replace(faces=np.concatenate(faces), cdf=np.concatenate(cdf))
    chosen = np.concatenate(lamps, dtype=lamps[0].dtype)
    levels = _levels(kernel_scene.replace(lamps=tables), chosen, MOST_CASTING_POINTS, workers)
    for (flags, part), level in zip(surveyed, levels, strict=True):
        flags[part] = level > 0
    return casts
