"""Adds a light path's splat to the film, in fixed point. photons/splat.py connects the path to the camera."""

from ...device import (
    Float4,
    Float8,
    Vec3,
    atomic_add,
    floor,
    inlined,
    largest,
    maximum,
    minimum,
    single,
    stage,
    to_float,
    to_int,
)
from ..features import LIGHT_PASSES
from ..integrators.path import Path
from ..maths import NONE, mean
from ..photons.radii import splatted_paths
from ..photons.state import LightPathState
from ..photons.statistics import importance_at, record_variance
from ..rays import DIFFUSE_RAY
from ..sampler import next_4d
from ..scene import KernelScene
from ..spectrum import to_rgb
from .lens import filter_weight
from .light_passes import scattered_pass
from .records import DISPERSED_PASS, Camera
from .subpixels import subpixel_at
from .tally import is_finite

LARGEST_SPLAT = single(2.0**55)  # in fixed point, so that 256 such fit in a pixel's 63 bits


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
def _add_at_random(scene: KernelScene, x: float, y: float, layer: int, rgb: Vec3, u: Float4) -> float:
    """Give it all to one pixel, chosen by the filter.

    The mean is that of `_add_by_filter`, with more noise. But neighbouring pixels do not share that noise,
    and a denoiser takes any that they share for detail.
    """
    column, across = _pick_by_filter(scene.camera, x, u.x)
    row, up = _pick_by_filter(scene.camera, y, u.y)
    weight = across * up
    return weight * weight if _add_to_pixel(scene, column, row, layer, rgb * weight) else 0.0


@inlined
def _add_to_subpixel(scene: KernelScene, x: float, y: float, layer: int, rgb: Vec3) -> float:
    column, row = floor(x + 0.5), floor(y + 0.5)
    subpixel = subpixel_at(x + 0.5 - column, y + 0.5 - row)
    return (
        1.0 if _add_to_pixel(scene, to_int(column), to_int(row), layer if layer else subpixel, rgb) else 0.0
    )


@inlined
def _add_at(scene: KernelScene, seen: Float4, layer: int, rgb: Vec3, u: Float4) -> float:
    """Returns the sum of the squared weights of the pixels that took it."""
    x, y = seen.x / seen.z - 0.5, seen.y / seen.z - 0.5
    if scene.photons.has_subpixels:
        return _add_to_subpixel(scene, x, y, layer, rgb)
    if scene.photons.has_white_splats:
        return _add_at_random(scene, x, y, layer, rgb, u)
    return _add_by_filter(scene, x, y, layer, rgb)


@LIGHT_PASSES.kernel
def _add_to_light_row(scene: KernelScene, seen: Float4, row: int, rgb: Vec3, u: Float4) -> None:
    if row != NONE and largest(abs(rgb)) > 0.0:
        _add_at(scene, seen, scene.light_rows.in_splats[row], rgb, u)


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
    rgb, u = (
        to_rgb(path.wavelengths, radiance) * unit,
        next_4d(path.sampler) if scene.photons.has_white_splats else Float4(0.0),
    )
    squares = _add_at(scene, seen, 0, rgb, u)
    if squares > 0.0:
        column = min(max(to_int(seen.x / seen.z - 0.5), 0), camera.width - 1)
        row = min(max(to_int(seen.y / seen.z - 0.5), 0), camera.height - 1)
        state.variance += record_variance(
            scene, state.guide_bin, importance_at(scene, column, row), squares * grey * grey
        )
    if rows.count:
        diffuse = to_rgb(path.wavelengths, radiance * diffuse_share) * unit
        _add_to_light_row(scene, seen, rows.of_pass[scattered_pass(DIFFUSE_RAY, False)], diffuse, u)
        _add_to_light_row(scene, seen, rows.of_pass[scattered_pass(ray, False)], rgb - diffuse, u)
        _add_to_light_row(scene, seen, rows.of_group[scene.lamps.lamps[state.lamp].group], rgb, u)
        _add_to_light_row(scene, seen, rows.of_pass[DISPERSED_PASS] if path.is_dispersed else NONE, rgb, u)
