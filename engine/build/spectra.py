"""The sets of wavelengths that samples carry, and the spectra that are tabulated for them.

A set is eight stratified wavelengths, drawn most densely where the eye is most sensitive. Each set is
white-balanced, which spares grey scenes all colour noise.
"""

import functools
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ..device import Array
from ..kernel.spectrum import WAVELENGTH_SETS, Wavelengths
from ..scene.colour import GRID, _curves, _in_band, _response
from ..scene.description import Line
from ..scene.values import RGB


@functools.lru_cache(4)
def _draw_sets(lines: frozenset[Line]) -> tuple[Array, Array]:
    """Wavelengths by set and lane, and their densities. Any run of 2ⁿ sets is evenly spread."""
    # The visible-wavelength distribution of Radziszewski et al. 2009. Each line gets a third as much again.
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
        self._rows = [np.full(self.nanometres.shape, level, "f4") for level in (0, 1)]
        self._numbers: dict[Hashable, int] = {}

    def number(self, function: Callable[..., Array], *arguments: Hashable) -> int:
        """The number of the spectrum `function(*arguments, nanometres)`."""
        if (function, arguments) not in self._numbers:
            self._numbers[function, arguments] = len(self._rows)
            self._rows.append(function(*arguments, self.nanometres).astype("f4", "C"))
        return self._numbers[function, arguments]

    def __getitem__(self, number: int) -> Array:
        return self._rows[number]

    def rec709(self, colour: Array | RGB) -> RGB:
        red, green, blue = (self._to_rec709 @ colour).tolist()
        return red, green, blue

    def table(self) -> Array:
        """As [set, spectrum, lane]. numpy copies a set's lanes several times as fast as one item."""
        sets = np.stack([row.view(f"V{row[0].nbytes}") for row in self._rows], 1)
        return sets.view("f4")

    def wavelengths(self, is_split: bool) -> Array:
        """The sets. Unless light is split by wavelength, each returns every RGB colour exactly."""
        basis = _curves("basis", self.nanometres).swapaxes(1, 2)
        sensor: Array = (_response(self.nanometres) / self._density[..., None]).swapaxes(1, 2)
        # Each wavelength is weighted by the basis curves that it belongs to.
        grey = np.linalg.solve(basis @ basis.swapaxes(1, 2), basis).mean(1)
        if is_split or self._has_lines:
            sensor /= sensor.sum(2, keepdims=True)
        else:
            sensor = np.linalg.solve(sensor @ basis.swapaxes(1, 2), sensor)
        basis, sensor = self._to_rec709.T @ basis, np.linalg.inv(self._to_rec709) @ sensor
        sets = Wavelengths.zeros(WAVELENGTH_SETS)
        sets["nanometres"], sets["basis"], sets["sensor"] = self.nanometres, basis, sensor
        sets["grey"] = grey
        sets["first_spectrum"] = np.arange(WAVELENGTH_SETS) * len(self._rows)
        return sets
