"""The one way by which the light of eye paths and merges reaches the film. splats.py has that of light paths.

Every contribution goes through `add_light` with its lamp and its kind of path, and is sorted there into the
AOVs that every render may need. Light passes and light groups, which few do, are sorted by light_passes.py.
"""

from enum import IntEnum

from ...device import Float8, Record, Vec3, atomic_add, inlined, total
from ..integrators.path import Path, dispersed
from ..maths import FAR
from ..scene import KernelScene
from ..spectrum import to_rgb


class PathKind(IntEnum):
    """By its receivers: the vertices at which it scatters by anything but a casting lobe."""

    EMISSION = 0  # it has none: the camera sees the lamp, directly or through casters
    DIRECT = 1  # it has one, which sees the lamp
    CAUSTIC = 2  # it has one, which is lit through casters
    INDIRECT = 3  # it has more, and the last sees the lamp
    INDIRECT_CAUSTIC = 4  # it has more, and the last is lit through casters


class Tally(Record):
    """The light of one sample."""

    radiance: Float8
    undispersed: Float8  # the radiance, had every wavelength been able to follow the path
    caustics: Vec3  # these two are the RGB of the caustics in each, if the film has AOVs
    undispersed_caustics: Vec3
    unshared: Vec3  # the part of the last that neighbouring pixels may not take: see sharing.py
    cast: Vec3  # the undispersed RGB that light paths have a share in, if the film has AOVs


@inlined
def path_kind(receivers: int, is_lit_through_casters: bool) -> PathKind:
    if not receivers:
        return PathKind.EMISSION
    if receivers > 1:
        return PathKind.INDIRECT_CAUSTIC if is_lit_through_casters else PathKind.INDIRECT
    return PathKind.CAUSTIC if is_lit_through_casters else PathKind.DIRECT


@inlined
def _is_cast(path: Path, kind: PathKind) -> bool:
    """Whether a light path could have brought it too. Those also land on rough casters."""
    return (
        not path.is_sharp
        if kind == PathKind.EMISSION
        else kind != PathKind.DIRECT and kind != PathKind.INDIRECT
    )


@inlined
def is_finite(scene: KernelScene, radiance: Float8, lamp: int) -> bool:
    """Light that is infinite or NaN must not reach the film. It is counted, so that its lamp can be named."""
    if total(abs(radiance)) < FAR:
        return True
    atomic_add(scene.non_finite, lamp + 1, 1)
    return False


@inlined
def clear_tally(tally: Tally) -> None:
    tally.radiance = tally.undispersed = Float8(0.0)
    tally.caustics = tally.undispersed_caustics = tally.unshared = tally.cast = Vec3(0.0)


@inlined
def add_light(
    scene: KernelScene, path: Path, tally: Tally, radiance: Float8, lamp: int, kind: PathKind
) -> bool:
    """Add undispersed radiance. Returns whether it was fit to. `lamp` is NONE for a world of one colour."""
    if not is_finite(scene, radiance, lamp):
        return False
    exact = dispersed(path, radiance)
    tally.undispersed += radiance
    tally.radiance += exact
    if scene.aov_rows and _is_cast(path, kind):
        rgb = to_rgb(path.wavelengths, radiance)
        tally.cast += rgb
        if kind == PathKind.CAUSTIC:
            tally.undispersed_caustics += rgb
            tally.caustics += to_rgb(path.wavelengths, exact)
    return True
