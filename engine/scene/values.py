"""The kinds of value that a description holds."""

from collections.abc import Callable
from dataclasses import field
from typing import Annotated, Any, TypeAlias, TypeVar

from ..device import Array
from .expressions import Expr

T = TypeVar("T")
RGB: TypeAlias = tuple[float, float, float]
Colour: TypeAlias = RGB | Expr
Number: TypeAlias = float | Expr
Warn: TypeAlias = Callable[[str], None]
Matrix: TypeAlias = Annotated[Array, (4, 4)]  # an array's shape, with None for any length
Triples: TypeAlias = Annotated[Array, (None, 3)]
Aovs: TypeAlias = tuple[tuple[str, Colour], ...]  # textures for the passes of these keys
BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)


def undigested(default: Any) -> Any:
    """A field that no checkpoint's digest holds, since the samples of the picture do not depend on it."""
    return field(default=default, metadata={"is_in_digest": False})


def added(default: Any) -> Any:
    """A field that the first release lacked. It is left out of the digest that its checkpoints hold."""
    return field(default=default, metadata={"since": 2})


def altered(original: T, **fields: Any) -> T:
    """As `dataclasses.replace` in a tenth of its time, for what a scene has thousands of."""
    twin = object.__new__(type(original))
    object.__setattr__(twin, "__dict__", original.__dict__ | fields)
    return twin
