"""`@kernel` and `@entry`: Python functions compiled by numba.

numba's own `jit` optimises and assembles every function with all that it calls, so compile time
grows with the depth of the call tree. Here numba only translates each kernel to LLVM, once. An
entry links what it reaches into one module, which is optimised and assembled a single time, and
is called through ctypes without the GIL. ptx.py takes the same LLVM to a GPU.
"""

import ctypes
import functools
import typing
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils, compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from . import cache
from .bounds import BOUNDED_TABLE, BYTES, IS_CHECKED, raising
from .denormals import IS_X86, flushing_denormals
from .memory import Table
from .resident import Locate, checked, host_address, item_dtype, table_words
from .signatures import Outside, annotated_signature, annotations, declare

F = TypeVar("F", bound=Callable[..., Any])
C_TYPES: dict[Any, Any] = {float: ctypes.c_float, int: ctypes.c_int64, type(None): None}
STAGE = "alwaysinline", "inlinehint"  # the attributes by which ptx.py knows a stage
BUILD = "checked" if IS_CHECKED else "kernel"  # the kind of file in the cache


def single(value: float) -> float:
    """A module's constant as float32. Literals inside a kernel need no such care."""
    return typing.cast(float, np.float32(value))


class _Translation(JITCodeLibrary):
    """The unoptimised LLVM of one kernel, with the kernels and libraries that it calls."""

    def __init__(self, attributes: tuple[str, ...]) -> None:
        super().__init__(cpu_target.target_context.codegen(), "kernel")
        self._attributes = attributes
        self.sources: list[str] = []
        self.callees: list[Any] = []

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            for attribute in self._attributes * (not function.is_declaration):
                function.attributes.add(attribute)
        self.sources.append(str(module))

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)


def reached_sources(roots: list[Any], features: int | None) -> list[str]:
    """The LLVM of some libraries and of all that they call. `features` are linked in; None for the CPU."""
    sources, reached = list[str](), list(dict.fromkeys(roots))
    for library in reached:
        if isinstance(library, _Translation):
            own, callees = library.sources, library.callees
        elif isinstance(library, Outside):
            source, callees = library.resolve(features)
            own = [source]
        else:  # one of numba's own
            own, callees = [str(library._get_module_for_linking())], []
        sources += own
        reached += [new for new in dict.fromkeys(callees) if new not in reached]
    return sources


def linked(
    modules: list[llvm.ModuleRef], exported: set[str], machine: llvm.TargetMachine, inlining: int = -1
) -> llvm.ModuleRef:
    """Optimised in one round, with no vectorising: kernels have their own vectors."""
    module = modules[0]
    for other in modules[1:]:
        module.link_in(other)
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name not in exported:
            symbol.linkage = "internal"  # which frees the optimiser
    options = llvm.create_pipeline_tuning_options(3)
    options.loop_vectorization = options.slp_vectorization = False
    options.inlining_threshold = inlining
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return module


def object_code(sources: list[str], exported: set[str]) -> bytes:
    """An object file for this processor."""
    machine = cpu_target.target_context.codegen()._tm
    return bytes(machine.emit_object(linked([*map(llvm.parse_assembly, sources)], exported, machine)))


def add_object(code: bytes, names: list[str]) -> list[int]:
    """Load an object file, and return the addresses of its functions."""
    loader = cpu_target.target_context.codegen()._engine._ee
    loader.add_object_file(llvm.ObjectFileRef.from_data(code))
    loader.finalize_object()
    return [loader.get_function_address(name) for name in names]


def _narrow(constant: Any) -> Any:
    """Literals as float32: a bare Python float promotes everything that it touches to float64."""
    if type(constant) is tuple:
        return tuple(map(_narrow, constant))
    return single(constant) if type(constant) is float else constant


@functools.cache
def translate(function: Callable[..., Any], signature: Any, attributes: tuple[str, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model = False, "numpy"
    function.__code__ = function.__code__.replace(co_consts=_narrow(function.__code__.co_consts))
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(
        *contexts, function, signature.args, signature.return_type, flags, {}, _Translation(attributes)
    )


def _call(context: Any, builder: ir.IRBuilder, callee: Any, values: Any) -> Any:
    """As numba calls, but with the result's memory marked free afterwards, so that all calls share one."""
    function = context.declare_function(builder.module, callee.fndesc)
    with builder.goto_entry_block():
        result, error = (builder.alloca(each.type.pointee) for each in function.args[:2])
    start, end = (
        cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.VoidType(), [BYTES]), f"llvm.lifetime.{name}.p0"
        )
        for name in ("start", "end")
    )
    arguments = context.get_arg_packer(callee.signature.args).as_arguments(builder, values)
    for place in result, error:
        builder.call(start, [builder.bitcast(place, BYTES)])
    builder.call(function, [result, error, *arguments])
    value = builder.load(result)
    for place in result, error:
        builder.call(end, [builder.bitcast(place, BYTES)])
    return context.get_returned_value(builder, callee.signature.return_type, value)


def _declare_kernel(function: F, *attributes: str) -> F:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        callee = translate(function, signature, attributes)
        context.add_linking_libs([callee.library])
        return _call(context, builder, callee, values)

    declare(function, functools.partial(annotated_signature, function), lower)
    return function


def kernel(function: F) -> F:
    """A function for other kernels to call, by position. It cannot allocate, raise or recurse."""
    return _declare_kernel(function)


def inlined(function: F) -> F:
    """A kernel that is copied into each caller, however large."""
    return _declare_kernel(function, "alwaysinline")


def aside(function: F) -> F:
    """A kernel that is kept out of its callers: it is seldom called, or its scratch space is large."""
    return _declare_kernel(function, "noinline")


def stage(function: F) -> F:
    """A large step of a path. The CPU copies it into its caller. A GPU calls it, and so spills far less."""
    return _declare_kernel(function, *STAGE)


def _c_wrapper(name: str, translated: Any, is_for_x86: bool) -> ir.Module:
    """A module whose function `name` calls a kernel by the C convention. For None it returns 0."""
    context, signature = cpu_target.target_context, translated.signature
    is_void = signature.return_type == types.none
    result = ir.IntType(64) if is_void else context.get_value_type(signature.return_type)
    module = context.create_module(name)
    kinds = [context.get_value_type(given) for given in signature.args]
    parts = [kind.elements if kind == BOUNDED_TABLE else (kind,) for kind in kinds]
    wrapper = ir.Function(module, ir.FunctionType(result, [part for each in parts for part in each]), name)
    builder, words = ir.IRBuilder(wrapper.append_basic_block()), iter(wrapper.args)
    arguments = [
        cgutils.make_anonymous_struct(builder, [next(words), next(words)])
        if kind == BOUNDED_TABLE
        else next(words)
        for kind in kinds
    ]
    with flushing_denormals(builder) if is_for_x86 else nullcontext():
        _, value = context.call_internal_no_propagate(builder, translated.fndesc, signature, arguments)
    builder.ret(result(0) if is_void else value)
    return module


class Entry:
    """A kernel that the host calls: arrays stand for its tables, `Resident`s for its records."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = f"{function.__module__}.{function.__qualname__}".replace(".", "_")
        self._native: Callable[..., Any] | None = None

    def sources(self, is_for_x86: bool = False, features: int | None = None) -> list[str]:
        """The LLVM of the C function `name`, and of all that it reaches. By default, for any device."""
        with global_compiler_lock:
            given = (types.none,) * len(annotations(self.function)[0])
            inlining = "noinline" if is_for_x86 else "alwaysinline"
            root = translate(self.function, annotated_signature(self.function, given), (inlining,))
            return [str(_c_wrapper(self.name, root, is_for_x86)), *reached_sources([root.library], features)]

    def link(self) -> bytes:
        """Compile to an object file for this processor, ignoring the cache."""
        return object_code(self.sources(IS_X86), {self.name})

    @property
    def is_loaded(self) -> bool:
        return self._native is not None

    @property
    def is_compiled(self) -> bool:
        """Whether `load` will be quick."""
        return self._native is not None or cache.holds(self.function, BUILD)

    def load(self) -> Callable[..., Any]:
        """The machine code, from the cache or compiled now."""
        if self._native is None:
            with global_compiler_lock:
                self._native = self._native or self._bind()
        return self._native

    def _bind(self) -> Callable[..., Any]:
        (address,) = add_object(cache.fetch(self.function, BUILD, self.link), [self.name])
        parameters, result = annotations(self.function)
        widths = [1 + (IS_CHECKED and typing.get_origin(kind) is Table) for kind in parameters]
        words = [kind for kind, width in zip(parameters, widths, strict=True) for _ in range(width)]
        shape = ctypes.CFUNCTYPE(*(C_TYPES.get(kind, ctypes.c_void_p) for kind in (result, *words)))
        native = shape(address)
        return raising(native) if IS_CHECKED else native

    def words(self, arguments: Sequence[Any], locate: Locate = host_address) -> list[Any]:
        """The leading arguments as the machine takes them, once their types are checked."""
        words: list[Any] = []
        for value, kind in zip(arguments, annotations(self.function)[0], strict=False):
            if item_dtype(kind) is not None:
                words += table_words(value, kind, locate)
            else:
                words.append(kind(value) if kind in C_TYPES else locate(checked(value, kind)))
        return words

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*self.words(arguments))


entry = Entry
