"""Decides how each object enters the scene: joined into one mesh in world space, or as instances.

Joining spares a ray the top level of the BVH. It is kept to meshes that are used once, so
memory grows only with unique geometry.
"""

import functools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...device import Array, Workers
from ...kernel.geometry.triangles import MAX_COORDINATE
from ...scene.checks import motion_fault
from ...scene.description import NO_LINKS, Mesh, Object, Rays, SceneError, Strands
from ...scene.expressions import Op
from ...scene.lobes import Subsurface, flattened
from ...scene.materials import Material
from ...scene.values import Warn
from ..store import Store, digest
from ..transforms import cofactors, determinants, lengths
from .bvh import SMALL
from .displacement import displaced
from .duplicates import with_copies, without_duplicates
from .pieces import JOINED_ATTRIBUTES, Piece, piece_of, sphere_piece
from .solids import Filling, with_shells
from .strands import on_strands, strand_piece

MAX_TRIANGLES = 50_000_000  # unique ones, in the whole scene
MAX_INSTANCES = 20_000_000
LARGEST_JOINED = 100_000  # triangles; larger meshes build their own BVHs, side by side
# A transform's thinnest side over its longest, beyond which its inverse has no digits in float32.
FLATTEST = 1e-6
# The steps of a texture whose results joining would change.
INSTANCE_OPS = {op for op in Op if op >= Op.LOCATION} | {Op.BARYCENTRIC}


@dataclass(eq=False)
class Placement:
    item: Object
    piece: Piece
    transforms: Array
    is_joined: bool = False  # then it has one transform


def _swell(material: Material) -> int:
    medium = material.medium
    return 0 if medium is None else 1 if medium.is_liquid or medium.index is None else -1


def check_size(name: str, triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise SceneError(
            f'Object "{name}" takes the scene past the limit of {MAX_TRIANGLES:,} unique triangles'
        )


def _are_usable(transforms: Array) -> Array:
    is_usable = np.asarray((abs(transforms) <= MAX_COORDINATE).all((1, 2)))
    usable = np.where(is_usable[:, None, None], transforms, 0)
    _, middle, longest = np.sort(lengths(usable[:, :3, :3].swapaxes(1, 2))).T
    # Under a parent that is scaled to a line, all three axes have a length, but they are parallel.
    return np.asarray(
        is_usable & (middle > 1e-12) & (abs(cofactors(usable)).max((1, 2)) > FLATTEST * middle * longest)
    )


def _usable_copies(objects: Sequence[Object], warn: Warn) -> Iterator[Object]:
    own = [np.asarray(item.transforms, "f8").reshape(-1, 4, 4) for item in objects]
    are_usable, end = _are_usable(np.concatenate([np.zeros((0, 4, 4)), *own])), 0
    is_any_lost = not are_usable.all()
    for item, transforms in zip(objects, own, strict=True):
        is_usable, end = are_usable[end : end + len(transforms)], end + len(transforms)
        if is_lost := is_any_lost and not is_usable.all():
            warn(
                f'Object "{item.name}" was left out where its scale is zero, or its place NaN or beyond 1e9 m'
            )
        if item.motion is not None:
            yield with_copies(
                replace(
                    item,
                    transforms=transforms,
                    motion=np.where(abs(item.motion) <= MAX_COORDINATE, item.motion, transforms),
                ),
                is_usable,
            )
        elif (
            is_lost
            or item.traits
            or np.shape(item.transforms) != transforms.shape
            or np.result_type(item.transforms) != "f8"
        ):
            yield with_copies(replace(item, transforms=transforms), is_usable)
        else:
            yield item


def _key(item: Object, distance: float) -> Hashable:
    """By which a store knows its piece. `distance` is as in a `Filling`."""
    shape, swells = item.shape, tuple(map(_swell, item.materials))
    if not isinstance(shape, Mesh):
        return digest(shape) if isinstance(shape, Strands) else swells[0]
    # The shell offset that parts glass from a table grows with the distance from the origin, but only slowly.
    remoteness = (
        int(np.log10(distance / np.nanmax(abs(shape.points), initial=1e-9) + 1) / 2) if any(swells) else 0
    )
    return digest(shape), swells, remoteness


def _cut(item: Object, distance: float) -> Filling:
    shape, swells = item.shape, tuple(map(_swell, item.materials))
    if isinstance(shape, Mesh):
        return Filling(piece_of(item.name, shape, len(swells)), swells, distance)
    piece = strand_piece(item.name, shape) if isinstance(shape, Strands) else sphere_piece(bool(swells[0]))
    return Filling(piece, (), distance)


def _asks_of_instance(material: Material) -> bool:
    """On a mesh that has its attributes, so that what stands in for an absent one does not count."""
    needed = set(material.textures)
    for step in reversed(material.steps):
        if step in needed and step.op is not Op.ATTRIBUTE:
            if step.op in INSTANCE_OPS:
                return True
            needed.update(step.operands)
    return False


def _may_join(material: Material) -> bool:
    """A walk under the surface must tell its object from others, and a texture may ask of it."""
    return (
        not _asks_of_instance(material)
        and material.reads[Op.ATTRIBUTE] <= JOINED_ATTRIBUTES
        and not (material.medium and material.medium.field)
        and not any(isinstance(lobe, Subsurface) for lobe in flattened(material.lobes))
    )


def _prepared(item: Object, store: Store | None, workers: Workers, warn: Warn) -> Object:
    if isinstance(item.shape, Strands):
        return on_strands(item, warn)
    is_displaced = len(item.transforms) and any(material.displacement for material in item.materials)
    return displaced(item, store, workers, warn) if is_displaced else item


def _place(item: Object, piece: Piece, transforms: Array, may_join: bool) -> Placement:
    is_joined = (
        may_join
        and isinstance(item.shape, Mesh)
        and len(transforms) == 1
        and item.visibility == Rays.ALL
        and not item.is_holdout
        and item.links == NO_LINKS
        and not item.light_group
        and item.caustic_strength == 1
        and item.motion is None
        and piece.motion is None
        and all(material.reads[Op.ATTRIBUTE] <= piece.attributes.keys() for material in item.materials)
    )
    return Placement(item, piece, transforms, is_joined)


def _thickened(placements: list[Placement]) -> list[Placement]:
    """A flattened transform has no inverse, so it is given a thickness too small to see."""
    transforms = np.concatenate([np.zeros((0, 4, 4)), *(each.transforms for each in placements)])
    is_flat = abs(determinants(transforms)) < FLATTEST * abs(transforms[:, :3, :3]).max((1, 2)) ** 3
    if not is_flat.any():
        return placements
    left, scales, right = np.linalg.svd(transforms[is_flat, :3, :3])
    transforms[is_flat, :3, :3] = left * np.maximum(scales, FLATTEST * scales[:, 1:2])[:, None] @ right
    own = np.split(transforms, np.cumsum([len(each.transforms) for each in placements])[:-1])
    return [replace(each, transforms=table) for each, table in zip(placements, own, strict=True)]


def _is_large(wanted: tuple[Object, float]) -> bool:
    return len(getattr(wanted[0].shape, "points", ())) > SMALL


def _pieces(groups: list[list[tuple[Object, Array]]], store: Store | None, workers: Workers) -> list[Piece]:
    """One for each group of objects that share a shape and treat its slots alike."""
    if not groups:
        return []
    transforms = abs(np.concatenate([transforms for users in groups for _, transforms in users]))
    counts = [sum(len(transforms) for _, transforms in users) for users in groups]
    distances = np.maximum.reduceat(
        transforms[:, :3, 3].max(1) / transforms[:, :3, :3].max((1, 2)), np.cumsum(counts) - counts
    ).tolist()
    wanted = [(users[0][0], distance) for users, distance in zip(groups, distances, strict=True)]

    def cut(chosen: list[tuple[Object, float]]) -> list[Piece]:
        fillings = workers.map_large(lambda each: _cut(*each), chosen, _is_large)
        return with_shells(fillings, workers)

    if store is None:
        return cut(wanted)
    return store.fetch_all(workers.map_large(lambda each: _key(*each), wanted, _is_large), wanted, cut)


def place_objects(
    objects: Sequence[Object], store: Store | None, workers: Workers, warn: Warn
) -> list[Placement]:
    """The joined placements, then the others."""
    groups = defaultdict(list)
    triangles = instances = 0
    for item in objects:
        if not item.materials:
            raise SceneError(f'Object "{item.name}" has no material')
        if fault := motion_fault(item):
            raise SceneError(f'Object "{item.name}" has {fault}')
        instances += len(item.transforms)
        if instances > MAX_INSTANCES:
            raise SceneError(
                f'Object "{item.name}" takes the scene past the limit of {MAX_INSTANCES:,} instances'
            )
    for item in without_duplicates(
        [_prepared(item, store, workers, warn) for item in _usable_copies(objects, warn)], warn
    ):
        if len(transforms := item.transforms):
            key = item.shape, tuple((_swell(material), material.glows) for material in item.materials)
            if isinstance(item.shape, Mesh) and key not in groups:
                check_size(item.name, triangles := triangles + len(item.shape.triangles))
            groups[key].append((item, transforms))
    placements, is_joinable = [], functools.cache(_may_join)
    for users, piece in zip(groups.values(), _pieces(list(groups.values()), store, workers), strict=True):
        may_join = len(users) == 1 and len(piece.triangles) <= LARGEST_JOINED
        if may_join and store:  # what moves in an animation stays apart, so that the rest is joined only once
            may_join = store.may_join and users[0][0].name not in store.animated
            may_join = may_join and not store.is_new(("placed", piece, users[0][1].tobytes()))
        for item, transforms in users:
            for fault in piece.faults:
                warn(f'Object "{item.name}" {fault}')
            is_wanted = may_join and all(map(is_joinable, item.materials))
            placements.append(_place(item, piece, transforms, is_wanted))
    whole = [each for each in placements if each.is_joined]
    return whole + _thickened([each for each in placements if not each.is_joined])
