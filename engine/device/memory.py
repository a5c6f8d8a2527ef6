"""Memory for kernels: records, tables of them, and scratch space.

A record or a table is one bare pointer in a kernel, so a whole scene travels in a register, and
nothing is reference counted. Only the checked build (bounds.py) tests indices. A `Record` class is
the single definition of its layout: kernels read its fields by name, and the host fills a numpy
array of its `dtype`.
"""

import enum
import functools
import mmap
import operator
import typing
from typing import TYPE_CHECKING, Annotated, Any, Generic, NewType, TypeVar

import numpy as np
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
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numpy.typing import NDArray

from .bounds import BOUNDED_TABLE, BYTES, IS_CHECKED, guarded
from .room import Room, linked_length
from .signatures import SCALARS, declare, numba_type
from .vectors import I32, I64, Float4, Vec3, Vector, resized

T = TypeVar("T")
Array = NDArray[Any]
if TYPE_CHECKING:
    Long = int
    Short = int
else:
    Long = NewType("Long", int)  # an integer stored in 64 bits; a plain `int` is stored in 32
    Short = NewType("Short", int)  # and this in 16

SCALARS[Long] = SCALARS[Short] = types.int64
STORED = {float: "f4", int: "i4", bool: "i1", Long: "i8", Short: "i2"}
CACHE_LINE, VECTOR_ALIGNMENT = 64, 16


class PointerType(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"{type(self).__name__}({target.__module__}.{target.__name__})")


class RecordType(PointerType):
    """numba's view of a reference to one record."""


class TableType(PointerType):
    """numba's view of a table."""


@register_model(RecordType)
@register_model(TableType)
class PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer: PointerType) -> None:
        is_bounded = IS_CHECKED and isinstance(pointer, TableType)
        super().__init__(manager, pointer, BOUNDED_TABLE if is_bounded else BYTES)


class Table(Generic[T]):
    """Items in a row. As a field it points to them; `Annotated[Table[T], n]` holds n in place."""

    numba_type = TableType

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...


if TYPE_CHECKING:
    Reference = Annotated[T, "by address"]
else:

    class Reference(Generic[T]):
        """A field that points to a record, where a plain one holds a copy. Only kernels may set it."""

        numba_type = RecordType


def _allocate(record: Any, context: Any, builder: IRBuilder, *_: Any) -> Any:
    last = list(fields_of(record).values())[-1]
    with builder.goto_entry_block():  # numba's alloca_once would fill it with zeros
        size = I64(dtype_of(record).itemsize)
        if typing.get_origin(last) is Annotated and isinstance(room := typing.get_args(last)[1], Room):
            unused = builder.sub(I64(room.most), linked_length(context, builder, room))
            size = builder.sub(size, builder.mul(unused, I64(dtype_of(last).itemsize // room.most)))
        space = builder.alloca(ir.IntType(8), size)
    space.align = 32
    return space


class Record:
    """Named fields in memory. In a kernel, calling the class gives uninitialised scratch space."""

    def __init_subclass__(cls) -> None:
        declare(cls, lambda _: signature(cls.numba_type()), functools.partial(_allocate, cls))

    @classmethod
    def numba_type(cls) -> RecordType:
        return RecordType(cls)

    @classmethod
    def dtype(cls: Any) -> np.dtype[Any]:
        return dtype_of(cls)

    @classmethod
    def zeros(cls, count: int) -> Array:
        """A host array of these records, starting on a cache line."""
        size = count * cls.dtype().itemsize
        raw = np.zeros(size + CACHE_LINE, np.uint8)
        start = -raw.ctypes.data % CACHE_LINE
        return raw[start : start + size].view(cls.dtype())


def paged_zeros(count: int, dtype: Any) -> Array:
    """They take memory only where they are written, and give it back at once. malloc promises neither."""
    size = count * np.dtype(dtype).itemsize
    if size < 64 * mmap.PAGESIZE:  # a process may have only so many maps
        return np.zeros(count, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)


@functools.cache
def fields_of(record: Any) -> dict[str, Any]:
    return typing.get_type_hints(record, include_extras=True)


def _is_a(annotation: Any, base: type) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, base)


@functools.cache
def dtype_of(annotation: Any) -> np.dtype[Any]:
    """How a field or a table's item is stored."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        item = dtype_of(typing.get_args(arguments[0])[0])
        return np.dtype((item.base, (operator.index(arguments[1]), *item.shape)))
    if origin is Reference:
        return np.dtype("u8")
    if origin is Table:
        return np.dtype(("u8", 2) if IS_CHECKED else "u8")
    if _is_a(annotation, Record):
        return _record_dtype(annotation)
    if _is_a(annotation, Vector):
        return np.dtype((annotation.element, annotation.lanes))
    return np.dtype("i4" if _is_a(annotation, enum.IntEnum) else STORED[annotation])


def alignment_of(annotation: Any) -> int:
    """A GPU reads 16 bytes at once only from a multiple of 16."""
    if typing.get_origin(annotation) is Annotated:
        return alignment_of(typing.get_args(typing.get_args(annotation)[0])[0])
    if _is_a(annotation, Record):
        return max(map(alignment_of, fields_of(annotation).values()))
    return VECTOR_ALIGNMENT if _is_a(annotation, Vector) else dtype_of(annotation).base.itemsize


def _record_dtype(record: Any) -> np.dtype[Any]:
    """A Vec3 field has room for a fourth lane, so that it moves in one instruction."""
    fields, offsets, end = fields_of(record), [], 0
    for field in fields.values():
        offsets.append(end + -end % alignment_of(field))
        end = offsets[-1] + dtype_of(Float4 if field is Vec3 else field).itemsize
    formats, size = [dtype_of(field) for field in fields.values()], end + -end % alignment_of(record)
    return np.dtype(dict(names=list(fields), formats=formats, offsets=offsets, itemsize=size), True)


def _value_type(annotation: Any) -> types.Type:
    in_place = typing.get_origin(annotation) is Annotated
    return numba_type(typing.get_args(annotation)[0] if in_place else annotation)


def _slot(context: Any, builder: IRBuilder, place: Any, annotation: Any) -> Any:
    """`place` as a pointer to the scalar, vector or pointer stored there."""
    stored = dtype_of(annotation)
    is_integer = stored.kind == "i"
    kind = ir.IntType(8 * stored.itemsize) if is_integer else context.get_value_type(numba_type(annotation))
    return builder.bitcast(place, kind.as_pointer())


def _safe_alignment(annotation: Any) -> int:
    """What any of numpy's arrays is sure to have."""
    return min(dtype_of(annotation).itemsize, 4)


def _load(context: Any, builder: IRBuilder, place: Any, annotation: Any) -> Any:
    is_in_place = typing.get_origin(annotation) is Annotated
    if is_in_place and IS_CHECKED:
        return cgutils.make_anonymous_struct(builder, [place, I64(dtype_of(annotation).shape[0])])
    if is_in_place or _is_a(annotation, Record):
        return place
    value = builder.load(_slot(context, builder, place, annotation), align=_safe_alignment(annotation))
    if annotation is bool:
        return builder.icmp_signed("!=", value, value.type(0))
    return builder.sext(value, I64) if isinstance(value.type, ir.IntType) else value


def store(context: Any, builder: IRBuilder, place: Any, annotation: Any, value: Any) -> None:
    if _is_a(annotation, Record):
        cgutils.raw_memmove(builder, place, value, I64(1), dtype_of(annotation).itemsize, align=4)
        return
    if annotation is bool:
        value = builder.zext(value, I32)
    slot = _slot(context, builder, place, annotation)
    value = builder.trunc(value, slot.type.pointee) if isinstance(value.type, ir.IntType) else value
    builder.store(value, slot, align=_safe_alignment(annotation))


def _field(builder: IRBuilder, record: RecordType, pointer: Any, name: str) -> Any:
    offset = typing.cast(Any, dtype_of(record.target).fields)[name][1]
    return builder.gep(pointer, [I64(offset)], inbounds=True)


def item_place(builder: IRBuilder, item: Any, table: Any, index: Any) -> Any:
    offset = builder.mul(index, I64(dtype_of(item).itemsize))
    if not IS_CHECKED:
        return builder.gep(table, [offset], inbounds=True)
    start, length = cgutils.unpack_tuple(builder, table, 2)
    return guarded(builder, builder.gep(start, [offset]), index, length, f"items of {item.__name__}")


@infer_getattr
class _Field(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        field = fields_of(record.target).get(name)
        return field and _value_type(field)


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: IRBuilder, record: Any, pointer: Any, name: str) -> Any:
    place = _field(builder, record, pointer, name)
    if fields_of(record.target)[name] is Vec3:
        return resized(builder, _load(context, builder, place, Float4), 3)
    return _load(context, builder, place, fields_of(record.target)[name])


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: IRBuilder, sig: Any, values: Any, name: str) -> None:
    record = sig.args[0]
    place = _field(builder, record, values[0], name)
    if fields_of(record.target)[name] is Vec3:
        store(context, builder, place, Float4, resized(builder, values[1], 4))
    else:
        store(context, builder, place, fields_of(record.target)[name], values[1])


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
        table = args[0]
        if not isinstance(table, TableType):
            return None
        return signature(numba_type(table.target), table, types.int64)


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
        table = args[0]
        if not isinstance(table, TableType):
            return None
        return signature(types.none, table, types.int64, numba_type(table.target))


@lower_builtin(operator.getitem, TableType, types.Integer)
def _get_item(context: Any, builder: IRBuilder, sig: Any, values: Any) -> Any:
    item = sig.args[0].target
    return _load(context, builder, item_place(builder, item, *values), item)


@lower_builtin(operator.setitem, TableType, types.Integer, types.Any)
def _set_item(context: Any, builder: IRBuilder, sig: Any, values: Any) -> Any:
    item = sig.args[0].target
    store(context, builder, item_place(builder, item, *values[:2]), item, values[2])
    return context.get_dummy_value()
