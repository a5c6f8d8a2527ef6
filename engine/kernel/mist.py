"""A path's flight through a homogeneous medium: absorption, and scattering by mist or rain."""

import math
from typing import NamedTuple

from ..device import Float8, Vec3, fma, kernel, maximum, minimum, single
from .layout import SCATTER_RAY, Medium, Stage, Wavelengths
from .maths import FAR, clamp, decay, dot, length, mean
from .media import Media
from .path import FAINT, Path, survives, turn
from .phase import evaluate_phase, sample_phase
from .sampler import draw
from .spectrum import tabulated

ADDED_DEPTH = single(0.5)


class Haze(NamedTuple):
    """Coefficients per metre, and the medium whose phase function applies."""

    extinction: Float8
    scattering: Float8
    medium: Medium


@kernel
def haze_in(stage: Stage, colours: Wavelengths, media: Media) -> Haze:
    scene = stage.bodies
    solid, mist = scene.media[scene.bodies[media.solid].medium], scene.media[media.mist]
    absorption = tabulated(stage, colours, solid.absorption) + tabulated(stage, colours, mist.absorption)
    scattering = tabulated(stage, colours, solid.scattering) + tabulated(stage, colours, mist.scattering)
    return Haze(absorption + scattering, scattering, solid if mist.is_clear else mist)


@kernel
def attenuation(stage: Stage, colours: Wavelengths, media: Media, distance: float) -> Float8:
    """Beer and Lambert's law."""
    if media.is_clear:
        return Float8(1.0)
    return decay(haze_in(stage, colours, media).extinction * distance)


@kernel
def fly(path: Path, haze: Haze, span: float) -> float:
    """Weigh the path for its flight, and return where it scatters: `span` if it gets through."""
    if mean(haze.scattering) == 0.0:
        path.weight *= decay(haze.extinction * span)
        return span
    rate = haze.scattering
    if path.chain.is_sharp:  # thin mist is sampled as if thicker, since few paths would scatter in it
        rate *= 1.0 + minimum(ADDED_DEPTH / (mean(rate) * span), 1.5)
    distance = minimum(-math.log1p(-draw(path.sampler).x) / rate[path.lane], span)
    collision = haze.scattering if distance < span else Float8(1.0)
    odds = path.odds * (rate if distance < span else Float8(1.0)) * decay(rate * distance)
    per_odds = 1.0 / maximum(mean(odds), 1e-30)
    path.weight *= collision * decay(haze.extinction * distance) * per_odds
    path.odds = odds * per_odds
    return distance


@kernel
def scatter(stage: Stage, path: Path, medium: Medium, distance: float) -> bool:
    """Turn the path at a point in the medium. Returns whether it lives."""
    u = draw(path.sampler)
    direction = sample_phase(stage.bodies, medium, path.direction, u.x, u.y)
    phase, pdf_solid = evaluate_phase(stage.bodies, medium, path.colours, dot(direction, path.direction))
    path.weight *= phase / pdf_solid
    turn(path, fma(path.direction, distance, path.origin), direction, SCATTER_RAY, pdf_solid)
    return survives(path, u.w, FAINT * path.chain.share)


@kernel
def sample_towards(
    origin: Vec3, direction: Vec3, span: float, extinction: float, focus: Vec3, is_near: bool, u: float
) -> tuple[float, float]:
    """A distance along a ray and its density, which favours both the ray's start and `focus`.

    The two parts are a truncated exponential and equiangular sampling (Kulla and Fajardo 2012).
    """
    opacity = -math.expm1(-extinction * span)
    share = clamp(opacity, 0.1, 0.5) if is_near else 1.0
    closest = dot(focus - origin, direction)
    height = length(fma(direction, closest, origin) - focus) + 1e-4 * abs(closest) + 1e-20
    first = math.atan2(-closest, height)
    sweep = math.atan2(span - closest, height) - first
    if not sweep > 1e-4:
        share = 1.0
    if u < share:
        distance = -math.log1p(-opacity * u / share) / extinction
    else:
        distance = closest + height * math.tan(first + sweep * (u - share) / (1.0 - share))
    distance = clamp(distance, 0.0, minimum(span, 1e-12 * FAR))
    pdf_length = share * extinction * math.exp(-extinction * distance) / opacity
    if share < 1.0:
        aside = distance - closest
        pdf_length += (1.0 - share) * height / (sweep * (height * height + aside * aside))
    return distance, pdf_length
