"""The camera as kernels read it."""

import functools
from typing import Any

import numpy as np

from ..device import Array, Resident
from ..kernel.camera.lens import FILTER_STEPS
from ..kernel.camera.records import Camera as KernelCamera
from ..kernel.camera.records import Projection
from ..kernel.geometry.triangles import MAX_COORDINATE
from ..kernel.maths import Axes
from ..scene.description import Camera, SceneError
from .geometry.deformation import between
from .transforms import determinants, unit

MAX_PIXELS = 1 << 27  # 16384 × 8192
WIDEST_FILTER = 100  # pixels, ten times Blender's limit. A splat visits every pixel within it
FILTER_DEVIATION = 0.278  # the standard deviation of `blackman_harris`
SMALLEST_PIXEL = 1e-15  # at a depth of one metre. The area of a smaller one underflows in float32


def blackman_harris(offsets: Array) -> Array:
    """The window, which reaches from -1 to 1."""
    return np.asarray(np.cos(np.outer(np.pi * offsets, np.arange(4))) @ (0.35875, 0.48829, 0.14128, 0.01168))


@functools.lru_cache(4)
def _pixel_filter(width: float | None) -> dict[str, Any]:
    """Blackman-Harris, or a box."""
    reach, places = width or 0.5, (np.arange(2 * FILTER_STEPS) + 0.5) / FILTER_STEPS - 1
    window = blackman_harris(places) if width else np.ones_like(places)
    cdf = np.concatenate([[0], np.cumsum(window) / window.sum()])
    offsets = np.interp(np.linspace(0, 1, FILTER_STEPS + 1), cdf, np.linspace(-reach, reach, len(cdf)))
    weights = window[FILTER_STEPS:] / (window.mean() * 2 * reach)
    middles, others = (offsets[:-1] + offsets[1:])[:, None] / 2, np.arange(2, 2 * reach + 1)
    pixels = np.array([-1, 0, 1, *others, *-others])
    densities = np.interp(middles - pixels, reach * places, window, 0, 0)
    return dict(
        filter_offsets=offsets.astype("f4"),
        filter_reach=reach,
        filter_weights=weights.astype("f4"),
        filter_shares=(densities[:, :3] / densities.sum(1)[:, None]).astype("f4").ravel(),
    )


def check_pixels(width: int, height: int) -> None:
    if not 0 < int(width) * int(height) <= MAX_PIXELS:
        raise SceneError(f"The image is {width} × {height} pixels, and must have from 1 to {MAX_PIXELS:,}")


def _check(camera: Camera) -> None:
    """Kernels square lengths in float32, so each must be within MAX_COORDINATE."""
    check_pixels(*camera.region[2:])
    if min(*camera.size, *camera.region[2:]) < 1 or max(*camera.size, *map(abs, camera.region)) > MAX_PIXELS:
        raise SceneError(f"The camera's frame and border must have from 1 to {MAX_PIXELS:,} pixels a side")
    for what, values in {
        "place or scale": camera.transform,
        "lens or shift": camera.window,
        "clipping": (camera.near, min(camera.far, 0)),
        "focus distance": min(camera.focus, 0),
        "aperture": (*camera.aperture, camera.blades, camera.blade_turn),
    }.items():
        if not (abs(np.asarray(values, "f8")) <= MAX_COORDINATE).all():
            raise SceneError(f"The camera's {what} is NaN or beyond 1e9")
    sides = np.diff(np.reshape(camera.window, (2, 2)))[:, 0] / camera.size
    if not determinants(np.asarray(camera.transform, "f8")) or abs(sides).min() < SMALLEST_PIXEL:
        raise SceneError("The camera has a scale of zero, or no angle of view")


def _projection(camera: Camera) -> dict[str, Any]:
    """With `angle`, the radians that a unit of the window spans in the middle."""
    if not (panorama := camera.panorama):
        return dict(projection=Projection.FLAT, angle=1.0)
    given = np.zeros(8)
    given[: len(panorama.parameters[:8])] = panorama.parameters[:8]
    if (kind := Projection.__members__.get(panorama.kind)) is None or not (
        abs(given) <= MAX_COORDINATE
    ).all():
        raise SceneError(
            f"The camera's panorama, {panorama.kind}, is of no known kind, or has a setting that is NaN"
        )
    sensor = np.sqrt(abs(given[1] * given[2]))
    angle = {
        Projection.EQUIANGULAR_CUBEMAP_FACE: np.pi / 2,
        Projection.MIRRORBALL: 4.0,
        Projection.FISHEYE_LENS_POLYNOMIAL: sensor * abs(given[4]),
        Projection.FISHEYE_EQUISOLID: sensor / max(given[3], 1e-6),
    }.get(kind, np.sqrt(abs((given[1] - given[0]) * (given[3] - given[2]))))
    return dict(projection=kind, parameters=given, angle=np.clip(angle, 1e-3, 10))


def _view(camera: Camera, transform: Array, window: Array) -> dict[str, Any]:
    """The fields that may change within the shutter."""
    x, y, z = unit(transform[:3, :3].T)
    x = unit(x - z * (x @ z))
    y = unit(y - z * (y @ z) - x * (y @ x))
    left, right, bottom, top = window
    pixel = np.array([(right - left) / camera.size[0], (top - bottom) / camera.size[1], 0])
    corner = np.array([left, bottom, 1]) + pixel * (*camera.region[:2], 0)
    return dict(
        position=transform[:3, 3],
        axes=Resident(Axes, x=x, y=y, z=-z),
        corner=corner,
        pixel=pixel,
        window=window,
    )


def view_at(camera: Camera, time: float) -> dict[str, Any]:
    """Those fields of a camera that moves, at a share of the shutter."""
    transforms, windows = (
        np.array([getattr(key, name) for key in camera.motion], "f8") for name in ("transform", "window")
    )
    return _view(camera, between(transforms, time), between(windows, time))


def build_camera(camera: Camera, filter_width: float | None) -> Resident:
    _check(camera)
    column, row, width, height = camera.region
    for key in camera.motion:
        _check(key)
    view = _view(camera, np.asarray(camera.transform, "f8"), np.array(camera.window))
    pixel = view["pixel"]
    projection = _projection(camera)
    return Resident(
        KernelCamera,
        **view,
        is_orthographic=camera.is_orthographic,
        near=camera.near,
        far=min(camera.far, 1e18),
        focus=np.clip(camera.focus, 1e-5, 1e12),
        aperture=(*camera.aperture, 0),
        blades=camera.blades,
        blade_turn=camera.blade_turn,
        **_pixel_filter(filter_width),
        pixel_side=np.sqrt(abs(pixel[0] * pixel[1])) * projection.pop("angle"),
        **projection,
        width=width,
        height=height,
        first_pixel=(row * camera.size[0] + column) % 2**31,
        frame_width=camera.size[0],
    )


def shrunk(camera: Resident, pixels: int) -> Resident:
    """The same view, in about so many pixels if it has more."""
    size = np.array([camera["width"], camera["height"]])
    small = np.maximum(size * min(np.sqrt(pixels / size.prod()), 1), 1).astype(int)
    pixel = camera["pixel"] * (*(size / small), 0)
    width, height = small.tolist()
    return camera.replace(
        pixel=pixel,
        pixel_side=camera["pixel_side"] * np.sqrt((size / small).prod()),
        width=width,
        height=height,
        **_pixel_filter(None),
    )
