"""Splats: a light path's caustic, sent straight to the camera, so that it has no blur at all."""

from ..device import (
    Float4,
    Float8,
    Vec3,
    atomic_add,
    floor,
    fma,
    inlined,
    kernel,
    largest,
    maximum,
    minimum,
    single,
    to_float,
    to_int,
)
from .bsdf import Bsdf
from .camera import filter_weight, is_in_view, line_of_sight, on_film, point_on_lens, stretch_in_view
from .feedback import attention_at, blame, is_finite
from .layout import CAMERA_RAY, HELD_OUT, SCATTER_RAY, Stage
from .light import Light
from .material import shade_towards
from .maths import clamp, decay, dot, length, mean
from .media import Interface
from .mist import Haze, sample_towards
from .path import Path, own_lane_only
from .phase import evaluate_phase
from .sampler import draw
from .shadow import transmittance
from .spectrum import to_rgb
from .surface import Surface, leave
from .weights import MIST_GAIN, Landing, landing_share, landing_term, received, splat_area, splatted_paths

LARGEST_SPLAT = single(2.0**55)  # in fixed point, so that 256 such fit in a pixel's 63 bits
MOST_POINTS = 4
PIXELS_PER_POINT = 16


@kernel
def _deposit(stage: Stage, path: Path, light: Light, seen: Float4, radiance: Float8) -> None:
    """Spread it over the pixels whose filters reach it."""
    camera, radiance = stage.camera, radiance * (1.0 / splatted_paths(stage))
    grey = mean(radiance)
    if not (is_finite(stage, radiance) and grey > 0.0):
        return
    light.brightest = maximum(light.brightest, grey)
    rgb = to_rgb(path.colours, radiance) * minimum(stage.photons.splat_unit, LARGEST_SPLAT / grey)
    reach = camera.filter_reach
    x, y = seen.x / seen.z - 0.5, seen.y / seen.z - 0.5
    left, right = max(to_int(floor(x - reach)) + 1, 0), min(to_int(floor(x + reach)), camera.width - 1)
    bottom, top = max(to_int(floor(y - reach)) + 1, 0), min(to_int(floor(y + reach)), camera.height - 1)
    noise = 0.0
    for row in range(bottom, top + 1):
        share = filter_weight(camera, y - to_float(row))
        for column in range(left, right + 1):
            pixel = row * camera.width + column
            if stage.photons.stopped_at[pixel]:
                continue
            weight = share * filter_weight(camera, x - to_float(column))
            noise += weight * weight
            for channel in range(3):
                atomic_add(stage.photons.splats, 3 * pixel + channel, to_int(rgb[channel] * weight))
    if noise > 0.0:
        light.noise += blame(stage, light.entry, attention_at(stage, left, bottom), noise * grey * grey)


@kernel
def splat_surface(stage: Stage, path: Path, light: Light, surface: Surface, interface: Interface) -> None:
    camera, point, lens = stage.camera, surface.position, Vec3(0.0)
    if camera.aperture.x > 0.0:
        u = draw(path.sampler)
        lens = point_on_lens(camera, u.x, u.y)
    seen = on_film(camera, lens, point)
    if not (surface.visible & (CAMERA_RAY | HELD_OUT) == CAMERA_RAY and is_in_view(camera, seen)):
        return
    to_eye, distance, pixel_area = line_of_sight(camera, lens, point, seen)
    cos_eye, bsdf = dot(to_eye, surface.normal), Bsdf()
    if stage.materials[surface.part.material].one_sided and surface.is_front != (cos_eye > 0.0):
        return
    is_behind = cos_eye < 0.0 and surface.part.body != 0
    media = interface.beyond if is_behind else path.media
    kept = transmittance(stage, path, media, leave(surface, to_eye), to_eye, distance, CAMERA_RAY)
    if not largest(kept) > 0.0:
        return
    surface.ray, surface.bounces, surface.distance = CAMERA_RAY, 0, distance
    shade_towards(stage, path.colours, surface, interface, to_eye, bsdf)
    area = splat_area(stage, point, cos_eye)
    value = received(bsdf, -path.direction, light.rays, light.rivals, Landing(area, area, 0.0))
    value *= kept * own_lane_only(path) if is_behind and interface.is_dispersive else kept
    spread = abs(cos_eye / dot(path.direction, surface.normal)) / pixel_area
    _deposit(stage, path, light, seen, light.power * path.weight * value * spread)


@inlined
def _point_count(stage: Stage, lens: Vec3, start: Vec3, end: Vec3) -> int:
    first, last = on_film(stage.camera, lens, start), on_film(stage.camera, lens, end)
    step = last / last.z - first / first.z
    return to_int(clamp(length(Vec3(step.x, step.y, 0.0)) / PIXELS_PER_POINT, 1.0, to_float(MOST_POINTS)))


@kernel
def splat_mist(stage: Stage, path: Path, light: Light, haze: Haze, span: float) -> None:
    """Several points of the stretch that is in view, spread evenly over the picture."""
    camera, direction, u = stage.camera, path.direction, draw(path.sampler)
    lens = point_on_lens(camera, u.z, u.w)
    start, stop = stretch_in_view(camera, lens, path.origin, direction, span)
    if not (start < stop and light.rays & SCATTER_RAY):
        return
    origin, is_near = fma(direction, start, path.origin), not camera.is_orthographic
    count = _point_count(stage, lens, origin, fma(direction, stop, path.origin))
    for step in range(count):
        share = (to_float(step) + u.x) / to_float(count)
        along, pdf_length = sample_towards(
            origin, direction, stop - start, mean(haze.extinction), camera.position, is_near, share
        )
        point = fma(direction, along, origin)
        seen = on_film(camera, lens, point)
        if not (pdf_length > 0.0 and is_in_view(camera, seen)):
            continue
        to_eye, distance, pixel_area = line_of_sight(camera, lens, point, seen)
        value, pdf_solid = evaluate_phase(stage.bodies, haze.medium, path.colours, dot(direction, to_eye))
        own = landing_term(MIST_GAIN * splat_area(stage, point, 1.0), 1.0, pdf_solid)
        value *= haze.scattering * decay(haze.extinction * (start + along)) * landing_share(own, light.rivals)
        value *= transmittance(stage, path, path.media, point, to_eye, distance, CAMERA_RAY)
        _deposit(
            stage,
            path,
            light,
            seen,
            light.power * path.weight * value / (pdf_length * pixel_area * to_float(count)),
        )
