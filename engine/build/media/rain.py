"""Rain's phase function for a drop radius, from the Mie table that tools/rain_table.py writes.

The table leaves out the diffraction peak: light that a drop turns by so little looks unscattered.
So a rain's density dims what lies behind it just as mist's does.
"""

import numpy as np

from ...data import tables
from ...device import Resident
from ...kernel.media.records import Rain

SMALLEST_DROP, LARGEST_DROP = 4e-6, 2e-3
SIZE_SPREAD = 0.08  # the standard deviation of the radii's logarithm
DIFFRACTION_DEGREES = 5.0  # the phase function is level within this angle


def build_rain(drop_radius: float) -> Resident:
    table = tables("rain")
    radii, nanometres = table["radii"], table["nanometres"]
    place = np.interp(np.log(drop_radius), np.log(radii), np.arange(len(radii)))
    row = min(int(place), len(radii) - 2)
    below, above = table["phase"][row : row + 2].astype("f8")
    phase = below + (place - row) * (above - below)
    chances = phase.mean(1) * -np.diff(np.cos(np.linspace(0, np.pi, len(phase) + 1)))
    return Resident(
        Rain,
        phase=phase.astype("f4"),
        cdf=(np.cumsum(chances) / chances.sum()).astype("f4"),
        angles=len(phase),
        wavelengths=len(nanometres),
        shortest=nanometres[0],
        spacing=nanometres[1] - nanometres[0],
    )
