"""What a light path carries beside its `Path`, and the photon that it leaves."""

from ...device import Float8, Long, Record, Vec3, kernel
from ..camera.tally import is_finite
from ..integrators.path import Path
from ..sampler import next_4d
from ..scene import KernelScene

DISPERSED = 1 << 14  # a mark in `Photon.rays`


class LightPathState(Record):
    power: Float8  # at the first caster, over the pdf. The path's throughput is relative to it
    mis_sum: float  # Σ (pdf / the light path's pdf)² of the techniques that join the path nearer the lamp
    rays: int  # the kinds of eye ray that could retrace the present segment
    lamp: int
    guide_bin: int  # of the emission guide, in which it started
    strength: float  # of its caustic: see strength.py
    slot: int  # of `Photons.slots`, if it is below `Photons.stored`
    offered: float  # the sum of the weights of the landings that were offered for that slot
    may_splat: bool
    brightest: float  # of its splats
    variance: Long  # of its splats, in fixed point


@kernel
def store_photon(
    scene: KernelScene,
    path: Path,
    state: LightPathState,
    point: Vec3,
    normal: Vec3,
    power: Float8,
    weight: float,
) -> None:
    """Offer a landing for the path's one slot, by weighted reservoir sampling.

    `trace_light_paths` multiplies the kept photon's power by the sum of the weights.
    """
    if not is_finite(scene, power, state.lamp):
        return
    state.offered += weight
    if state.offered > weight and next_4d(path.sampler).x * state.offered >= weight:
        return
    photon = scene.photons.slots[state.slot]
    photon.position, photon.to_light, photon.normal = point, -path.direction, normal
    photon.power, photon.mis_sum = power / weight, state.mis_sum
    photon.bounces = path.bounces
    photon.rays = state.rays | DISPERSED * path.is_dispersed
    photon.lamp, photon.guide_bin = state.lamp, state.guide_bin
