"""Finds whether a built scene needs the long scratch tables on a GPU: see device/room.py."""

import numpy as np

from ..device import Array, Resident
from ..kernel.geometry.descent import PENDING
from ..kernel.geometry.records import DONE
from ..kernel.materials.records import LOBES, TWO_LOBED
from ..kernel.textures.program import REGISTERS


def most_pending(nodes: Array) -> int:
    """The deepest stack in a BVH: that of a ray which meets every box on the way to some leaf."""
    children, pending, most = nodes["children"][:1], np.zeros(1, "i8"), 0
    while len(children):
        pending = pending + (children != DONE).sum(1) - 1
        parents, lanes = np.nonzero(children > 0)
        most, children, pending = (
            max(most, pending.max()),
            nodes["children"][children[parents, lanes]],
            pending[parents],
        )
    return int(most)


def needs_room(kernel_scene: Resident) -> bool:
    geometry, materials = kernel_scene["geometry"], kernel_scene["materials"]
    deepest_shape = max((most_pending(shape["nodes"]) for shape in geometry["shapes"].residents), default=0)
    pending = max(
        most_pending(geometry["nodes"]) + deepest_shape, most_pending(kernel_scene["lamps"]["nodes"])
    )
    owners = np.arange(len(materials)).repeat(materials["layers"])
    lobes = np.bincount(owners, 1 + np.isin(kernel_scene["layers"]["kind"], TWO_LOBED), 1).max()
    registers = 1 + kernel_scene["programs"]["steps"]["target"].max(initial=0)
    return bool(pending > PENDING.usual or lobes > LOBES.usual or registers > REGISTERS.usual)
