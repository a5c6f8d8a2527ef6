"""Sample sharing: a sample counts in every pixel whose filter covers it, and not only in its own.

Pixel p draws the point x with the density w(x - p), and its neighbour q could have drawn it with w(x - q).
By the balance heuristic, p hands q the share w(x - q) / Σ w of the sample. The light that p expects to hand
to q is that which it expects back, so the picture converges to the same one, with less variance.

A merge that is seen through smooth casters alone is not shared: its kernel is fitted to its own pixel, and
would blur another. The colour from dispersion is shared only in a scene with added glasses (see steering.py),
and then in rows of its own, so that the firefly filter can keep track of it.

An eye path leaves its sample in a ring of offers. Once a pixel and its eight neighbours all have one,
`share_samples` adds what the pixel gains to its mean. So no two threads write to one place. That gain is zero
on average, so it may have any weight: render/buffers/sharing.py finds the one that leaves the least noise.
"""

from typing import NamedTuple

from ...device import Float4, Vec3, entry, inlined, largest, maximum, minimum, to_float, to_int
from ..integrators.path import Path
from ..maths import FAR, narrowed, widened
from ..scene import KernelScene
from ..spectrum import to_rgb
from .aovs import ALL_ROWS, CAUSTICS_ROW, Aovs
from .lens import FILTER_STEPS
from .outliers import FIRE_ROW, OUTLIER_ROWS, with_square
from .records import Film, Offer, Sharing

SHARING_TILE = 4  # the side of a square of pixels whose gains have one weight


class _Exchange(NamedTuple):
    """Between a pixel and one neighbour."""

    own: Offer
    other: Offer
    given: float  # these two are the shares of their offers that change hands
    taken: float
    limit: float  # the lower of theirs, or they would not expect the same from each other


@inlined
def _offer_of(sharing: Sharing, pixel: int) -> Offer:
    return sharing.offers[pixel & sharing.ring_mask]


@inlined
def _offered(sharing: Sharing, offer: Offer, row: int) -> Float4:
    return sharing.offered[(offer.pixel & sharing.ring_mask) * sharing.rows + row]


@inlined
def _usual(sharing: Sharing, offer: Offer, row: int) -> Float4:
    return sharing.usual[offer.pixel * sharing.rows + row]


@inlined
def _put(sharing: Sharing, offer: Offer, row: int, values: Float4) -> None:
    place = offer.pixel * sharing.rows + row
    sharing.offered[(offer.pixel & sharing.ring_mask) * sharing.rows + row] = values
    sharing.usual[place] += (values - sharing.usual[place]) / to_float(offer.samples)


@inlined
def offer_sample(film: Film, path: Path, aovs: Aovs, u: Float4, index: int, limit: float) -> None:
    """`u` made its camera ray. `limit` is the pixel's for outliers."""
    sharing, light = film.sharing, aovs.light
    offer, rgb = _offer_of(sharing, path.pixel), to_rgb(path.wavelengths, light.undispersed) - light.unshared
    offer.pixel, offer.samples, offer.peak = path.pixel, index + 1, largest(rgb)
    offer.limit = limit if limit > 0.0 else FAR
    offer.x_index = 3 * to_int(u.x * to_float(FILTER_STEPS)) + 1
    offer.y_index = 3 * to_int(u.y * to_float(FILTER_STEPS)) + 1
    _put(sharing, offer, 0, widened(rgb))
    if sharing.fire_row:
        fire = to_rgb(path.wavelengths, light.radiance - light.undispersed)
        _put(sharing, offer, sharing.fire_row, with_square(fire))
    if sharing.detail_row:
        rgb = light.undispersed_caustics - light.unshared
        _put(sharing, offer, sharing.detail_row, Float4(rgb.x, rgb.y, rgb.z, minimum(aovs.alpha, 1.0)))
    if sharing.detail_fire_row:
        _put(sharing, offer, sharing.detail_fire_row, widened(light.caustics - light.undispersed_caustics))


@inlined
def _share_below(offer: Offer, limit: float) -> float:
    """A firefly stays in its pixel, where the filter can judge it."""
    return limit / offer.peak if limit < offer.peak else 1.0


@inlined
def _limited(sharing: Sharing, offer: Offer, row: int, limit: float) -> Float4:
    share = _share_below(offer, limit)
    return _offered(sharing, offer, row) * Float4(share, share, share, 1.0)


@inlined
def _inflow(sharing: Sharing, pair: _Exchange, row: int) -> Float4:
    """What one row gains in an exchange.

    Two pixels hand each other equal shares only on average. The light that they have in common serves as a
    control variate for the difference, so an even picture stays exactly even.
    """
    common = maximum(minimum(_usual(sharing, pair.own, row), _usual(sharing, pair.other, row)), Float4(0.0))
    common = minimum(common, Float4(pair.limit, pair.limit, pair.limit, 1.0))
    inflow = (_limited(sharing, pair.other, row, pair.limit) - common) * pair.taken
    return inflow - (_limited(sharing, pair.own, row, pair.limit) - common) * pair.given


@inlined
def _fire_inflow(sharing: Sharing, pair: _Exchange, row: int) -> Float4:
    """As `_inflow`, for a row with a sign. Fire is limited with the light that it colours."""
    ours, theirs = narrowed(_usual(sharing, pair.own, row)), narrowed(_usual(sharing, pair.other, row))
    common = widened(maximum(minimum(ours, theirs), Vec3(0.0)) + minimum(maximum(ours, theirs), Vec3(0.0)))
    inflow = (_offered(sharing, pair.other, row) * _share_below(pair.other, pair.limit) - common) * pair.taken
    return (
        inflow - (_offered(sharing, pair.own, row) * _share_below(pair.own, pair.limit) - common) * pair.given
    )


@entry
def share_samples(scene: KernelScene, film: Film, index: int, start: int, stop: int) -> None:
    """Of iteration `index`. Its items are pixels. One that has stopped, or lost its sample, has no offer."""
    sharing, shares, width = film.sharing, scene.camera.filter_shares, scene.camera.width
    for pixel in range(start, stop):
        own = _offer_of(sharing, pixel)
        if own.pixel != pixel or own.samples != index + 1:
            continue
        row, column = pixel // width, pixel % width
        colour, fire, detail = Vec3(0.0), Float4(0.0), Float4(0.0)
        for y in range(-1, 2):
            for x in range(-1, 2):
                beside = pixel + y * width + x
                other, is_beside = _offer_of(sharing, beside), (x != 0 or y != 0) and 0 <= column + x < width
                if not (is_beside and other.pixel == beside and other.samples == own.samples):
                    continue
                given = shares[own.x_index + x] * shares[own.y_index + y]
                taken = shares[other.x_index - x] * shares[other.y_index - y]
                pair = _Exchange(own, other, given, taken, minimum(own.limit, other.limit))
                colour += narrowed(_inflow(sharing, pair, 0))
                if sharing.fire_row:
                    fire += _fire_inflow(sharing, pair, sharing.fire_row)
                if sharing.detail_row:
                    detail += _inflow(sharing, pair, sharing.detail_row)
                if sharing.detail_fire_row:
                    detail += _fire_inflow(sharing, pair, sharing.detail_fire_row)
        weight = 1.0 / to_float(own.samples)
        colour += narrowed(fire)
        sharing.gains[pixel] += (colour[(row + column) % 3] - sharing.gains[pixel]) * weight
        kept = sharing.gain_weights[row // SHARING_TILE * sharing.tile_columns + column // SHARING_TILE]
        if film.has_outliers and largest(abs(fire)) > 0.0:
            film.outliers[pixel * OUTLIER_ROWS + FIRE_ROW] += fire * kept
        film.means[pixel] += Float4(colour.x, colour.y, colour.z, detail.w) * (kept * weight)
        if scene.aov_rows == ALL_ROWS:
            film.aovs[pixel * ALL_ROWS + CAUSTICS_ROW] += widened(narrowed(detail)) * (kept * weight)
