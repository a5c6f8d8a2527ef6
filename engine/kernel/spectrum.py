"""Between RGB and the eight wavelengths of a sample.

Light is carried relative to D65, so one lift serves reflectances and lamps, and white is all ones.
"""

from ..device import Float8, Vec3, fma, kernel, maximum, total
from .layout import Stage, Wavelengths

WAVELENGTH_SETS = 512


@kernel
def lift(colours: Wavelengths, rgb: Vec3) -> Float8:
    basis = colours.basis
    return fma(basis[0], rgb.x, fma(basis[1], rgb.y, basis[2] * rgb.z))


@kernel
def reflectance(colours: Wavelengths, rgb: Vec3) -> Float8:
    """A colour outside Rec.709 would be negative at some wavelengths."""
    return maximum(lift(colours, rgb), Float8(0.0))


@kernel
def to_rgb(colours: Wavelengths, radiance: Float8) -> Vec3:
    sensor = colours.sensor
    return Vec3(total(sensor[0] * radiance), total(sensor[1] * radiance), total(sensor[2] * radiance))


@kernel
def tabulated(stage: Stage, colours: Wavelengths, spectrum: int) -> Float8:
    """One of the spectra that the host evaluated for every set of wavelengths."""
    return stage.spectra[colours.first_spectrum + spectrum]
