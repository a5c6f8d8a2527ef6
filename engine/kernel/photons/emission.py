"""Guided emission: where a light path starts, from which lamp, and with what pdf.

A light path starts at its first vertex on a caster, and samples its lamp from there, as next-event
estimation would. So every kind of lamp works alike, and no path misses a small glass in a large scene.
render/photons/guide.py learns the distribution.
"""

from ...device import Float4, fma, kernel, minimum, to_float, to_int
from ..geometry.records import Geometry
from ..geometry.surface import Location, Surface, coordinates_of, surface_at_uv
from ..lights.records import Lamp
from ..maths import ALMOST_ONE, NONE, clamp, sample_cdf
from .records import EmissionGuide, Patch


@kernel
def leaf_at(guide: EmissionGuide, location: Location) -> int:
    """Descend the patch tree to the leaf that holds a location, which must be on a caster."""
    patch, u, v = guide.patches[location.patch], -1.0, -1.0
    while patch.child >= 0:
        second = guide.patches[patch.child + 1]
        if patch.faces > 1:
            is_second = location.face >= guide.faces[second.first_face]
        else:
            u, v = coordinates_of(location) if u < 0.0 else (u, v)
            is_second = u >= second.uv_box.x if second.uv_box.x > patch.uv_box.x else v >= second.uv_box.y
        patch = second if is_second else guide.patches[patch.child]
    return ~patch.child


@kernel
def emission_pdf(guide: EmissionGuide, lamp: Lamp, location: Location) -> float:
    """The pdf, per area in the world, that a light path starts at this location and takes this lamp."""
    if location.patch == NONE or lamp.guide_group == NONE:
        return 0.0
    return guide.pdfs_area[lamp.guide_group * guide.leaf_count + leaf_at(guide, location)] / location.stretch


@kernel
def _pick_face(guide: EmissionGuide, patch: Patch, u: float) -> tuple[int, float]:
    """A face of the patch, by area; and `u` rescaled for reuse. The CDF starts again at each root."""
    if patch.faces < 2:
        return guide.faces[patch.first_face] if patch.faces else NONE, u
    first, shares = patch.first_face, guide.face_cdf
    start = shares[first - 1] if first and shares[first - 1] < 1.0 else 0.0
    share = fma(shares[first + patch.faces - 1] - start, u, start)
    index, within = sample_cdf(shares, first, patch.faces, share)
    return guide.faces[index], within if index > first else clamp(
        (share - start) / (shares[first] - start), 0.0, 1.0
    )


@kernel
def sample_start(
    guide: EmissionGuide, geometry: Geometry, u: Float4, more: Float4, surface: Surface
) -> tuple[int, int]:
    """Fill `surface` with a point on a caster, from `u.x` and `u.y`. Returns its bin and its lamp."""
    guide_bin = guide.lookup[to_int(u.x * to_float(guide.lookup_size))]
    while guide.cdf[guide_bin] <= u.x:
        guide_bin += 1
    start = guide.cdf[guide_bin - 1] if guide_bin else 0.0
    offset = fma(5.9604645e-8, more.x, u.x - start)  # with the digits that u.x lacks
    within = minimum(offset / (guide.cdf[guide_bin] - start), ALMOST_ONE)
    guide_group = guide_bin // guide.leaf_count
    patch = guide.patches[guide.leaves[guide_bin - guide_group * guide.leaf_count]]
    face, within = _pick_face(guide, patch, within)
    uv_box = patch.uv_box
    surface_at_uv(
        geometry, patch.instance, face, fma(uv_box.z, within, uv_box.x), fma(uv_box.w, u.y, uv_box.y), surface
    )
    first, stop = guide.group_starts[guide_group], guide.group_starts[guide_group + 1]
    return guide_bin, guide.lamps[min(first + to_int(more.y * to_float(stop - first)), stop - 1)]
