"""The parts of a sample that may be mere noise, summed apart so that render/outliers.py can judge them.

    FIREFLY_ROW   its radiance above a limit, as if nothing had dispersed it
    FIRE_ROW      the colour that dispersion added: its radiance, less that undispersed radiance

Each row sums RGB, and in its last lane the squared lengths. The pixel's mean holds the whole sample anyway.
"""

from ...device import Float4, Vec3, inlined, largest, minimum, single
from ..maths import dot
from ..photons.statistics import block_at
from ..scene import KernelScene
from ..spectrum import Wavelengths, to_rgb
from .records import Film
from .tally import Tally

FIREFLY_ROW, FIRE_ROW = range(2)
OUTLIER_ROWS = 2
LARGEST_SQUARE = single(1e30)  # so that the sum over all samples stays within float32


@inlined
def with_square(rgb: Vec3) -> Float4:
    return Float4(rgb.x, rgb.y, rgb.z, minimum(dot(rgb, rgb), LARGEST_SQUARE))


@inlined
def outlier_limit_at(scene: KernelScene, column: int, row: int) -> float:
    """0 for none. Fireflies are looked for only in a scene with casters, and so with light paths."""
    return scene.photons.outlier_limits[block_at(scene, column, row)] if scene.photons.paths else 0.0


@inlined
def share_above(rgb: Vec3, limit: float) -> float:
    """Of a sample or a splat, that may be a firefly."""
    return 1.0 - limit / largest(rgb) if 0.0 < limit < largest(rgb) else 0.0


@inlined
def record_outliers(
    film: Film, pixel: int, wavelengths: Wavelengths, light: Tally, limit: float
) -> tuple[Vec3, Vec3, float]:
    """Returns the two parts, and the first's share of the undispersed light."""
    first, rgb = OUTLIER_ROWS * pixel, to_rgb(wavelengths, light.undispersed)
    excess, firefly, fire = share_above(rgb, limit), Vec3(0.0), Vec3(0.0)
    if excess > 0.0:
        firefly = rgb * excess
        film.outliers[first + FIREFLY_ROW] += with_square(firefly)
    if largest(abs(light.radiance - light.undispersed)) > 0.0:
        fire = to_rgb(wavelengths, light.radiance) - rgb
        film.outliers[first + FIRE_ROW] += with_square(fire)
    return firefly, fire, excess
