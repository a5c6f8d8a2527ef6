"""Glowing meshes as lamps: one for each glowing part of each instance."""

from typing import NamedTuple

import numpy as np

from ...device import Array
from ...kernel.lights.records import Lamp, LampKind
from ...kernel.maths import NONE
from ...scene.description import NO_LINKS, Rays
from ..geometry.faces import SPHERE
from ..geometry.instances import Built
from ..geometry.placements import Placement
from ..transforms import determinants, moved_boxes
from .links import LinkBits


class MeshLights(NamedTuple):
    lamps: Array
    boxes: Array
    intensities: Array  # before their programs
    faces: Array
    cdf: Array


def gather_mesh_lights(built: Built, emissions: Array, programs: Array, bits: LinkBits) -> MeshLights:
    """Make the lamps, and give the parts their numbers. The arrays are those of `Materials.emissions`."""
    parts, instances = built.geometry["parts"], built.geometry["instances"]
    blocks = [MeshLights(Lamp.zeros(0), np.zeros((0, 2, 3)), np.zeros(0), SPHERE.faces, SPHERE.cdf)]
    lamp_count = face_count = 0
    emissions = np.where(programs[:, None] != NONE, 1, emissions)
    glows = np.asarray(emissions.any(1))[parts["material"]]
    for group in built.groups if glows.any() else ():
        if not glows[group.parts[0]].any():
            continue
        materials = parts["material"][group.parts[0]]
        colours = emissions[materials]
        levels = abs(colours).mean(1)
        found = group.faces_of(levels > 0)
        shape = len(group.instances), len(found.parts)
        lamps = Lamp.zeros(shape[0] * shape[1]).reshape(shape)
        boxes = moved_boxes(group.transforms, found.boxes)
        lamps["kind"], lamps["spectrum"], lamps["casts_shadow"] = LampKind.MESH, 1, True
        lamps["colour"], lamps["size"], lamps["position"] = colours[found.parts], found.areas, boxes.mean(2)
        lamps["program"] = programs[materials[found.parts]]
        lamps["instance"] = group.instances[:, None]
        lamps["visible"] = instances["visible"][group.instances, None] & int(Rays.ALL)
        lamps["light_link"], lamps["shadow_ray"] = bits.of_emitter(
            group.item.links if group.item else NO_LINKS
        )
        lamps["group"] = instances["group"][group.instances, None]
        lamps["faces"] = found.counts
        lamps["first_face"] = face_count + np.cumsum(found.counts) - found.counts
        parts["lamp"][group.parts[:, found.parts]] = lamp_count + np.arange(lamps.size).reshape(shape)
        stretch = np.maximum(abs(determinants(group.transforms)), 1e-30) ** (2 / 3)
        intensities = stretch[:, None] * found.areas / 2 * levels[found.parts]
        blocks.append(MeshLights(lamps.ravel(), boxes.reshape(-1, 2, 3), intensities.ravel(), *found[:2]))
        lamp_count, face_count = lamp_count + lamps.size, face_count + len(found.faces)
    return MeshLights(
        *(np.concatenate(column, dtype=column[0].dtype) for column in zip(*blocks, strict=True))
    )


def mesh_light_names(placements: list[Placement], built: Built) -> list[str]:
    """Of the object that each belongs to."""
    lamps = built.geometry["parts"]["lamp"]
    parts = np.flatnonzero(lamps != NONE)
    owners = built.layout.owner[parts[np.argsort(lamps[parts])]].tolist()
    names = {owner: f'Object "{placements[owner].item.name}"' for owner in set(owners)}
    return [names[owner] for owner in owners]


def is_on_strands(lamps: Array) -> Array:
    """Glowing hair cannot be sampled. Only the paths that hit it find its light."""
    return np.asarray((lamps["kind"] == LampKind.MESH) & (lamps["size"] == 0))
