"""Media as the flat table that kernels read, with absurd values brought within limits."""

from dataclasses import replace

import numpy as np

from ...device import Array, Resident, table_of
from ...kernel.lights.radiance import LARGEST_TINT
from ...kernel.maths import NONE
from ...kernel.media.records import Medium as KernelMedium
from ...kernel.media.records import Rain
from ...scene.colour import absorption_for, lifted
from ...scene.description import SceneError
from ...scene.expressions import Expr, clamp, expr
from ...scene.indices import D_LINE, Cauchy, Curve, disperses
from ...scene.materials import AIR, Absorption, Field, Medium
from ...scene.values import BLACK, RGB, Warn, altered
from ..programs import Programs
from ..spectra import Spectra
from .rain import LARGEST_DROP, SMALLEST_DROP, build_rain

# From a bubble entered as a ratio, to beyond any gem. The albedo table ends near these.
LOWEST_IOR, HIGHEST_IOR = 0.25, 5.0
LOWEST_ABBE = 2.0  # below it, Cauchy's curve swings by more than the index itself
HIGHEST_DENSITY = 1e5  # per metre: a free path of 10 µm, as in paint
STRONGEST_ANISOTROPY = 0.99  # at 1 the phase function is a delta


def within_limits(medium: Medium, owner: str, warn: Warn) -> Medium:
    def limited(label: str, value: float, low: float, high: float) -> float:
        used = min(max(low, value), high)
        if used != value:
            warn(f"{owner} has {label} of {value:g}, so {used:g} was used. Set it from {low:g} to {high:g}")
        return used

    def density(coefficients: RGB) -> RGB:
        peak = float(np.max(coefficients))
        used = limited("a density", peak, 0.0, HIGHEST_DENSITY)
        red, green, blue = (min(max(0.0, value), used) for value in coefficients)
        return red, green, blue

    index, spectrum = medium.index, medium.spectrum
    if spectrum and not (
        0 < len(spectrum.nanometres) == len(spectrum.coefficients)
        and (np.diff(spectrum.nanometres) > 0).all()
    ):
        raise SceneError(f"{owner} must have one absorption for each of its rising wavelengths")
    if isinstance(index, Cauchy):
        abbe = index.abbe and limited("an Abbe number", index.abbe, LOWEST_ABBE, 1e6)
        index = Cauchy(limited("an IOR", index.ior, LOWEST_IOR, HIGHEST_IOR), abbe)
    return altered(
        medium,
        index=index,
        absorption=density(medium.absorption),
        scattering=density(medium.scattering),
        emission=tuple(np.nan_to_num(medium.emission).clip(-LARGEST_TINT, LARGEST_TINT).tolist())
        if any(medium.emission)
        else BLACK,
        anisotropy=min(max(-STRONGEST_ANISOTROPY, medium.anisotropy), STRONGEST_ANISOTROPY),
        drop_radius=medium.drop_radius
        and limited("a drop radius", medium.drop_radius, SMALLEST_DROP, LARGEST_DROP),
    )


def _index_of(medium: Medium, spectra: Spectra) -> int:
    return 1 if medium.index is None else spectra.number(_index_curve, medium.index)


def _index_curve(index: Curve, nanometres: Array) -> Array:
    return np.asarray(np.maximum(index(nanometres), LOWEST_IOR / 2))


def _flat(level: float, nanometres: Array) -> Array:
    return np.full(nanometres.shape, level, "f4")


def _absorption_of(medium: Medium, spectra: Spectra) -> int:
    if not any(medium.absorption):
        return 0
    if len(set(medium.absorption)) == 1:
        return spectra.number(_flat, medium.absorption[0])
    if any(medium.scattering) and not medium.depth:  # so that a grey extinction stays grey
        return spectra.number(lifted, spectra.rec709(medium.absorption))
    depth, grey = medium.depth or 2 / max(medium.absorption), min(medium.absorption)
    kept = np.exp((grey - np.array(medium.absorption)) * depth)
    return spectra.number(absorption_for, spectra.rec709(kept), depth, grey)


def _with_spectrum(number: int, spectrum: Absorption | None, spectra: Spectra) -> int:
    if spectrum is None:
        return number
    return spectra.number(_summed, spectra, number, spectrum)


def _summed(spectra: Spectra, number: int, spectrum: Absorption, nanometres: Array) -> Array:
    return np.asarray(spectra[number] + np.nan_to_num(spectrum(nanometres)).clip(0, HIGHEST_DENSITY))


def _outputs(field: Field, exposure: float) -> list[Expr]:
    densities = [clamp(each, 0, HIGHEST_DENSITY) for each in (field.absorption, field.scattering)]
    emission = clamp(expr(field.emission) * exposure, -LARGEST_TINT, LARGEST_TINT)
    return [*densities, emission, clamp(field.anisotropy, -STRONGEST_ANISOTROPY, STRONGEST_ANISOTROPY)]


class Media:
    """Numbers media as they are met. Medium 0 is air."""

    def __init__(self) -> None:
        self._numbers = {AIR: 0}

    def number(self, medium: Medium) -> int:
        return self._numbers.setdefault(medium, len(self._numbers))

    def like_air(self) -> list[int]:
        """Those that do not bend light."""
        numbers = self._numbers.items()
        return [
            number for medium, number in numbers if not medium.index or abs(medium.index(D_LINE) - 1) < 1e-4
        ]

    @property
    def split_light(self) -> bool:
        """Whether any medium sends each wavelength its own way."""
        return any(disperses(medium.index) or medium.drop_radius for medium in self._numbers)

    @property
    def are_chromatic(self) -> bool:
        return self.split_light or any(len(set(medium.scattering)) > 1 for medium in self._numbers)

    def __getitem__(self, number: int) -> Medium:
        return list(self._numbers)[number]

    def tables(self, spectra: Spectra, programs: Programs, exposure: float) -> tuple[Array, Array]:
        """The media, and the rains among them."""
        table, rains = KernelMedium.zeros(len(self._numbers)), list[Resident]()
        for row, medium in zip(table, self._numbers, strict=True):
            row["program"] = programs.add(_outputs(medium.field, exposure)) if medium.field else NONE
            if row["program"] != NONE:
                medium = replace(medium, absorption=BLACK, scattering=BLACK, emission=BLACK)
            row["emission"] = np.multiply(medium.emission, exposure)
            row["index"], row["absorption"] = (
                _index_of(medium, spectra),
                _with_spectrum(_absorption_of(medium, spectra), medium.spectrum, spectra),
            )
            row["scattering"] = (
                spectra.number(lifted, spectra.rec709(medium.scattering)) if any(medium.scattering) else 0
            )
            row["anisotropy"], row["priority"] = medium.anisotropy, medium.priority
            row["is_clear"] = not (
                medium.spectrum or any(medium.absorption + medium.scattering + medium.emission)
            )
            row["is_dispersive"], row["rain"] = disperses(medium.index), NONE
            if medium.drop_radius:
                row["rain"] = len(rains)
                rains.append(build_rain(medium.drop_radius))
        return table, table_of(Rain, rains)
