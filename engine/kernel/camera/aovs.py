"""What an eye path notes beside its light: the guides for denoising, and the passes."""

from ...device import Float4, Float8, Record, Table, Vec3, aside, inlined, minimum, to_float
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

GUIDE_ROWS, ALL_ROWS = 2, 5  # albedo and normal through glass; then first normal, caustics, depth and index


class Aovs(Record):
    albedo: Float8
    caustics: Float8
    normal: Vec3
    first_normal: Vec3
    depth: float
    index: int
    needs_guides: bool  # the guides are still to be found
    has_no_guides: bool  # mist or a faint reflection turned the path first. It would only put noise in them


@inlined
def start_aovs(scene: KernelScene, aovs: Aovs) -> None:
    aovs.albedo = aovs.caustics = Float8(0.0)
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
        if lobe.alpha > 0.02:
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
    lobe = bsdf.lobes[bsdf_sample.lobe]
    if bsdf_sample.ray == GLOSSY_RAY and (
        lobe.kind == LobeKind.GLASS or bsdf.lobes[bsdf.count - 1].kind == LobeKind.CLEAR
    ):
        aovs.has_no_guides = fresnel(dot(bsdf.to_eye, lobe.normal), lobe.eta) < 0.5
        aovs.needs_guides = not aovs.has_no_guides


@aside
def write_aovs(
    scene: KernelScene, path: Path, radiance: Float8, aovs: Aovs, rows: Table[Float4], pixel: int, index: int
) -> None:
    """Into a pixel's running means. What only glows is its own guide."""
    first, share = pixel * scene.aov_rows, 1.0 / to_float(index + 1)
    albedo = aovs.albedo if mean(aovs.albedo) > 0.0 else minimum(radiance, Float8(1.0))
    if not aovs.has_no_guides:  # these are sums, and the last lane counts them
        rows[first] += widened(to_rgb(path.wavelengths, albedo)) + Float4(0.0, 0.0, 0.0, 1.0)
        rows[first + 1] += widened(aovs.normal)
    if scene.aov_rows == ALL_ROWS:
        rows[first + 2] += (widened(aovs.first_normal) - rows[first + 2]) * share
        rows[first + 3] += (widened(to_rgb(path.wavelengths, aovs.caustics)) - rows[first + 3]) * share
        if index == 0:
            rows[first + 4] = Float4(aovs.depth, to_float(aovs.index), 0.0, 0.0)
