"""The binary trees of patches on the casters, which grow finer where light paths are wanted."""

import copy
from typing import Self

import numpy as np

from ...build.lights.casters import Roots
from ...device import Array
from .tuning import MOST_ADDED_LEAVES

NARROWEST = 2.0**-16  # of a (u, v) box, near which a face's coordinates run out of digits


class PatchTree:
    """Leaves are kept in order, so that neighbours in the list are neighbours on the surface."""

    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self.table = roots.patches.copy()
        self.leaves = np.arange(len(self.table), dtype="i4")
        self.areas = roots.areas.astype("f8")
        self._root_of = self.leaves  # for each row of the table
        self.table["child"] = ~self.leaves

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.table, twin.leaves = self.table.copy(), self.leaves.copy()
        return twin

    @property
    def leaf_roots(self) -> Array:
        return np.asarray(self._root_of[self.leaves])

    def leaf_ends(self) -> Array:
        """On a line along which each root has a length of one, so that a patch lies alike in any tree."""
        return np.cumsum(self.areas / np.maximum(self._roots.areas[self.leaf_roots], 1e-30))

    def grafted(self, other: Self, is_taken: Array) -> tuple[Self, Array]:
        """With the other's trees on the roots that are taken, which must have the same faces in both.

        Also returns where each leaf comes from, in a list of its own leaves and then the other's.
        """
        size, roots, twin = len(self.table), len(is_taken), copy.copy(self)
        table = np.concatenate([self.table, other.table], dtype=self.table.dtype)
        table["child"][size:] += size * (other.table["child"] >= 0)
        root_of = np.append(self._root_of, other._root_of)
        leaves = np.append(self.leaves, size + other.leaves)
        is_kept = is_taken[root_of] == (np.arange(len(table)) >= size)
        is_root = np.append(np.arange(size), np.arange(len(other.table))) < roots
        # The rows that stay, with the roots first. Links between rows are then renumbered.
        rows = np.append(np.arange(roots) + size * is_taken, np.flatnonzero(is_kept & ~is_root))
        new_rows = np.zeros(len(table), "i4")
        new_rows[rows] = np.arange(len(rows))
        sources = np.flatnonzero(is_kept[leaves])
        sources = sources[np.argsort(root_of[leaves[sources]], kind="stable")]
        twin.table, twin._root_of, twin.leaves = table[rows], root_of[rows], new_rows[leaves[sources]]
        twin.table["child"] = new_rows[twin.table["child"].clip(0)]
        twin.table["child"][twin.leaves] = ~np.arange(len(sources))
        twin.areas = np.append(self.areas, other.areas)[sources]
        return twin, sources

    def _share_of_root(self, patches: Array) -> Array:
        """Of the area. The patches must have faces."""
        shares, first = self._roots.face_cdf, patches["first_face"]
        before = np.where((first > 0) & (shares[first - 1] < 1), shares[first - 1], 0)
        return np.asarray(shares[first + patches["faces"] - 1] - before.astype("f8"))

    def _halves(self, patches: Array) -> tuple[Array, Array]:
        """Two children for each patch, and the first's share of the area."""
        halves, shares = np.repeat(patches, 2).reshape(-1, 2), np.full(len(patches), 0.5)
        is_run = patches["faces"] > 1
        counts = patches["faces"][is_run]
        halves["faces"][is_run] = np.stack([counts // 2, counts - counts // 2], 1)
        halves["first_face"][is_run, 1] += counts // 2
        whole = self._share_of_root(patches[is_run])
        shares[is_run] = np.clip(
            self._share_of_root(halves[is_run, 0]) / np.maximum(whole, 1e-30), 1e-6, 1 - 1e-6
        )
        rows, uv_boxes = np.flatnonzero(~is_run), halves["uv_box"]
        axes = (uv_boxes[rows, 0, 3] > uv_boxes[rows, 0, 2]).astype(int)
        uv_boxes[rows, :, 2 + axes] /= 2
        uv_boxes[rows, 1, axes] += uv_boxes[rows, 1, 2 + axes]
        return halves.ravel(), shares

    def split(self, pieces: Array) -> tuple[Array, Array]:
        """Halve each leaf until it is in at least so many pieces.

        Returns each leaf's parent among the leaves that there were, and its share of that one's area.
        """
        parents, shares = np.arange(len(self.leaves)), np.ones(len(self.leaves))
        while len(self.leaves) < len(self._roots.patches) + MOST_ADDED_LEAVES:
            is_split = pieces[parents] * shares > 1
            is_split[is_split] = self.table["uv_box"][self.leaves[is_split], 3] > NARROWEST
            if not is_split.any():
                break
            halves, firsts = self._halves(self.table[self.leaves[is_split]])
            children = len(self.table) + np.arange(len(halves), dtype="i4")
            self.table["child"][self.leaves[is_split]] = children[::2]
            self.table = np.concatenate([self.table, halves], dtype=halves.dtype)
            self._root_of = np.append(self._root_of, self.leaf_roots[is_split].repeat(2))
            kept = np.repeat(np.arange(len(is_split)), 1 + is_split)
            self.leaves = self.leaves[kept]
            parents = parents[kept]
            shares = shares[kept]
            is_new = is_split[kept]
            self.leaves[is_new] = children
            shares[is_new] *= np.stack([firsts, 1 - firsts], 1).ravel()
        self.table["child"][self.leaves] = ~np.arange(len(self.leaves))
        self.areas = self.areas[parents] * shares
        return parents, shares
