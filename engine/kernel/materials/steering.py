"""Selects among a material's glasses by the colour that a path still carries.

Artists fake dispersion by adding a red, a green and a blue glass. A path that has taken the red one gets
nothing from the others, so two of every three choices by albedo alone would end it, at every surface. MIS
weights keep the lobes' own probabilities, which both directions of a path agree on.

An eye path keeps the colour of that choice apart, in `Path.tint`, as it does the hero's after a true
dispersion. So the firefly filter can judge both kinds of fire alike: see camera/outliers.py.
"""

from ...device import Float4, Float8, aside, below, blend, inlined, largest, maximum, single, total
from ..geometry.surface import Surface
from ..integrators.path import Path
from ..maths import clamp
from ..scene import KernelScene
from .records import Bsdf, Lobe, LobeKind

MARGIN = single(1e-4)  # of a lobe's interval of random numbers, so that rounding cannot select its neighbour
LEAST_WEIGHT = single(0.005)  # of a wavelength, so that a lobe that passes any of them can be selected
SAME_COLOUR = single(1e-5)  # the relative difference that is only rounding


@inlined
def _brightness(path: Path, colour: Float8) -> float:
    """As `grey_of`, but never zero or negative for any light."""
    return total(maximum(path.wavelengths.grey, Float8(LEAST_WEIGHT)) * colour)


@inlined
def _affinity(path: Path, lobe: Lobe) -> float:
    """The mean of the throughput over the wavelengths that the lobe passes."""
    passed = lobe.colour + lobe.second
    passed = passed if lobe.kind == LobeKind.GLASS and total(passed) > 0.0 else Float8(1.0)
    return _brightness(path, path.throughput * path.tint * passed) / _brightness(path, passed)


@inlined
def _part_tint(path: Path, bsdf: Bsdf, lobe: Lobe) -> None:
    """Give the selected glass the colour of all the glasses, and move the difference to the path's tint."""
    own, whole = lobe.colour, Float8(0.0)
    for index in range(bsdf.count):
        if bsdf.lobes[index].kind == LobeKind.GLASS:
            whole += bsdf.lobes[index].colour
    if not (lobe.kind == LobeKind.GLASS and 0.0 < total(own) < total(whole)):
        return
    reflected = total(lobe.second) / total(own)
    if largest(abs(lobe.second - own * reflected)) > SAME_COLOUR * largest(lobe.second):
        return  # one tint cannot serve both its reflection and its refraction
    kept = _brightness(path, path.throughput * path.tint * own)
    if kept > 0.0:
        whole *= kept / _brightness(path, path.throughput * whole)
        path.tint = blend(below(Float8(0.0), whole), path.tint * own / whole, Float8(0.0))
        lobe.colour, lobe.second = whole, whole * reflected


@aside
def _steered(path: Path, bsdf: Bsdf, u: float, is_from_eye: bool) -> float:
    whole = 0.0
    for index in range(bsdf.count):
        whole += bsdf.lobes[index].probability * _affinity(path, bsdf.lobes[index])
    left, start = u * whole, 0.0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        affinity = _affinity(path, lobe)
        if left < lobe.probability * affinity:
            path.throughput *= whole / affinity
            if is_from_eye:
                _part_tint(path, bsdf, lobe)
            return start + lobe.probability * clamp(
                left / (lobe.probability * affinity), MARGIN, 1.0 - MARGIN
            )
        left, start = left - lobe.probability * affinity, start + lobe.probability
    return u


@inlined
def steered(
    scene: KernelScene, path: Path, surface: Surface, bsdf: Bsdf, u: Float4, is_from_eye: bool
) -> Float4:
    """The random numbers for `sample_bsdf`. The throughput is reweighted for the lobe that they select."""
    if not scene.materials[surface.part.material].has_glasses:
        return u
    return Float4(u.x, u.y, _steered(path, bsdf, u.z, is_from_eye), u.w)
