"""Learns the emission guide: how many light paths to start on each patch of caster, from each group of lamps.

The variance that a bin's light paths add to the picture falls as 1 / their number. So variance × number is
a constant of the bin, here called its need, and the total variance is least with probabilities in
proportion to √need (Neyman allocation; for emission, see Grittmann et al., "Efficient Caustic Rendering
with Lightweight Photon Mapping", 2018). tuning.py lists what is mixed in, so that no bin is starved.
"""

import copy
from typing import Self

import numpy as np

from ...build.lights.casters import Casters
from ...build.transforms import lengths
from ...device import Array, Device, Resident
from ...kernel.photons.records import EmissionGuide
from ...kernel.photons.statistics import VARIANCE_UNIT
from .nearness import nearness
from .patch_tree import PatchTree
from .tuning import (
    BY_NEARNESS,
    BY_NEED,
    BY_NEIGHBOURS,
    BY_SIZE,
    BY_VISITS,
    COMPARED_SHARES,
    FINEST_SHARE,
    FIRST_LEAVES,
    FORGETTING,
    MOST_SHORTFALL,
    NEIGHBOUR_SHARE,
    PHOTONS_PER_LEAF,
    UNSETTLED_NEIGHBOUR_SHARE,
    UNSETTLED_SHIFT,
)


def _shares(weights: Array) -> Array:
    return np.asarray(weights / max(weights.sum(), 1e-300))


class GuideLearner:
    def __init__(self, casters: Casters, eye: Array, pilot_pixels: int) -> None:
        self._casters, self._patches = casters, PatchTree(casters.roots)
        roots, shape = casters.roots, (len(casters.group_starts) - 1, len(casters.roots.patches))
        self._sizes = _shares(
            roots.areas * roots.stretches / (lengths(roots.centres - eye) + roots.radii) ** 2
        )
        self._visits = np.zeros(shape[1])
        self._needs, self._nearness, self._neighbour_hits, self._evidence = np.zeros((4, *shape))
        self.is_settled, self.is_narrowing = False, True  # the second: on to a close-up
        self._view_points = np.full((pilot_pixels, 3), np.nan, "f4")
        self._refine(FIRST_LEAVES * PHOTONS_PER_LEAF)

    def copy(self) -> Self:
        """Between epochs. It shares the tables that are never written."""
        twin = copy.copy(self)
        twin._patches, twin._needs, twin._nearness = (
            self._patches.copy(),
            self._needs.copy(),
            self._nearness.copy(),
        )
        twin.resident = self.resident.replace(
            **{name: np.zeros_like(self.resident[name]) for name in ("variances", "visits", "neighbour_hits")}
        )
        return twin

    def learn(self, device: Device, traced: Resident, iterations: int, pixels: int) -> float:
        """Take in an epoch's statistics, and replace `resident`. Returns the light paths' variance."""
        variances, visits, neighbour_hits, view_points = (
            device.read(self.resident[name])
            for name in ("variances", "visits", "neighbour_hits", "view_points")
        )
        paths, variance = traced["paths"], variances / (VARIANCE_UNIT * iterations)
        photons = paths * iterations * self._probabilities
        self._evidence = self._evidence * FORGETTING + photons
        measured = variance * paths * self._probabilities / pixels**2
        new_share = photons / np.maximum(self._evidence, 1e-30)
        self._needs += (measured - self._needs) * new_share * traced["importance"].any()
        if traced["is_pilot"]:
            near = nearness(device.read(traced["slots"]), view_points, new_share.size).reshape(
                new_share.shape
            )
            self._nearness += (_shares(near) - self._nearness) * new_share
        if visits.any():
            self._visits = self._visits * FORGETTING + visits
        self._neighbour_hits = _shares(neighbour_hits)
        self.last_wanted = self._wanted()
        shift = self.shift_from(self._probabilities)
        self.is_narrowing = bool(self._neighbour_hits.max() >= UNSETTLED_NEIGHBOUR_SHARE)
        self.is_settled = not self.is_narrowing and shift < UNSETTLED_SHIFT
        self._refine(paths * iterations)
        return float(variance.sum())

    def shift_from(self, probabilities: Array) -> float:
        """The share of light paths that it last wanted elsewhere. The bins are those of that epoch."""
        return float(abs(self.last_wanted - probabilities).sum() / 2)

    def grafted(self, earlier: Self, is_still: Array) -> Self | None:
        """With an earlier frame's bins on the roots that are still, so that their light paths repeat.

        That needs the same intervals of the CDF too. So each run of roots that have moved keeps the
        probability that it had, and shares it out as this guide would. None if that starves a run.
        """
        twin, runs = copy.copy(self), np.append(0, np.cumsum(is_still[1:] != is_still[:-1]))
        given, wanted = earlier._by_run(runs), self._by_run(runs)
        if (wanted > MOST_SHORTFALL * given).any():
            return None
        twin._patches, sources = self._patches.grafted(earlier._patches, is_still)

        def mixed(own: Array, theirs: Array) -> Array:
            return np.asarray(np.concatenate([own, theirs], -1)[..., sources])

        for name in "_sizes", "_visits", "_needs", "_evidence", "_nearness", "_neighbour_hits":
            setattr(twin, name, mixed(getattr(self, name), getattr(earlier, name)))
        scales = given / np.maximum(wanted, 1e-300)
        twin._lay_out(
            mixed(self._probabilities * scales[:, runs[self._patches.leaf_roots]], earlier._probabilities)
        )
        return twin

    def _by_run(self, runs: Array) -> Array:
        """The probabilities as [group, run], given the run of each root."""
        starts = np.flatnonzero(np.diff(runs[self._patches.leaf_roots], prepend=-1))
        return np.asarray(np.add.reduceat(self._probabilities, starts, 1))

    def variance_factor(self, other: Self) -> float:
        """By which the other guide would raise the light paths' variance, judged in a few large shares."""
        quantiles = np.interp(np.linspace(0, 1, COMPARED_SHARES + 1), *self._cdf_by_place()[::-1])
        given = np.diff(np.interp(quantiles, *other._cdf_by_place()))
        return float(np.mean(1 / np.maximum(COMPARED_SHARES * given, 1e-9)))

    def _cdf_by_place(self) -> tuple[Array, Array]:
        """The bins' bounds on a line that is the same for any guide of these casters, and the CDF there."""
        ends = (
            self._patches.leaf_ends() + len(self._casters.roots.areas) * np.arange(len(self._needs))[:, None]
        )
        return np.append(0, ends), np.append(0, self._probabilities.cumsum())

    def _wanted(self) -> Array:
        """The probability of each bin, as [group, leaf]."""
        by_need = _shares(np.sqrt(self._needs))
        by_group = _shares(by_need.sum(1) + 1 / len(by_need))[:, None]
        by_leaf = BY_VISITS * _shares(self._visits) + BY_SIZE * self._sizes
        by_bin = (
            BY_NEED * by_need + BY_NEARNESS * _shares(self._nearness) + BY_NEIGHBOURS * self._neighbour_hits
        )
        return _shares(by_bin + by_group * by_leaf)

    def _refine(self, photons: int) -> None:
        """Split the leaves that would get many of so many photons."""
        pieces = self._wanted().sum(0) / max(FINEST_SHARE, PHOTONS_PER_LEAF / photons)
        parents, shares = self._patches.split(
            np.maximum(pieces, self._neighbour_hits.sum(0) / NEIGHBOUR_SHARE)
        )
        self._sizes, self._visits = self._sizes[parents] * shares, self._visits[parents] * shares
        self._needs, self._evidence = self._needs[:, parents] * shares**2, self._evidence[:, parents] * shares
        self._nearness = self._nearness[:, parents] * shares
        self._neighbour_hits = self._neighbour_hits[:, parents] * shares
        self._lay_out(self._wanted())

    def _lay_out(self, wanted: Array) -> None:
        """Make `resident`, the guide as the kernels read it."""
        casters, patches = self._casters, self._patches
        # Random numbers have 24 bits. Rounding to them keeps every density exact.
        cdf = np.round(_shares(wanted).cumsum() * 2**24) / 2**24
        self._probabilities = np.diff(cdf, prepend=0).reshape(wanted.shape)
        pdfs_area = (
            self._probabilities / np.maximum(patches.areas, 1e-30) / np.diff(casters.group_starts)[:, None]
        )
        steps = 1 << wanted.size.bit_length()
        self.resident = Resident(
            EmissionGuide,
            patches=patches.table.copy(),
            leaves=patches.leaves,
            leaf_count=len(patches.leaves),
            faces=casters.roots.faces,
            face_cdf=casters.roots.face_cdf,
            lamps=casters.lamps,
            group_starts=casters.group_starts,
            group_count=len(wanted),
            lookup=np.searchsorted(cdf, np.arange(steps) / steps, "right").astype("i4"),
            lookup_size=steps,
            cdf=cdf.astype("f4"),
            pdfs_area=np.ascontiguousarray(pdfs_area, "f4"),
            variances=np.zeros(wanted.shape, "i8"),
            visits=np.zeros(len(patches.leaves), "i8"),
            neighbour_hits=np.zeros(wanted.shape, "i8"),
            view_points=self._view_points,
            view_point_count=len(self._view_points),
        )
