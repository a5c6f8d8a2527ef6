"""Between RGB and the eight wavelengths of a sample.

Light is carried relative to D65, so one lift serves reflectances and lamps, and white is all ones.
"""

from ..device import Float8, Vec3, fma, kernel, maximum, total
from .layout import KernelScene, Wavelengths

WAVELENGTH_SETS = 512


@kernel
def rgb_to_spectrum(wavelengths: Wavelengths, rgb: Vec3) -> Float8:
    basis = wavelengths.basis
    return fma(basis[0], rgb.x, fma(basis[1], rgb.y, basis[2] * rgb.z))


@kernel
def reflectance(wavelengths: Wavelengths, rgb: Vec3) -> Float8:
    """A colour outside Rec.709 would be negative at some wavelengths."""
    return maximum(rgb_to_spectrum(wavelengths, rgb), Float8(0.0))


@kernel
def to_rgb(wavelengths: Wavelengths, radiance: Float8) -> Vec3:
    sensor = wavelengths.sensor
    return Vec3(total(sensor[0] * radiance), total(sensor[1] * radiance), total(sensor[2] * radiance))


@kernel
def tabulated_spectrum(scene: KernelScene, wavelengths: Wavelengths, spectrum: int) -> Float8:
    """One of the spectra that the host evaluated for every set of wavelengths."""
    return scene.spectra[wavelengths.first_spectrum + spectrum]
