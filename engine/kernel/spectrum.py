"""Between RGB and the eight wavelengths of a sample.

RGB is upsampled by three basis spectra that sum to one (Mallett and Yuksel 2019). Light is carried relative
to D65, so the same basis serves reflectances and lamps, and white is all ones.
"""

from typing import Annotated

from ..device import Float8, Record, Table, Vec3, fma, kernel, maximum, total

# Samples cycle through these. With eight wavelengths each, they are a tenth of a nanometre apart.
WAVELENGTH_SETS = 512


class Wavelengths(Record):
    """The eight wavelengths that a sample carries."""

    nanometres: Float8
    basis: Annotated[Table[Float8], 3]  # RGB to reflectance
    sensor: Annotated[Table[Float8], 3]  # radiance to RGB, with the sampling weights
    grey: Float8  # see `grey_of`
    first_spectrum: int  # where this set's rows start in `KernelScene.spectra`


@kernel
def rgb_to_spectrum(wavelengths: Wavelengths, rgb: Vec3) -> Float8:
    basis = wavelengths.basis
    return fma(basis[0], rgb.x, fma(basis[1], rgb.y, basis[2] * rgb.z))


@kernel
def reflectance(wavelengths: Wavelengths, rgb: Vec3) -> Float8:
    """Clamped, since a colour outside Rec.709 would be negative at some wavelengths."""
    return maximum(rgb_to_spectrum(wavelengths, rgb), Float8(0.0))


@kernel
def grey_of(wavelengths: Wavelengths, colour: Float8) -> float:
    """A weighted mean that gives a `reflectance` the mean of its RGB, whatever the wavelengths.

    Lobes are selected by it. By the plain mean their intervals of random numbers would shift from one sample
    to the next, and the choice would lose its stratification.
    """
    return total(wavelengths.grey * colour)


@kernel
def channels(rgb: Vec3) -> Float8:
    """Not a spectrum: RGB in the first three lanes, for work that is done in RGB."""
    return Float8(rgb.x, rgb.y, rgb.z, 0.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def to_rgb(wavelengths: Wavelengths, radiance: Float8) -> Vec3:
    sensor = wavelengths.sensor
    return Vec3(total(sensor[0] * radiance), total(sensor[1] * radiance), total(sensor[2] * radiance))
