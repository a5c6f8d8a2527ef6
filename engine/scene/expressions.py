"""Values that vary over a surface, built with ordinary arithmetic. What is constant folds at once.

Each has four lanes, all of which a number fills. Equal expressions are one object, so work that a
node tree repeats is done once.
"""

import functools
import math
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numpy as np

from ..device import Array
from ..kernel.textures.program import BRICK, Interpolation
from ..kernel.textures.program import Op as Op

F = TypeVar("F", bound=Callable[..., Any])
RECENT = 4096  # constants, and results of arithmetic on them, that are kept. Materials share most of theirs
_made: "dict[object, weakref.ref[Expr]]" = {}  # several times as fast as a WeakValueDictionary
_folds: "dict[object, Expr]" = {}  # by the arguments of `apply`


@dataclass(frozen=True, eq=False)
class Image:
    pixels: Annotated[Array, (None, None, 4)]  # uint8 or float32, with the bottom row first


@dataclass(frozen=True, eq=False)
class Grid:
    """Sparse voxels, as `Grid` in kernel/textures/program.py has them. grids.py makes one."""

    numbers: Annotated[Array, (None, None, None)]
    voxels: Annotated[Array, (None, BRICK, BRICK, BRICK, None)]
    scales: Annotated[Array, (None,)]


@dataclass(eq=False, repr=False, init=False)
class Expr:
    """Make one with `expr` or `apply`, and never change it."""

    op: Op | None  # None for a constant, whose lanes are its details
    operands: tuple["Expr", ...]
    details: tuple[Any, ...]  # numbers, images and the names of attributes
    is_number: bool
    __array_ufunc__ = None  # numpy then leaves `array * expression` to this class

    def __init__(
        self, op: Op | None, operands: tuple["Expr", ...], details: tuple[Any, ...], is_number: bool
    ) -> None:
        """Derived values are plain attributes, since materials ask for them millions of times."""
        self.op, self.operands, self.details, self.is_number = op, operands, details, is_number
        self.is_constant = op is None
        self.number: float | None = details[0] if op is None and is_number else None
        self.typical: Expr | None = None  # of one that varies, once `typical_lanes` has found it

    def equals(self, number: float) -> bool:
        return self.number == number

    def __add__(self, other: "Like") -> "Expr":
        return apply(Op.ADD, self, other)

    def __sub__(self, other: "Like") -> "Expr":
        return apply(Op.SUBTRACT, self, other)

    def __mul__(self, other: "Like") -> "Expr":
        return apply(Op.MULTIPLY, self, other)

    def __truediv__(self, other: "Like") -> "Expr":
        return apply(Op.DIVIDE, self, other)

    def __pow__(self, other: "Like") -> "Expr":
        return self * self if expr(other).equals(2) else apply(Op.POWER, self, other)

    def __rsub__(self, other: "Like") -> "Expr":
        return expr(other) - self

    def __rtruediv__(self, other: "Like") -> "Expr":
        return expr(other) / self

    def __neg__(self) -> "Expr":
        return 0 - self

    def __abs__(self) -> "Expr":
        return maximum(self, -self)

    def __getitem__(self, lanes: str) -> "Expr":
        """`v["x"]` is a number, and `v["zxy"]` a vector."""
        return _shuffled(self, self, ["xyzw".index(lane) for lane in (lanes * 4)[:4]])

    __radd__, __rmul__ = __add__, __mul__


Like: TypeAlias = Expr | float | tuple[float, ...] | Array


def _interned(op: Op | None, operands: tuple[Expr, ...], details: tuple[Any, ...], is_number: bool) -> Expr:
    known = _made.get(key := (op, operands, details))
    if not (made := known and known()):
        made = Expr(op, operands, details, is_number)
        _made[key] = weakref.ref(made, functools.partial(dict.pop, _made, key))
    return made


@functools.lru_cache(RECENT)
def constant(value: float | tuple[float, ...]) -> Expr:
    given = [each if math.isfinite(each) else 0.0 for each in np.array(value, "f4", ndmin=1).tolist()]
    lanes = tuple((given * 4)[:4] if len(given) != 2 else [*given, 0.0, 0.0])
    return _interned(None, (), lanes, len(set(lanes)) == 1)


def expr(value: Like) -> Expr:
    if isinstance(value, Expr):
        return value
    return constant(value if isinstance(value, (float, int, tuple)) else tuple(np.ravel(value).tolist()))


def _on_curve(shares: Array, curve: Image, interpolation: int) -> Array:
    rows = curve.pixels[0]
    places = np.clip(shares, 0, 1) * (len(rows) - 1)
    places = np.floor(places) if interpolation == Interpolation.CLOSEST else places
    return np.array(
        [np.interp(place, range(len(rows)), row) for place, row in zip(places, rows.T, strict=True)]
    )


FOLDS: dict[Op, Callable[..., Any]] = {  # each takes the operands, and then the details
    Op.ADD: np.add,
    Op.SUBTRACT: np.subtract,
    Op.MULTIPLY: np.multiply,
    Op.DIVIDE: np.divide,
    Op.FMA: lambda a, b, c: a * b + c,
    Op.MINIMUM: np.minimum,
    Op.MAXIMUM: np.maximum,
    Op.CHOOSE: lambda a, b, c: np.where(a > 0, b, c),
    Op.FLOOR: np.floor,
    Op.SQRT: np.sqrt,
    Op.DOT: lambda a, b: a[:3] @ b[:3],
    Op.SHUFFLE: lambda a, b, picks: np.append(a, b)[[picks >> shift & 7 for shift in (0, 3, 6, 9)]],
    Op.POWER: np.power,
    Op.LOGARITHM: np.log,
    Op.EXPONENTIAL: np.exp,
    Op.SINE: np.sin,
    Op.ARCTAN2: np.arctan2,
    Op.CURVE: _on_curve,
}
NUMBER_OPS = {Op.DOT, Op.PERLIN, Op.FBM, Op.BRICK_NOISE, Op.IS_RAY, Op.DEPTH, Op.OCCLUSION}


def _plus(a: Expr, b: Expr) -> Expr | None:
    return a if b.number == 0 else b if a.number == 0 else None


def _times(a: Expr, b: Expr) -> Expr | None:
    return a if a.number == 0 or b.number == 1 else b if b.number == 0 or a.number == 1 else None


SHORTCUTS: dict[Op, Callable[..., Expr | None]] = {  # each gives the result, if it needs no step
    Op.ADD: _plus,
    Op.SUBTRACT: lambda a, b: a if b.number == 0 else None,
    Op.MULTIPLY: _times,
    Op.DIVIDE: lambda a, b: a if b.number == 1 else None,
    Op.POWER: lambda a, b: a if b.number == 1 else None,
    Op.FMA: lambda a, b, c: a * b + c if c.number == 0 or _times(a, b) else None,
    Op.CHOOSE: lambda a, b, c: b if b is c else None if a.number is None else b if a.number > 0 else c,
}


@np.errstate(all="ignore")
def _folded(op: Op, operands: tuple[Expr, ...], details: tuple[Any, ...]) -> Expr:
    return expr(FOLDS[op](*[np.array(each.details, "f4") for each in operands], *details))


def apply(op: Op, *given: Like, details: tuple[Any, ...] = ()) -> Expr:
    try:
        if result := _folds.get(key := (op, given, details)):
            return result
    except TypeError:  # an array cannot be a key
        return apply(op, *map(expr, given), details=details)
    operands: tuple[Expr, ...] = ()
    are_constant = are_numbers = True
    for each in given:
        if type(each) is not Expr:
            each = expr(each)
        operands += (each,)
        if each.op is not None:
            are_constant = False
        if not each.is_number:
            are_numbers = False
    if are_constant and op in FOLDS:
        if len(_folds) > RECENT:
            _folds.clear()
        return _folds.setdefault(key, _folded(op, operands, details))
    if op in SHORTCUTS and (result := SHORTCUTS[op](*operands)):
        return result
    is_number = (
        details[0] % 0o1111 == 0 if op is Op.SHUFFLE else op in NUMBER_OPS or (are_numbers and op < Op.CURVE)
    )
    return _interned(op, operands, details, is_number)


def folded_whole(function: F) -> F:
    """Decorates a function of expressions, to remember its results for those that are all constant."""
    remembered = functools.lru_cache(RECENT)(function)

    @functools.wraps(function)
    def folded(*operands: Expr) -> Any:
        for each in operands:
            if not each.is_constant:
                return function(*operands)
        return remembered(*operands)

    return cast(F, folded)


def _shuffled(a: Expr, b: Expr, picks: list[int]) -> Expr:
    if a is b and a.is_number:
        return a
    return apply(Op.SHUFFLE, a, b, details=(sum(pick << 3 * lane for lane, pick in enumerate(picks)),))


def in_order(results: Iterable[Expr]) -> list[Expr]:
    """All that they need, each after its operands."""
    done: dict[Expr, None] = {}
    waiting = list(results)
    while waiting:
        for each in waiting[-1].operands:
            if not each.operands:
                done[each] = None
            elif each not in done:
                waiting.append(each)
                break
        else:
            done[waiting.pop()] = None
    return list(done)


def rewritten(result: Expr, rule: Callable[[Expr], Like | None]) -> Expr:
    """With each part for which the rule has an answer replaced by that."""
    if result.is_constant:
        return result
    new: dict[Expr, Expr] = {}
    for old in in_order([result]):
        made = (
            old
            if old.op is None or all(new[each] is each for each in old.operands)
            else apply(old.op, *(new[each] for each in old.operands), details=old.details)
        )
        answer = None if made.is_constant else rule(made)
        new[old] = made if answer is None else expr(answer)
    return new[result]


def _stand_in(part: Expr) -> Like:
    if part.op == Op.IMAGE:
        pixels = part.details[0].pixels
        return pixels[:: len(pixels) // 64 + 1, :: pixels.shape[1] // 64 + 1].mean((0, 1)) / (
            255 if pixels.dtype == "u1" else 1
        )
    if part.op == Op.FBM:
        return 0.5 if part.details[1] else 0.0
    if part.op in (Op.NORMAL, Op.TRUE_NORMAL, Op.TO_EYE):
        return 0, 0, 1
    return 0.0 if part.op in (Op.PERLIN, Op.IS_RAY, Op.RAY, Op.DEPTH) else 0.5


def typical_lanes(value: Like) -> tuple[float, ...]:
    """One value that may stand for all: textures give their mean, seen head on."""
    whole = expr(value)
    if not (whole.is_constant or whole.typical):
        for step in in_order([whole]):
            if step.op is not None and not step.typical:
                made = apply(step.op, *[each.typical or each for each in step.operands], details=step.details)
                step.typical = made if made.is_constant else expr(_stand_in(made))
    return (whole.typical or whole).details


def typical(value: Like) -> Array:
    return np.array(typical_lanes(value)[:3])


def minimum(a: Like, b: Like) -> Expr:
    return apply(Op.MINIMUM, a, b)


def maximum(a: Like, b: Like) -> Expr:
    return apply(Op.MAXIMUM, a, b)


def clamp(value: Like, low: Like = 0.0, high: Like = 1.0) -> Expr:
    return apply(Op.MINIMUM, apply(Op.MAXIMUM, value, low), high)


def fma(a: Like, b: Like, c: Like) -> Expr:
    return apply(Op.FMA, a, b, c)


def mix(a: Like, b: Like, share: Like) -> Expr:
    return expr(b) if expr(share).equals(1) else fma(expr(b) - a, share, a)


def choose(test: Like, if_positive: Like, otherwise: Like) -> Expr:
    return apply(Op.CHOOSE, test, if_positive, otherwise)


def floor(value: Like) -> Expr:
    return apply(Op.FLOOR, value)


def fraction(value: Expr) -> Expr:
    return value - floor(value)


def sqrt(value: Like) -> Expr:
    return apply(Op.SQRT, value)


def exp(value: Like) -> Expr:
    return apply(Op.EXPONENTIAL, value)


def sin(value: Like) -> Expr:
    return apply(Op.SINE, value)


def cos(value: Expr) -> Expr:
    return expr(np.cos(value.details)) if value.is_constant else sin(value + np.pi / 2)


def arctan2(y: Like, x: Like) -> Expr:
    return apply(Op.ARCTAN2, y, x)


def smoothstep(share: Expr) -> Expr:
    share = clamp(share)
    return share * share * fma(share, -2, 3)


def dot(a: Like, b: Like) -> Expr:
    return apply(Op.DOT, a, b)


def cross(a: Expr, b: Expr) -> Expr:
    return (a * b["yzx"] - a["yzx"] * b)["yzx"]


def length(vector: Expr) -> Expr:
    return sqrt(dot(vector, vector))


def normalize(vector: Expr) -> Expr:
    return vector / length(vector)


def with_lane(vector: Like, lane: int, number: Like) -> Expr:
    return _shuffled(expr(vector), expr(number), [4 if each == lane else each for each in range(4)])


def combine(x: Like, y: Like, z: Like) -> Expr:
    return with_lane(with_lane(x, 1, y), 2, z)


def transformed(matrix: Array, vector: Expr) -> Expr:
    """By a constant 3 × 3 matrix; or by a 4 × 4 one, as a point."""
    shift = matrix[:3, 3] if len(matrix) == 4 else 0.0
    if not (matrix[:3, :3] - np.diag(matrix.diagonal()[:3])).any():
        return fma(vector, matrix.diagonal()[:3], shift)
    return fma(
        vector["x"], matrix[:3, 0], fma(vector["y"], matrix[:3, 1], fma(vector["z"], matrix[:3, 2], shift))
    )


def truncated(a: Expr) -> Expr:
    return choose(a, floor(a), -floor(-a))
