"""Sample sharing: a sample counts in every pixel whose filter covers it, and not only in its own.

Pixel p draws the point x with the density w(x - p), and its neighbour q could have drawn it with w(x - q).
By the balance heuristic, p hands q the share w(x - q) / Σ w of the sample. The light that p expects to hand
to q is that which it expects back, so the picture converges to the same one, with less variance.

A merge that is seen through smooth casters alone is not shared: its kernel is fitted to its own pixel, and
would blur another. Nor is the colour from dispersion, which the firefly filter judges where it fell.

An eye path leaves its sample in `Film.offers`. Once a pixel and its eight neighbours all have one,
`share_samples` adds what the pixel gains to its mean. So no two threads write to one place.
"""

from ...device import Float4, Vec3, entry, inlined, largest, maximum, minimum, to_float, to_int
from ..integrators.path import Path
from ..maths import narrowed, widened
from ..scene import KernelScene
from ..spectrum import to_rgb
from .aovs import ALL_ROWS, CAUSTICS_ROW, Aovs
from .lens import FILTER_STEPS
from .outliers import outlier_limit_at
from .records import Camera, Film

# The rows of an offer. The first has its RGB and its place in the filter. The second has the caustics among
# that RGB, and its alpha; only a film with passes or transparency keeps it.
COLOUR_OFFER, DETAIL_OFFER = range(2)


@inlined
def _offer(film: Film, place: int, values: Float4, index: int) -> None:
    film.offers[place] = values
    film.usual_offers[place] += (values - film.usual_offers[place]) / to_float(index + 1)


@inlined
def offer_sample(film: Film, path: Path, aovs: Aovs, u: Float4, index: int) -> None:
    """`u` made its camera ray."""
    steps = to_int(u.x * to_float(FILTER_STEPS)) * FILTER_STEPS + to_int(u.y * to_float(FILTER_STEPS))
    first, light = path.pixel * film.offer_rows, aovs.light
    rgb = to_rgb(path.wavelengths, light.undispersed) - light.unshared
    _offer(film, first + COLOUR_OFFER, Float4(rgb.x, rgb.y, rgb.z, to_float(steps)), index)
    if film.offer_rows > DETAIL_OFFER:
        rgb = light.undispersed_caustics - light.unshared
        _offer(film, first + DETAIL_OFFER, Float4(rgb.x, rgb.y, rgb.z, minimum(aovs.alpha, 1.0)), index)


@inlined
def _limited(values: Float4, limit: float) -> Float4:
    """A firefly stays in its pixel, where the filter can judge it. A limit of 0 is none."""
    brightest = largest(narrowed(values))
    if 0.0 < limit < brightest:
        return values * Float4(limit / brightest, limit / brightest, limit / brightest, 1.0)
    return values


@inlined
def _share_of(camera: Camera, offer: Float4, across: int, up: int) -> float:
    """Of a colour offer, that goes to the pixel so far from its own."""
    steps, shares = to_int(offer.w), camera.filter_shares
    return shares[3 * (steps // FILTER_STEPS) + across + 1] * shares[3 * (steps % FILTER_STEPS) + up + 1]


@inlined
def _inflow(film: Film, own: int, other: int, given: float, taken: float, limit: float) -> Float4:
    """What one row of `Film.offers` gains, if it gives and takes these shares in an exchange with another.

    Two pixels hand each other equal shares only on average. The light that they have in common serves as a
    control variate for the difference, so an even picture stays exactly even.
    """
    common = _limited(maximum(minimum(film.usual_offers[own], film.usual_offers[other]), Float4(0.0)), limit)
    inflow = (_limited(film.offers[other], limit) - common) * taken
    return inflow - (_limited(film.offers[own], limit) - common) * given


@entry
def share_samples(scene: KernelScene, film: Film, index: int, start: int, stop: int) -> None:
    """Of iteration `index`. Its items are pixels."""
    camera, rows = scene.camera, film.offer_rows
    for pixel in range(start, stop):
        if film.stopped_at[pixel]:
            continue
        row, column = pixel // camera.width, pixel % camera.width
        own, colour, detail = pixel * rows, Vec3(0.0), Float4(0.0)
        own_limit = outlier_limit_at(scene, column, row) if film.has_outliers else 0.0
        for y in range(max(row - 1, 0), min(row + 2, camera.height)):
            for x in range(max(column - 1, 0), min(column + 2, camera.width)):
                beside = y * camera.width + x
                if beside == pixel or film.stopped_at[beside]:
                    continue
                other = beside * rows
                given = _share_of(camera, film.offers[own], x - column, y - row)
                taken = _share_of(camera, film.offers[other], column - x, row - y)
                # Both take the lower of their limits, or they would not expect the same from each other.
                limit = minimum(own_limit, outlier_limit_at(scene, x, y)) if own_limit > 0.0 else 0.0
                colour += narrowed(_inflow(film, own, other, given, taken, limit))
                if rows > DETAIL_OFFER:
                    detail += _inflow(film, own + DETAIL_OFFER, other + DETAIL_OFFER, given, taken, limit)
        weight = 1.0 / to_float(index + 1)
        film.means[pixel] += Float4(colour.x, colour.y, colour.z, detail.w) * weight
        if scene.aov_rows == ALL_ROWS:
            film.aovs[pixel * ALL_ROWS + CAUSTICS_ROW] += widened(narrowed(detail)) * weight
