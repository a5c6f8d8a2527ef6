"""Where an eye path becomes several, which wait their turn as forks.

At its first panes of glass it always goes through, and leaves the reflection to a fork. A choice between
the two would put holes in the view through the glass, and see a lamp's reflection in only one sample of 25.
At its first rough surface it splits into as many branches as caustics/splits.py has found to pay.
"""

from typing import Annotated

from ...device import Record, Table, aside, inlined, kernel, largest, minimum, single, to_float
from ..geometry.surface import Surface
from ..materials.bsdf import STRAIGHT, Bsdf, BsdfSample, refraction_and_reflection, sample_bsdf
from ..materials.records import LobeKind
from ..media.stack import Interface
from ..rays import TRANSMISSION_RAY
from ..sampler import branch_sampler, next_4d
from ..scene import KernelScene
from .mis import update_mis_at_surface
from .path import ROULETTE_THRESHOLD, Path, follow_sample, survives_roulette

MOST_FORKS, MOST_BRANCHES = 2, 8
EAGERNESS = single(10.0)  # a fork's chance over its reflectance


class Forks(Record):
    """The paths that wait to be traced."""

    count: int
    paths: Annotated[Table[Path], MOST_FORKS + MOST_BRANCHES - 1]
    branches: int  # into which the pixel's own path is still to split; 0 once it has
    light_before: float  # what it had brought by then
    cost_before: int  # and had cost; NONE but while its first branch is traced


@inlined
def eye_path_survives(path: Path, u: float) -> bool:
    """A dim view through casters may yet end on a lamp. After a receiver, their light comes as photons."""
    mis = path.mis
    return survives_roulette(
        path,
        u,
        ROULETTE_THRESHOLD
        * path.branch_share
        * (0.12 if not mis.receiver_count else 1.5 if mis.is_cast else 1.0),
    )


@inlined
def may_fork(path: Path, bsdf: Bsdf, bsdf_sample: BsdfSample) -> bool:
    lobe = bsdf.lobes[bsdf_sample.lobe]
    is_early = path.bounces < MOST_FORKS and path.is_sharp
    return is_early and lobe.kind == LobeKind.GLASS and lobe.alpha == 0.0


@kernel
def fork(
    scene: KernelScene,
    path: Path,
    surface: Surface,
    interface: Interface,
    bsdf: Bsdf,
    sampled: BsdfSample,
    u: float,
    forks: Forks,
) -> BsdfSample:
    """The bounce to take in place of the sampled one."""
    through, back = refraction_and_reflection(bsdf, sampled.lobe)
    if not (largest(through.weight) > 0.0 and through.ray == TRANSMISSION_RAY):
        return sampled
    probability = minimum(EAGERNESS * largest(back.weight) / largest(through.weight), 1.0)
    if u < probability:
        forks.paths[forks.count] = path
        other, forks.count = forks.paths[forks.count], forks.count + 1
        update_mis_at_surface(scene, other, surface, bsdf, back)
        follow_sample(other, surface, interface, back, 0.0)
        other.throughput, other.is_sharp = other.throughput / probability, False
    return through


@aside
def split(
    scene: KernelScene, path: Path, surface: Surface, interface: Interface, bsdf: Bsdf, forks: Forks
) -> None:
    """Send off all branches but the first, which is the path itself."""
    path.branch_share = 1.0 / to_float(forks.branches)
    path.throughput *= path.branch_share
    for branch in range(1, forks.branches):
        forks.paths[forks.count] = path
        other = forks.paths[forks.count]
        branch_sampler(other.sampler, branch, forks.branches)
        u, other.is_sharp = next_4d(other.sampler), False
        bsdf_sample = sample_bsdf(bsdf, u, 0.0)
        if bsdf_sample.ray != STRAIGHT:
            update_mis_at_surface(scene, other, surface, bsdf, bsdf_sample)
        follow_sample(other, surface, interface, bsdf_sample, surface.distance)
        forks.count += eye_path_survives(other, u.w)
    branch_sampler(path.sampler, 0, forks.branches)
