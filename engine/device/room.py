"""How much scratch space a GPU's thread gets.

A driver reserves a kernel's whole stack for every thread that the GPU could hold, used or not. So scratch
tables have two lengths. A GPU's kernels are linked with the short ones, unless the scene needs more. The CPU
always has the long ones, since a stack costs it only what it touches.
"""

from typing import Any, NamedTuple

from llvmlite import ir

from .signatures import Outside

ROOMY = 1 << 30  # among the bits of the features: link with the long tables
_FLAG, _I8 = "cardioid_is_roomy", ir.IntType(8)


class Room(NamedTuple):
    """The length of a record's last field: `Annotated[Table[T], Room(4, 16)]`. Never copy the record."""

    usual: int
    most: int

    def __index__(self) -> int:
        return self.most


class _Choice(Outside):
    def resolve(self, features: int | None) -> tuple[str, list[Any]]:
        return f"@{_FLAG} = constant i8 {int(features is None or features & ROOMY != 0)}", []


_CHOICE = _Choice()


def linked_length(context: Any, builder: ir.IRBuilder, room: Room) -> Any:
    """The optimiser makes a constant of it, once the flag is linked in."""
    context.add_linking_libs([_CHOICE])
    flag = builder.module.globals.get(_FLAG) or ir.GlobalVariable(builder.module, _I8, _FLAG)
    return builder.select(builder.trunc(builder.load(flag), ir.IntType(1)), *map(ir.IntType(64), room[::-1]))
