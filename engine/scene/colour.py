"""Colour science: between RGB and spectra, and the spectra of lamps and absorbers."""

import functools
from collections.abc import Callable

import numpy as np

from ..data import tables
from ..device import Array
from .description import Blackbody, Line
from .values import RGB

SHORTEST, LONGEST = 380.0, 780.0
LINE_WIDTH = 5.0  # nanometres: narrow enough to look monochromatic behind a prism
GRID = np.arange(SHORTEST + 0.125, LONGEST, 0.25)
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
DARKEST = 1e-4  # an absorption colour's floor, which keeps its logarithm finite

Spectrum = Callable[[Array], Array]


def _curves(name: str, nanometres: Array) -> Array:
    """One or three of the tabulated curves, along a new last axis."""
    return _sampled(name, np.asarray(nanometres, "f8").tobytes()).reshape(*np.shape(nanometres), -1)


@functools.lru_cache(16)
def _sampled(name: str, nanometres: bytes) -> Array:
    """Every tinted medium of a scene asks for the same."""
    table = tables("colour")
    curves = np.stack(
        [
            np.interp(np.frombuffer(nanometres), table["nanometres"], row)
            for row in np.atleast_2d(table[name])
        ],
        -1,
    )
    curves.flags.writeable = False
    return curves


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
    basis = _curves("basis", nanometres)
    kept_light = (basis.reshape(-1, 3) @ np.array(kept)).reshape(
        basis.shape[:-1]
    )  # one product, not thousands
    return np.asarray(grey - np.log(kept_light.clip(DARKEST, 1)) / depth)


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
