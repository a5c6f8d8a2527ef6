"""Adds a light path's splat to the film, in fixed point. photons/splat.py connects the path to the camera."""

from ...device import (
    Float4,
    Float8,
    Vec3,
    aside,
    atomic_add,
    floor,
    inlined,
    largest,
    maximum,
    minimum,
    single,
    sqrt,
    stage,
    to_float,
    to_int,
)
from ..features import LIGHT_PASSES
from ..integrators.path import Path
from ..maths import NONE, length, mean, narrowed
from ..photons.radii import splatted_paths
from ..photons.state import LightPathState
from ..photons.statistics import importance_at, record_variance
from ..rays import DIFFUSE_RAY
from ..sampler import next_4d
from ..scene import KernelScene
from ..spectrum import to_rgb
from .lens import filter_weight
from .light_passes import scattered_pass
from .outliers import outlier_limit_at, share_above
from .records import DISPERSED_PASS, Camera
from .subpixels import SUBPIXELS, subpixel_at
from .tally import is_finite

LARGEST_SPLAT = single(2.0**55)  # in fixed point, so that 256 such fit in a pixel's 63 bits
# A splat in fixed point is multiplied by this before it is squared. Squares of splats under about a millionth
# of the brightest are then lost, and a huge sum may wrap. Either only leaves that caustic unsmoothed.
SQUARE_SCALE = single(2.0**-12)
SPREAD = single(-1.0)  # in place of the random numbers that pick one pixel


@inlined
def _add_to_pixel(scene: KernelScene, column: int, row: int, layer: int, rgb: Vec3) -> bool:
    """To one of its rows of `Photons.splats`. Returns whether the pixel took it."""
    camera = scene.camera
    pixel = row * camera.width + column
    if not (0 <= column < camera.width and 0 <= row < camera.height) or scene.photons.stopped_at[pixel]:
        return False
    first = 3 * (pixel * scene.photons.splat_rows + layer)
    for channel in range(3):
        atomic_add(scene.photons.splats, first + channel, to_int(rgb[channel]))
    return True


@inlined
def _add_by_filter(scene: KernelScene, x: float, y: float, layer: int, rgb: Vec3) -> float:
    """Spread it over the pixels whose filters reach the point. Returns the sum of their squared weights."""
    camera, squares = scene.camera, 0.0
    reach = camera.filter_reach
    for row in range(to_int(floor(y - reach)) + 1, to_int(floor(y + reach)) + 1):
        share = filter_weight(camera, y - to_float(row))
        for column in range(to_int(floor(x - reach)) + 1, to_int(floor(x + reach)) + 1):
            weight = share * filter_weight(camera, x - to_float(column))
            squares += weight * weight if _add_to_pixel(scene, column, row, layer, rgb * weight) else 0.0
    return squares


@inlined
def _pick_by_filter(camera: Camera, place: float, u: float) -> tuple[int, float]:
    """Along one axis: a pixel in proportion to its filter's weight at the place, and the weights' sum."""
    first, stop = (
        to_int(floor(place - camera.filter_reach)) + 1,
        to_int(floor(place + camera.filter_reach)) + 1,
    )
    whole = 0.0
    for pixel in range(first, stop):
        whole += filter_weight(camera, place - to_float(pixel))
    left = u * whole
    for pixel in range(first, stop):
        left -= filter_weight(camera, place - to_float(pixel))
        if left < 0.0:
            return pixel, whole
    return first, 0.0


@inlined
def _one_pixel(scene: KernelScene, place: Vec3, u: Float4) -> tuple[int, int, int, float]:
    """A column, row and subpixel that take the whole splat; and its weight there.

    Without subpixels the filter chooses, which gives the mean of `_add_by_filter` with more noise. But
    neighbouring pixels do not share that noise, and a denoiser takes any that they share for detail.
    """
    if scene.photons.has_subpixels:
        column, row = floor(place.x + 0.5), floor(place.y + 0.5)
        return to_int(column), to_int(row), subpixel_at(place.x + 0.5 - column, place.y + 0.5 - row), 1.0
    picked_column, across = _pick_by_filter(scene.camera, place.x, u.x)
    picked_row, up = _pick_by_filter(scene.camera, place.y, u.y)
    return picked_column, picked_row, 0, across * up


@inlined
def _add_at(scene: KernelScene, place: Vec3, layer: int, rgb: Vec3, u: Float4) -> float:
    """Returns the sum of the squared weights of the pixels that took it. `u` is SPREAD, or picks one."""
    if u.x == SPREAD:
        return _add_by_filter(scene, place.x, place.y, layer, rgb)
    column, row, subpixel, weight = _one_pixel(scene, place, u)
    return (
        weight * weight
        if _add_to_pixel(scene, column, row, layer + subpixel * (layer == 0), rgb * weight)
        else 0.0
    )


@aside
def _add_outlier(scene: KernelScene, place: Vec3, excess: Vec3, u: Float4) -> None:
    """Of a splat that a pixel has taken."""
    column, row, subpixel, weight = _one_pixel(scene, place, u)
    pixel, excess = row * scene.camera.width + column, excess * weight
    first = 4 * (SUBPIXELS * pixel + subpixel if scene.photons.has_subpixels else pixel)
    for channel in range(3):
        atomic_add(scene.photons.splat_outliers, first + channel, to_int(excess[channel]))
    atomic_add(scene.photons.splat_outliers, first + 3, to_int(sqrt(length(excess))))


@inlined
def _add_square(scene: KernelScene, place: Vec3, rgb: Vec3, u: Float4) -> None:
    """Of a splat that one pixel has taken whole."""
    column, row, _, weight = _one_pixel(scene, place, u)
    size = length(rgb) * weight * SQUARE_SCALE
    atomic_add(
        scene.photons.splat_squares,
        row * scene.camera.width + column,
        to_int(minimum(size * size, LARGEST_SPLAT)),
    )


@LIGHT_PASSES.kernel
def _add_to_light_row(scene: KernelScene, place: Vec3, row: int, rgb: Vec3, u: Float4) -> None:
    if row != NONE and largest(abs(rgb)) > 0.0:
        _add_at(scene, place, scene.light_rows.in_splats[row], rgb, u)


@stage
def deposit(
    scene: KernelScene,
    path: Path,
    state: LightPathState,
    seen: Float4,
    radiance: Float8,
    ray: int,
    diffuse_share: Float8,
) -> None:
    """Add radiance to the film at the point `seen`. What is not diffuse goes to the light pass of `ray`.

    Every splat is a caustic, so the film adds the one buffer to both the picture and that AOV.
    """
    camera, rows, radiance = scene.camera, scene.light_rows, radiance * (1.0 / splatted_paths(scene))
    grey = mean(radiance)
    if not (is_finite(scene, radiance, state.lamp) and grey > 0.0):
        return
    state.brightest = maximum(state.brightest, grey)
    unit = minimum(scene.photons.splat_unit, LARGEST_SPLAT / grey)
    rgb, place = to_rgb(path.wavelengths, radiance), narrowed(seen) / seen.z - 0.5
    column = min(max(to_int(place.x), 0), camera.width - 1)
    row = min(max(to_int(place.y), 0), camera.height - 1)
    limit = outlier_limit_at(scene, column, row) if scene.photons.has_outliers else 0.0
    # An outlier stays in one pixel, or its neighbours would vouch for it.
    excess, rgb = share_above(rgb, limit), rgb * unit
    u = next_4d(path.sampler) if scene.photons.has_white_splats or excess > 0.0 else Float4(SPREAD)
    squares = _add_at(scene, place, 0, rgb, u)
    if squares > 0.0:
        importance = importance_at(scene, column, row)
        state.variance += record_variance(scene, state.guide_bin, importance, squares * grey * grey)
        if excess > 0.0:
            _add_outlier(scene, place, rgb * excess, u)
        if scene.photons.has_squares:
            _add_square(scene, place, rgb * (1.0 - excess), u)
    if rows.count:
        diffuse = to_rgb(path.wavelengths, radiance * diffuse_share) * unit
        _add_to_light_row(scene, place, rows.of_pass[scattered_pass(DIFFUSE_RAY, False)], diffuse, u)
        _add_to_light_row(scene, place, rows.of_pass[scattered_pass(ray, False)], rgb - diffuse, u)
        _add_to_light_row(scene, place, rows.of_group[scene.lamps.lamps[state.lamp].group], rgb, u)
        _add_to_light_row(scene, place, rows.of_pass[DISPERSED_PASS] if path.is_dispersed else NONE, rgb, u)
