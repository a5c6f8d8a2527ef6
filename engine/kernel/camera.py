"""The camera: a thin lens, in perspective or orthographic, behind an importance-sampled filter."""

import math

from ..device import Float4, Vec3, fma, inlined, kernel, sqrt, to_float, to_int
from .layout import Camera
from .maths import PI, apply, in_disc, length

FILTER_STEPS = 256


@inlined
def filter_offset(camera: Camera, u: float) -> float:
    """Pixels from a pixel's centre, distributed as the filter is."""
    place = u * to_float(FILTER_STEPS)
    step, offsets = to_int(place), camera.filter_offsets
    return fma(offsets[step + 1] - offsets[step], place - to_float(step), offsets[step])


@kernel
def point_on_lens(camera: Camera, u: float, v: float) -> Vec3:
    if camera.blades < 3:
        return in_disc(u, v) * camera.aperture
    place = v * to_float(camera.blades)
    blade, step = to_float(to_int(place)), 2.0 * PI / to_float(camera.blades)
    angle = camera.blade_turn + blade * step
    first = Vec3(math.cos(angle), math.sin(angle), 0.0)
    second = Vec3(math.cos(angle + step), math.sin(angle + step), 0.0)
    return fma(second - first, place - blade, first) * sqrt(u) * camera.aperture


@inlined
def camera_ray(camera: Camera, column: int, row: int, u: Float4) -> tuple[Vec3, Vec3, float]:
    """A pixel's ray: its start on the near plane, its direction and its reach to the far plane."""
    x, y = to_float(column) + filter_offset(camera, u.x), to_float(row) + filter_offset(camera, u.y)
    start, heading = Vec3(0.0), fma(camera.pixel, Vec3(x + 0.5, y + 0.5, 0.0), camera.corner)
    if camera.is_orthographic:
        start, heading = heading * Vec3(1.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)
    if camera.aperture.x > 0.0:
        lens = point_on_lens(camera, u.z, u.w)
        start, heading = start + lens, heading - lens / camera.focus
    origin = camera.position + apply(camera.axes, fma(heading, camera.near, start))
    slant = length(heading)
    return origin, apply(camera.axes, heading / slant), (camera.far - camera.near) * slant
