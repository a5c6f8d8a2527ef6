"""Sample sharing: a sample counts in every pixel whose filter covers it, and not only in its own.

Pixel p draws the point x with the density w(x - p), and its neighbour q could have drawn it with w(x - q).
By the balance heuristic, p hands q the share w(x - q) / Σ w of the sample. The light that p expects to hand
to q is that which it expects back, so the picture converges to the same one, with less variance.

Caustics are not shared: a merge's kernel is fitted to its own pixel, and would blur another. Nor is the
colour from dispersion, which the firefly filter judges where it fell.

An eye path leaves its sample in `Film.offers`. Once a pixel and its four neighbours all have one,
`share_samples` adds what the pixel gains to `Film.inflows`. So no two threads write to one place.
"""

from ...device import Float4, Vec3, entry, inlined, largest, maximum, minimum, to_float, to_int, total
from ..maths import narrowed, widened
from ..scene import KernelScene
from .lens import FILTER_STEPS
from .outliers import outlier_limit_at
from .records import Camera, Film

LEFT, RIGHT, BELOW, ABOVE = range(4)  # a side's opposite is its number XOR 1


@inlined
def _limited(rgb: Vec3, limit: float) -> Vec3:
    """A firefly stays in its pixel, where the filter can judge it. A limit of 0 is none."""
    return rgb * (limit / largest(rgb)) if 0.0 < limit < largest(rgb) else rgb


@inlined
def offer_sample(film: Film, pixel: int, u: Float4, rgb: Vec3, index: int) -> None:
    """`u` made its camera ray."""
    steps = to_int(u.x * to_float(FILTER_STEPS)) * FILTER_STEPS + to_int(u.y * to_float(FILTER_STEPS))
    film.offers[pixel] = Float4(rgb.x, rgb.y, rgb.z, to_float(steps))
    film.inflows[pixel] += Float4(0.0, 0.0, 0.0, (total(rgb) - film.inflows[pixel].w) / to_float(index + 1))


@inlined
def _share_of(camera: Camera, offer: Float4, side: int) -> float:
    """That goes to one neighbour. What diagonal neighbours could take is split up."""
    x, y = (
        camera.filter_shares[to_int(offer.w) // FILTER_STEPS],
        camera.filter_shares[to_int(offer.w) % FILTER_STEPS],
    )
    along, across = (x, y) if side < BELOW else (y, x)
    return (along.y if side & 1 else along.x) / (2.0 - across.z)


@inlined
def _usual_offer(film: Film, pixel: int) -> Vec3:
    """The mean brightness of a pixel's offers, in the colour of all its light."""
    colour = maximum(narrowed(film.means[pixel]), Vec3(1e-30))
    return colour / total(colour) * maximum(film.inflows[pixel].w, 0.0)


@entry
def share_samples(scene: KernelScene, film: Film, start: int, stop: int) -> None:
    """Its items are pixels.

    Two pixels hand each other equal shares only on average. The light that they have in common serves as a
    control variate for the difference, so an even picture stays exactly even.
    """
    camera = scene.camera
    for pixel in range(start, stop):
        if film.stopped_at[pixel]:
            continue
        row, column = pixel // camera.width, pixel % camera.width
        own, usual, inflow = film.offers[pixel], _usual_offer(film, pixel), Vec3(0.0)
        own_limit = outlier_limit_at(scene, column, row) if film.has_outliers else 0.0
        for side in range(4):
            step = 1 if side & 1 else -1
            x, y = (column + step, row) if side < BELOW else (column, row + step)
            if (
                not (0 <= x < camera.width and 0 <= y < camera.height)
                or film.stopped_at[y * camera.width + x]
            ):
                continue
            other, common = (
                film.offers[y * camera.width + x],
                minimum(usual, _usual_offer(film, y * camera.width + x)),
            )
            # Both take the lower of their limits, or they would not expect the same from each other.
            limit = minimum(own_limit, outlier_limit_at(scene, x, y)) if own_limit > 0.0 else 0.0
            common = _limited(common, limit)
            inflow += (_limited(narrowed(other), limit) - common) * _share_of(camera, other, side ^ 1)
            inflow -= (_limited(narrowed(own), limit) - common) * _share_of(camera, own, side)
        film.inflows[pixel] += widened(inflow)
