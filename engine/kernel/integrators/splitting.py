"""Path splitting: where an eye path becomes several.

At its first surfaces of smooth glass a path always refracts, and leaves the reflection to a fork. A random
choice by Fresnel's term would put holes in the view through the glass, and find a lamp's reflection in only
one sample of 25.

At its first rough surface it samples the lamps as often, and splits into as many branches, as
render/photons/splitting.py has chosen for that part of the picture.

Only a pixel's first path, the trunk, does either. Its offshoots are traced first, so one path at most waits.
"""

from ...device import Float4, Record, Short, assign, inlined, kernel, largest, minimum, to_float
from ..geometry.records import Hit
from ..geometry.surface import Surface
from ..materials.bsdf import refraction_and_reflection
from ..materials.records import Bsdf, BsdfSample, LobeKind
from ..maths import NONE
from ..media.stack import Interface
from ..photons.records import BRANCHES, LAMP_SAMPLES
from ..photons.statistics import place_of
from ..rays import TRANSMISSION_RAY
from ..sampler import branch_sampler
from ..scene import KernelScene
from .mis import SampleCounts, update_mis_at_surface
from .path import Path, follow_sample, survives_roulette
from .tuning import FORK_PROBABILITY_GAIN, MOST_FORKS, ROULETTE_BEFORE_RECEIVER, ROULETTE_THRESHOLD


class Trunk(Record):
    """A pixel's first path, while it waits."""

    path: Path
    hit: Hit  # at which it has split
    is_waiting: bool
    branches: Short  # into which it splits at its first rough surface
    branch: Short  # that is being traced, counting down to the trunk's own, 0; NONE before that surface
    tile: Short  # of the splitting grid; or NONE
    light_before: float  # the radiance that had been gathered when its own branch began
    cost_before: int  # and the cost


@inlined
def start_trunk(scene: KernelScene, trunk: Trunk, tile: int) -> None:
    trunk.is_waiting, trunk.branch, trunk.tile = False, NONE, tile
    trunk.branches = 1 if tile == NONE else scene.splits.counts[place_of(scene.splits, BRANCHES, tile)]


@inlined
def counts_at_split(scene: KernelScene, trunk: Trunk) -> SampleCounts:
    """At its first rough surface."""
    splits = scene.splits
    if trunk.tile == NONE:
        return SampleCounts(1, 1)
    lamp_samples = splits.counts[place_of(splits, LAMP_SAMPLES, trunk.tile)]
    return SampleCounts(max(lamp_samples, splits.fewest_lamp_samples), trunk.branches)


@inlined
def eye_path_survives(path: Path, u: float) -> bool:
    """Russian roulette, at a threshold that suits what the path has met."""
    factor = 1.0 if path.mis.receiver_count else ROULETTE_BEFORE_RECEIVER
    return survives_roulette(path, u, ROULETTE_THRESHOLD * path.branch_share * factor)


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
    u: Float4,
    trunk: Trunk,
) -> BsdfSample:
    """Returns the sample to follow at smooth glass. If that is the reflection, the trunk waits, refracted."""
    through, back = refraction_and_reflection(bsdf, sampled.lobe)
    if not (largest(through.weight) > 0.0 and through.ray == TRANSMISSION_RAY):
        return sampled
    probability = minimum(FORK_PROBABILITY_GAIN * largest(back.weight) / largest(through.weight), 1.0)
    if not u.x < probability:
        return through
    trunk.path = path
    update_mis_at_surface(scene, trunk.path, surface, bsdf, through)
    follow_sample(trunk.path, surface, interface, through, 0.0)
    trunk.is_waiting, path.is_sharp = eye_path_survives(trunk.path, u.y), False
    return BsdfSample(back.direction, back.weight / probability, 0.0, back.ray, back.lobe)


@inlined
def _take_branch(path: Path, trunk: Trunk) -> None:
    trunk.branch -= 1
    branch_sampler(path.sampler, trunk.branch, trunk.branches)
    trunk.is_waiting = trunk.branch > 0
    path.is_sharp = not trunk.is_waiting


@inlined
def split(path: Path, hit: Hit, trunk: Trunk) -> None:
    """The path becomes the first branch to be traced. It has gathered its light here, and not yet bounced."""
    path.branch_share = 1.0 / to_float(trunk.branches)
    path.throughput *= path.branch_share
    trunk.path, trunk.hit, trunk.branch = path, hit, trunk.branches
    _take_branch(path, trunk)


@inlined
def resume(path: Path, hit: Hit, trunk: Trunk) -> bool:
    """Replace an ended path with the next. Returns whether that is a branch, which starts at `hit`."""
    trunk.path.cost, is_branch = path.cost, trunk.branch > 0
    assign(path, trunk.path)
    trunk.is_waiting = False
    if is_branch:
        assign(hit, trunk.hit)
        _take_branch(path, trunk)
    return is_branch
