"""What a light path carries beside its `Path`, and the photon that it leaves."""

from ..device import Float8, Long, Record, Vec3, kernel, to_float
from .feedback import is_finite
from .layout import Stage
from .path import Path
from .sampler import draw


class Light(Record):
    power: Float8  # at the first caster; the path's weight is relative to it
    rivals: float  # see weights.py
    rays: int  # the kinds of ray that could retrace the present segment
    entry: int
    slot: int
    landings: int
    may_splat: bool
    brightest: float  # of its splats
    noise: Long  # that its splats have made


@kernel
def leave_photon(stage: Stage, path: Path, light: Light, point: Vec3, normal: Vec3, power: Float8) -> None:
    """A path has one slot, so each of its landings has an equal chance of being the one that is kept."""
    if not is_finite(stage, power):
        return
    light.landings += 1
    if light.landings > 1 and draw(path.sampler).x * to_float(light.landings) >= 1.0:
        return
    photon = stage.photons.slots[light.slot]
    photon.power, photon.position, photon.to_light, photon.normal = power, point, -path.direction, normal
    photon.rivals = light.rivals
    photon.bounces = path.bounces
    photon.rays = light.rays
    photon.entry = light.entry
