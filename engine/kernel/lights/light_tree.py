"""Light selection: one distant lamp by its strength, and one local lamp by the light tree (or lamp tree).

The tree is an 8-wide BVH, in which a child's importance is its intensity over its squared distance (Conty
Estevez and Kulla 2018, without their orientation cones).
"""

from ...device import (
    Float8,
    Vec3,
    at_most,
    below,
    count_bits,
    fma,
    inlined,
    kernel,
    lowest_bit,
    maximum,
    minimum,
    shift_up,
    total,
)
from ..maths import ALMOST_ONE, NONE, clamp
from .records import Lamp, LampKind, Lamps


@kernel
def _importance(lamps: Lamps, node: int, point: Vec3, direction: Vec3, span: float) -> Float8:
    """Of each child, to the nearest point of a segment of a ray, whose span is zero on a surface."""
    planes = lamps.nodes[node].planes
    x = 0.5 * (planes[0] + planes[1]) - point.x
    y = 0.5 * (planes[2] + planes[3]) - point.y
    z = 0.5 * (planes[4] + planes[5]) - point.z
    along = fma(x, direction.x, fma(y, direction.y, z * direction.z))
    along = -minimum(maximum(along, Float8(0.0)), Float8(span))
    x, y, z = fma(along, direction.x, x), fma(along, direction.y, y), fma(along, direction.z, z)
    width, depth, height = planes[1] - planes[0], planes[3] - planes[2], planes[5] - planes[4]
    radius_squared = 0.25 * fma(width, width, fma(depth, depth, height * height))
    square = maximum(fma(x, x, fma(y, y, z * z)), maximum(radius_squared, Float8(1e-20)))
    return lamps.clusters[node].intensity / square


@kernel
def _select_in_light_tree(
    lamps: Lamps, point: Vec3, direction: Vec3, span: float, u: float
) -> tuple[int, float]:
    child, probability = 0, 1.0
    while child >= 0:
        weights = _importance(lamps, child, point, direction, span)
        lit = below(Float8(0.0), weights)
        if not lit:
            return NONE, 0.0
        before = shift_up(weights)
        for _ in range(6):
            before = shift_up(before + weights)
        whole = total(weights)
        passed = at_most(before, u * whole) & lit | lit & -lit  # never empty, even if the sum overflows
        while count_bits(passed) > 1:
            passed &= passed - 1
        lane = lowest_bit(passed)
        u = clamp((u * whole - before[lane]) / weights[lane], 0.0, ALMOST_ONE)
        child, probability = lamps.nodes[child].children[lane], probability * weights[lane] / whole
    return ~child, probability


@inlined
def select_lamp(
    lamps: Lamps, is_sun: bool, point: Vec3, direction: Vec3, span: float, u: float
) -> tuple[int, float]:
    """A distant or a local lamp for a segment of a ray, and its probability; NONE if there is none."""
    if is_sun:
        index = lamps.local
        while index < lamps.count - 1 and u >= lamps.lamps[index].probability:
            u -= lamps.lamps[index].probability
            index += 1
        return index, lamps.lamps[index].probability
    if lamps.local == 1:
        return 0, 1.0
    return _select_in_light_tree(lamps, point, direction, span, u)


@kernel
def lamp_probability(lamps: Lamps, lamp: Lamp, point: Vec3) -> float:
    """The probability that `select_lamp` gives this lamp for a point."""
    if lamp.kind >= LampKind.SUN:
        return lamp.probability
    slot, probability = lamp.slot if lamps.local > 1 else NONE, 1.0
    while slot != NONE:
        weights = _importance(lamps, slot >> 3, point, Vec3(0.0), 0.0)
        slot, probability = lamps.clusters[slot >> 3].slot, probability * weights[slot & 7] / total(weights)
    return maximum(probability, 0.0)
