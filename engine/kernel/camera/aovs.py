"""The AOVs of an eye path: its light, the denoiser's guides, and the data passes.

render/aovs.py lists them for the host, with the rows of `Film.aovs` that `write_aovs` fills.
"""

from ...device import Float4, Float8, Record, Table, Vec3, aside, inlined, largest, minimum, single, to_float
from ..geometry.surface import Surface
from ..integrators.path import Path
from ..materials.optics import fresnel
from ..materials.records import Bsdf, BsdfSample, Lobe, LobeKind
from ..maths import dot, length, mean, widened
from ..rays import CAMERA_RAY, GLOSSY_RAY
from ..scene import KernelScene
from ..spectrum import to_rgb
from .records import Projection
from .tally import Tally, clear_tally

# The rows of `Film.aovs`. A film has none, the denoiser's guides alone, or all. The last lane of
# GUIDE_ROW is the sum of the squared errors of the eye paths' brightness.
ALBEDO_ROW, GUIDE_ROW, NORMAL_ROW, CAUSTICS_ROW, DATA_ROW = range(5)
GUIDE_ROWS, ALL_ROWS = 2, 5
# The GGX alpha from which a lobe hides what lies beyond it: it blurs over about 10°. A smoother one leaves a
# share of the guides to the surface that it shows.
HIDING_ALPHA = single(0.1)


class Aovs(Record):
    light: Tally
    albedo: Vec3  # these two are the guides: of what is seen through glass and in mirrors
    normal: Vec3
    first_normal: Vec3  # these three are of the first surface that is not transparent
    depth: float
    index: int
    alpha: float
    has_no_guides: bool  # mist or a faint reflection turned the path first. It would only put noise in them


@inlined
def start_aovs(aovs: Aovs) -> None:
    clear_tally(aovs.light)
    aovs.alpha, aovs.albedo = 1.0, Vec3(0.0)
    aovs.normal = aovs.first_normal = Vec3(0.0)
    aovs.has_no_guides = False
    aovs.depth, aovs.index = 1e10, 0


@inlined
def hidden_share(lobe: Lobe) -> float:
    """The share of the guides that a lobe gives itself. The rest come from where it sends the path."""
    return minimum(lobe.alpha / HIDING_ALPHA, 1.0)


@aside
def record_surface(scene: KernelScene, path: Path, surface: Surface, bsdf: Bsdf, aovs: Aovs) -> None:
    """Add a surface's part of the guides. If the camera sees it directly, take the data passes from it."""
    albedo, normal, is_clear = Float8(0.0), surface.shading, bsdf.count > 0
    weight = path.guide_share * minimum(mean(path.throughput), 1.0)
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        is_clear &= lobe.kind == LobeKind.CLEAR
        if lobe.alpha > 0.0:
            albedo, normal = albedo + lobe.colour * hidden_share(lobe), lobe.normal
            aovs.normal += normal * (hidden_share(lobe) * lobe.probability * weight)
    aovs.albedo += to_rgb(path.wavelengths, albedo * path.throughput) * path.guide_share
    if path.ray == CAMERA_RAY and not is_clear:
        aovs.first_normal, aovs.index = normal, surface.part.index
        camera, offset = scene.camera, surface.position - scene.camera.position
        aovs.depth = dot(offset, camera.axes.z) if camera.projection == Projection.FLAT else length(offset)


@inlined
def record_bounce(path: Path, bsdf: Bsdf, bsdf_sample: BsdfSample, aovs: Aovs) -> None:
    """A pixel's first path that takes a faint reflection by chance would only put noise in the guides."""
    lobe = bsdf.lobes[bsdf_sample.lobe]
    path.guide_share *= 1.0 - hidden_share(lobe)
    is_on_glass = lobe.kind == LobeKind.GLASS or bsdf.lobes[bsdf.count - 1].kind == LobeKind.CLEAR
    if path.is_sharp and lobe.alpha == 0.0 and is_on_glass and bsdf_sample.ray == GLOSSY_RAY:
        aovs.has_no_guides |= fresnel(dot(bsdf.to_eye, lobe.normal), lobe.eta) < 0.5


@aside
def write_aovs(
    scene: KernelScene, path: Path, aovs: Aovs, rows: Table[Float4], index: int, error: float
) -> Float4:
    """Add a sample to its pixel's rows. Its brightness differs by `error` from the mean of the earlier ones.

    Where there is no albedo, as on a lamp, the radiance stands in. Returns what the albedo's row gained.
    """
    first, share = path.pixel * scene.aov_rows, 1.0 / to_float(index + 1)
    albedo = aovs.albedo
    if not largest(albedo) > 0.0:
        albedo = to_rgb(path.wavelengths, minimum(aovs.light.undispersed, Float8(1.0)))
    rows[first + GUIDE_ROW] += Float4(0.0, 0.0, 0.0, error * error * (1.0 - share))  # Welford 1962
    counted = Float4(0.0)
    if not aovs.has_no_guides:  # these are sums, and the albedo's last lane counts them
        counted = widened(albedo) + Float4(0.0, 0.0, 0.0, 1.0)
        rows[first + ALBEDO_ROW] += counted
        rows[first + GUIDE_ROW] += widened(aovs.normal)
    if scene.aov_rows == ALL_ROWS:
        caustics = widened(aovs.light.caustics)
        rows[first + NORMAL_ROW] += (widened(aovs.first_normal) - rows[first + NORMAL_ROW]) * share
        rows[first + CAUSTICS_ROW] += (caustics - rows[first + CAUSTICS_ROW]) * share
        if index == 0:
            rows[first + DATA_ROW] = Float4(aovs.depth, to_float(aovs.index), 0.0, 0.0)
    return counted
