"""The photon grid: a spatial hash, which finds the photons within a merge kernel.

A cell's side is the power of two next above the local merge radius, so cells grow with the distance from
the camera. There are LEVELS grids in one table. Each has four times the radius of the one before and a
quarter of its photons, so that light which is seen only after a diffuse bounce is gathered widely and
cheaply. sort.py fills it.
"""

from typing import Annotated

from ...device import (
    Float4,
    Record,
    Table,
    Vec3,
    Word4,
    bits_of,
    floor,
    inlined,
    kernel,
    leading_power,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    reverse_bits,
    stage,
    to_float,
    to_int,
)
from ..maths import clamp, length
from ..scene import KernelScene
from .merge_kernel import MergeKernel, kernel_weight
from .records import Photon, Photons
from .tuning import LEVELS, MOST_MERGED

BLOCK = 1 << 16  # slots within which `rank_of` reorders
MOST_RUNS = 72  # the widest kernel meets 65 rows of cells
WIDEST_SPAN = 16  # cells. A kernel spans fewer, but far from the camera rounding could make it any number


class _Runs(Record):
    """Stretches of `Photons.items`, as starts and stops."""

    count: int
    items: int
    bounds: Annotated[Table[int], 2 * MOST_RUNS]


class Neighbours(Record):
    """The photons within a kernel, or every nth of them."""

    count: int
    stride: int  # how many each stands for
    slots: Annotated[Table[int], MOST_MERGED + 1]
    weights: Annotated[Table[float], MOST_MERGED + 1]


@kernel
def paths_at(photons: Photons, level: int) -> int:
    """How many light paths have their photons in this level."""
    return photons.stored >> 2 * level


@inlined
def rank_of(photons: Photons, slot: int) -> int:
    """A slot's index in the random sequence. A level keeps a prefix of that, which is well stratified.

    Within a block the bits are reversed, so that neighbouring slots hold paths that start side by side and
    reuse each other's cache lines.
    """
    bits = lowest_bit(min(photons.paths, BLOCK))
    return slot >> bits << bits | reverse_bits(Word4(slot << 32 - bits))[0]


@kernel
def radius_at(scene: KernelScene, point: Vec3, level: int) -> float:
    """The merge radius of a level, in metres."""
    photons = scene.photons
    width = photons.pixel_side * (1.0 if scene.camera.is_orthographic else length(point - photons.eye))
    return clamp(photons.radius * width * to_float(1 << 2 * level), 1e-12, 1e18)


@kernel
def _cell_side(radius: float) -> float:
    """At least a radius, so that a ball meets at most three cells along each axis."""
    return 2.0 * leading_power(radius)


@inlined
def _cell_of(scene: KernelScene, point: Vec3, side: float) -> tuple[int, int, int]:
    # The offset keeps a level floor off the cells' faces.
    cell = floor((point - scene.photons.eye) * (1.0 / side) + 0.37)
    cell = minimum(maximum(cell, Vec3(-1e18)), Vec3(1e18))
    return to_int(cell.x), to_int(cell.y), to_int(cell.z)


@inlined
def _grid_of(side: float, level: int, is_mist: bool) -> int:
    """An offset in the hash table that sets apart each size of cell, each level, and mist."""
    return 0x27D4EB2F * (2 * LEVELS * (bits_of(Float4(side))[0] >> 23) + 2 * level + is_mist)


@inlined
def _bucket(photons: Photons, grid: int, x: int, y: int, z: int) -> int:
    """The hash is linear in x, so that a row of cells is one run of items."""
    return (grid + x + 0x9E3779B1 * y + 0x85EBCA77 * z) & photons.bucket_mask


@inlined
def is_in_mist(photon: Photon) -> bool:
    return photon.normal.x == photon.normal.y == photon.normal.z == 0.0


@inlined
def bucket_of(scene: KernelScene, photon: Photon, level: int) -> int:
    side = _cell_side(radius_at(scene, photon.position, level))
    x, y, z = _cell_of(scene, photon.position, side)
    return _bucket(scene.photons, _grid_of(side, level, is_in_mist(photon)), x, y, z)


@inlined
def _add_run(photons: Photons, runs: _Runs, first: int, last: int) -> None:
    """Append the items of these buckets, if there are any. It does not branch."""
    start, stop = photons.buckets[first], photons.buckets[last + 1]
    runs.bounds[2 * runs.count], runs.bounds[2 * runs.count + 1] = start, stop
    runs.count = runs.count + (start < stop and runs.count < MOST_RUNS - 1)
    runs.items = runs.items + stop - start


@inlined
def _find_runs(
    scene: KernelScene, merge_kernel: MergeKernel, half_sides: Vec3, level: int, is_mist: bool, runs: _Runs
) -> None:
    """The items that may lie within `half_sides` of its centre along each axis."""
    photons, point, extent = scene.photons, merge_kernel.centre, merge_kernel.radius * merge_kernel.stretch
    radius = radius_at(scene, point, level)
    growth = 0.0 if scene.camera.is_orthographic else photons.radius * photons.pixel_side
    change = minimum(growth * to_float(1 << 2 * level) * extent, 1e18)
    side, last = _cell_side(maximum(radius - change, 0.5 * radius)), _cell_side(radius + change)
    runs.count = runs.items = 0
    while side <= last:
        left, front, bottom = _cell_of(scene, point - half_sides, side)
        right, back, top = _cell_of(scene, point + half_sides, side)
        right = max(min(right, left + WIDEST_SPAN), left)
        for z in range(bottom, min(top, bottom + WIDEST_SPAN) + 1):
            for y in range(front, min(back, front + WIDEST_SPAN) + 1):
                first = _bucket(photons, _grid_of(side, level, is_mist), left, y, z)
                _add_run(photons, runs, first, min(first + right - left, photons.bucket_mask))
                if first + right - left > photons.bucket_mask:
                    _add_run(photons, runs, 0, first + right - left - 1 - photons.bucket_mask)
        side *= 2.0


@inlined
def _list_photons(
    photons: Photons,
    runs: _Runs,
    merge_kernel: MergeKernel,
    level: int,
    ahead: int,
    thinning: int,
    count: int,
    neighbours: Neighbours,
) -> int:
    """Test every `neighbours.stride`th item from `ahead` on. Returns `count` plus the photons found.

    Each overwrites the one before it, but for one in 2 ** `thinning`. It does not branch on what it finds.
    """
    stride = neighbours.stride
    for run in range(runs.count):
        index, stop = runs.bounds[2 * run] + ahead, runs.bounds[2 * run + 1]
        while index < stop:
            item, index = photons.items[index], index + stride
            weight, code = kernel_weight(merge_kernel, Vec3(item.x, item.y, item.z)), to_int(item.w)
            place = min(count >> thinning, MOST_MERGED)
            neighbours.slots[place], neighbours.weights[place] = code // LEVELS, weight
            count += (weight > 0.0) & (code % LEVELS == level)
        ahead = index - stop
    return count


@stage
def find_photons(
    scene: KernelScene,
    merge_kernel: MergeKernel,
    half_sides: Vec3,
    level: int,
    is_mist: bool,
    most: int,
    u: float,
    neighbours: Neighbours,
) -> None:
    """Fill `neighbours`. If the cells hold more than `most` photons, every nth is tested.

    If more are found than fit, a second pass keeps every nth of those.
    """
    photons, runs = scene.photons, _Runs()
    _find_runs(scene, merge_kernel, half_sides, level, is_mist, runs)
    neighbours.stride = 1 if runs.items <= most else 1 + (runs.items - 1) // most
    u *= to_float(neighbours.stride)
    ahead = to_int(u)
    count = _list_photons(photons, runs, merge_kernel, level, ahead, 0, 0, neighbours)
    if count > MOST_MERGED:
        thinning = 1
        while count > MOST_MERGED << thinning:
            thinning += 1
        skipped = to_int((u - floor(u)) * to_float(1 << thinning))
        count = (
            _list_photons(photons, runs, merge_kernel, level, ahead, thinning, skipped, neighbours)
            >> thinning
        )
        neighbours.stride <<= thinning
    for index in range(count):
        prefetch(photons.slots[neighbours.slots[index]])
    neighbours.count = count
