"""Sample sharing: a sample counts in every pixel whose filter covers it, and not only in its own.

Pixel p draws the point x with the density w(x - p), and its neighbour q could have drawn it with w(x - q).
By the balance heuristic, p hands q the share w(x - q) / Σ w of the sample. The light that p expects to hand
to q is that which it expects back, so the picture converges to the same one, with less variance.

Caustics are not shared: a merge's kernel is fitted to its own pixel, and would blur another. Nor is the
colour from dispersion, which the firefly filter judges where it fell.

A pixel only sums what it hands to each of its four neighbours, so no two threads write to one place.
render/sharing.py settles the accounts when the film is read.
"""

from ...device import Float4, Vec3, inlined, largest, minimum, to_float, to_int
from ..scene import KernelScene
from .lens import FILTER_STEPS
from .outliers import outlier_limit_at
from .records import Camera, Film

LEFT, RIGHT, BELOW, ABOVE = range(4)


@inlined
def _neighbour_shares(camera: Camera, u: Float4) -> Float4:
    """For the sample that `camera_ray` makes of `u`. What diagonal neighbours could take is split up."""
    x = camera.filter_shares[to_int(u.x * to_float(FILTER_STEPS))]
    y = camera.filter_shares[to_int(u.y * to_float(FILTER_STEPS))]
    return Float4(x.x, x.y, y.x, y.y) / (2.0 - Float4(y.z, y.z, x.z, x.z))


@inlined
def _limits(scene: KernelScene, column: int, row: int) -> Float4:
    """The most radiance to share with each side; 0 for no limit.

    A firefly stays in its pixel, where the filter can judge it. Both pixels of a pair take the lower of
    their limits, or they would not expect the same from each other.
    """
    around = Float4(
        outlier_limit_at(scene, max(column - 1, 0), row),
        outlier_limit_at(scene, min(column + 1, scene.camera.width - 1), row),
        outlier_limit_at(scene, column, max(row - 1, 0)),
        outlier_limit_at(scene, column, min(row + 1, scene.camera.height - 1)),
    )
    return minimum(around, Float4(outlier_limit_at(scene, column, row)))


@inlined
def share_sample(scene: KernelScene, film: Film, column: int, row: int, u: Float4, rgb: Vec3) -> None:
    shares, pixel = _neighbour_shares(scene.camera, u), row * scene.camera.width + column
    limits = _limits(scene, column, row) if film.has_outliers else Float4(0.0)
    for side in range(4):
        value = rgb * (limits[side] / largest(rgb)) if 0.0 < limits[side] < largest(rgb) else rgb
        film.flows[4 * pixel + side] += Float4(value.x, value.y, value.z, 1.0) * shares[side]
