"""What an eye path notes beside its light: the guides for denoising, and the passes."""

from ..device import Float4, Float8, Record, Table, Vec3, aside, inlined, minimum, to_float
from .bsdf import Bounce, Bsdf
from .inputs import widened
from .layout import CAMERA_RAY, GLOSSY_RAY, LobeKind, Stage
from .maths import dot, mean
from .optics import fresnel
from .path import Path
from .spectrum import to_rgb
from .surface import Surface

GUIDE_ROWS, PASS_ROWS = 2, 5  # albedo and normal through glass; then first normal, caustics, depth and index


class Notes(Record):
    albedo: Float8
    caustics: Float8
    normal: Vec3
    first_normal: Vec3
    depth: float
    index: int
    is_open: bool  # the guides are still to be found
    is_lost: bool  # mist or a faint reflection turned the path first. It would only put noise in them


@inlined
def start_notes(stage: Stage, notes: Notes) -> None:
    notes.albedo = notes.caustics = Float8(0.0)
    notes.normal = notes.first_normal = Vec3(0.0)
    notes.is_lost = False
    notes.depth, notes.index, notes.is_open = 1e10, 0, stage.note_rows > 0


@aside
def note_surface(stage: Stage, path: Path, surface: Surface, bsdf: Bsdf, notes: Notes) -> None:
    """The guides come from the first surface that does not show a sharp image of another."""
    albedo, normal, is_clear = Float8(0.0), surface.shading, bsdf.count > 0
    for index in range(bsdf.count):
        lobe = bsdf.lobes[index]
        is_clear &= lobe.kind == LobeKind.CLEAR
        if lobe.alpha > 0.02:
            albedo, normal = albedo + lobe.colour, lobe.normal
    if path.ray == CAMERA_RAY and not is_clear:
        notes.first_normal, notes.index = normal, surface.part.index
        notes.depth = dot(surface.position - stage.camera.position, stage.camera.axes.z)
    if mean(albedo) > 0.0 or bsdf.count == 0:
        notes.albedo, notes.normal, notes.is_open = albedo * path.weight / path.chain.share, normal, False


@inlined
def note_bounce(bsdf: Bsdf, bounce: Bounce, notes: Notes) -> None:
    lobe = bsdf.lobes[bounce.lobe]
    if bounce.ray == GLOSSY_RAY and (
        lobe.kind == LobeKind.GLASS or bsdf.lobes[bsdf.count - 1].kind == LobeKind.CLEAR
    ):
        notes.is_lost = fresnel(dot(bsdf.to_eye, lobe.normal), lobe.eta) < 0.5
        notes.is_open = not notes.is_lost


@aside
def file_notes(
    stage: Stage, path: Path, radiance: Float8, notes: Notes, rows: Table[Float4], pixel: int, index: int
) -> None:
    """Into a pixel's running means. What only glows is its own guide."""
    first, share = pixel * stage.note_rows, 1.0 / to_float(index + 1)
    albedo = notes.albedo if mean(notes.albedo) > 0.0 else minimum(radiance, Float8(1.0))
    if not notes.is_lost:  # these are sums, and the last lane counts them
        rows[first] += widened(to_rgb(path.colours, albedo)) + Float4(0.0, 0.0, 0.0, 1.0)
        rows[first + 1] += widened(notes.normal)
    if stage.note_rows == PASS_ROWS:
        rows[first + 2] += (widened(notes.first_normal) - rows[first + 2]) * share
        rows[first + 3] += (widened(to_rgb(path.colours, notes.caustics)) - rows[first + 3]) * share
        if index == 0:
            rows[first + 4] = Float4(notes.depth, to_float(notes.index), 0.0, 0.0)
