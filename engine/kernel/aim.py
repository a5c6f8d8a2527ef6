"""Picks the point on a caster, and the lamp, at which a light path starts; and gives the density.

A light path begins at its first bounce and samples its lamp from there, as a shadow ray would. So
every kind of lamp works alike, and no path misses a small glass in a large scene.
"""

from ..device import Float4, fma, kernel, minimum, to_float, to_int
from .layout import NONE, Aim, Cell, Geometry, Lamp
from .maths import ALMOST_ONE, clamp, pick_from
from .surface import Spot, Surface, coordinates_of, locate_at


@kernel
def leaf_at(aim: Aim, spot: Spot) -> int:
    """The spot must be on a caster."""
    cell, u, v = aim.cells[spot.cell], -1.0, -1.0
    while cell.child >= 0:
        second = aim.cells[cell.child + 1]
        if cell.faces > 1:
            is_second = spot.face >= aim.faces[second.first_face]
        else:
            u, v = coordinates_of(spot) if u < 0.0 else (u, v)
            is_second = u >= second.window.x if second.window.x > cell.window.x else v >= second.window.y
        cell = second if is_second else aim.cells[cell.child]
    return ~cell.child


@kernel
def aimed_density(aim: Aim, lamp: Lamp, spot: Spot) -> float:
    """The chance, per area, that a light path from this lamp starts at the spot."""
    if spot.cell == NONE or lamp.channel == NONE:
        return 0.0
    return aim.densities[lamp.channel * aim.leaf_count + leaf_at(aim, spot)] / spot.stretch


@kernel
def _pick_face(aim: Aim, cell: Cell, u: float) -> tuple[int, float]:
    """A face by its area, and `u` stretched over it. Shares start again at each root."""
    if cell.faces < 2:
        return aim.faces[cell.first_face] if cell.faces else NONE, u
    first, shares = cell.first_face, aim.face_shares
    start = shares[first - 1] if first and shares[first - 1] < 1.0 else 0.0
    share = fma(shares[first + cell.faces - 1] - start, u, start)
    index, within = pick_from(shares, first, cell.faces, share)
    return aim.faces[index], within if index > first else clamp(
        (share - start) / (shares[first] - start), 0.0, 1.0
    )


@kernel
def pick_start(aim: Aim, geometry: Geometry, u: Float4, more: Float4, surface: Surface) -> tuple[int, int]:
    """Locate a point from `u.x` and `u.y`. Returns its entry and its lamp."""
    entry = aim.guide[to_int(u.x * to_float(aim.guide_size))]
    while aim.cumulative[entry] <= u.x:
        entry += 1
    start = aim.cumulative[entry - 1] if entry else 0.0
    offset = fma(5.9604645e-8, more.x, u.x - start)  # with the digits that u.x lacks
    within = minimum(offset / (aim.cumulative[entry] - start), ALMOST_ONE)
    channel = entry // aim.leaf_count
    cell = aim.cells[aim.leaves[entry - channel * aim.leaf_count]]
    face, within = _pick_face(aim, cell, within)
    window = cell.window
    locate_at(
        geometry, cell.instance, face, fma(window.z, within, window.x), fma(window.w, u.y, window.y), surface
    )
    first, stop = aim.channels[channel], aim.channels[channel + 1]
    return entry, aim.lamps[min(first + to_int(more.y * to_float(stop - first)), stop - 1)]
