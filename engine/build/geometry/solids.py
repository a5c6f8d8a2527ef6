"""Divides pieces by shell. Clean ones go through one kernel together, and shells.py mends the rest."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...device import Array, Workers, paged_zeros
from ...kernel.geometry.solids import Solid, offset_solids, pair_edges
from ...kernel.geometry.triangles import MAX_COORDINATE
from ...scene.values import altered
from .bvh import SMALL
from .pieces import SHELL, Piece
from .shells import turn_over, with_mended_shells

BATCH = 32  # small pieces. That shares out nearly all of Python's time, and an unclean one spoils few others


class Filling(NamedTuple):
    piece: Piece  # whose parts are still its slots
    swells: Sequence[int]  # for each slot: -1 for a solid, 1 for liquid and mist, 0 if it has no medium
    distance: float  # how far from the world's origin it may be placed, in its own units


def _starts(sizes: list[int]) -> list[int]:
    """And the end of the last."""
    return [0, *itertools.accumulate(sizes)]


def _stacked(tables: list[Array], offsets: Sequence[int] = ()) -> Array:
    """With each table's offset added to it. A lone one may be huge, and is not copied."""
    if len(tables) == 1:
        return tables[0]
    whole = np.concatenate(tables)
    if offsets:
        whole += np.array(offsets[:-1], "i4").repeat([each.size for each in tables]).reshape(whole.shape)
    return whole


def _shell_table(solids: Array) -> Array:
    table = np.zeros(len(solids), SHELL)
    for name in ("slot", "centre", "corner", "shell_offset"):
        table[name] = solids[name]
    table["box"][:, 0], table["box"][:, 1] = solids["low"], solids["high"]
    table["volume"], table["is_inverted"] = abs(solids["volume"]), solids["volume"] < 0
    return table


def with_clean_shells(fillings: Sequence[Filling]) -> list[Piece] | None:
    """As `with_mended_shells` and many times as fast; or None if the kernel does not take them all."""
    pieces, slot_counts = [each.piece for each in fillings], [len(each.swells) for each in fillings]
    point_starts, slot_starts = _starts([len(each.points) for each in pieces]), _starts(slot_counts)
    points = _stacked([each.points for each in pieces])
    triangles = _stacked([each.triangles for each in pieces], point_starts)
    count, size = len(triangles), len(points)
    across = paged_zeros(3 * count, "i4")
    if not (
        abs(points).max() <= MAX_COORDINATE
        and pair_edges(triangles, count, size, paged_zeros(size + 1 + 3 * count, "i4"), across)
    ):
        return None
    slots = _stacked([each.parts for each in pieces], slot_starts)
    swells = np.array([swell for each in fillings for swell in each.swells], "i4")
    distances = np.minimum([each.distance for each in fillings], 1e30).astype("f4").repeat(slot_counts)
    shells, moved, queue = np.empty(count, "i4"), np.zeros((size, 3), "f4"), paged_zeros(count + size, "i4")
    solids = paged_zeros(count // 2, Solid.dtype())
    found = offset_solids(
        points, triangles, slots, swells, across, count, distances, queue, shells, moved, solids
    )
    if not found:
        return None
    # Shells are numbered in the order of their first triangles, so each piece has a run of them.
    table, starts = _shell_table(solids[:found]), _starts([len(each.triangles) for each in pieces])
    shell_starts, has_inverted, result = (
        [*shells[starts[:-1]].tolist(), found],
        table["is_inverted"].any(),
        [],
    )
    table["slot"] -= np.repeat(slot_starts[:-1], np.diff(shell_starts)).astype("i4")
    for index, piece in enumerate(pieces):
        own = table[shell_starts[index] : shell_starts[index + 1]]
        parts = shells[starts[index] : starts[index + 1]] - shell_starts[index]
        corners, normal_indices = piece.triangles, piece.normal_indices
        if has_inverted and own["is_inverted"].any():
            corners, normal_indices = corners.copy(), normal_indices.copy()
            turn_over(own["is_inverted"][parts], corners, normal_indices)
        result.append(
            altered(
                piece,
                points=moved[point_starts[index] : point_starts[index + 1]],
                triangles=corners,
                normal_indices=normal_indices,
                parts=parts,
                part_slots=own["slot"],
                part_shells=np.arange(len(own)),
                shells=own,
            )
        )
    return result


def _with_shells(batch: Sequence[Filling]) -> list[Piece]:
    if pieces := with_clean_shells(batch):
        return pieces
    if len(batch) > 1:
        return [piece for each in batch for piece in _with_shells([each])]
    piece, swells, distance = batch[0]
    return [with_mended_shells(piece, np.array(swells, "i4"), distance)]


def _is_filled(piece: Piece, swells: Sequence[int]) -> bool:
    return bool(len(piece.parts) and any(swells) and (all(swells) or np.take(swells, piece.parts).any()))


def with_shells(fillings: Sequence[Filling], workers: Workers) -> list[Piece]:
    """Their pieces, divided by shell as well as by slot wherever they hold a medium."""
    filled = [each for each in fillings if _is_filled(each.piece, each.swells)]
    small = [each for each in filled if len(each.piece.triangles) <= SMALL]
    batches = [[each] for each in filled if len(each.piece.triangles) > SMALL]
    batches += [small[start : start + BATCH] for start in range(0, len(small), BATCH)]
    results = workers.map_large(
        _with_shells, batches, lambda batch: sum(len(each.piece.triangles) for each in batch) > SMALL
    )
    divided = {
        each.piece: piece
        for batch, pieces in zip(batches, results, strict=True)
        for each, piece in zip(batch, pieces, strict=True)
    }
    return [divided.get(each.piece, each.piece) for each in fillings]
