"""What kernels do with memory beyond fields and items: copies, single lanes, atomics and prefetching."""

from typing import Any, TypeVar

from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba.core import cgutils, types
from numba.core.typing.templates import signature

from .bounds import BYTES, IS_CHECKED
from .memory import CACHE_LINE, Long, Record, Table, dtype_of, item_place, store
from .signatures import declare, primitive
from .vectors import F32, I32, I64, Float8, check_lane

T = TypeVar("T")


def assign(record: T, value: T) -> None:
    """Copy a record over another, which is no field and no item."""


def _assign(context: Any, builder: IRBuilder, sig: Any, values: Any) -> Any:
    store(context, builder, values[0], sig.args[0].target, values[1])
    return context.get_dummy_value()


declare(assign, lambda given: signature(types.none, given[0], given[0]), _assign)


def rest_of(table: Table[T], start: int) -> Table[T]:
    """The items from `start` on. There must be one."""
    raise NotImplementedError("only kernels can call it")


def _rest_of(_: Any, builder: IRBuilder, sig: Any, values: Any) -> Any:
    place = item_place(builder, sig.args[0].target, *values)
    if not IS_CHECKED:
        return place
    return cgutils.make_anonymous_struct(
        builder, [place, builder.sub(builder.extract_value(values[0], 1), values[1])]
    )


declare(rest_of, lambda given: signature(given[0], given[0], types.int64), _rest_of)


@primitive
def lane_of(builder: IRBuilder, rows: Table[Float8], row: int, lane: int) -> float:
    """`rows[row][lane]`, reading only that float."""
    return builder.load(_lane(builder, rows, row, lane))


@primitive
def set_lane(builder: IRBuilder, rows: Table[Float8], row: int, lane: int, value: float) -> None:
    builder.store(value, _lane(builder, rows, row, lane))


def _lane(builder: IRBuilder, rows: Any, row: Any, lane: Any) -> Any:
    floats = builder.bitcast(item_place(builder, Float8, rows, row), F32.as_pointer())
    check_lane(builder, lane, 8)
    return builder.gep(floats, [lane], inbounds=True)


@primitive
def atomic_add(builder: IRBuilder, sums: Table[Long], index: int, amount: int) -> None:
    """Add from any thread. Integer sums do not depend on the order, so images stay repeatable."""
    place = builder.bitcast(item_place(builder, Long, sums, index), I64.as_pointer())
    builder.atomic_rmw("add", place, amount, "monotonic")


@primitive
def fetch_add(builder: IRBuilder, counts: Table[int], index: int, amount: int) -> int:
    """Add from any thread, and return the count as it was before."""
    place = builder.bitcast(item_place(builder, int, counts, index), I32.as_pointer())
    return builder.sext(builder.atomic_rmw("add", place, builder.trunc(amount, I32), "monotonic"), I64)


def prefetch(record: Record) -> None:
    """Start bringing a record into the cache."""


def _prefetch(context: Any, builder: IRBuilder, sig: Any, values: Any) -> Any:
    shape = ir.FunctionType(ir.VoidType(), [BYTES, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    size = dtype_of(sig.args[0].target).itemsize
    for offset in range(0, size, CACHE_LINE):
        builder.call(function, [builder.gep(values[0], [I64(offset)]), I32(0), I32(3), I32(1)])
    return context.get_dummy_value()


declare(prefetch, lambda given: signature(types.none, *given), _prefetch)
