"""Compiles expressions to the steps that the interpreter runs."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..device import Resident, table_of
from ..kernel.maths import NONE
from ..kernel.textures import program
from ..kernel.textures.noise import gradient_table
from ..kernel.textures.program import REGISTERS, Op
from ..scene.description import SceneError
from ..scene.expressions import Expr, Grid, Image, in_order
from .guards import UNGUARDED, Guards, with_skips

LONGEST_PROGRAM = 8192  # steps, which take some tens of microseconds at every hit
STEP_FIELDS = program.Step.dtype().itemsize // 4
BY_LANE = {op for op in Op if Op.POWER <= op < Op.CURVE}  # which are told how many lanes to work out
NO_OPERANDS, NO_DETAILS = (~0,) * 3, (0,) * 3  # which pad a step. The first constant is zero
K = TypeVar("K")


def _number(numbers: dict[K, int], key: K) -> int:
    return numbers.setdefault(key, len(numbers))


def _registers(steps: list[Expr], outputs: Sequence[Expr]) -> dict[Expr, int]:
    """A register is free again after the last step that reads it."""
    last_reader: dict[Expr, Expr | None] = {operand: step for step in steps for operand in step.operands}
    last_reader |= dict.fromkeys(outputs)
    registers, free = dict[Expr, int](), list(range(len(steps)))[::-1]
    for step in steps:
        for each in step.operands:
            if each.op is not None and last_reader[each] is step:
                free.append(registers[each])
                last_reader[each] = None  # it may be two of the operands
        registers[step] = free.pop() if step in last_reader else free[-1]  # nothing reads a SKIP's
    return registers


def _resident(image: Image) -> Resident:
    pixels = np.ascontiguousarray(image.pixels, "u1" if image.pixels.dtype == "u1" else "f4")
    if pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
        raise SceneError(f"An image must have the shape (height, width, 4), not {pixels.shape}")
    table = {"bytes": pixels.view("i4")} if pixels.dtype == "u1" else {"floats": pixels, "is_float": True}
    return Resident(program.Image, height=len(pixels), width=pixels.shape[1], **table)


def _resident_grid(grid: Grid) -> Resident:
    tables = {name: np.ascontiguousarray(array) for name, array in vars(grid).items()}
    return Resident(program.Grid, sides=grid.numbers.shape, channels=grid.voxels.shape[4], **tables)


class Programs:
    """Numbers programs as they are added, and with them their images and the attributes that they read."""

    def __init__(self) -> None:
        self.attributes: dict[str, int] = {}
        self.traits: dict[str, int] = {}
        self._images: dict[Image, int] = {}
        self._grids: dict[Grid, int] = {}
        self._numbered: dict[Op | None, dict[Any, int]] = {
            Op.CURVE: self._images,
            Op.IMAGE: self._images,
            Op.GRID: self._grids,
            Op.ATTRIBUTE: self.attributes,
            Op.TRAIT: self.traits,
        }
        self._constants: dict[tuple[float, ...], int] = {(0.0,) * 4: 0}
        self._programs: list[tuple[int, int, int]] = []
        self._steps: list[int] = []  # the fields of each in turn
        self._outputs: list[int] = []

    def add(self, outputs: Sequence[Expr], guards: Sequence[Guards] = ()) -> int:
        """The program's number; NONE if it is too large. An output may be zero where one of its guards is."""
        needed = in_order(outputs)
        steps = [each for each in needed if each.op is not None]
        registers = _registers(steps, outputs)
        if len(steps) > LONGEST_PROGRAM or (highest := max(registers.values(), default=0)) >= REGISTERS.most:
            return NONE
        if skipping := with_skips(needed, outputs, guards or [UNGUARDED] * len(outputs)):
            # Its guards are worked out early, and must not cost a GPU its longer tables.
            own = _registers(skipping, outputs)
            if max(own.values()) < (REGISTERS.usual if highest < REGISTERS.usual else REGISTERS.most):
                steps, registers = skipping, own

        registers |= {each: ~_number(self._constants, each.details) for each in needed if each.op is None}
        operand = registers.__getitem__
        self._programs.append((len(self._steps) // STEP_FIELDS, len(steps), len(self._outputs)))
        fields = self._steps
        for step in steps:
            details = self._details(step) if step.details or step.op in BY_LANE else ()
            fields += step.op or 0, registers[step], *map(operand, step.operands)
            fields += NO_OPERANDS[len(step.operands) :] + details + NO_DETAILS[len(details) :]
        self._outputs += map(operand, outputs)
        return len(self._programs) - 1

    def expect_traits(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            _number(self.traits, name)

    def _details(self, step: Expr) -> tuple[int, ...]:
        if step.op in BY_LANE:
            return (1 if step.is_number else 3,)
        if step.op in self._numbered:
            return _number(self._numbered[step.op], step.details[0]), *step.details[1:]
        return step.details

    def resident(self) -> Resident:
        return Resident(
            program.Programs,
            programs=np.array(self._programs, program.Program.dtype()),
            steps=np.fromiter(self._steps, "i4", len(self._steps)).view(program.Step.dtype()),
            outputs=np.array(self._outputs, "i4"),
            constants=np.array(list(self._constants), "f4"),
            images=table_of(program.Image, [_resident(image) for image in self._images]),
            grids=table_of(program.Grid, [_resident_grid(grid) for grid in self._grids]),
            gradients=gradient_table(),
        )
