"""Short-circuit evaluation: lets a program skip the steps whose results would be multiplied by zero.

A Mix node's factor is often exactly 0 over much of a surface, or for most rays. What it then hides may be
most of the program: a whole shader's textures and bumps.

A step's *guards* are numbers that must all be other than zero for any output to depend on it. A run of steps
that share a guard gets a SKIP before it, which zeroes their results if the guard is zero.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias, cast

from ..kernel.textures.program import SKIP, Op
from ..scene.expressions import Expr

Guards: TypeAlias = frozenset[Expr]
UNGUARDED: Guards = frozenset()
GUARDING = {
    Op.MULTIPLY,
    Op.FMA,
    Op.CHOOSE,
}  # in which one of the first two operands can make the other needless
TEXTURE_COST = 8  # in steps of arithmetic, about that of an image's look-up. Noise costs more
LEAST_SKIPPED = 8  # in those steps. A SKIP costs one, and several more where the processor mispredicts it


def factors_of(value: Expr) -> Guards:
    """The varying numbers that make it zero if any is."""
    found, waiting = set[Expr](), {value}
    seen = set(waiting)
    while waiting:
        each = waiting.pop()
        if each.op is Op.MULTIPLY or (each.op is Op.MAXIMUM and each.operands[1].equals(0)):
            waiting |= set(each.operands) - seen
            seen |= waiting
        elif each.is_number and not each.is_constant:
            found.add(each)
    return frozenset(found)


def _cost(step: Expr) -> int:
    return 0 if step.op is None else TEXTURE_COST if Op.POWER <= step.op < Op.POSITION else 1


def _guarded_operand(step: Expr, costs: dict[Expr, float]) -> tuple[int, Guards]:
    """Which operand it may do without, and when. Of a product's two, the cheaper guards the other."""
    first, second, *_ = step.operands
    if step.op is Op.CHOOSE:
        return 1, factors_of(first)
    return (1, factors_of(first)) if costs[first] < costs[second] else (0, factors_of(second))


def _guards(needed: list[Expr], outputs: Sequence[Expr], given: Sequence[Guards]) -> dict[Expr, Guards]:
    """Those that all of a step's readers have in common."""
    costs, guards = dict[Expr, float](), dict[Expr, Guards]()
    for step in needed:
        costs[step] = _cost(step) + sum(map(costs.__getitem__, step.operands), 0.0)
    for output, own in zip(outputs, given, strict=True):
        guards[output] = guards.get(output, own) & own
    for step in reversed(needed):
        place, added = _guarded_operand(step, costs) if _may_guard(step) else (None, UNGUARDED)
        for index, operand in enumerate(step.operands):
            own = guards[step] | added if index == place else guards[step]
            guards[operand] = guards.get(operand, own) & own
    return guards


def _may_guard(step: Expr) -> bool:
    return step.op in GUARDING and not (step.operands[0].is_constant or step.operands[1].is_constant)


def _after_their_guards(outputs: Sequence[Expr], before: dict[Expr, list[Expr]]) -> list[Expr]:
    """Depth first, which keeps the steps of one guard together."""
    done: dict[Expr, None] = {}
    waiting = list(outputs)
    while waiting:
        if first := next((each for each in before[waiting[-1]] if each not in done), None):
            waiting.append(first)
        else:
            done[waiting.pop()] = None
    return [step for step in done if step.op is not None]


def _with_skips(steps: list[Expr], guards: dict[Expr, list[Expr]]) -> Iterator[Expr]:
    start = 0
    while start < len(steps):
        runs = [
            list(itertools.takewhile(lambda step: guard in guards[step], steps[start:]))  # noqa: B023
            for guard in guards[steps[start]]
        ]
        run = max(runs, key=len, default=[])
        if sum(map(_cost, run)) < LEAST_SKIPPED:
            yield steps[start]
            start += 1
            continue
        common = [guard for guard, own in zip(guards[run[0]], runs, strict=True) if len(own) == len(run)]
        for index, guard in enumerate(common):  # each skips the later SKIPs too
            yield Expr(cast(Op, SKIP), (guard,), (len(run) + len(common) - index - 1,), True)
        yield from run
        start += len(run)


def scheduled(needed: list[Expr], outputs: Sequence[Expr], given: Sequence[Guards]) -> list[Expr]:
    """The steps among `needed`, with SKIPs. `given` has each output's own guards."""
    if not (any(given) or any(map(_may_guard, needed))):
        return [step for step in needed if step.op is not None]
    places = {step: place for place, step in enumerate(needed)}
    guards = {
        step: sorted(own, key=places.__getitem__) if step.op is not None else []
        for step, own in _guards(needed, outputs, given).items()
    }
    steps = _after_their_guards(outputs, {step: [*own, *step.operands] for step, own in guards.items()})
    return list(_with_skips(steps, guards))
