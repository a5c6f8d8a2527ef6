"""Phase functions: Henyey-Greenstein, and rain's from Mie theory. A `cos` of 1 is straight on."""

import math

from ...device import Float8, Vec3, blend, kernel, maximum, sqrt, to_float, to_int
from ..maths import NONE, PI, clamp, direction_in_cone, sample_cdf, versines
from ..spectrum import Wavelengths
from .records import Medium, Rain, Volumes


@kernel
def henyey_greenstein(anisotropy: float, cos: float) -> float:
    square = maximum(1.0 + anisotropy * (anisotropy - 2.0 * cos), 1e-8)
    return (1.0 - anisotropy * anisotropy) / (4.0 * PI * square * sqrt(square))


@kernel
def _evaluate_rain(rain: Rain, wavelengths: Wavelengths, cos: float) -> tuple[Float8, float]:
    step = min(to_int(math.acos(clamp(cos, -1.0, 1.0)) / PI * to_float(rain.angles)), rain.angles - 1)
    values = Float8(0.0)
    for lane in range(8):
        place = (wavelengths.nanometres[lane] - rain.shortest) / rain.spacing
        column = min(to_int(place), rain.wavelengths - 2)
        share, first = place - to_float(column), step * rain.wavelengths + column
        value = rain.phase[first] + share * (rain.phase[first + 1] - rain.phase[first])
        values = blend(1 << lane, Float8(value), values)
    probability = rain.cdf[step] - (rain.cdf[step - 1] if step else 0.0)
    return values, probability / (2.0 * PI * versines(rain.angles, step)[1])


@kernel
def evaluate_phase(
    volumes: Volumes, medium: Medium, wavelengths: Wavelengths, cos: float
) -> tuple[Float8, float]:
    """The phase function, and the density of `sample_phase`."""
    if medium.rain != NONE:
        return _evaluate_rain(volumes.rains[medium.rain], wavelengths, cos)
    pdf_solid = henyey_greenstein(medium.anisotropy, cos)
    return Float8(pdf_solid), pdf_solid


@kernel
def sample_phase(volumes: Volumes, medium: Medium, direction: Vec3, u: float, v: float) -> Vec3:
    if medium.rain != NONE:
        rain = volumes.rains[medium.rain]
        step, within = sample_cdf(rain.cdf, 0, rain.angles, u)
        start, growth = versines(rain.angles, step)
        return direction_in_cone(direction, start + within * growth, v)
    g = medium.anisotropy
    # The inverse distribution, arranged so that it holds at g = 0 too.
    ratio = (1.0 - g) / (1.0 + g - 2.0 * g * u)
    return direction_in_cone(direction, clamp(2.0 * u * ratio * ratio * (1.0 + g - g * u), 0.0, 2.0), v)
