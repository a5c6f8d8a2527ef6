"""Finds the photons near a point, in a hashed grid whose cells grow with a pixel's footprint.

There are several levels. Each has four times the radius of the one before and a quarter of its
photons, so that light which is seen only after a diffuse bounce is gathered widely and cheaply.
"""

from typing import Annotated

from ..device import (
    Float4,
    Record,
    Table,
    Vec3,
    entry,
    fetch_add,
    floor,
    inlined,
    kernel,
    leading_power,
    maximum,
    to_float,
    to_int,
)
from .camera import footprint
from .layout import NONE, Photon, Photons, Stage

LEVELS = 4
SHELF = 1024  # buckets that are summed together


class Runs(Record):
    """Stretches of `Photons.items`, as starts and stops."""

    count: int
    bounds: Annotated[Table[int], 64]


@kernel
def paths_at(photons: Photons, level: int) -> int:
    return photons.stored >> 2 * level


@kernel
def radius_at(stage: Stage, point: Vec3, level: int) -> float:
    return maximum(stage.photons.radius * footprint(stage.camera, point) * to_float(1 << 2 * level), 1e-12)


@kernel
def _cell_side(radius: float) -> float:
    """At least a diameter, so that a search meets at most two cells along each axis."""
    return 4.0 * leading_power(radius)


@inlined
def _cell_of(stage: Stage, point: Vec3, side: float) -> tuple[int, int, int]:
    cell = floor((point - stage.camera.position) * (1.0 / side) + 0.37)  # off any modelled plane
    return to_int(cell.x), to_int(cell.y), to_int(cell.z)


@inlined
def _bucket(photons: Photons, x: int, y: int, z: int, level: int, is_mist: bool) -> int:
    """Linear, so that neighbours along x lie side by side, and no neighbours ever collide."""
    return (x + 0x9E3779B1 * y + 0x85EBCA77 * z + 0x27D4EB2F * (2 * level + is_mist)) & photons.bucket_mask


@inlined
def is_in_mist(photon: Photon) -> bool:
    return photon.normal.x == photon.normal.y == photon.normal.z == 0.0


@inlined
def _place_of(photons: Photons, slot: int, level: int) -> int:
    """Among the photons of all levels, one level after another."""
    return (4 * photons.stored - (4 * photons.stored >> 2 * level)) // 3 + slot


@entry
def find_buckets(stage: Stage, start: int, stop: int) -> None:
    """The grid is a counting sort, in this and the next four steps. Its items are slots."""
    photons = stage.photons
    for slot in range(start, stop):
        photon, level = photons.slots[slot], 0
        while level < LEVELS and slot < paths_at(photons, level):
            point, bucket = photon.position, NONE
            if photon.rays:
                x, y, z = _cell_of(stage, point, _cell_side(radius_at(stage, point, level)))
                bucket = _bucket(photons, x, y, z, level, is_in_mist(photon))
            photons.homes[_place_of(photons, slot, level)].bucket = bucket
            level += 1
        for bucket in range(4 * slot, 4 * slot + 4):
            photons.buckets[bucket] = 0


@entry
def count_buckets(stage: Stage, start: int, stop: int) -> None:
    """Its items are the photons of all levels. Their order here is their order in a bucket."""
    buckets, homes = stage.photons.buckets, stage.photons.homes
    for place in range(start, stop):
        if homes[place].bucket != NONE:
            homes[place].rank = fetch_add(buckets, homes[place].bucket, 1)


@entry
def sum_shelves(stage: Stage, start: int, stop: int) -> None:
    photons = stage.photons
    for shelf in range(start, stop):
        count = 0
        for bucket in range(shelf * SHELF, (shelf + 1) * SHELF):
            count += photons.buckets[bucket]
        photons.shelves[shelf] = count


@entry
def start_buckets(stage: Stage, start: int, stop: int) -> None:
    """Turn the counts on some shelves into starts."""
    buckets, first = stage.photons.buckets, 0
    for shelf in range(start):
        first += stage.photons.shelves[shelf]
    for bucket in range(start * SHELF, stop * SHELF):
        buckets[bucket], first = first, first + buckets[bucket]
    if stop * SHELF > stage.photons.bucket_mask:
        buckets[stop * SHELF] = first


@entry
def fill_buckets(stage: Stage, start: int, stop: int) -> None:
    photons = stage.photons
    for slot in range(start, stop):
        point, level = photons.slots[slot].position, 0
        while level < LEVELS and slot < paths_at(photons, level):
            home = photons.homes[_place_of(photons, slot, level)]
            if home.bucket != NONE:
                item = Float4(point.x, point.y, point.z, to_float(LEVELS * slot + level))
                photons.items[photons.buckets[home.bucket] + home.rank] = item
            level += 1


@inlined
def _add_run(photons: Photons, runs: Runs, first: int, last: int) -> None:
    start, stop = photons.buckets[first], photons.buckets[last + 1]
    runs.bounds[2 * runs.count], runs.bounds[2 * runs.count + 1] = start, stop
    runs.count += start < stop and runs.count < 31


@kernel
def find_runs(stage: Stage, point: Vec3, reach: Vec3, level: int, is_mist: bool, runs: Runs) -> None:
    """The items that may lie within `reach`, which is at most the level's radius, along each axis."""
    photons, radius = stage.photons, radius_at(stage, point, level)
    change = (
        0.0
        if stage.camera.is_orthographic
        else photons.radius * stage.camera.footprint * to_float(1 << 2 * level)
    )
    side, last = _cell_side(radius * maximum(1.0 - change, 0.5)), _cell_side(radius * (1.0 + change))
    runs.count = 0
    while side <= last:
        left, front, bottom = _cell_of(stage, point - reach, side)
        right, back, top = _cell_of(stage, point + reach, side)
        for z in range(bottom, top + 1):
            for y in range(front, back + 1):
                first = _bucket(photons, left, y, z, level, is_mist)
                _add_run(photons, runs, first, min(first + right - left, photons.bucket_mask))
                if first + right - left > photons.bucket_mask:
                    _add_run(photons, runs, 0, first + right - left - 1 - photons.bucket_mask)
        side *= 2.0
