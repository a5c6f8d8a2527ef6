"""Where an eye path becomes several, which wait their turn as forks.

At its first panes of glass it always goes through, and leaves the reflection to a fork. A choice between
the two would put holes in the view through the glass, and see a lamp's reflection in only one sample of 25.
At its first rough surface it splits into as many branches as caustics/splits.py has found to pay.
"""

from typing import Annotated

from ..device import Record, Table, aside, inlined, kernel, largest, minimum, single, to_float
from .bsdf import STRAIGHT, Bounce, Bsdf, both_ways, sample
from .layout import TRANSMISSION_RAY, LobeKind, Stage
from .media import Interface
from .path import FAINT, Path, follow, survives
from .sampler import branch_sampler, draw
from .surface import Surface
from .weights import note_turn

MOST_FORKS, MOST_BRANCHES = 2, 8
EAGERNESS = single(10.0)  # a fork's chance over its reflectance


class Forks(Record):
    """The paths that wait to be traced."""

    count: int
    paths: Annotated[Table[Path], MOST_FORKS + MOST_BRANCHES - 1]
    branches: int  # into which the pixel's own path is still to split; 0 once it has
    light_before: float  # what it had brought by then
    effort_before: int  # and had cost; NONE but while its first branch is traced


@inlined
def goes_on(path: Path, u: float) -> bool:
    """A dim view through casters may yet end on a lamp. After a receiver, their light comes as photons."""
    chain = path.chain
    return survives(
        path, u, FAINT * chain.share * (0.12 if not chain.receivers else 1.5 if chain.is_cast else 1.0)
    )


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


@aside
def split(stage: Stage, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf, forks: Forks) -> None:
    """Send off all branches but the first, which is the path itself."""
    path.chain.share = 1.0 / to_float(forks.branches)
    path.weight *= path.chain.share
    for branch in range(1, forks.branches):
        forks.paths[forks.count] = path
        other = forks.paths[forks.count]
        branch_sampler(other.sampler, branch, forks.branches)
        u, other.chain.is_sharp = draw(other.sampler), False
        bounce = sample(bsdf, u, 0.0)
        if bounce.ray != STRAIGHT:
            note_turn(stage, other, surface, bsdf, bounce)
        follow(other, surface, interface, bounce, surface.distance)
        forks.count += goes_on(other, u.w)
    branch_sampler(path.sampler, 0, forks.branches)
