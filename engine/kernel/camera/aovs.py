"""The AOVs of an eye path: its light, the denoiser's guides, and the data passes.

render/aovs.py lists them for the host, with the rows of `Film.aovs` that `write_aovs` fills.
"""

from ...device import Float4, Float8, Record, Table, Vec3, aside, inlined, minimum, single, to_float
from ..geometry.surface import Surface
from ..integrators.path import Path
from ..materials.bsdf import Bsdf, BsdfSample
from ..materials.optics import fresnel
from ..materials.records import LobeKind
from ..maths import dot, mean
from ..rays import CAMERA_RAY, GLOSSY_RAY
from ..scene import KernelScene
from ..spectrum import to_rgb
from ..textures.inputs import widened
from .tally import Tally, clear_tally

# The rows of `Film.aovs`. A film has none, the denoiser's guides alone, or all.
ALBEDO_ROW, GUIDE_ROW, NORMAL_ROW, CAUSTICS_ROW, DATA_ROW = range(5)
GUIDE_ROWS, ALL_ROWS = 2, 5
SHARPEST_GUIDE = single(
    0.02
)  # GGX alpha. A smoother lobe shows an image, whose own surface is the better guide


class Aovs(Record):
    light: Tally
    alpha: float
    albedo: Float8  # these two are the guides: of what is seen through glass and in mirrors
    normal: Vec3
    first_normal: Vec3  # these three are of the first surface that is not transparent
    depth: float
    index: int
    needs_guides: bool  # the guides are still to be found
    has_no_guides: bool  # mist or a faint reflection turned the path first. It would only put noise in them


@inlined
def start_aovs(scene: KernelScene, aovs: Aovs) -> None:
    clear_tally(aovs.light)
    aovs.alpha, aovs.albedo = 1.0, Float8(0.0)
    aovs.normal = aovs.first_normal = Vec3(0.0)
    aovs.has_no_guides = False
    aovs.depth, aovs.index, aovs.needs_guides = 1e10, 0, scene.aov_rows > 0


@aside
def record_surface(scene: KernelScene, path: Path, surface: Surface, bsdf: Bsdf, aovs: Aovs) -> None:
    """The guides come from the first surface that does not show a sharp image of another."""
    albedo, normal, is_clear = Float8(0.0), surface.shading, bsdf.count > 0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        is_clear &= lobe.kind == LobeKind.CLEAR
        if lobe.alpha > SHARPEST_GUIDE:
            albedo, normal = albedo + lobe.colour, lobe.normal
    if path.ray == CAMERA_RAY and not is_clear:
        aovs.first_normal, aovs.index = normal, surface.part.index
        aovs.depth = dot(surface.position - scene.camera.position, scene.camera.axes.z)
    if mean(albedo) > 0.0 or bsdf.count == 0:
        aovs.albedo, aovs.normal, aovs.needs_guides = (
            albedo * path.throughput / path.branch_share,
            normal,
            False,
        )


@inlined
def record_bounce(bsdf: Bsdf, bsdf_sample: BsdfSample, aovs: Aovs) -> None:
    """A path that takes a faint reflection of glass would only put noise in the guides, so it gives none."""
    lobe = bsdf.lobes[bsdf_sample.lobe]
    if bsdf_sample.ray == GLOSSY_RAY and (
        lobe.kind == LobeKind.GLASS or bsdf.lobes[bsdf.count - 1].kind == LobeKind.CLEAR
    ):
        aovs.has_no_guides = fresnel(dot(bsdf.to_eye, lobe.normal), lobe.eta) < 0.5
        aovs.needs_guides = not aovs.has_no_guides


@aside
def write_aovs(scene: KernelScene, path: Path, aovs: Aovs, rows: Table[Float4], index: int) -> None:
    """Add a sample to its pixel's rows. Where there is no albedo, as on a lamp, the radiance stands in."""
    first, share = path.pixel * scene.aov_rows, 1.0 / to_float(index + 1)
    albedo = aovs.albedo if mean(aovs.albedo) > 0.0 else minimum(aovs.light.radiance, Float8(1.0))
    if not aovs.has_no_guides:  # these are sums, and the last lane counts them
        rows[first + ALBEDO_ROW] += widened(to_rgb(path.wavelengths, albedo)) + Float4(0.0, 0.0, 0.0, 1.0)
        rows[first + GUIDE_ROW] += widened(aovs.normal)
    if scene.aov_rows == ALL_ROWS:
        caustics = widened(to_rgb(path.wavelengths, aovs.light.caustics))
        rows[first + NORMAL_ROW] += (widened(aovs.first_normal) - rows[first + NORMAL_ROW]) * share
        rows[first + CAUSTICS_ROW] += (caustics - rows[first + CAUSTICS_ROW]) * share
        if index == 0:
            rows[first + DATA_ROW] = Float4(aovs.depth, to_float(aovs.index), 0.0, 0.0)
