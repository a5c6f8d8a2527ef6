"""Sample sharing: a sample counts in every pixel whose filter covers it, and not only in its own.

Pixel p draws the point x with the density w(x - p), and its neighbour q could have drawn it with w(x - q).
By the balance heuristic, p hands q the share w(x - q) / Σ w of the sample. The light that p expects to hand
to q is that which it expects back, so the picture converges to the same one, with less variance.

A merge that is seen through smooth casters alone is not shared: its kernel is fitted to its own pixel, and
would blur another. The colour from dispersion is shared only in a scene with added glasses (see steering.py),
and then in rows of its own, so that the firefly filter can keep track of it.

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
from .outliers import FIRE_ROW, OUTLIER_ROWS, outlier_limit_at, with_square
from .records import Camera, Film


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
    _offer(film, first, Float4(rgb.x, rgb.y, rgb.z, to_float(steps)), index)
    if film.has_fire_offers:
        fire = to_rgb(path.wavelengths, light.radiance - light.undispersed)
        _offer(film, first + 1, with_square(fire), index)
    if film.detail_offer:
        rgb = light.undispersed_caustics - light.unshared
        _offer(film, first + film.detail_offer, Float4(rgb.x, rgb.y, rgb.z, minimum(aovs.alpha, 1.0)), index)
        if film.has_fire_offers:
            _offer(
                film,
                first + film.detail_offer + 1,
                widened(light.caustics - light.undispersed_caustics),
                index,
            )


@inlined
def _share_below(values: Float4, limit: float) -> float:
    """A firefly stays in its pixel, where the filter can judge it. A limit of 0 is none."""
    brightest = largest(narrowed(values))
    return limit / brightest if 0.0 < limit < brightest else 1.0


@inlined
def _limited(values: Float4, limit: float) -> Float4:
    share = _share_below(values, limit)
    return values * Float4(share, share, share, 1.0)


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


@inlined
def _fire_inflow(film: Film, own: int, other: int, given: float, taken: float, limit: float) -> Float4:
    """As `_inflow`, for the rows after these. Fire goes with the light that it colours."""
    ours, theirs, zero = (
        narrowed(film.usual_offers[own + 1]),
        narrowed(film.usual_offers[other + 1]),
        Vec3(0.0),
    )
    common = widened(maximum(minimum(ours, theirs), zero) + minimum(maximum(ours, theirs), zero))
    inflow = (film.offers[other + 1] * _share_below(film.offers[other], limit) - common) * taken
    return inflow - (film.offers[own + 1] * _share_below(film.offers[own], limit) - common) * given


@entry
def share_samples(scene: KernelScene, film: Film, index: int, start: int, stop: int) -> None:
    """Of iteration `index`. Its items are pixels."""
    camera, rows, detail_row = scene.camera, film.offer_rows, film.detail_offer
    for pixel in range(start, stop):
        if film.stopped_at[pixel]:
            continue
        row, column = pixel // camera.width, pixel % camera.width
        own, colour, fire, detail = pixel * rows, Vec3(0.0), Float4(0.0), Float4(0.0)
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
                if film.has_fire_offers:
                    fire += _fire_inflow(film, own, other, given, taken, limit)
                if detail_row:
                    detail += _inflow(film, own + detail_row, other + detail_row, given, taken, limit)
                    if film.has_fire_offers:
                        detail += _fire_inflow(
                            film, own + detail_row, other + detail_row, given, taken, limit
                        )
        if film.has_outliers and largest(abs(fire)) > 0.0:
            film.outliers[pixel * OUTLIER_ROWS + FIRE_ROW] += fire
        colour, weight = colour + narrowed(fire), 1.0 / to_float(index + 1)
        film.means[pixel] += Float4(colour.x, colour.y, colour.z, detail.w) * weight
        if scene.aov_rows == ALL_ROWS:
            film.aovs[pixel * ALL_ROWS + CAUSTICS_ROW] += widened(narrowed(detail)) * weight
