"""Supersampled denoising: the denoiser works on four subpixels of each pixel, before the pixel filter.

Within one pixel of glass or of a gem lie a facet's edge, a glint and a dark gap. A denoiser that sees only
their mean cannot tell that detail from noise, and keeps both. Given them apart it removes more, and the pixel
filter then averages what it leaves. kernel/camera/subpixels.py sums the samples.
"""

import numpy as np

from ..build.camera import FILTER_DEVIATION, blackman_harris
from ..device import Array
from ..kernel.camera.subpixels import SUB_ALBEDO, SUB_COLOUR, SUB_FIRE, SUB_FIREFLY, SUB_NORMAL, SUBPIXELS
from ..scene.description import Camera, Settings
from .outliers import Doubts

# Subpixels take about a kilobyte a pixel, with the denoiser's pictures. This admits 2048 × 1080.
MOST_PIXELS = 2_250_000
# A narrower filter blurs less than the box of a pixel, which is the least that its four subpixels can.
NARROWEST_FILTER = 1.1
SUBPIXEL_VARIANCE = 1 / 48  # of a box half a pixel wide
# A subpixel's channels in the layer "subpixels".
COLOUR, ALBEDO, GUIDE, FIREFLIES, FIRE = np.s_[:4, 4:7, 7:10, 10:13, 13:16]
SUBPIXEL_CHANNELS = SUBPIXELS * FIRE.stop


def has_subpixels(camera: Camera, settings: Settings) -> bool:
    width, height = camera.region[2:]
    is_wanted = settings.is_supersampled and settings.has_guides
    return is_wanted and width * height <= MOST_PIXELS and (settings.filter_width or 0) >= NARROWEST_FILTER


def subpixel_layer(sums: Array, means: Array, splats: Array, splat_fireflies: Array | float) -> Array:
    """From the film's sums and its splats' light. A subpixel that has no sample takes its pixel's mean."""
    counts = sums[..., SUB_NORMAL, 3:]
    per_sample, per_guide = (1 / np.maximum(each, 1) for each in (counts, sums[..., SUB_ALBEDO, 3:]))
    layer = np.empty((*sums.shape[:3], FIRE.stop), "f4")
    layer[..., COLOUR] = np.where(counts, sums[..., SUB_COLOUR, :] * per_sample, means[:, :, None])
    layer[..., :3] += SUBPIXELS * splats
    for channels, row, share in (
        (ALBEDO, SUB_ALBEDO, per_guide),
        (GUIDE, SUB_NORMAL, per_guide),
        (FIREFLIES, SUB_FIREFLY, per_sample),
        (FIRE, SUB_FIRE, per_sample),
    ):
        layer[..., channels] = sums[..., row, :3] * share
    layer[..., FIREFLIES] += SUBPIXELS * splat_fireflies
    return layer.reshape(*layer.shape[:2], -1)


def unpacked(values: Array) -> Array:
    """[row, column, subpixel] as a picture of twice the width and height."""
    height, width = values.shape[:2]
    return values.reshape(height, width, 2, 2, -1).swapaxes(1, 2).reshape(2 * height, 2 * width, -1)


def packed(fine: Array) -> Array:
    """The inverse of `unpacked`."""
    height, width = len(fine) // 2, fine.shape[1] // 2
    return fine.reshape(height, 2, width, 2, -1).swapaxes(1, 2).reshape(height, width, SUBPIXELS, -1)


def fine_layers(layer: Array, caustics: Array | None, doubts: Doubts | None) -> dict[str, Array]:
    """The denoiser's three inputs; and "subpixel_caustics", which take the clipping of that colour."""
    layer = layer.reshape(*layer.shape[:2], SUBPIXELS, -1)
    colour = layer[..., COLOUR]
    colour = doubts.removed_from(colour, layer[..., FIREFLIES], layer[..., FIRE]) if doubts else colour.copy()
    result = {}
    if caustics is not None:
        result["subpixel_caustics"] = caustics - colour[..., :3].clip(max=0).reshape(caustics.shape)
    return result | {
        "fine_colour": unpacked(colour.clip(0, out=colour)),
        "fine_albedo": unpacked(layer[..., ALBEDO].clip(0, 1)),
        "fine_guide": unpacked(layer[..., GUIDE]),
    }


def filtered(fine: Array, filter_width: float) -> Array:
    """The pixels of a picture of subpixels. The window is narrowed by the blur that a subpixel has itself."""
    reach = np.sqrt(filter_width**2 - SUBPIXEL_VARIANCE / FILTER_DEVIATION**2)
    margin = int(2 * reach - 0.5)
    weights = blackman_harris((np.arange(-margin, margin + 2) - 0.5) / (2 * reach))
    for _ in range(2):
        padded = np.pad(fine, ((margin, margin), (0, 0), (0, 0)), "edge")
        pixels = np.zeros_like(fine[::2])
        for shift, weight in enumerate((weights / weights.sum()).astype("f4")):
            pixels += weight * padded[shift : shift + len(fine) : 2]
        fine = pixels.swapaxes(0, 1)
    return np.ascontiguousarray(fine)
