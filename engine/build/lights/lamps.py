"""Lamps in the kernels' units, which follow Cycles', and the light tree that selects among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...device import Array, Resident
from ...kernel.geometry.triangles import MAX_COORDINATE
from ...kernel.lights.records import Cluster, LampKind, Lamps
from ...kernel.lights.records import Lamp as KernelLamp
from ...kernel.maths import NONE
from ...kernel.rays import SHADOW_RAY
from ...scene.colour import emission_of
from ...scene.description import Area, Bulb, Lamp, Sun, World
from ...scene.expressions import expr, typical
from ...scene.values import WHITE, Colour, Warn
from ..geometry.bvh import bvh_over, is_leaf
from ..materials import TOO_LARGE
from ..programs import Programs
from ..spectra import Spectra
from ..transforms import lengths, unit
from .links import LinkBits, caustic_gain
from .mesh_lights import MeshLights

NARROWEST_SPREAD = np.radians(0.2)  # stands for a spread of zero, whose radiance would be infinite
WIDEST_BEAM = np.radians(80)  # the half angle beyond which clipping rays to a lamp's cone saves little
NARROWEST_SUN = 1e-4  # radians; a smaller disc is lost in a direction's rounding
SMALLEST_SHARE = 1e-5  # of its distance from the origin: a smaller bulb is a point


def _set_beam(row: Array, radius: float, half_angle: float) -> None:
    if half_angle < WIDEST_BEAM:
        row["beam_radius"] = 1.001 * radius / np.cos(half_angle)
        row["beam_slope"] = 1.001 * np.tan(half_angle)


def _bulb(lamp: Bulb, row: Array) -> tuple[Array, float]:
    """Fill a row. Returns how far the lamp reaches along each axis, and its area as seen."""
    radius = lamp.radius if lamp.radius > SMALLEST_SHARE * (lengths(lamp.transform[:3, 3]) + 1e-6) else 0.0
    seen = np.pi * radius**2 or 1.0
    row["kind"], row["size"], row["cone"] = LampKind.BULB, radius, 0.0
    row["colour"], row["is_soft"] = np.array(lamp.power) / (4 * np.pi * seen), lamp.is_soft
    if lamp.spot is not None:
        x, y, z = lamp.transform[:3, :3].T
        row["across"], row["along"] = (unit(axis) * lengths(z) / lengths(axis).clip(1e-9) for axis in (x, y))
        row["cone"] = versine = max(2 * np.sin(min(lamp.spot, np.pi) / 4) ** 2, 1e-12)
        stretch = 1 / min(lengths(row["across"]), lengths(row["along"]))
        _set_beam(row, radius, np.arctan(np.tan(min(lamp.spot, 3.0) / 2) * stretch))
        row["softness"] = 1 / (max(lamp.blend, 1e-6) * versine)
    return np.full(3, radius), seen


def _area(lamp: Area, row: Array) -> tuple[Array, float]:
    smallest = SMALLEST_SHARE * (lengths(lamp.transform[:3, 3]) + 1e-3)
    across, along = (
        unit(axis) * max(lengths(axis) * side / 2, smallest)
        for axis, side in zip(lamp.transform[:3, :2].T, lamp.size, strict=True)
    )
    normal = np.cross(along, across)
    area = float(lengths(normal)) * (np.pi if lamp.is_round else 4)
    row["kind"] = LampKind.ELLIPSE if lamp.is_round else LampKind.RECTANGLE
    row["axis"] = unit(normal) * (-1 if normal @ lamp.transform[:3, 2] > 0 else 1)
    row["across"], row["along"], row["size"] = across, along, area
    row["colour"] = np.array(lamp.power) / (np.pi * area)
    half = max(lamp.spread, NARROWEST_SPREAD) / 2
    if half < np.pi / 2 - 1e-4:
        row["cone"], row["softness"] = np.tan(half), 1 / (np.tan(half) - half)
        _set_beam(row, float(max(lengths(across + along), lengths(across - along))), half)
    return abs(across) + abs(along), area


def _sun(lamp: Sun, row: Array) -> tuple[Array, float]:
    half = min(lamp.angle, np.pi) / 2 if lamp.angle > NARROWEST_SUN else 0.0
    seen = np.pi * np.sin(half) ** 2 or 1.0
    row["kind"], row["size"] = LampKind.SUN, 2 * np.sin(half / 2) ** 2
    row["colour"] = np.array(lamp.power) / seen
    return np.zeros(3), seen


CONVERTERS = {Bulb: _bulb, Area: _area, Sun: _sun}
SIZES = "radius", "spot", "blend", "size", "spread", "angle"  # their lengths and angles


def _is_usable(lamp: Lamp, warn: Warn) -> bool:
    is_placed = (abs(lamp.transform) <= MAX_COORDINATE).all() and (abs(np.array(lamp.power)) < 1e20).all()
    sizes = [value for name, value in vars(lamp).items() if name in SIZES and value is not None]
    is_placed &= all(0 <= size <= MAX_COORDINATE for size in np.hstack([0.0, *sizes]))
    has_axes = isinstance(lamp, Bulb) and lamp.spot is None
    if is_placed and not has_axes:
        x, y, z = lamp.transform[:3, :3].T
        has_axes = bool(lengths(np.cross(x, y) if isinstance(lamp, Area) else z) > 0)
    if not (is_placed and has_axes):
        warn(
            f'Lamp "{lamp.name}" was left out: its scale is zero, or its place, size or power is out of range'
        )
    return bool(is_placed and has_axes and any(lamp.power) and not expr(lamp.tint).equals(0))


def _tint(row: Array, tint: Colour, owner: str, programs: Programs, warn: Warn) -> Array:
    """Apply a tint to a row's colour, or give the row its program. Returns the row's colour."""
    row["program"] = NONE if expr(tint).is_constant else programs.add([expr(tint)])
    if row["program"] == NONE:
        if not expr(tint).is_constant:
            warn(f"{owner} {TOO_LARGE}")
        row["colour"] *= typical(tint)
    return np.asarray(row["colour"])


def _convert(
    lamps: list[Lamp], spectra: Spectra, programs: Programs, bits: LinkBits, warn: Warn
) -> tuple[Array, Array, Array]:
    """Their table, their boxes and their intensities."""
    table, boxes, seen = KernelLamp.zeros(len(lamps)), np.zeros((len(lamps), 2, 3)), np.zeros(len(lamps))
    for index, (lamp, row) in enumerate(zip(lamps, table, strict=True)):
        position = lamp.transform[:3, 3]
        row["position"], row["axis"] = position, -unit(lamp.transform[:3, 2])
        row["visible"], row["casts_shadow"] = lamp.visibility, lamp.casts_shadow
        row["light_link"], row["shadow_ray"] = bits.of_emitter(lamp.links)
        row["caustic_gain"] = caustic_gain(lamp.caustic_strength)
        row["is_never_hit"], row["group"] = not lamp.is_reflected, bits.group(lamp.light_group)
        row["spectrum"] = spectra.number(emission_of, lamp.spectrum) if lamp.spectrum else 1
        reach, seen[index] = CONVERTERS[type(lamp)](lamp, row)  # type: ignore[operator]
        seen[index] *= abs(_tint(row, lamp.tint, f'Lamp "{lamp.name}"', programs, warn)).mean()
        reach = reach * 1.0001 + 1e-6 * abs(position)
        boxes[index] = position - reach, position + reach
    return table, boxes, seen


def _clusters(nodes: Array, lamps: Array, intensities: Array) -> Array:
    """Sum intensities up the tree, and note each lamp's and node's place in its parent."""
    clusters, children = Cluster.zeros(len(nodes)), nodes["children"].ravel()
    leaves, branches = np.flatnonzero(is_leaf(children)), np.flatnonzero(children > 0)
    lamps["slot"][~children[leaves]] = leaves
    clusters["slot"][0], clusters["slot"][children[branches]] = NONE, branches
    sums = np.zeros(len(children))
    sums[leaves] = intensities[~children[leaves]] / intensities.max(initial=1e-30)
    for branch in branches[::-1]:  # a child always comes after its parent
        sums[branch] = sums[8 * children[branch] : 8 * children[branch] + 8].sum()
    clusters["intensity"] = sums.reshape(-1, 8)
    return clusters


def weigh_lamps(lamps: Resident, intensities: Array) -> None:
    """Set the probabilities with which they are selected."""
    table, local = lamps["lamps"], lamps["local"]
    table["probability"][local:] = intensities[local:] / intensities[local:].sum()
    lamps.update(clusters=_clusters(lamps["nodes"], table, intensities[:local]))


def build_lamps(
    lamps: Sequence[Lamp],
    mesh_lights: MeshLights,
    world: World,
    spectra: Spectra,
    programs: Programs,
    bits: LinkBits,
    warn: Warn,
) -> tuple[Resident, Array, list[str], dict[int, Array]]:
    """Glowing meshes come first, as their parts have numbered them; then local lamps; then suns and the sky.

    Also returns their intensities before their programs, but for the sky's; and the names of those that are
    not meshes; and the keys of those that move, by their numbers. `weigh_lamps` must follow.
    """
    usable = sorted(
        (lamp for lamp in lamps if _is_usable(lamp, warn)), key=lambda lamp: isinstance(lamp, Sun)
    )
    own, boxes, intensities = _convert(usable, spectra, programs, bits, warn)
    keys = {}
    for index, lamp in enumerate(usable):
        poses = [
            replace(lamp, transform=key, tint=WHITE) for key in (() if lamp.motion is None else lamp.motion)
        ]
        if len(poses) > 1 and all(_is_usable(pose, warn) for pose in poses):
            keys[len(mesh_lights.lamps) + index], swept, _ = _convert(poses, spectra, programs, bits, warn)
            boxes[index] = swept[:, 0].min(0), swept[:, 1].max(0)
    is_sun, sky = own["kind"] == LampKind.SUN, KernelLamp.zeros(1)
    sky["kind"] = LampKind.SKY
    sky["colour"] = 1
    sky["spectrum"] = 1
    sky["casts_shadow"], sky["shadow_ray"] = True, SHADOW_RAY
    sky["visible"], sky["group"] = world.visibility, bits.group(world.light_group)
    _tint(sky[0], world.colour, "The world", programs, warn)
    is_textured = sky["program"] != NONE
    table = np.concatenate([mesh_lights.lamps, own, sky[is_textured]], dtype=own.dtype)
    nodes = bvh_over(np.concatenate([mesh_lights.boxes, boxes[~is_sun]]))
    lamp_table = Resident(
        Lamps,
        lamps=table,
        local=len(mesh_lights.lamps) + (~is_sun).sum(),
        count=len(table),
        nodes=nodes,
        faces=mesh_lights.faces,
        cdf=mesh_lights.cdf,
        visible=np.bitwise_or.reduce(own["visible"][~is_sun & (own["size"] > 0)], initial=0),
        sky=sky["colour"] * ~is_textured,
        sky_visible=world.visibility,
        sky_group=sky["group"],
    )
    names = [f'Lamp "{lamp.name}"' for lamp in usable]
    return lamp_table, np.concatenate([mesh_lights.intensities, intensities]), names, keys
