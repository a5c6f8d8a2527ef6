"""Fills the photon grid by a counting sort, in five steps that each suit any number of threads."""

from ..device import Float4, entry, fetch_add, inlined, to_float
from .layout import NONE, Photons, Stage
from .photon_grid import LEVELS, bucket_of, paths_at, rank_of

SHELF = 1024  # buckets that are summed together


@inlined
def _place_of(photons: Photons, slot: int, level: int) -> int:
    """Among the photons of all levels, one level after another."""
    first = (4 * photons.stored - (4 * photons.stored >> 2 * level)) // 3
    return first + (rank_of(photons, slot) if level else slot)


@entry
def find_buckets(stage: Stage, start: int, stop: int) -> None:
    """Its items are slots. It also empties the buckets, of which there are four to a slot."""
    photons = stage.photons
    for slot in range(start, stop):
        photon, level = photons.slots[slot], 0
        while level < LEVELS and rank_of(photons, slot) < paths_at(photons, level):
            bucket = bucket_of(stage, photon, level) if photon.rays else NONE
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
        while level < LEVELS and rank_of(photons, slot) < paths_at(photons, level):
            home = photons.homes[_place_of(photons, slot, level)]
            if home.bucket != NONE:
                item = Float4(point.x, point.y, point.z, to_float(LEVELS * slot + level))
                photons.items[photons.buckets[home.bucket] + home.rank] = item
            level += 1
