"""What a light path carries beside its `Path`, and the photon that it leaves."""

from ...device import Float8, Long, Record, Vec3, kernel, to_float
from ..integrators.path import Path
from ..sampler import next_4d
from ..scene import KernelScene
from .statistics import is_finite


class LightPathState(Record):
    power: Float8  # at the first caster; the path's weight is relative to it
    mis_sum: float  # see weights.py
    rays: int  # the kinds of ray that could retrace the present segment
    guide_bin: int
    slot: int
    candidates: int
    may_splat: bool
    brightest: float  # of its splats
    variance: Long  # that its splats have made


@kernel
def store_photon(
    scene: KernelScene, path: Path, state: LightPathState, point: Vec3, normal: Vec3, power: Float8
) -> None:
    """A path has one slot, so each of its landings has an equal chance of being the one that is kept."""
    if not is_finite(scene, power):
        return
    state.candidates += 1
    if state.candidates > 1 and next_4d(path.sampler).x * to_float(state.candidates) >= 1.0:
        return
    photon = scene.photons.slots[state.slot]
    photon.power, photon.position, photon.to_light, photon.normal = power, point, -path.direction, normal
    photon.mis_sum = state.mis_sum
    photon.bounces = path.bounces
    photon.rays = state.rays
    photon.guide_bin = state.guide_bin
