"""At its first panes of glass, an eye path always goes through, and leaves the reflection to a fork.

A choice between the two would put holes in the view through the glass, and see a lamp's reflection in
only one sample of 25.
"""

from typing import Annotated

from ..device import Record, Table, inlined, kernel, largest, minimum, single
from .bsdf import Bounce, Bsdf, both_ways
from .layout import TRANSMISSION_RAY, LobeKind, Stage
from .media import Interface
from .path import Path, follow
from .surface import Surface
from .weights import note_turn

MOST_FORKS = 2
EAGERNESS = single(10.0)  # a fork's chance over its reflectance


class Forks(Record):
    """The paths that wait to be traced."""

    count: int
    paths: Annotated[Table[Path], MOST_FORKS]


@inlined
def may_fork(path: Path, bsdf: Bsdf, bounce: Bounce) -> bool:
    lobe = bsdf.lobes[bounce.lobe]
    is_early = path.bounces < MOST_FORKS and path.chain.is_sharp
    return is_early and lobe.kind == LobeKind.GLASS and lobe.alpha == 0.0


@kernel
def fork(
    stage: Stage,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    sampled: Bounce,
    u: float,
    forks: Forks,
) -> Bounce:
    """The bounce to take in place of the sampled one."""
    through, back = both_ways(bsdf, sampled.lobe)
    if not (largest(through.weight) > 0.0 and through.ray == TRANSMISSION_RAY):
        return sampled
    chance = minimum(EAGERNESS * largest(back.weight) / largest(through.weight), 1.0)
    if u < chance:
        forks.paths[forks.count] = path
        other, forks.count = forks.paths[forks.count], forks.count + 1
        note_turn(stage, other, surface, bsdf, back)
        follow(other, surface, interface, back, 0.0)
        other.weight, other.chain.is_sharp = other.weight / chance, False
    return through
