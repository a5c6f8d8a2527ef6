"""The sets of wavelengths that samples carry, and the spectra that are tabulated for them.

A set is eight stratified wavelengths, drawn most densely where the eye is keenest. Each set is
balanced so that white comes out white, which spares grey scenes all colour noise.
"""

import functools
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ..device import Array
from ..kernel.layout import Wavelengths
from ..kernel.spectrum import WAVELENGTH_SETS
from .data import tables
from .description import RGB, Blackbody, Line

SHORTEST, LONGEST = 380.0, 780.0
LINE_WIDTH = 5.0
GRID = np.arange(SHORTEST + 0.125, LONGEST, 0.25)
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
DARKEST = 1e-4  # an absorption colour's floor, which keeps its logarithm finite

Spectrum = Callable[[Array], Array]


def _curves(name: str, nanometres: Array) -> Array:
    """One or three of the tabulated curves, along a new last axis."""
    table = tables("colour")
    return np.stack(
        [np.interp(nanometres, table["nanometres"], row) for row in np.atleast_2d(table[name])], -1
    )


def _daylight(nanometres: Array) -> Array:
    return _curves("d65", nanometres)[..., 0]


def _response(nanometres: Array) -> Array:
    """RGB per unit of light relative to D65, up to a factor."""
    return _curves("sensor", nanometres) * _curves("d65", nanometres)


def matching(nanometres: Array) -> Array:
    """The Rec.709 colour of each wavelength. The brightest has a luminance of one."""
    return _curves("sensor", nanometres) / (_curves("sensor", GRID) @ LUMINANCE).max()


def lifted(colour: RGB, nanometres: Array) -> Array:
    """The smooth spectrum that has this colour."""
    return np.maximum(_curves("basis", nanometres) @ np.array(colour), 0)


def absorption_for(kept: RGB, depth: float, grey: float, nanometres: Array) -> Array:
    """The spectrum that leaves white light the colour `kept` at `depth`, plus an even `grey`."""
    return grey - np.log(np.clip(_curves("basis", nanometres) @ np.array(kept), DARKEST, 1)) / depth


def _in_band(line: Line, nanometres: Array) -> Array:
    centre = np.clip(round(4 * line.nanometres) / 4, SHORTEST + LINE_WIDTH / 2, LONGEST - LINE_WIDTH / 2)
    return np.asarray(abs(nanometres - centre) < LINE_WIDTH / 2)


def emission_of(source: Blackbody | Line, nanometres: Array) -> Array:
    """A lamp's spectrum, relative to D65."""
    if isinstance(source, Line):
        power = _daylight(GRID).mean() * (LONGEST - SHORTEST)
        return _in_band(source, nanometres) * power / LINE_WIDTH / _daylight(nanometres)

    def planck(at: Array) -> Array:
        return at**-5.0 / np.expm1(1.438777e7 / (at * max(source.kelvin, 500))) / _daylight(at)

    return planck(nanometres) / np.average(planck(GRID), weights=_response(GRID) @ LUMINANCE)


def colour_of(source: Blackbody) -> Array:
    return np.asarray(emission_of(source, GRID) @ _response(GRID) / _response(GRID).sum(0))


@functools.lru_cache(4)
def _draw_sets(lines: frozenset[Line]) -> tuple[Array, Array]:
    """Wavelengths by set and lane, and their densities. Any run of 2ⁿ sets is evenly spread."""
    density = np.cosh(0.0072 * (GRID - 538)) ** -2.0
    density /= density.sum()
    for line in lines:
        density += _in_band(line, GRID) / _in_band(line, GRID).sum() / max(3, len(lines))
    bits = WAVELENGTH_SETS.bit_length() - 1
    shifts = np.array([int(f"{index:0{bits}b}"[::-1], 2) for index in range(WAVELENGTH_SETS)])
    shifts = (shifts + WAVELENGTH_SETS // 2 + 0.5) / WAVELENGTH_SETS % 1
    cells = np.searchsorted(np.cumsum(density) / density.sum(), (np.arange(8) + shifts[:, None]) / 8)
    return GRID[cells], density[cells]


class Spectra:
    """Collects the spectra that a scene needs. Number 0 is zero everywhere, and number 1 is one."""

    def __init__(self, lines: Sequence[Line], to_rec709: Array) -> None:
        self._has_lines, self._to_rec709 = bool(lines), to_rec709
        self.nanometres, self._density = _draw_sets(frozenset(lines))
        self._rows = [np.zeros_like(self.nanometres), np.ones_like(self.nanometres)]
        self._numbers: dict[Hashable, int] = {}

    def number(self, function: Callable[..., Array], *arguments: Hashable) -> int:
        """The number of the spectrum `function(*arguments, nanometres)`."""
        if (function, arguments) not in self._numbers:
            self._numbers[function, arguments] = len(self._rows)
            self._rows.append(function(*arguments, self.nanometres))
        return self._numbers[function, arguments]

    def rec709(self, colour: Array | RGB) -> RGB:
        red, green, blue = (self._to_rec709 @ colour).tolist()
        return red, green, blue

    def table(self) -> Array:
        return np.stack(self._rows, 1).astype("f4")

    def wavelengths(self, is_split: bool) -> Array:
        """The sets. Unless light is split by wavelength, each returns every RGB colour exactly."""
        basis = _curves("basis", self.nanometres).swapaxes(1, 2)
        sensor: Array = (_response(self.nanometres) / self._density[..., None]).swapaxes(1, 2)
        if is_split or self._has_lines:
            sensor /= sensor.sum(2, keepdims=True)
        else:
            sensor = np.linalg.solve(sensor @ basis.swapaxes(1, 2), sensor)
        basis, sensor = self._to_rec709.T @ basis, np.linalg.inv(self._to_rec709) @ sensor
        sets = Wavelengths.zeros(WAVELENGTH_SETS)
        sets["nanometres"], sets["basis"], sets["sensor"] = self.nanometres, basis, sensor
        sets["first_spectrum"] = np.arange(WAVELENGTH_SETS) * len(self._rows)
        return sets
