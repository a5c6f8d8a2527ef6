"""Features: groups of kernels that few scenes need, and that are compiled only when a scene first does.

A call to one is compiled as a call to an outside function, so an entry is the same machine code whatever
the scene, and each feature is compiled once, on its own. On the CPU the call goes through a pointer, which
`Feature.load` sets. For a GPU, ptx.py links the scene's features in. A feature that is absent returns zeros.
"""

import ctypes
import functools
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from . import cache
from .compiler import BUILD, F, add_object, object_code, reached_sources, translate
from .signatures import Outside, annotated_signature, annotations, declare


class _Call(Outside):
    """One kernel of a feature, as its callers see it."""

    def __init__(self, function: Callable[..., Any], bit: int) -> None:
        self.function, self._bit = function, bit
        self.name = f"{function.__module__}.{function.__qualname__}".replace(".", "_")
        self.pointer = ctypes.c_void_p()
        llvm.add_symbol(f"{self.name}_pointer", ctypes.addressof(self.pointer))

    @functools.cached_property
    def _signature(self) -> Any:
        return annotated_signature(self.function, (types.none,) * len(annotations(self.function)[0]))

    def _shape(self) -> ir.FunctionType:
        kinds = self._signature.return_type, *self._signature.args
        result, *parameters = map(cpu_target.target_context.get_value_type, kinds)
        return ir.FunctionType(result, parameters)

    def _start(self, name: str) -> ir.IRBuilder:
        function = ir.Function(cpu_target.target_context.create_module(name), self._shape(), name)
        return ir.IRBuilder(function.append_basic_block())

    def lower(self, context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> Any:
        context.add_linking_libs([self])
        callee = cgutils.get_or_insert_function(builder.module, self._shape(), f"{self.name}_call")
        return builder.call(callee, values)

    def definition(self, name: str) -> tuple[str, list[Any]]:
        """A function of this name that runs the kernel, and what it reaches."""
        builder, body = self._start(name), translate(self.function, self._signature, ())
        _, result = cpu_target.target_context.call_internal_no_propagate(
            builder, body.fndesc, self._signature, builder.function.args
        )
        builder.ret(result)
        return str(builder.module), [body.library]

    def resolve(self, features: int | None) -> tuple[str, list[Any]]:
        if features is not None and features & self._bit:
            return self.definition(f"{self.name}_call")
        builder, shape = self._start(f"{self.name}_call"), self._shape()
        if features is None:
            target = builder.load(
                ir.GlobalVariable(builder.module, shape.as_pointer(), f"{self.name}_pointer")
            )
            with builder.if_then(cgutils.is_not_null(builder, target), likely=True):
                builder.ret(builder.call(target, builder.function.args))
        builder.ret(ir.Constant(shape.return_type, None))
        return str(builder.module), []


class Feature:
    """`label` names it to the user. A set of features is the sum of their bits."""

    every: ClassVar[list["Feature"]] = []

    def __init__(self, label: str) -> None:
        self.label, self.bit = label, 1 << len(self.every)
        self._calls: list[_Call] = []
        self._addresses: list[int] = []
        self.every.append(self)

    def kernel(self, function: F) -> F:
        """Decorates a kernel of this feature."""
        self._calls.append(call := _Call(function, self.bit))
        declare(function, functools.partial(annotated_signature, function), call.lower)
        return function

    @property
    def _key(self) -> Callable[..., Any]:
        """The function under whose name the cache keeps them all."""
        return min(self._calls, key=lambda call: call.name).function

    @property
    def is_loaded(self) -> bool:
        return bool(self._calls[-1].pointer)

    @property
    def is_compiled(self) -> bool:
        return bool(self._addresses) or cache.holds(self._key, BUILD)

    def _link(self) -> bytes:
        sources, reached = zip(*(call.definition(call.name) for call in self._calls), strict=True)
        called = reached_sources([library for each in reached for library in each], None)
        return object_code([*sources, *called], {call.name for call in self._calls})

    def load(self) -> None:
        """Let the CPU's entries call it, from the cache or compiled now."""
        if not self._addresses:
            with global_compiler_lock:
                names = [call.name for call in self._calls]
                self._addresses = self._addresses or add_object(
                    cache.fetch(self._key, BUILD, self._link), names
                )
        for call, address in zip(self._calls, self._addresses, strict=True):
            call.pointer.value = address

    def unload(self) -> None:
        """Make it absent again, which shows whether a scene asks for all that it needs."""
        for call in self._calls:
            call.pointer.value = None


def feature_bits(features: Iterable[Feature]) -> int:
    return sum(feature.bit for feature in set(features))
