"""Sample sharing: a sample counts in every pixel whose filter covers it, and not only in its own.

Pixel p draws the point x with the density w(x - p), and its neighbour q could have drawn it with w(x - q).
By the balance heuristic, p hands q the share w(x - q) / Σ w of the sample. The light that p expects to hand
to q is that which it expects back, so the picture converges to the same one, with less variance.

Caustics are not shared: a merge's kernel is fitted to its own pixel, and would blur another. Nor is the
colour from dispersion, which the firefly filter judges where it fell.

An eye path leaves its sample in `Film.offers`. Once a pixel and its four neighbours all have one,
`share_samples` adds what the pixel gains to its mean. So no two threads write to one place.
"""

from ...device import Float4, Vec3, entry, inlined, largest, maximum, minimum, to_float, to_int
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
    film.usual_offers[pixel] += (widened(rgb) - film.usual_offers[pixel]) / to_float(index + 1)
    film.offers[pixel] = Float4(rgb.x, rgb.y, rgb.z, to_float(steps))


@inlined
def _share_of(camera: Camera, offer: Float4, side: int) -> float:
    """That goes to one neighbour. What diagonal neighbours could take is split up."""
    x, y = (
        camera.filter_shares[to_int(offer.w) // FILTER_STEPS],
        camera.filter_shares[to_int(offer.w) % FILTER_STEPS],
    )
    along, across = (x, y) if side < BELOW else (y, x)
    return (along.y if side & 1 else along.x) / (2.0 - across.z)


@entry
def share_samples(scene: KernelScene, film: Film, index: int, start: int, stop: int) -> None:
    """Of iteration `index`. Its items are pixels.

    Two pixels hand each other equal shares only on average. The light that they have in common serves as a
    control variate for the difference, so an even picture stays exactly even.
    """
    camera = scene.camera
    for pixel in range(start, stop):
        if film.stopped_at[pixel]:
            continue
        row, column = pixel // camera.width, pixel % camera.width
        own, inflow = film.offers[pixel], Vec3(0.0)
        own_limit = outlier_limit_at(scene, column, row) if film.has_outliers else 0.0
        for side in range(4):
            step = 1 if side & 1 else -1
            x, y = (column + step, row) if side < BELOW else (column, row + step)
            beside = y * camera.width + x
            if not (0 <= x < camera.width and 0 <= y < camera.height) or film.stopped_at[beside]:
                continue
            # Both take the lower of their limits, or they would not expect the same from each other.
            limit = minimum(own_limit, outlier_limit_at(scene, x, y)) if own_limit > 0.0 else 0.0
            common = narrowed(minimum(film.usual_offers[pixel], film.usual_offers[beside]))
            other, common = film.offers[beside], _limited(maximum(common, Vec3(0.0)), limit)
            inflow += (_limited(narrowed(other), limit) - common) * _share_of(camera, other, side ^ 1)
            inflow -= (_limited(narrowed(own), limit) - common) * _share_of(camera, own, side)
        film.means[pixel] += widened(inflow) / to_float(index + 1)
