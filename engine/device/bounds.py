"""The checked build, in which kernels test every index. The variable CARDIOID_CHECKED=1 turns it on.

A table is then an address and a length, where it is otherwise a bare address. An access out of bounds is
reported and sent to a scratch buffer, and the entry raises IndexError once it has returned. It runs on the
CPU only.
"""

import ctypes
import os
from collections.abc import Callable
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils

IS_CHECKED = os.environ.get("CARDIOID_CHECKED") == "1"
BYTES, I64 = ir.IntType(8).as_pointer(), ir.IntType(64)
BOUNDED_TABLE = ir.LiteralStructType([BYTES, I64])
_REPORTER = "cardioid_report_bad_index"
_scratch = ctypes.create_string_buffer(1 << 16)  # larger than any item of a table
_faults: list[str] = []


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)
def _report(place: bytes, index: int, length: int) -> int:
    if not _faults:  # any later ones may only follow from it
        _faults.append(f"Index {index} is outside the {length} {place.decode()}")
    return ctypes.addressof(_scratch)


llvm.add_symbol(_REPORTER, ctypes.cast(_report, ctypes.c_void_p).value)


def guarded(builder: ir.IRBuilder, address: Any, index: Any, length: Any, items: str) -> Any:
    """Emit the test. The result is `address` if the index is in bounds, and otherwise the scratch buffer."""
    before = builder.block
    with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
        text = cgutils.make_bytearray(f"{items} in {builder.module.name}\0".encode())
        place = cgutils.global_constant(builder.module, builder.module.get_unique_name("place"), text)
        report = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(BYTES, [BYTES, I64, I64]), _REPORTER
        )
        scratch, reported = (
            builder.call(report, [builder.bitcast(place, BYTES), index, length]),
            builder.block,
        )
    result = builder.phi(BYTES)
    result.add_incoming(address, before)
    result.add_incoming(scratch, reported)
    return result


def raising(native: Callable[..., Any]) -> Callable[..., Any]:
    """An entry's machine code, followed by a look at what it reported."""

    def call(*words: Any) -> Any:
        result = native(*words)
        if _faults:
            raise IndexError(_faults.pop())
        return result

    return call
