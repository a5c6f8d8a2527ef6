"""Kernels flush denormal numbers to zero (FTZ and DAZ) on x86 processors.

Intel's cores take about 150 cycles over each operation on a denormal, which can be a third of a render. The
mode belongs to the thread, so each entry sets it and puts the caller's back.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils

IS_X86 = llvm.get_process_triple().startswith("x86_64")
FLUSH_BITS = 0x8040  # of the MXCSR register
WORD, BYTES = ir.IntType(32), ir.IntType(8).as_pointer()


@contextmanager
def flushing_denormals(builder: ir.IRBuilder) -> Iterator[None]:
    """For the code that is emitted within. It must be a call, or the optimiser may move arithmetic out."""
    read, write = (
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), [BYTES]), name)
        for name in ("llvm.x86.sse.stmxcsr", "llvm.x86.sse.ldmxcsr")
    )
    earlier, flushing = builder.alloca(WORD), builder.alloca(WORD)
    builder.call(read, [builder.bitcast(earlier, BYTES)])
    builder.store(builder.or_(builder.load(earlier), WORD(FLUSH_BITS)), flushing)
    builder.call(write, [builder.bitcast(flushing, BYTES)])
    yield
    builder.call(write, [builder.bitcast(earlier, BYTES)])
