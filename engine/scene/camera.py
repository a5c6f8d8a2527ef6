"""The camera as kernels read it."""

import numpy as np

from ..device import Array, Resident
from ..kernel import layout
from ..kernel.camera import FILTER_STEPS
from .boxes import determinants, unit
from .description import Camera, SceneError

MAX_PIXELS = 1 << 27  # 16384 × 8192


def _filter_offsets(width: float | None) -> Array:
    shares = np.linspace(0, 1, FILTER_STEPS + 1)
    if width is None:
        return (shares - 0.5).astype("f4")
    turn = 2 * np.pi * (np.arange(4096) + 0.5) / 4096
    window = 0.35875 - 0.48829 * np.cos(turn) + 0.14128 * np.cos(2 * turn) - 0.01168 * np.cos(3 * turn)
    cumulative = np.concatenate([[0], np.cumsum(window) / window.sum()])
    return np.asarray(np.interp(shares, cumulative, np.linspace(-width, width, 4097)), "f4")


def check_pixels(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise SceneError(f"The image is {width} × {height} pixels, and must have from 1 to {MAX_PIXELS:,}")


def build_camera(camera: Camera, filter_width: float | None) -> Resident:
    column, row, width, height = camera.border or (0, 0, *camera.size)
    check_pixels(width, height)
    transform = np.asarray(camera.transform, "f8")
    if not (np.isfinite(transform).all() and np.isfinite(camera.window).all() and determinants(transform)):
        raise SceneError("The camera has a scale of zero, or a place or lens that is not a number")
    x, y, z = unit(transform[:3, :3].T)
    x = unit(x - z * (x @ z))
    y = unit(y - z * (y @ z) - x * (y @ x))
    left, right, bottom, top = camera.window
    pixel = np.array([(right - left) / camera.size[0], (top - bottom) / camera.size[1], 0])
    return Resident(
        layout.Camera,
        position=transform[:3, 3],
        axes=Resident(layout.Axes, x=x, y=y, z=-z),
        corner=np.array([left, bottom, 1]) + pixel * (column, row, 0),
        pixel=pixel,
        is_orthographic=camera.is_orthographic,
        near=camera.near,
        far=min(camera.far, 1e18),
        focus=max(camera.focus, 1e-5),
        aperture=(*camera.aperture, 0),
        blades=camera.blades,
        blade_turn=camera.blade_turn,
        filter_offsets=_filter_offsets(filter_width),
        width=width,
        height=height,
        first_pixel=(row * camera.size[0] + column) % 2**31,
        frame_width=camera.size[0],
    )
