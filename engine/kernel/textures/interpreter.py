"""Runs the programs that node trees compile to. No step gives an error: what is undefined is zero."""

import math
from typing import Annotated

from ...device import (
    Float4,
    Float8,
    Record,
    Table,
    Vec3,
    aside,
    below,
    blend,
    floor,
    fma,
    inlined,
    kernel,
    maximum,
    minimum,
    sqrt,
)
from ..features import RARE_NODES
from ..geometry.surface import Surface
from ..maths import NONE, arctan2, narrowed, widened
from ..rays import ON_STRANDS
from ..scene import KernelScene
from .gabor import gabor
from .grids import look_up_grid
from .images import look_up_curve, look_up_image
from .inputs import read_input
from .noise import brick_noise, fbm, perlin, white_noise
from .program import REGISTERS, SKIP, Op, Programs, Step
from .surroundings import bevelled, corner_in_world, open_share
from .voronoi import voronoi


class Registers(Record):
    values: Annotated[Table[Float4], REGISTERS]


@inlined
def _operand(code: Programs, registers: Registers, index: int) -> Float4:
    return registers.values[index] if index >= 0 else code.constants[~index]


@inlined
def _arithmetic(step: Step, a: Float4, b: Float4, c: Float4) -> Float4:
    op = step.op
    if op == Op.ADD:
        return a + b
    if op == Op.SUBTRACT:
        return a - b
    if op == Op.MULTIPLY:
        return a * b
    if op == Op.DIVIDE:
        return blend(below(-abs(b), 0.0), a / b, Float4(0.0))
    if op == Op.FMA:
        return fma(a, b, c)
    if op == Op.MINIMUM:
        return minimum(a, b)
    if op == Op.MAXIMUM:
        return maximum(a, b)
    if op == Op.CHOOSE:
        return blend(below(-a, 0.0), b, c)
    if op == Op.FLOOR:
        return floor(a)
    if op == Op.SQRT:
        return sqrt(maximum(a, Float4(0.0)))
    if op == Op.DOT:
        return Float4(a.x * b.x + a.y * b.y + a.z * b.z)
    both, picks = Float8(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w), step.details[0]
    return Float4(both[picks & 7], both[picks >> 3 & 7], both[picks >> 6 & 7], both[picks >> 9 & 7])


@kernel
def _function(op: Op, a: float, b: float) -> float:
    if op == Op.POWER:
        result = math.pow(a, b)
    elif op == Op.LOGARITHM:
        result = math.log(a)
    elif op == Op.EXPONENTIAL:
        result = math.exp(a)
    else:
        result = math.sin(a) if op == Op.SINE else arctan2(a, b)
    return result if abs(result) < 3e38 else 0.0


@kernel
def _functions(step: Step, a: Float4, b: Float4) -> Float4:
    first = _function(step.op, a.x, b.x)
    if step.details[0] == 1:
        return Float4(first)
    return Float4(first, _function(step.op, a.y, b.y), _function(step.op, a.z, b.z), 0.0)


@kernel
def _texture(code: Programs, step: Step, a: Float4, b: Float4) -> Float4:
    op, details = step.op, step.details
    if op == Op.CURVE:
        return look_up_curve(code.images[details[0]], a, details[1])
    if op == Op.IMAGE:
        return look_up_image(code.images[details[0]], a, details[1], details[2])
    if op == Op.WHITE_NOISE:
        return white_noise(a, details[0])
    if op == Op.PERLIN:
        return Float4(perlin(code.gradients, a, details[0]))
    if op == Op.FBM:
        return Float4(fbm(code.gradients, a, b, details[0], details[1] != 0))
    if op == Op.BRICK_NOISE:
        return Float4(brick_noise(a))
    return voronoi(a, b, details[0], details[1], details[2])


@RARE_NODES.kernel
def _rare_step(scene: KernelScene, surface: Surface, step: Step, a: Float4, b: Float4, c: Float4) -> Float4:
    op, details = step.op, step.details
    if op == Op.GABOR:
        return gabor(a, b, narrowed(c), details[0])
    if surface.instance == NONE:
        return Float4(1.0) if op == Op.OCCLUSION else Float4(0.0)
    if op == Op.OCCLUSION:
        return Float4(open_share(scene, surface, narrowed(a), b.x, details[0], details[1] != 0))
    if op == Op.STRAND:
        return (
            widened(surface.tangent) + Float4(0.0, 0.0, 0.0, 1.0)
            if surface.visible & ON_STRANDS
            else Float4(0.0)
        )
    return (
        widened(bevelled(scene, surface, a.x, details[0]))
        if op == Op.BEVEL
        else corner_in_world(scene, surface, details[0])
    )


@inlined
def _skip(code: Programs, registers: Registers, first: int, count: int) -> int:
    for index in range(first, first + count):
        registers.values[code.steps[index].target] = Float4(0.0)
    return count


@aside
def run(scene: KernelScene, number: int, surface: Surface, to_eye: Vec3, registers: Registers) -> None:
    code = scene.programs
    program = code.programs[number]
    index, stop = program.first_step, program.first_step + program.steps
    while index < stop:
        step, index = code.steps[index], index + 1
        a, b = _operand(code, registers, step.operands[0]), _operand(code, registers, step.operands[1])
        if step.op == SKIP:
            index += _skip(code, registers, index, step.details[0]) if a.x == 0.0 else 0
            continue
        if step.op < Op.POWER:
            result = _arithmetic(step, a, b, _operand(code, registers, step.operands[2]))
        elif step.op < Op.CURVE:
            result = _functions(step, a, b)
        elif step.op < Op.POSITION:
            result = _texture(code, step, a, b)
        elif step.op < Op.GRID:
            result = read_input(scene, surface, to_eye, step, a)
        elif step.op == Op.GRID:
            result = look_up_grid(code.grids[step.details[0]], a, step.details[1])
        else:
            result = _rare_step(scene, surface, step, a, b, _operand(code, registers, step.operands[2]))
        registers.values[step.target] = result


@kernel
def whole_output(scene: KernelScene, number: int, registers: Registers, index: int) -> Float4:
    """One of the results of a program that has run. NaN and infinity give zero."""
    code = scene.programs
    value = _operand(code, registers, code.outputs[code.programs[number].first_output + index])
    return blend(below(abs(value), 1e30), value, Float4(0.0))


@inlined
def output(scene: KernelScene, number: int, registers: Registers, index: int) -> Vec3:
    return narrowed(whole_output(scene, number, registers, index))
