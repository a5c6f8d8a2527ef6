"""Adds an eye path's sample to the film: its pixel's mean, outliers and AOVs, and what neighbours share."""

from ...device import Float4, Vec3, minimum, stage, to_float
from ..integrators.path import Path
from ..scene import KernelScene
from ..spectrum import to_rgb
from .aovs import Aovs, write_aovs
from .outliers import outlier_limit_at, record_outliers, with_square
from .records import Film
from .sharing import offer_sample
from .subpixels import SUBPIXELS, add_to_subpixel, subpixel_at


@stage
def add_sample(scene: KernelScene, film: Film, path: Path, aovs: Aovs, u: Float4, index: int) -> float:
    """Returns how much brighter it is than the pixel's `index` earlier samples. `u` made its camera ray."""
    pixel, rgb = path.pixel, to_rgb(path.wavelengths, aovs.light.radiance)
    row, column = pixel // scene.camera.width, pixel % scene.camera.width
    colour, firefly, fire = Float4(rgb.x, rgb.y, rgb.z, minimum(aovs.alpha, 1.0)), Vec3(0.0), Vec3(0.0)
    error = colour - film.means[pixel]
    film.means[pixel] += error / to_float(index + 1)
    grey = (error.x + error.y + error.z) / 3.0
    limit, excess = outlier_limit_at(scene, column, row) if film.has_outliers else 0.0, 0.0
    if film.has_outliers:
        firefly, fire, excess = record_outliers(film, pixel, path.wavelengths, aovs.light, limit)
    if film.has_caustics:
        place = pixel * SUBPIXELS + subpixel_at(u.x, u.y) if film.has_subpixels else pixel
        film.caustics[place] += with_square(aovs.light.cast * (1.0 - excess))
    if film.sharing.rows:
        offer_sample(film, path, aovs, u, index, limit)
    if scene.aov_rows:
        albedo = write_aovs(scene, path, aovs, film.aovs, index, grey)
        if film.has_subpixels:
            add_to_subpixel(film, pixel, u, colour, albedo, aovs.normal, firefly, fire)
    return grey
