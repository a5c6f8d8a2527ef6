"""Vector algebra and the warps from random numbers to directions."""

import math

from ..device import (
    Float4,
    Float8,
    Record,
    Table,
    Vec3,
    copysign,
    floor,
    fma,
    inlined,
    kernel,
    maximum,
    minimum,
    power_of_two,
    rotate,
    single,
    sqrt,
    to_float,
    total,
)

PI = single(math.pi)
FAR = single(1e30)  # in place of an infinite distance, with room to add to it
ALMOST_ONE = single(1 - 2**-24)

NONE = -1  # in place of an index


class Axes(Record):
    """A linear map, by the images of the three axes."""

    x: Vec3
    y: Vec3
    z: Vec3


@inlined
def widened(vector: Vec3) -> Float4:
    return Float4(vector.x, vector.y, vector.z, 0.0)


@inlined
def narrowed(value: Float4) -> Vec3:
    return Vec3(value.x, value.y, value.z)


@kernel
def dot(a: Vec3, b: Vec3) -> float:
    return total(a * b)


@kernel
def cross(a: Vec3, b: Vec3) -> Vec3:
    return rotate(a * rotate(b) - rotate(a) * b)


@kernel
def length(vector: Vec3) -> float:
    return sqrt(dot(vector, vector))


@kernel
def normalize(vector: Vec3) -> Vec3:
    return vector * (1.0 / length(vector))


@kernel
def clamp(value: float, low: float, high: float) -> float:
    """NaN gives `low`."""
    return minimum(maximum(value, low), high)


@kernel
def mean(spectrum: Float8) -> float:
    return 0.125 * total(spectrum)


@kernel
def apply(axes: Axes, vector: Vec3) -> Vec3:
    return fma(axes.x, vector.x, fma(axes.y, vector.y, axes.z * vector.z))


@kernel
def apply_transposed(axes: Axes, vector: Vec3) -> Vec3:
    return Vec3(dot(axes.x, vector), dot(axes.y, vector), dot(axes.z, vector))


@kernel
def tangents(normal: Vec3) -> tuple[Vec3, Vec3]:
    """Two unit vectors square to `normal` and to each other (Duff et al. 2017)."""
    sign = copysign(1.0, normal.z)
    a = -1.0 / (sign + normal.z)
    b = normal.x * normal.y * a
    return (
        Vec3(1.0 + sign * normal.x * normal.x * a, sign * b, -sign * normal.x),
        Vec3(b, sign + normal.y * normal.y * a, -normal.y),
    )


@kernel
def from_local(axis: Vec3, local: Vec3) -> Vec3:
    """A vector from the frame whose z runs along `axis`, in the space of `axis`."""
    across, along = tangents(axis)
    return fma(across, local.x, fma(along, local.y, axis * local.z))


@kernel
def _sine(x: float) -> float:
    """From its series, for angles within ±π/2."""
    s = x * x
    series = fma(s, fma(s, fma(s, -2.5052108e-8, 2.7557319e-6), -1.9841270e-4), 8.3333333e-3)
    return x * fma(s, fma(s, series, -0.16666667), 1.0)


@kernel
def arctan2(y: float, x: float) -> float:
    """Several times as fast as the C library's, and as exact as float32 (Abramowitz and Stegun, 4.4.49)."""
    t = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), 1e-37)
    s = t * t
    series = fma(
        s, fma(s, fma(s, fma(s, 0.0028662257, -0.0161657367), 0.0429096138), -0.07528964), 0.1065626393
    )
    angle = t * fma(s, fma(s, fma(s, fma(s, series, -0.1420889944), 0.1999355085), -0.3333314528), 1.0)
    angle = 0.5 * PI - angle if abs(y) > abs(x) else angle
    return copysign(PI - angle if x < 0.0 else angle, y)


@kernel
def on_circle(turn: float) -> Vec3:
    """The point at `turn` (0 to 1) round the unit circle, from series for the half angle."""
    x = (turn - 0.5) * PI
    s, sin = x * x, _sine(x)
    cos = fma(s, fma(s, fma(s, 2.0876757e-9, -2.7557319e-7), 2.4801587e-5), -1.3888889e-3)
    cos = fma(s, fma(s, fma(s, cos, 4.1666667e-2), -0.5), 1.0)
    return Vec3(2.0 * sin * sin - 1.0, -2.0 * sin * cos, 0.0)


@kernel
def cosines_of(turns: Float8) -> Float8:
    """From a series for the half angle."""
    x = (turns - floor(turns + 0.5)) * PI
    s = x * x
    half = fma(s, fma(s, fma(s, fma(s, 2.32e-5, -1.3857e-3), 4.16642e-2), -0.4999993), 1.0)
    return fma(half, 2.0 * half, -1.0)


@kernel
def in_disc(u: float, v: float) -> Vec3:
    return on_circle(v) * sqrt(u)


@kernel
def direction_in_cone(axis: Vec3, versine: float, turn: float) -> Vec3:
    """A direction whose angle from `axis` has 1 - cos = `versine`, which stays exact when small."""
    sin = sqrt(maximum(versine * (2.0 - versine), 0.0))
    return from_local(axis, on_circle(turn) * sin + Vec3(0.0, 0.0, 1.0 - versine))


@kernel
def versines(steps: int, step: int) -> tuple[float, float]:
    """1 - cos at the start of one of the equal steps from 0 to π, and its growth over that step."""
    half = 0.5 * PI / to_float(steps)
    start, middle = _sine(half * to_float(step)), min(2 * step + 1, 2 * (steps - step) - 1)
    return 2.0 * start * start, 2.0 * _sine(half * to_float(middle)) * _sine(half)


@kernel
def cosine_weighted(normal: Vec3, u: float, v: float) -> Vec3:
    """A direction of density cos / π about the normal."""
    return from_local(normal, in_disc(u, v) + Vec3(0.0, 0.0, sqrt(1.0 - u)))


@kernel
def exp_negative(depth: Float8) -> Float8:
    """exp(-depth), for depths of zero or more."""
    power = maximum(depth * -1.442695, Float8(-127.0))
    whole = floor(power + 0.5)
    x = (power - whole) * 0.69314718
    series = fma(x, fma(x, fma(x, 1.3888889e-3, 8.3333333e-3), 4.1666667e-2), 0.16666667)
    return fma(x, fma(x, fma(x, series, 0.5), 1.0), 1.0) * power_of_two(whole)


@kernel
def power_heuristic(pdf: float, other_pdf: float) -> float:
    """The MIS weight of a technique with density `pdf` against one other (Veach 1997, 9.2.4)."""
    ratio = other_pdf / pdf
    return 1.0 / (1.0 + ratio * ratio)


@kernel
def sample_cdf(cdf: Table[float], first: int, count: int, u: float) -> tuple[int, float]:
    """Invert a discrete CDF. Returns the index that holds `u`, and `u` rescaled to [0, 1) for reuse."""
    low = first
    while count > 1:  # a binary search with no branch to mispredict
        half = count >> 1
        low, count = low + half * (cdf[low + half - 1] <= u), count - half
    start = cdf[low - 1] if low > first else 0.0
    return low, clamp((u - start) / (cdf[low] - start), 0.0, ALMOST_ONE)
