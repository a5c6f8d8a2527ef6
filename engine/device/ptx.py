"""An entry as PTX, from the same LLVM that the processor runs.

NVIDIA's own compiler cannot take the kernels' vectors, so LLVM's back end for PTX does the work. It
splits each vector into scalars, and rounds each product on its own, as watertight triangles need.
"""

import re

from llvmlite import binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from . import cache
from .compiler import STAGE, Entry, linked
from .memory import VECTOR_ALIGNMENT
from .signatures import annotations

TRIPLE, OLDEST_GPU = "nvptx64-nvidia-cuda", (7, 0)  # the driver translates its PTX for newer ones
INLINING = 40  # LLVM multiplies its threshold by 11 for PTX, which would copy the trees' stacks many times
NAMES = "acos|atan2|cos|exp|expm1|hypot|log|log1p|pow|sin|tan"
# A call by LLVM's name, by numba's or by the C library's. Windows spells one of the last `_hypotf`.
MATHS = re.compile(rf'@"?(?:llvm\.({NAMES})\.f32|(?:numba_|_)?({NAMES})f)"?\(')
VECTOR_ACCESS = re.compile(r"^(.* (?:load|store) <[48] x (?:float|i32)>.*, align )4\b", re.MULTILINE)
TARGET = re.compile(r"^target .*", re.MULTILINE)
SCRATCH = re.compile(r"( alloca .*, align )32\b")
LANE = re.compile(r'extractelement (<(\d) x (float|i32)> [^,]+), (i64 %"[^"]+")')
KERNEL = "kernel"  # the name of each module's one kernel
REGISTERS = 168  # of a thread, so that three blocks of 128 share a multiprocessor's 65,536


def _for_gpu(source: str) -> llvm.ModuleRef:
    """With libdevice's mathematics, and whole-vector loads: a GPU's arrays are always aligned."""
    source = MATHS.sub(lambda call: f"@__nv_{call[1] or call[2]}f(", TARGET.sub("", source))
    source = source.replace(" ".join(STAGE), "noinline")
    for pattern in VECTOR_ACCESS, SCRATCH:
        source = pattern.sub(rf"\g<1>{VECTOR_ALIGNMENT}", source)
    pickers = {_lane_picker(int(lanes), kind) for _, lanes, kind, _ in LANE.findall(source)}
    return llvm.parse_assembly(LANE.sub(r"call \3 @lane_of_\2_\3(\1, \4)", source) + "".join(sorted(pickers)))


def _lane_picker(lanes: int, kind: str) -> str:
    """Registers cannot be indexed, so LLVM would fetch a lane through local memory. This selects it."""
    vector = f"<{lanes} x {kind}> %vector"
    steps = "".join(
        f"""%lane{lane} = extractelement {vector}, i32 {lane}
        %is{lane} = icmp eq i32 %index, {lane}
        %picked{lane} = select i1 %is{lane}, {kind} %lane{lane}, {kind} %picked{lane - 1}
        """
        for lane in range(1, lanes)
    )
    return f"""
    define internal {kind} @lane_of_{lanes}_{kind}({vector}, i64 %long) alwaysinline {{
        %index = trunc i64 %long to i32
        %picked0 = extractelement {vector}, i32 0
        {steps} ret {kind} %picked{lanes - 1}
    }}"""


def _kernel(entry: Entry) -> str:
    """It gives each thread one of the entry's items. Addresses and numbers are alike to it."""
    kinds = ["i64" if kind is int else "ptr" for kind in annotations(entry.function)[0]]
    words = "".join(f"{kind} %word{number}, " for number, kind in enumerate(kinds[:-2]))
    return f"""
    declare i64 @{entry.name}({", ".join(kinds)})

    define ptx_kernel void @{KERNEL}({words} i64 %start, i64 %stop) "nvvm.maxnreg"="{REGISTERS}" {{
        %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
        %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
        %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %before = mul i32 %block, %threads
        %short = add i32 %before, %thread
        %number = zext i32 %short to i64
        %item = add i64 %start, %number
        %next = add nsw i64 %item, 1
        %is_wanted = icmp slt i64 %item, %stop
        br i1 %is_wanted, label %work, label %done
    work:
        call i64 @{entry.name}({words} i64 %item, i64 %next) alwaysinline
        br label %done
    done:
        ret void
    }}"""


def compile_ptx(entry: Entry, features: int) -> str:
    """A module with one kernel, and with these features linked in."""
    from numba.cuda.cudadrv.libs import open_libdevice

    with global_compiler_lock:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        machine = llvm.Target.from_triple(TRIPLE).create_target_machine(
            "sm_{}{}".format(*OLDEST_GPU), "+ptx70", opt=3, codemodel="default"
        )
        sources = _kernel(entry), *entry.sources(features=features)
        modules = [*map(_for_gpu, sources), llvm.parse_bitcode(open_libdevice())]
        for module in modules:
            module.triple, module.data_layout = TRIPLE, str(machine.target_data)
        return str(machine.emit_assembly(linked(modules, {KERNEL}, machine, INLINING)))


def ptx_kind(features: int) -> str:
    """The kind of file in the cache."""
    return f"ptx{features or ''}"


def load_ptx(entry: Entry, features: int = 0) -> str:
    """From the cache, or compiled now."""
    return cache.fetch(
        entry.function, ptx_kind(features), lambda: compile_ptx(entry, features).encode()
    ).decode()
