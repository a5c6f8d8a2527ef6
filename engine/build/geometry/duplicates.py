"""Leaves out glass and glowing meshes that were duplicated and never moved.

A ray meets only one of the copies, but each would give off its own light and start its own light paths.
What overlaps only in part is for kernel/photons/overlaps.py.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from ...device import Array
from ...scene.description import Mesh, Object, Strands
from ...scene.values import Warn
from ..store import digest


def with_copies(item: Object, is_kept: Array) -> Object:
    """With only some of its transforms, and their traits."""
    traits = {name: np.broadcast_to(rows, (len(is_kept), 4))[is_kept] for name, rows in item.traits.items()}
    motion = None if item.motion is None else item.motion[:, is_kept]
    return replace(item, transforms=item.transforms[is_kept], traits=traits, motion=motion)


def _glance(item: Object) -> tuple[Hashable, ...]:
    """What tells most meshes apart, much sooner than their digests."""
    mesh = item.shape
    return (
        (len(mesh.points), len(mesh.triangles), np.asarray(mesh.points[:1]).tobytes())
        if isinstance(mesh, Mesh)
        else ()
    )


def without_duplicates(items: list[Object], warn: Warn) -> list[Object]:
    """Of equal shapes with equal materials and transforms, the first stays. Names do not count."""
    chosen = {
        index: item
        for index, item in enumerate(items)
        if any(each.medium or each.glows for each in item.materials)
        and not isinstance(item.shape, Strands)
        and item.motion is None
    }
    glances = list(map(_glance, chosen.values()))
    counts, alike = Counter(glances), defaultdict[Hashable, list[int]](list)
    nameless = functools.cache(lambda material: replace(material, name=""))
    for (index, item), glance in zip(chosen.items(), glances, strict=True):
        if counts[glance] == len(item.transforms) == 1:
            continue
        shape = digest(item.shape) if isinstance(item.shape, Mesh) and counts[glance] > 1 else glance
        materials = tuple(map(nameless, item.materials))
        alike[shape, materials, item.visibility, item.is_holdout, item.links].append(index)
    items = items.copy()
    for group in (group for group in alike.values() if len(group) > 1 or len(items[group[0]].transforms) > 1):
        rows = np.concatenate([items[index].transforms for index in group]).reshape(-1, 16) + 0.0  # no -0.0
        is_first = np.zeros(len(rows), bool)
        is_first[np.unique(rows.view(f"V{rows.itemsize * 16}"), return_index=True)[1]] = True
        if not is_first.all():
            ends = np.cumsum([len(items[index].transforms) for index in group])
            for index, is_kept in zip(group, np.split(is_first, ends[:-1]), strict=True):
                if not is_kept.all():
                    warn(f'Object "{items[index].name}" was left out where it lies exactly on its own copy')
                    items[index] = with_copies(items[index], is_kept)
    return items
