"""Every shell of every instance as a body in the world, and which of them are hollows in others."""

import math
from dataclasses import replace

import numpy as np

from ...device import Array, Resident, Workers
from ...kernel.maths import FAR, NONE
from ...kernel.media.records import Body, Volumes
from ...kernel.media.stack import MAX_NESTING, list_bodies_at
from ...scene.description import World
from ...scene.materials import AIR, Field, Medium
from ...scene.values import Warn
from ..geometry.instances import Built
from ..geometry.pieces import CAP, SHELL
from ..geometry.placements import Placement
from ..geometry.tables import Blocks
from ..materials import Materials
from ..programs import Programs
from ..spectra import Spectra
from ..transforms import determinants, may_touch, moved_boxes, moved_points
from .sheets import as_pane, find_panes
from .table import Media, within_limits

MOST_COMPARED = (
    512  # mists whose boxes are compared pair by pair. With more, none is taken to overlap another
)
EVENED = "so the texture of its volume was replaced by its mean"
FACTS = np.dtype(
    [
        ("owner", "i4"),
        ("copy", "i4"),
        ("air", "i4"),
        ("is_inverted", "?"),
        ("is_open", "?"),  # a sheet or an inset, which may be a pane
        ("centre", "f4", 3),
        ("corner", "f4", 3),
    ]
)


def _swept_boxes(placement: Placement) -> Array:
    """By transform and shell: those that hold it for as long as the shutter is open."""
    own, offsets, keys = placement.piece.shells["box"], placement.piece.motion, placement.item.motion
    if offsets is not None:
        own = own + np.array([offsets.min((0, 1)).clip(max=0), offsets.max((0, 1)).clip(min=0)])
    boxes = moved_boxes(placement.transforms, own)
    for key in () if keys is None else keys:
        moved = moved_boxes(key, own)
        boxes = np.stack([np.minimum(boxes, moved)[:, :, 0], np.maximum(boxes, moved)[:, :, 1]], 2)
    return boxes


def _media_of(placements: list[Placement], media: Media, warn: Warn) -> Array:
    """For each shell: its medium's number, whether that is solid, and the number of its bubbles' air."""
    known, rows = dict[tuple[Medium | None, bool], tuple[int, bool, int]](), []
    for placement in placements:
        item, shells = placement.item, placement.piece.shells
        for slot, volume in zip(shells["slot"].tolist(), shells["volume"].tolist(), strict=True):
            material, is_open = item.materials[slot], math.isinf(volume)
            if not (row := known.get((material.medium, is_open))):
                owner, faults = f'Object "{item.name}" (material "{material.name}")', list[str]()
                medium = within_limits(material.medium or Medium(), owner, faults.append)
                if medium.field and is_open:
                    faults.append(f"{owner} is not closed, {EVENED}")
                    medium = replace(medium, field=None)
                row = (
                    media.number(medium),
                    medium.index is not None,
                    media.number(Medium(AIR.index, priority=medium.priority)),
                )
                for fault in faults:
                    warn(fault)
                if not faults:  # which each object that has them must be named for
                    known[material.medium, is_open] = row
            rows.append(row)
    return np.array(rows, "i4").reshape(-1, 3)


def _bodies_of(
    placements: list[Placement], built: Built, media: Media, warn: Warn
) -> tuple[Array, Array, Blocks]:
    """Bodies, more facts about them, and their layout: by placement, transform and shell."""
    layout = Blocks(
        [len(each.transforms) for each in placements], [len(each.piece.shells) for each in placements]
    )
    columns, copies = layout.by_column(), layout.by_copy()
    shells = np.frombuffer(b"".join([each.piece.shells.tobytes() for each in placements]), SHELL)
    transforms = np.concatenate([np.zeros((0, 3, 4)), *(each.transforms[:, :3] for each in placements)])[
        copies
    ]
    bodies, facts = Body.zeros(len(columns)), np.zeros(len(columns), FACTS)
    bodies["medium"], bodies["is_solid"], facts["air"] = _media_of(placements, media, warn)[columns].T
    bodies["instance"] = np.concatenate([np.zeros(0, "i4"), *built.instances])[copies]
    boxes, volumes = moved_boxes(transforms, shells["box"][columns, None])[:, 0], shells["volume"][columns]
    for placement, start in zip(placements, layout.starts.tolist(), strict=True):
        if len(placement.piece.shells) and not (
            placement.piece.motion is None and placement.item.motion is None
        ):
            swept = _swept_boxes(placement).reshape(-1, 2, 3)
            boxes[start : start + len(swept)] = swept
    bodies["low"], bodies["high"], bodies["is_sheet"] = boxes[:, 0], boxes[:, 1], np.isinf(volumes)
    bodies["volume"] = np.minimum(np.maximum(abs(determinants(transforms)), 1e-300) * volumes, FAR)
    bodies["shell_offset"] = (
        np.linalg.norm(transforms[:, :, :3], axis=1).max(1) * shells["shell_offset"][columns]
    )
    facts["owner"], facts["copy"], facts["is_inverted"] = (
        layout.owner,
        layout.copy,
        shells["is_inverted"][columns],
    )
    facts["is_open"] = (np.isinf(shells["volume"]) | shells["is_inset"])[columns]
    for name in ("centre", "corner"):
        facts[name] = moved_points(transforms, shells[name][columns, None])[:, 0]
    return bodies, facts, layout


def _make_panes(
    placement: Placement, materials: Materials, parts: Array, numbers: Array, warn: Warn
) -> Array:
    """Give the parts of panes their thin materials. Returns which shells those are, by transform."""
    item, piece = placement.item, placement.piece
    is_pane = np.zeros((len(placement.transforms), len(piece.shells)), bool)
    for slot in np.unique(piece.shells["slot"]):
        chosen = piece.shells["slot"] == slot
        is_pane[:, chosen] = find_panes(
            item, item.materials[slot], placement.transforms, piece.shells[chosen], warn
        )
    is_in_pane = is_pane[:, piece.part_shells] & (piece.part_shells != NONE)
    for slot in np.unique(piece.part_slots[is_in_pane.any(0) & (piece.part_slots != CAP)]):
        material = item.materials[slot]
        if material.medium and material.medium.index:
            changed = numbers[is_in_pane & (piece.part_slots == slot)]
            parts["material"][changed], parts["is_see_through"][changed] = (
                materials.number(as_pane(material)),
                True,
            )
    return is_pane


def _mark_neighbours(bodies: Array) -> None:
    solids = np.flatnonzero(bodies["is_solid"])
    margin = 2 * bodies["shell_offset"][solids, None]
    bodies["has_neighbours"][solids] = may_touch(
        bodies["low"][solids] - margin, bodies["high"][solids] + margin
    )


class Bodies:
    """Numbers the bodies and gives the parts theirs. Body 0 is the open air."""

    def __init__(
        self, placements: list[Placement], built: Built, materials: Materials, world: World, warn: Warn
    ) -> None:
        self.media, self._placements, self._warn = Media(), placements, warn
        self._world_medium = 0
        if world.medium:
            self._world_medium = self.media.number(
                within_limits(replace(world.medium, field=None), "The world", warn)
            )
            if world.medium.field:
                warn(f"The world is endless, {EVENED}. Put the volume in a box")
        self._parts = built.geometry["parts"]
        bodies, facts, layout = _bodies_of(placements, built, self.media, warn)
        is_kept = np.ones(len(bodies), bool)
        for owner in np.unique(facts["owner"][facts["is_open"]]).tolist():
            is_pane = _make_panes(placements[owner], materials, self._parts, built.parts[owner], warn).ravel()
            is_kept[layout.starts[owner] :][: len(is_pane)] = ~is_pane
        parts = built.layout
        shells = np.concatenate([np.zeros(0, "i4"), *(each.piece.part_shells for each in placements)])[
            parts.by_column()
        ]
        rows = layout.starts[parts.owner] + parts.copy * layout.widths[parts.owner] + shells
        self._parts["body"][shells != NONE] = (np.cumsum(is_kept) * is_kept)[rows[shells != NONE]]
        self._table, self._facts = Body.zeros(1 + is_kept.sum()), np.zeros(1 + is_kept.sum(), FACTS)
        self._table[1:], self._facts[1:] = bodies[is_kept], facts[is_kept]
        self._table["low"][self._table["is_sheet"] != 0, 2] = -FAR
        self._table["instance"][0] = NONE
        _mark_neighbours(self._table)
        self._add_overlapping_mists()
        self._warn_of_rivals()
        # A solid's surface lets light straight through only where another hides it or matches it.
        is_plain = (self._table["is_solid"] != 0) & (self._table["has_neighbours"] == 0)
        is_plain &= ~np.isin(self._table["medium"], self.media.like_air())
        self._parts["is_see_through"] |= (self._parts["body"] != 0) & ~is_plain[self._parts["body"]]

    def _add_overlapping_mists(self) -> None:
        """A stack has one even mist. So an additive one that shares its place becomes a field, which adds."""
        table = self._table
        mists = np.flatnonzero((table["is_solid"] == 0) & (table["is_sheet"] == 0))[1:]
        is_shared = np.full(len(mists), bool(self._world_medium))
        if len(mists) <= MOST_COMPARED:
            is_below = (
                table["low"][mists, None] < table["high"][mists] - 4 * table["shell_offset"][mists, None]
            ).all(2)
            is_shared |= (
                is_below & is_below.T & (table["medium"][mists, None] != table["medium"][mists])
            ).any(1)
        for number in np.unique(table["medium"][mists[is_shared]]):
            if (medium := self.media[number]).is_additive and not medium.field:
                field = Field(medium.absorption, medium.scattering, medium.emission, medium.anisotropy)
                chosen = mists[is_shared & (table["medium"][mists] == number)]
                table["medium"][chosen] = self.media.number(replace(medium, field=field))

    def _warn_of_rivals(self) -> None:
        """Of solids in the very same place, a ray meets one by chance. That matters if their media differ."""
        solids = np.flatnonzero((self._table["has_neighbours"] != 0) & (self._table["is_sheet"] == 0))
        bodies, facts = self._table[solids], self._facts[solids]
        places = np.hstack([bodies["low"], bodies["high"], bodies["volume"][:, None], facts["centre"]])
        firsts, places = np.unique(places, True, True, axis=0)[1:]
        twins = firsts[places.ravel()]
        is_rival = bodies["medium"] != bodies["medium"][twins]
        for pair in dict.fromkeys(
            zip(facts["owner"][is_rival], facts["owner"][twins[is_rival]], strict=True)
        ):
            name, other = (self._placements[owner].item.name for owner in pair)
            self._warn(
                f'Object "{name}" lies exactly on "{other}", whose glass is different. Delete or move one'
            )

    def resident(self, spectra: Spectra, programs: Programs, exposure: float) -> Resident:
        media, rains = self.media.tables(spectra, programs, exposure)
        bodies = self._table[1:]
        return Resident(
            Volumes,
            bodies=self._table,
            media=media,
            rains=rains,
            world_medium=self._world_medium,
            low=bodies["low"].min(0, initial=FAR),
            high=bodies["high"].max(0, initial=-FAR),
            widest_shell_offset=bodies["shell_offset"].max(initial=0),
        )

    def examine(self, kernel_scene: Resident, workers: Workers) -> None:
        """Probe the finished scene for bubbles, and for nesting that is too deep."""
        has_inverted = self._facts["is_inverted"].any()
        if has_inverted or len(self._table) > MAX_NESTING:
            round_centres = self._holders(kernel_scene, workers, "centre")
            for body in np.flatnonzero(round_centres[1:, -1] != NONE)[-1:] + 1:
                name = self._placements[self._facts["owner"][body]].item.name
                self._warn(
                    f'Object "{name}" is among {MAX_NESTING} or more nested bodies of glass or mist, '
                    "and the innermost may render wrongly. Join or remove some of them"
                )
        if has_inverted:
            self._find_hollows(round_centres, self._holders(kernel_scene, workers, "corner"))

    def _holders(self, kernel_scene: Resident, workers: Workers, point: str) -> Array:
        found = np.empty((len(self._table), MAX_NESTING), "i4")
        workers.launch(
            list_bodies_at, range(len(found)), kernel_scene, np.ascontiguousarray(self._facts[point]), found
        )
        return found

    def _find_hollows(self, round_centres: Array, round_corners: Array) -> None:
        """A shell that faces against the one round it, in the same mesh and medium, is a hollow in
        that body. Any other inward-facing shell within a solid is a bubble of air."""
        table, facts = self._table, self._facts
        own, holders = np.arange(len(table)), np.maximum(round_corners, 0)
        holds = (table["low"][holders] <= table["low"][:, None]).all(2)
        holds &= (table["high"][holders] >= table["high"][:, None]).all(2) | (table["is_sheet"][holders] != 0)
        holds &= table["volume"][holders] > table["volume"][:, None]
        is_kin = holds & (table["medium"][holders] == table["medium"][:, None])
        for name in ("owner", "copy"):
            is_kin &= facts[name][holders] == facts[name][:, None]
        outermost = holders[own, np.argmax(is_kin * table["volume"][holders], 1)]
        innermost = holders[own, np.argmin(np.where(is_kin, table["volume"][holders], np.inf), 1)]
        is_hollow = is_kin.any(1) & (facts["is_inverted"] != facts["is_inverted"][outermost])
        is_hollow &= ~is_hollow[innermost]
        holds &= (holders[:, :, None] == round_centres[:, None]).any(2) & (table["is_solid"][holders] != 0)
        is_bubble = facts["is_inverted"] & holds.any(1) & ~is_kin.any(1) & (table["is_solid"] != 0)
        table["medium"][is_bubble] = facts["air"][is_bubble]
        np.subtract.at(table["volume"], innermost[is_hollow], table["volume"][is_hollow])
        self._parts["is_hollow"] = is_hollow[self._parts["body"]]
        self._parts["body"] = np.where(is_hollow, innermost, own)[self._parts["body"]]
