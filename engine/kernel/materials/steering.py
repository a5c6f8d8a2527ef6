"""Selects among a material's glasses by the colour that a path still carries.

Artists fake dispersion by adding a red, a green and a blue glass. A path that has taken the red one gets
nothing from the others, so two of every three choices by albedo alone would end it, at every surface. MIS
weights keep the lobes' own probabilities, which both directions of a path agree on.
"""

from ...device import Float4, aside, inlined, single, total
from ..geometry.surface import Surface
from ..integrators.path import Path
from ..maths import clamp, mean
from ..scene import KernelScene
from .records import Bsdf, Lobe, LobeKind

MARGIN = single(1e-4)  # of a lobe's interval of random numbers, so that rounding cannot select its neighbour


@inlined
def _affinity(path: Path, lobe: Lobe) -> float:
    """The mean of the throughput over the wavelengths that the lobe passes."""
    passed = lobe.colour + lobe.second
    is_tinted = lobe.kind == LobeKind.GLASS and total(passed) > 0.0
    return total(path.throughput * passed) / total(passed) if is_tinted else mean(path.throughput)


@aside
def _steered(path: Path, bsdf: Bsdf, u: float) -> float:
    whole = 0.0
    for index in range(bsdf.count):
        whole += bsdf.lobes[index].probability * _affinity(path, bsdf.lobes[index])
    left, start = u * whole, 0.0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        affinity = _affinity(path, lobe)
        if left < lobe.probability * affinity:
            path.throughput *= whole / affinity
            return start + lobe.probability * clamp(
                left / (lobe.probability * affinity), MARGIN, 1.0 - MARGIN
            )
        left, start = left - lobe.probability * affinity, start + lobe.probability
    return u


@inlined
def steered(scene: KernelScene, path: Path, surface: Surface, bsdf: Bsdf, u: Float4) -> Float4:
    """The random numbers for `sample_bsdf`. The throughput is reweighted for the lobe that they select."""
    if not scene.materials[surface.part.material].has_glasses:
        return u
    return Float4(u.x, u.y, _steered(path, bsdf, u.z), u.w)
