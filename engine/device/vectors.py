"""SIMD vectors for kernels. Each is one LLVM vector, which becomes AVX, SSE or NEON.

No instruction here carries fast-math flags: the triangle test is watertight only because
`a * b - c * d` is never fused. Write `fma` where fusing is wanted.
"""

import operator
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba.core import cgutils, types
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
    signature,
)
from numba.extending import lower_builtin, lower_cast, lower_getattr_generic, models, register_model

from .bounds import BYTES, IS_CHECKED, guarded
from .signatures import declare, primitive

F32, I32, I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    """numba's view of a `Vector` subclass."""

    def __init__(self, owner: type["Vector"]) -> None:
        self.lanes, self.is_float = owner.lanes, owner.element == "f4"
        self.llvm = ir.VectorType(F32 if self.is_float else I32, self.lanes)
        self.scalar = types.float32 if self.is_float else types.int64
        super().__init__(f"{owner.__module__}.{owner.__name__}")

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        """A scalar stands for a vector with that value in every lane."""
        return context.can_convert(other, self.scalar) if isinstance(other, types.Number) else None


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def _assemble(builder: IRBuilder, vector: VectorType, values: Any) -> Any:
    """A vector of one scalar per lane, or of one scalar in all lanes."""
    made = ir.Constant(vector.llvm, None)
    for lane, value in enumerate(values):
        element = value if vector.is_float else builder.trunc(value, I32)
        made = builder.insert_element(made, element, I32(lane))
    return made if len(values) > 1 else _shuffle(builder, made, made, [0] * vector.lanes)


def _shuffle(builder: IRBuilder, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes)))


def resized(builder: IRBuilder, vector: Any, lanes: int) -> Any:
    """Without its last lane, or with one more, whose value is whatever costs least."""
    spare = ir.Constant(vector.type, ir.Undefined)
    return _shuffle(builder, vector, spare, range(lanes))


def check_lane(builder: IRBuilder, lane: Any, lanes: int) -> None:
    if IS_CHECKED:
        guarded(builder, BYTES(None), lane, I64(lanes), "lanes of a vector")


def _extract(builder: IRBuilder, vector: Any, lane: Any) -> Any:
    value = builder.extract_element(vector, lane)
    return value if value.type == F32 else builder.zext(value, I64)


def _call(builder: IRBuilder, name: str, *values: Any) -> Any:
    """Call the LLVM intrinsic that returns the type of its first argument."""
    kind = values[0].type
    suffix = (
        f"v{kind.count}{kind.element.intrinsic_name}"
        if isinstance(kind, ir.VectorType)
        else kind.intrinsic_name
    )
    shape = ir.FunctionType(kind, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


class Vector:
    """Built from one scalar or one per lane. Operators work lane by lane, and take scalars."""

    lanes: ClassVar[int]
    element: ClassVar[str] = "f4"

    def __init_subclass__(cls) -> None:
        vector = cls.numba_type()

        def typer(given: tuple[types.Type, ...]) -> Any:
            fits = len(given) in (1, cls.lanes)
            return signature(vector, *[vector.scalar] * len(given)) if fits else None

        declare(cls, typer, lambda _, builder, __, values: _assemble(builder, vector, values))

    @classmethod
    def numba_type(cls) -> VectorType:
        return VectorType(cls)

    if TYPE_CHECKING:
        x: float
        y: float
        z: float
        w: float

        def __init__(self, *values: float) -> None: ...
        def __getitem__(self, lane: int) -> Any: ...
        def __neg__(self) -> Self: ...
        def __abs__(self) -> Self: ...
        def __add__(self, other: Self | float) -> Self: ...
        def __sub__(self, other: Self | float) -> Self: ...
        def __mul__(self, other: Self | float) -> Self: ...
        def __truediv__(self, other: Self | float) -> Self: ...
        def __radd__(self, other: float) -> Self: ...
        def __rsub__(self, other: float) -> Self: ...
        def __rmul__(self, other: float) -> Self: ...
        def __rtruediv__(self, other: float) -> Self: ...
        def __xor__(self, other: Self | int) -> Self: ...
        def __or__(self, other: Self | int) -> Self: ...
        def __rshift__(self, other: int) -> Self: ...


class Vec3(Vector):
    """A point, a direction or an RGB colour."""

    lanes = 3


class Float4(Vector):
    """Four random numbers, or four coefficients."""

    lanes = 4


class Float8(Vector):
    """Eight wavelengths, boxes or triangles."""

    lanes = 8


class Word4(Vector):
    """Four unsigned 32-bit integers whose arithmetic wraps, for hashing."""

    lanes = 4
    element = "u4"


V = TypeVar("V", float, Vec3, Float4, Float8)
Lanes = TypeVar("Lanes", Vec3, Float4, Float8)


@lower_cast(types.Number, VectorType)
def _broadcast(context: Any, builder: IRBuilder, source: Any, vector: Any, value: Any) -> Any:
    return _assemble(builder, vector, [context.cast(builder, value, source, vector.scalar)])


def _define_binary(name: str, for_floats: str, for_words: str) -> None:
    class Template(AbstractTemplate):
        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            vector = next((given for given in args if isinstance(given, VectorType)), None)
            return signature(vector, vector, vector) if vector else None

    def lower(_: Any, builder: IRBuilder, sig: Any, values: Any) -> Any:
        return getattr(builder, for_floats if sig.return_type.is_float else for_words)(*values)

    for key in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
        infer_global(key)(type("Template", (Template,), {}))
        lower_builtin(key, VectorType, VectorType)(lower)


def _define_unary(key: Callable[..., Any], emit: Callable[[IRBuilder, Any], Any]) -> None:
    @infer_global(key)
    class Template(AbstractTemplate):
        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            return signature(args[0], args[0]) if isinstance(args[0], VectorType) else None

    lower_builtin(key, VectorType)(lambda _, builder, __, values: emit(builder, values[0]))


_define_binary("add", "fadd", "add")
_define_binary("sub", "fsub", "sub")
_define_binary("mul", "fmul", "mul")
_define_binary("truediv", "fdiv", "udiv")
_define_binary("xor", "xor", "xor")
_define_binary("or", "or_", "or_")
_define_binary("rshift", "lshr", "lshr")
_define_unary(operator.neg, IRBuilder.fneg)
_define_unary(abs, lambda builder, value: _call(builder, "fabs", value))


@infer_global(operator.getitem)
class _Lane(AbstractTemplate):
    def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
        vector = args[0]
        return signature(vector.scalar, vector, types.int64) if type(vector) is VectorType else None


@lower_builtin(operator.getitem, VectorType, types.Integer)
def _lower_lane(_: Any, builder: IRBuilder, __: Any, values: Any) -> Any:
    check_lane(builder, values[1], values[0].type.count)
    return _extract(builder, *values)


@infer_getattr
class _NamedLane(AttributeTemplate):
    key = VectorType

    def generic_resolve(self, vector: VectorType, name: str) -> Any:
        return vector.scalar if name in tuple("xyzw"[: vector.lanes]) else None


@lower_getattr_generic(VectorType)
def _lower_named_lane(_: Any, builder: IRBuilder, __: Any, value: Any, name: str) -> Any:
    return _extract(builder, value, I32("xyzw".index(name)))


def _pick(builder: IRBuilder, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _fold(builder: IRBuilder, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine all lanes, halving the vector at each step."""
    while (count := vector.type.count) % 2 == 0:
        halves = (range(count // 2), range(count // 2, count))
        vector = combine(*(_shuffle(builder, vector, vector, half) for half in halves))
    result = _extract(builder, vector, I32(0))
    for lane in range(1, count):
        result = combine(result, _extract(builder, vector, I32(lane)))
    return result


def _bits(builder: IRBuilder, comparison: str, a: Any, b: Any) -> Any:
    flags = builder.fcmp_ordered(comparison, a, b)
    return builder.zext(builder.bitcast(flags, ir.IntType(a.type.count)), I64)


@primitive
def minimum(builder: IRBuilder, a: V, b: V) -> V:
    """The smaller in each lane; `b` where either is NaN."""
    return _pick(builder, "<", a, b)


@primitive
def maximum(builder: IRBuilder, a: V, b: V) -> V:
    """The larger in each lane; `b` where either is NaN."""
    return _pick(builder, ">", a, b)


@primitive
def fma(builder: IRBuilder, a: V, b: V | float, c: V | float) -> V:
    """a * b + c, fused where the processor can."""
    return _call(builder, "fmuladd", a, b, c)


@primitive
def sqrt(builder: IRBuilder, value: V) -> V:
    return _call(builder, "sqrt", value)


@primitive
def floor(builder: IRBuilder, value: V) -> V:
    return _call(builder, "floor", value)


@primitive
def copysign(builder: IRBuilder, size: V, sign: V) -> V:
    return _call(builder, "copysign", size, sign)


@primitive
def total(builder: IRBuilder, vector: Lanes) -> float:
    return _fold(builder, vector, builder.fadd)


@primitive
def largest(builder: IRBuilder, vector: Lanes) -> float:
    return _fold(builder, vector, lambda a, b: _pick(builder, ">", a, b))


@primitive
def smallest(builder: IRBuilder, vector: Lanes) -> float:
    return _fold(builder, vector, lambda a, b: _pick(builder, "<", a, b))


@primitive
def below(builder: IRBuilder, a: Lanes, b: Lanes | float) -> int:
    """One bit per lane, set where a < b."""
    return _bits(builder, "<", a, b)


@primitive
def at_most(builder: IRBuilder, a: Lanes, b: Lanes | float) -> int:
    """One bit per lane, set where a <= b."""
    return _bits(builder, "<=", a, b)


@primitive
def blend(builder: IRBuilder, lanes: int, a: Lanes, b: Lanes) -> Lanes:
    """`a` in the lanes whose bit is set, `b` in the others."""
    count = typing.cast(Any, a).type.count
    flags = builder.bitcast(builder.trunc(lanes, ir.IntType(count)), ir.VectorType(ir.IntType(1), count))
    return builder.select(flags, a, b)


@primitive
def rotate(builder: IRBuilder, vector: Vec3) -> Vec3:
    """(y, z, x)."""
    return _shuffle(builder, vector, vector, [1, 2, 0])


@primitive
def swap_halves(builder: IRBuilder, vector: Float8) -> Float8:
    return _shuffle(builder, vector, vector, [4, 5, 6, 7, 0, 1, 2, 3])


@primitive
def shift_up(builder: IRBuilder, vector: Float8) -> Float8:
    """Each lane moves up by one, and zero enters the first."""
    return _shuffle(builder, vector, ir.Constant(ir.VectorType(F32, 8), None), [8, *range(7)])


@primitive
def power_of_two(builder: IRBuilder, whole: Float8) -> Float8:
    """2 ** whole, for whole numbers from -126 to 127; zero for -127."""
    words = ir.VectorType(I32, 8)
    exponent = builder.add(builder.fptosi(whole, words), ir.Constant(words, [127] * 8))
    return builder.bitcast(builder.shl(exponent, ir.Constant(words, [23] * 8)), ir.VectorType(F32, 8))


@primitive
def leading_power(builder: IRBuilder, value: float) -> float:
    """The greatest power of two that a positive value reaches."""
    return builder.bitcast(builder.and_(builder.bitcast(value, I32), I32(0x7F800000)), F32)


@primitive
def reverse_bits(builder: IRBuilder, words: Word4) -> Word4:
    return _call(builder, "bitreverse", words)


@primitive
def bits_of(builder: IRBuilder, values: Float4) -> Word4:
    return builder.bitcast(values, ir.VectorType(I32, 4))


@primitive
def to_floats(builder: IRBuilder, words: Word4) -> Float4:
    """The value of words below 2 ** 31."""
    return builder.sitofp(words, ir.VectorType(F32, 4))


@primitive
def to_float(builder: IRBuilder, whole: int) -> float:
    """An integer as float32; numba's own `float` gives float64."""
    return builder.sitofp(whole, F32)


@primitive
def to_int(builder: IRBuilder, value: float) -> int:
    """Rounded towards zero; the value must be finite."""
    return builder.fptosi(value, I64)


@primitive
def lowest_bit(builder: IRBuilder, bits: int) -> int:
    """The position of the lowest set bit, of which there must be one."""
    return builder.cttz(bits, cgutils.false_bit if IS_CHECKED else cgutils.true_bit)


@primitive
def count_bits(builder: IRBuilder, bits: int) -> int:
    return builder.ctpop(bits)
