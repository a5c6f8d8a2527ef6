"""Annotations are the kernels' types: this turns them into numba's, and declares callables.

`float` is always float32 and `int` always int64, whatever a caller passes, so each function is
compiled once.
"""

import enum
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from llvmlite.ir import IRBuilder
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

P = ParamSpec("P")
R = TypeVar("R")

SCALARS = {float: types.float32, int: types.int64, bool: types.boolean, type(None): types.none}


def numba_type(annotation: Any) -> types.Type:
    """The numba type of an annotation. Vectors, records and tables supply their own."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in SCALARS:
        return SCALARS[annotation]
    if origin is tuple:
        return types.BaseTuple.from_types([numba_type(item) for item in arguments])
    if origin is not None:
        return origin.numba_type(*arguments)
    if issubclass(annotation, enum.IntEnum):
        return types.IntEnumMember(annotation, types.int64)
    if issubclass(annotation, tuple):
        fields = typing.get_type_hints(annotation).values()
        return types.BaseTuple.from_types([numba_type(field) for field in fields], annotation)
    return annotation.numba_type()


@functools.cache
def annotations(function: Callable[..., Any]) -> tuple[list[Any], Any]:
    """A function's parameter annotations, less a primitive's builder, and its result's."""
    hints = typing.get_type_hints(function)
    names = [name for name in inspect.signature(function).parameters if name != "builder"]
    return [hints[name] for name in names], hints["return"]


def annotated_signature(function: Callable[..., Any], given: tuple[types.Type, ...]) -> Any:
    """The signature that `function` declares. A TypeVar takes the first vector type it is given."""
    parameters, result = annotations(function)
    if len(given) != len(parameters):
        return None
    generic = [t for t, p in zip(given, parameters, strict=True) if _is_generic(p)]
    chosen = next((t for t in generic if not isinstance(t, types.Number)), types.float32)
    return signature(*(chosen if _is_generic(a) else numba_type(a) for a in (result, *parameters)))


def _is_generic(annotation: Any) -> bool:
    """Whether this is a TypeVar, alone or in a union with the scalar that may stand for it."""
    return any(isinstance(part, TypeVar) for part in (annotation, *typing.get_args(annotation)))


def declare(key: Any, typer: Callable[..., Any], lower: Callable[..., Any]) -> None:
    """Make `key` callable in kernels: `typer(types)` gives its signature, `lower` emits it."""

    class Template(AbstractTemplate):
        def generic(self, args: tuple[types.Type, ...], kws: dict[str, types.Type]) -> Any:
            return None if kws else typer(args)

    Template.key = key
    infer_global(key, types.Function(Template))
    lower_builtin(key, types.VarArg(types.Any))(lower)


class Outside:
    """A symbol whose definition is chosen only when its user is linked: see features.py and room.py."""

    def resolve(self, features: int | None) -> tuple[str, list[Any]]:
        """Its LLVM, and the libraries that this calls. `features` are those of a GPU; None for the CPU."""
        raise NotImplementedError


def primitive(emit: Callable[Concatenate[IRBuilder, P], R]) -> Callable[P, R]:
    """Declare a function whose body emits LLVM instructions for the annotated arguments."""

    def lower(context: Any, builder: IRBuilder, _: Any, values: Any) -> Any:
        result = emit(builder, *values)  # type: ignore[call-arg]
        return context.get_dummy_value() if result is None else result

    declare(emit, functools.partial(annotated_signature, emit), lower)
    return typing.cast(Callable[P, R], emit)
