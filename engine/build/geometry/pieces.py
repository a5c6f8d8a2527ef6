"""A mesh made ready for its BVH: in the kernels' types, and divided into parts."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...device import Array, Resident, paged_zeros
from ...kernel.geometry.joining import Joint, join_pieces
from ...kernel.geometry.triangles import MAX_COORDINATE, Soup
from ...kernel.maths import NONE
from ...scene.checks import checked_indices
from ...scene.description import Mesh, SceneError
from ..transforms import cofactors, determinants, set_axes, unit

CAP = -1  # the slot of the unseen faces that close a hole
UNPLACED = "has triangles whose corners are NaN or beyond 1e9 m. They were left out"
# What most textures are placed by. Each takes room for the whole joined mesh, so rarer ones stay apart.
JOINED_ATTRIBUTES = frozenset({"generated:", "uv:"})
SHELL = np.dtype(
    [
        ("slot", "i4"),  # whose medium fills it
        ("volume", "f8"),  # infinite behind a sheet
        ("box", "f8", (2, 3)),
        ("centre", "f8", 3),
        ("corner", "f8", 3),  # any point of its surface
        ("shell_offset", "f8"),
        ("is_inverted", "?"),  # it was modelled facing inwards
        # These are of the faces that have its medium, and are known only for a sheet or an inset.
        ("is_inset", "?"),  # they are flat windows in a closed shell that is mostly something else
        ("is_flat", "?"),  # each connected patch of them is
        ("facing", "f8", 3),  # the mean of their normals
        ("moments", "f8", (3, 3)),  # the mean of the outer products of those
    ]
)
NO_SHELLS = np.zeros(0, SHELL)


@dataclass(eq=False)  # never changed, but a frozen one takes five times as long to make
class Piece:
    points: Array
    triangles: Array
    normals: Array
    normal_indices: Array
    parts: Array  # of each triangle
    part_slots: Array
    part_shells: Array  # NONE for a part that encloses nothing
    shells: Array = field(default_factory=lambda: NO_SHELLS)
    attributes: Mapping[str, Array] = field(default_factory=dict)
    strands: Array | None = None  # the points of hair, which has no triangles
    motion: Array | None = None  # for each key, how far each point is from where it is here
    normal_motion: Array | None = None
    faults: tuple[str, ...] = ()  # each continues a sentence that starts with the object's name


def offsets_of(keys: Array | None, points: Array) -> Array | None:
    """A point whose key is not finite stays where it is."""
    if keys is None:
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        offsets = np.subtract(keys, points, dtype="f4")
    return np.where(abs(offsets) <= MAX_COORDINATE, offsets, np.float32(0))


@functools.lru_cache(16)
def _slots_as_parts(slots: int) -> tuple[Array, Array]:
    return np.arange(slots), np.full(slots, NONE)


def piece_of(name: str, mesh: Mesh, slots: int) -> Piece:
    """A part for each material slot."""
    points = np.ascontiguousarray(mesh.points, "f4").reshape(-1, 3)
    triangles = checked_indices(name, mesh.triangles, len(points)).reshape(-1, 3)
    if mesh.normals is None:
        normals, normal_indices = np.zeros((0, 3), "f4"), np.full_like(triangles, NONE)
    else:
        normals = np.ascontiguousarray(mesh.normals, "f4").reshape(-1, 3)
        given = triangles if mesh.normal_indices is None else mesh.normal_indices
        if np.size(given) != triangles.size:
            raise SceneError(f'Object "{name}" must have a normal index for each corner')
        is_checked = given is triangles and len(normals) >= len(points)
        normal_indices = (
            triangles if is_checked else checked_indices(name, given, len(normals)).reshape(triangles.shape)
        )
    parts = paged_zeros(len(triangles), "i4")
    if mesh.slots is not None:
        if np.shape(mesh.slots) != parts.shape or not np.isfinite(mesh.slots).all():
            raise SceneError(f'Object "{name}" must have a finite material slot for each triangle')
        np.clip(mesh.slots, 0, slots - 1, out=parts, casting="unsafe")
    attributes = {key: np.ascontiguousarray(rows, "f4") for key, rows in mesh.attributes.items()}
    if any(rows.shape != (len(normals), 4) for rows in attributes.values()):
        raise SceneError(f'Object "{name}" has an attribute without four values for each normal')
    return Piece(
        points,
        triangles,
        normals,
        normal_indices,
        parts,
        *_slots_as_parts(slots),
        attributes=attributes,
        motion=offsets_of(mesh.motion, points),
        normal_motion=None if mesh.normal_motion is None else np.nan_to_num(mesh.normal_motion).astype("f4"),
    )


@functools.cache
def sphere_piece(is_filled: bool) -> Piece:
    shells = np.zeros(1, SHELL)
    shells["volume"], shells["box"], shells["corner"] = 4 * np.pi / 3, [[-1] * 3, [1] * 3], (0, 0, 1)
    piece = piece_of("", Mesh(np.zeros((0, 3)), np.zeros((0, 3))), 1)
    return replace(piece, shells=shells, part_shells=np.array([0])) if is_filled else piece


def _joined_attributes(pieces: list[Piece], count: int) -> dict[str, Array]:
    columns, start = dict[str, Array](), 0
    for piece in pieces:
        for name in JOINED_ATTRIBUTES.intersection(piece.attributes):
            if name not in columns:
                columns[name] = paged_zeros(count, ("f4", 4))
            columns[name][start : start + len(piece.normals)] = piece.attributes[name]
        start += len(piece.normals)
    return columns


def _joints(pieces: list[Piece], transforms: Array) -> Array:
    joints = Joint.zeros(len(pieces) + 1)
    own = joints[:-1]
    set_axes(own["to_world"], transforms)
    set_axes(own["for_normals"], unit(cofactors(transforms).reshape(-1, 9)).reshape(-1, 3, 3))
    own["position"], own["is_mirrored"] = transforms[:, :3, 3], determinants(transforms) < 0
    tables = dict(
        first_point="points", first_normal="normals", first_triangle="parts", first_part="part_slots"
    )
    for first, name in tables.items():
        joints[first][1:] = np.cumsum([len(getattr(piece, name)) for piece in pieces])
    return joints


def joined(pieces: list[Piece], transforms: Array) -> Piece:
    """The pieces as one mesh in the world's space, with their parts numbered one after another."""
    names = "points", "triangles", "normals", "normal_indices", "parts", "part_slots", "part_shells"
    tables: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in pieces]) for name in names
    }
    whole = Piece(**tables, attributes=_joined_attributes(pieces, len(tables["normals"])))
    join_pieces(soup_of(whole), whole.normals, _joints(pieces, transforms), 0, len(pieces))
    return whole


def soup_of(piece: Piece) -> Resident:
    return Resident(
        Soup,
        points=piece.points,
        corners=piece.triangles,
        normal_indices=piece.normal_indices,
        parts=piece.parts,
        count=len(piece.triangles),
    )
