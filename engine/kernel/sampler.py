"""Stratified random numbers: Owen-scrambled Sobol points, four dimensions a draw.

Each draw shuffles the sample's index and scrambles the point with fresh hashes, so draws are
independent of each other and each is stratified over the samples of a pixel (Burley, "Practical
Hash-based Owen Scrambling", 2020). Words stay bit-reversed until the end, as the hash wants them.
"""

import functools

import numpy as np

from ..device import Array, Float4, Record, Table, Word4, inlined, kernel, reverse_bits, to_floats

MAX_SAMPLES = 1 << 24


class Sampler(Record):
    key: Word4
    sobol: Table[Word4]
    index: int  # with its bits reversed


@functools.cache
def sobol_table() -> Array:
    """For each of the top three bytes of a reversed index, its share of the reversed point."""
    recurrences = [([1], [1]), ([1, 1], [1, 3]), ([0, 1, 1], [1, 3, 1])]  # Joe and Kuo 2008
    columns = [[1] * 24]
    for taps, numbers in recurrences:
        while len(numbers) < 24:
            value = numbers[-len(taps)]
            for lag, tap in enumerate(taps, 1):
                value ^= tap * numbers[-lag] << lag
            numbers.append(value)
        columns.append(numbers)
    table = np.zeros((3, 256, 4), np.uint32)
    for bit in range(24):
        reversed_numbers = [int(f"{column[bit]:0{bit + 1}b}"[::-1], 2) for column in columns]
        table[bit // 8, np.arange(256) & (128 >> bit % 8) != 0] ^= np.array(reversed_numbers, "u4")
    return table


@kernel
def mix(words: Word4) -> Word4:
    """A hash of each word."""
    words = (words ^ (words >> 16)) * 0x21F0AAAD
    words = (words ^ (words >> 15)) * 0x735A2D97
    return words ^ (words >> 15)


@kernel
def _scramble(words: Word4, seed: Word4) -> Word4:
    """A hash in which each bit depends only on lower ones (Laine and Karras 2011; Vegdahl 2021)."""
    words ^= words * 0x3D20ADEA
    words = (words + seed) * ((seed >> 16) | 1)
    words ^= words * 0x05526C56
    return words ^ (words * 0x53A22864)


@kernel
def start_sampler(sampler: Sampler, sobol: Table[Word4], seed: int, stream: int, index: int) -> None:
    """Begin point `index` of the sequence that `seed` and `stream` (a pixel, say) name."""
    sampler.sobol = sobol
    sampler.index = reverse_bits(Word4(index))[0]
    sampler.key = mix(mix(Word4(seed) * 4 + Word4(1, 2, 3, 4)) + stream)


@inlined
def _index_among(sampler: Sampler, which: int, count: int) -> int:
    return reverse_bits(reverse_bits(Word4(sampler.index)) * count + which)[0]


@inlined
def branch_sampler(sampler: Sampler, branch: int, branches: int) -> None:
    """Go on in a sequence that has so many points for each of this one's."""
    sampler.index = _index_among(sampler, branch, branches)
    sampler.key += branches


@inlined
def next_4d(sampler: Sampler) -> Float4:
    """Four numbers in [0, 1). The first two are the best stratified as a pair."""
    return next_4d_ordered(sampler, False)


@inlined
def start_draw(sampler: Sampler) -> Word4:
    """Returns its seeds."""
    sampler.key += 0x9E3779B9
    return mix(sampler.key)


@inlined
def next_4d_ordered(sampler: Sampler, is_ordered: bool) -> Float4:
    """If ordered, indices that share their low bits get nearly the same first number."""
    return _point(sampler, sampler.index, start_draw(sampler), is_ordered)


@inlined
def one_of_4d(sampler: Sampler, seeds: Word4, which: int, count: int) -> Float4:
    """One of several points of one draw, from a sequence that has so many for each of this one's."""
    return _point(sampler, _index_among(sampler, which, count) if count > 1 else sampler.index, seeds, False)


@inlined
def side_4d(sampler: Sampler, draw: int) -> Float4:
    """One of the draws, counted from 1, that a path may or may not make here. Its later ones stay the same.

    Those so keep their stratification, and their noise from one frame to the next.
    """
    return _point(sampler, sampler.index, mix(mix(sampler.key) + draw), False)


@inlined
def _point(sampler: Sampler, index: int, seeds: Word4, is_ordered: bool) -> Float4:
    place = (Word4(index) if is_ordered else _scramble(Word4(index), seeds))[0]
    sobol = sampler.sobol
    point = sobol[place >> 24] ^ sobol[256 + (place >> 16 & 255)] ^ sobol[512 + (place >> 8 & 255)]
    return to_floats(reverse_bits(_scramble(point, mix(seeds))) >> 8) * 5.9604645e-8
