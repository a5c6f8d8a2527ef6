"""Short-circuit evaluation: lets a program skip the steps whose results would be multiplied by zero.

A Mix node's factor is often exactly 0 over much of a surface, or for most rays. What it then hides may be
most of the program: a whole shader's textures and bumps.

A step's *guards* are numbers that must all be other than zero for any output to depend on it. A run of steps
that share a guard gets a SKIP before it, which zeroes their results if the guard is zero.
"""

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
# A step with so many takes no more, since each holds a register. A shader seldom lies under more mixes.
MOST_GUARDS = 6
LEAST_SKIPPED = 8  # in those steps. A SKIP costs one, and several more where the processor mispredicts it


def factors_of(value: Expr, depth: int = MOST_GUARDS) -> Guards:
    """Some varying numbers that make it zero if any is."""
    if depth and (value.op is Op.MULTIPLY or (value.op is Op.MAXIMUM and value.operands[1].equals(0))):
        return factors_of(value.operands[0], depth - 1) | factors_of(value.operands[1], depth - 1)
    return frozenset([value]) if value.is_number and not value.is_constant else UNGUARDED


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
        may_add = _may_guard(step) and len(guards[step]) < MOST_GUARDS
        place, added = _guarded_operand(step, costs) if may_add else (None, UNGUARDED)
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


def _run_length(steps: list[Expr], start: int, guard: Expr, guards: dict[Expr, list[Expr]]) -> int:
    return (
        next((stop for stop in range(start, len(steps)) if guard not in guards[steps[stop]]), len(steps))
        - start
    )


def _after_skips(steps: list[Expr], guards: dict[Expr, list[Expr]]) -> Iterator[Expr]:
    start = 0
    while start < len(steps):
        lengths = {guard: _run_length(steps, start, guard, guards) for guard in guards[steps[start]]}
        run = steps[start : start + max(lengths.values(), default=0)]
        if sum(map(_cost, run)) < LEAST_SKIPPED:
            run = [steps[start]]
        else:
            common = [guard for guard, length in lengths.items() if length == len(run)]
            for index, guard in enumerate(common):  # each skips the later SKIPs too
                yield Expr(cast(Op, SKIP), (guard,), (len(run) + len(common) - index - 1,), True)
        yield from run
        start += len(run)


def with_skips(needed: list[Expr], outputs: Sequence[Expr], given: Sequence[Guards]) -> list[Expr] | None:
    """The steps among `needed`, with SKIPs; or None if none would serve. `given` has the outputs' guards."""
    if not (any(given) or any(map(_may_guard, needed))):
        return None
    places = {step: place for place, step in enumerate(needed)}
    guards = {
        step: sorted(own, key=places.__getitem__) if step.op is not None else []
        for step, own in _guards(needed, outputs, given).items()
    }
    steps = _after_their_guards(outputs, {step: [*own, *step.operands] for step, own in guards.items()})
    skipping = list(_after_skips(steps, guards))
    return skipping if len(skipping) > len(steps) else None
