"""Write engine/data/rain.npz: how water drops scatter light, from Mie theory.

For each radius and wavelength, drop sizes are spread log-normally, which smooths away the fine
ripple that no real shower shows. miepython gives the series' coefficients; the sums over all
angles and sizes are matrix products. It takes a few minutes.
"""

import os
from pathlib import Path

os.environ["MIEPYTHON_USE_JIT"] = "1"

import miepython
import numpy as np
from scipy.stats import norm

from cardioid.engine.build.media.rain import DIFFRACTION_DEGREES, LARGEST_DROP, SIZE_SPREAD, SMALLEST_DROP
from cardioid.engine.scene.indices import PRESETS

TARGET = Path(__file__).parents[1] / "engine" / "data" / "rain.npz"
RADII = np.geomspace(SMALLEST_DROP, LARGEST_DROP, 28)
NANOMETRES = np.linspace(380, 780, 26)
STEPS, POINTS_PER_STEP, SIZES = 900, 2, 96


def angular_functions(cosines, orders):
    """Mie's pi + tau and pi - tau, by order and angle."""
    sums, differences = np.empty((2, orders, len(cosines)), "f4")
    before, pi = np.zeros_like(cosines), np.ones_like(cosines)
    for n in range(1, orders + 1):
        tau = n * cosines * pi - (n + 1) * before
        sums[n - 1], differences[n - 1] = pi + tau, pi - tau
        before, pi = pi, ((2 * n + 1) * cosines * pi - (n + 1) * before) / n
    return sums, differences


def intensity(index, sizes, sums, differences):
    """|S1|² + |S2|² by angle, summed over size parameters, as |S1 + S2|² + |S1 - S2|²."""
    series = [miepython.coefficients(index, size) for size in sizes]
    orders = max(len(a) for a, _ in series)
    n = np.arange(1, orders + 1)
    result = 0.0
    for sign, table in ((1, sums), (-1, differences)):
        terms = np.array([np.pad(a + sign * b, (0, orders - len(a))) for a, b in series])
        terms *= (2 * n + 1) / (n * (n + 1))
        amplitudes = np.vstack([terms.real, terms.imag]).astype("f4") @ table[:orders]
        result += (amplitudes.astype("f8") ** 2).sum(0)
    return result


def main():
    angles = np.pi * (np.arange(STEPS * POINTS_PER_STEP) + 0.5) / (STEPS * POINTS_PER_STEP)
    spread = np.exp(SIZE_SPREAD * norm.ppf((np.arange(SIZES) + 0.5) / SIZES))
    largest = 2e9 * np.pi * RADII[-1] * spread[-1] / NANOMETRES[0]
    tables = angular_functions(np.cos(angles), int(1.01 * largest))
    solid_angles = -2 * np.pi * np.diff(np.cos(np.linspace(0, np.pi, STEPS + 1)))
    peak = round(DIFFRACTION_DEGREES / 180 * STEPS)
    phase = np.empty((len(RADII), STEPS, len(NANOMETRES)))
    for row, radius in enumerate(RADII):
        for column, nanometres in enumerate(NANOMETRES):
            sizes = 2e9 * np.pi * radius * spread / nanometres
            values = intensity(complex(PRESETS["WATER"](nanometres)), sizes, *tables)
            values = values.reshape(STEPS, -1).mean(1)
            values[:peak] = values[peak]
            phase[row, :, column] = values / (values @ solid_angles)
    np.savez_compressed(TARGET, radii=RADII, nanometres=NANOMETRES, phase=phase.astype("f2"))


if __name__ == "__main__":
    main()
