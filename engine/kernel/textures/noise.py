"""Hashes and gradient noise, in one to four dimensions, with the same values as Blender's textures."""

import functools

import numpy as np

from ...device import (
    Array,
    Float4,
    Table,
    Word4,
    bits_of,
    blend,
    floor,
    fma,
    inlined,
    kernel,
    maximum,
    minimum,
    to_float,
    to_floats,
    to_int,
    total,
)

MOST_OCTAVES = 16  # as in Blender


@inlined
def _rolled(words: Word4, count: int) -> Word4:
    return words * (1 << count) | words >> 32 - count


@inlined
def lookup3(x: Word4, y: Word4, z: Word4, w: Word4, count: int) -> Word4:
    """Jenkins' lookup3, of four keys of `count` words each. The words past that must be zero."""
    start = 0xDEADBEEF + 4 * count + 13
    a, b, c = x + start, y + start, z + start
    if count == 4:
        for turn in (4, 6, 8, 16, 19, 4):
            a, b, c = b, c + b, (a - c) ^ _rolled(c, turn)
        a += w
    for turn in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, (c ^ b) - _rolled(b, turn), a
    return b


@kernel
def as_shares(words: Word4) -> Float4:
    return to_floats(words >> 8) * 5.9604645e-8


@inlined
def in_dimensions(point: Float4, count: int) -> Float4:
    """Without the lanes past `count`, and without NaN or values that overflow an integer."""
    return blend((1 << count) - 1, minimum(maximum(point, Float4(-1e9)), Float4(1e9)), Float4(0.0))


@kernel
def random_rotations(key: Float4) -> Float4:
    """The hashes of a key of four floats, and of its three rotations."""
    x, y, z, w = bits_of(key)[0], bits_of(key)[1], bits_of(key)[2], bits_of(key)[3]
    return as_shares(lookup3(Word4(x, w, z, y), Word4(y, x, w, z), Word4(z, y, x, w), Word4(w, z, y, x), 4))


@kernel
def white_noise(point: Float4, count: int) -> Float4:
    """A random colour."""
    key = in_dimensions(point, count)
    x, y, z, w = bits_of(key)[0], bits_of(key)[1], bits_of(key)[2], bits_of(key)[3]
    if count == 4:
        return as_shares(
            lookup3(Word4(x, z, w, 0), Word4(y, x, z, 0), Word4(z, w, y, 0), Word4(w, y, x, 0), 4)
        )
    red, salts = lookup3(Word4(x), Word4(y), Word4(z), Word4(0), count), bits_of(Float4(0.0, 1.0, 2.0, 0.0))
    longer = lookup3(
        Word4(x), salts if count == 1 else Word4(y), salts if count == 2 else Word4(z), salts, count + 1
    )
    return blend(1, as_shares(red), as_shares(longer))


@kernel
def brick_noise(place: Float4) -> float:
    cell = in_dimensions(place, 2)
    n = (to_int(cell.y) << 16) + (to_int(cell.x) & 0xFFFF) + 1013 & 0x7FFFFFFF
    word = Word4(n ^ n >> 13)
    return as_shares((word * (word * word * 60493 + 19990303) + 1376312589) * 2).x


@functools.cache
def gradient_table() -> Array:
    """By dimensions and by five bits of hash. They are scaled so that the noise spans -1 to 1."""
    table = np.zeros((4, 32, 4), "f4")
    for bits in range(32):
        signs, h = [-1 if bits >> bit & 1 else 1 for bit in range(4)], bits & 15
        table[0, bits, 0] = signs[3] * (1 + bits % 8)
        table[1, bits, [1, 0] if bits & 4 else [0, 1]] = signs[0], 2 * signs[1]
        table[2, bits, [int(h >= 8), 1 if h < 4 else 0 if h in (12, 14) else 2]] = signs[:2]
        table[3, bits, [int(bits >= 24), 1 + (bits >= 16), 2 + (bits >= 8)]] = signs[:3]
    return table * np.array([0.25, 0.6616, 0.982, 0.8344], "f4")[:, None, None]


@inlined
def _perlin(gradients: Table[Float4], point: Float4, count: int) -> float:
    point = in_dimensions(point, count)
    cell = floor(point)
    within, x, y, terms = point - cell, to_int(cell.x), to_int(cell.y), Float4(0.0)
    fade = within * within * within * fma(fma(within, 6.0, -15.0), within, 10.0)
    xs, ys = Word4(0, 1, 0, 1) + x, Word4(0, 0, 1, 1) + y
    for high in range(1 << max(count - 2, 0)):
        hashes = lookup3(
            xs, ys, Word4(to_int(cell.z) + (high & 1)), Word4(to_int(cell.w) + (high >> 1)), count
        )
        first, beyond = 32 * count - 32, blend(4 * high, within - 1.0, within)
        near_low, near_high, far_low, far_high = (  # in one dimension, the last two weigh nothing
            gradients[first + (hashes[0] & 31)] * beyond,
            gradients[first + (hashes[1] & 31)] * (beyond - Float4(1.0, 0.0, 0.0, 0.0)),
            gradients[first + (hashes[2] & 31)] * (beyond - Float4(0.0, 1.0, 0.0, 0.0)),
            gradients[first + (hashes[3] & 31)] * (beyond - Float4(1.0, 1.0, 0.0, 0.0)),
        )
        near, far = fma(near_high - near_low, fade.x, near_low), fma(far_high - far_low, fade.x, far_low)
        weights = blend(4 * high, fade, 1.0 - fade)
        terms = fma(fma(far - near, fade.y, near), weights.z * weights.w, terms)
    return total(terms)


@kernel
def perlin(gradients: Table[Float4], point: Float4, count: int) -> float:
    """Perlin's improved noise (2002). Three dimensions, the usual number, get code with no loops."""
    return _perlin(gradients, point, 3) if count == 3 else _perlin(gradients, point, count)


@kernel
def fbm(gradients: Table[Float4], point: Float4, shape: Float4, count: int, is_normalised: bool) -> float:
    """Fractal Brownian motion. `shape` is its detail, roughness and lacunarity. The last octave fades in."""
    result, whole, widest, frequency, amplitude = 0.0, 0.0, 0.0, 1.0, 1.0
    for octave in range(MOST_OCTAVES):
        share = minimum(shape.x + to_float(1 - octave), 1.0) if octave else 1.0
        if not share > 0.0:
            break
        whole, widest = fma(perlin(gradients, point * frequency, count), amplitude, whole), widest + amplitude
        normalised = fma(whole, 0.5 / widest, 0.5) if widest != 0.0 else 0.5
        result += ((normalised if is_normalised else whole) - result) * share
        frequency, amplitude = frequency * shape.z, amplitude * shape.y
    return result
