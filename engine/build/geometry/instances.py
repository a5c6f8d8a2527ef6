"""The two-level BVH: shapes, their instances, and the parts that give faces their materials."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...device import Array, Resident, Workers, table_of
from ...kernel.geometry.records import Geometry, Instance, Part, Shape
from ...kernel.geometry.triangles import MAX_COORDINATE
from ...kernel.maths import NONE
from ...kernel.rays import BODY_RAY, HELD_OUT
from ...scene.description import Object, Rays, SceneError, Sphere, Warn
from ..materials import UNSEEN, Materials
from ..programs import Programs
from ..store import Store
from ..transforms import cofactors, determinants, moved_boxes, set_axes
from .bvh import build_shape, bvh_over, root_box, with_attributes
from .pieces import CAP, UNPLACED, Piece, joined
from .placements import Placement

MAX_PARTS = 50_000_000
TOO_SMALL = "has only triangles under a nanometre across in one of its materials. They were left out"
UNIT_BOX = np.array([[-1.0] * 3, [1.0] * 3])


class Group(NamedTuple):
    """Instances of one shape, with as many parts each."""

    shape: Resident | None  # None for the sphere
    transforms: Array
    instances: Array
    parts: Array  # [instance, part]


class Built(NamedTuple):
    geometry: Resident
    groups: list[Group]
    parts: list[Array]  # of each placement: [transform, part]


def _part_table(placements: list[Placement], materials: Materials) -> tuple[Array, list[Array]]:
    """All parts, and each placement's. Instances share theirs, unless they are bodies or lamps."""
    blocks, numbers, count = [Part.zeros(0)], [], 0
    for placement in placements:
        piece, item = placement.piece, placement.item
        is_shared = not len(piece.shells) and not any(material.glows for material in item.materials)
        shape = (1 if is_shared else len(placement.transforms), len(piece.part_slots))
        if count + shape[0] * shape[1] > MAX_PARTS:
            raise SceneError(
                f'Object "{item.name}" takes the scene past {MAX_PARTS:,} bodies of glass or mist'
            )
        block, slots = Part.zeros(shape[0] * shape[1]), [*item.materials, UNSEEN]
        rows = block.reshape(shape)
        rows["material"] = np.array([materials.number(each) for each in slots])[piece.part_slots]
        rows["is_see_through"] = np.array([materials.lets_light_through(each) for each in slots])[
            piece.part_slots
        ]
        rows["lamp"], rows["patch"], rows["index"] = NONE, NONE, item.index
        own = np.arange(count, count + len(block)).reshape(shape)
        numbers.append(np.broadcast_to(own, (len(placement.transforms), shape[1])))
        blocks.append(block)
        count += len(block)
    return np.concatenate(blocks, dtype=blocks[0].dtype), numbers


def _warn_of_lost_faces(piece: Piece, shape: Resident, owners: list[Placement], warn: Warn) -> None:
    """`owners` has the placement of each part."""
    if np.count_nonzero(shape["faces"]["part"] != NONE) == len(piece.parts):
        return
    kept = np.bincount(shape["faces"]["part"] + 1, minlength=len(owners) + 1)[1:]
    is_unplaced = ~np.asarray((abs(piece.points) <= MAX_COORDINATE).all(1))
    for part in np.unique(piece.parts[is_unplaced[piece.triangles].any(1)] if is_unplaced.any() else ()):
        warn(f'Object "{owners[part].item.name}" {UNPLACED}')
    # Triangles with no area are common and harmless. Tiny ones matter if they are all there is.
    is_lost = (kept == 0)[piece.parts]
    a, b, c = np.nan_to_num(piece.points[piece.triangles[is_lost]].astype("f8"), posinf=0, neginf=0).swapaxes(
        0, 1
    )
    is_tiny = np.cross(b - a, c - a).any(1) & ~is_unplaced[piece.triangles[is_lost]].any(1)
    for part in np.unique(piece.parts[is_lost][is_tiny]):
        if piece.part_slots[part] != CAP:
            warn(f'Object "{owners[part].item.name}" {TOO_SMALL}')


def _instances(transforms: Array, shape: int, visible: int, parts: Array) -> Array:
    table, volumes = Instance.zeros(len(transforms)), determinants(transforms)
    set_axes(table["to_world"], transforms)
    set_axes(table["to_object"], cofactors(transforms).swapaxes(1, 2) / volumes[:, None, None])
    table["position"], table["volume"] = transforms[:, :3, 3], abs(volumes)
    table["shape"], table["visible"], table["first_part"] = shape, visible | BODY_RAY, parts[:, 0]
    return table


def _traits(given: Mapping[str, Array], numbers: Mapping[str, int], count: int) -> Array:
    table = np.zeros((count, len(numbers), 4), "f4")
    for name in given.keys() & numbers:
        table[:, numbers[name]] = given[name]
    return table


def build_geometry(
    placements: list[Placement],
    materials: Materials,
    programs: Programs,
    store: Store | None,
    workers: Workers,
    warn: Warn,
) -> Built:
    table, parts = _part_table(placements, materials)
    whole = [placement for placement in placements if placement.is_joined]
    users: dict[Piece, list[tuple[Array, Object | None, Array]]] = defaultdict(list)
    owners: dict[Piece, list[Placement]] = {}
    if whole:
        piece = joined([each.piece for each in whole], [each.transforms[0] for each in whole])
        users[piece].append((np.eye(4)[None], None, np.arange(len(piece.part_slots))[None]))
        owners[piece] = [each for each in whole for _ in each.piece.part_slots]
    for placement, own in list(zip(placements, parts, strict=True))[len(whole) :]:
        users[placement.piece].append((placement.transforms, placement.item, own))
        owners[placement.piece] = [placement] * own.shape[1]

    def shape_of(piece: Piece) -> Resident:
        shape = (
            store.fetch(piece, lambda: build_shape(piece, workers)) if store else build_shape(piece, workers)
        )
        return with_attributes(shape, piece, programs.attributes)

    shapes = workers.map(shape_of, users)
    traits = [np.zeros((0, len(programs.traits), 4), "f4")]
    groups, instances, boxes, count = [], [Instance.zeros(0)], [np.zeros((0, 2, 3))], 0
    for number, (piece, shape) in enumerate(zip(users, shapes, strict=True)):
        _warn_of_lost_faces(piece, shape, owners[piece], warn)
        is_sphere = isinstance(owners[piece][0].item.shape, Sphere)
        if not (is_sphere or len(shape["packs"])):
            continue
        box = UNIT_BOX if is_sphere else root_box(shape["nodes"])
        for transforms, item, own in users[piece]:
            visible = int(item.visibility) | HELD_OUT * item.is_holdout if item else Rays.ALL
            traits.append(_traits(item.traits if item else {}, programs.traits, len(own)))
            instances.append(_instances(transforms, NONE if is_sphere else number, visible, own))
            boxes.append(moved_boxes(transforms, box[None])[:, 0])
            groups.append(Group(None if is_sphere else shape, transforms, count + np.arange(len(own)), own))
            count += len(own)
    geometry = Resident(
        Geometry,
        nodes=bvh_over(np.concatenate(boxes)),
        instances=np.concatenate(instances, dtype=instances[0].dtype),
        shapes=table_of(Shape, shapes),
        parts=table,
        traits=np.concatenate(traits),
        trait_count=len(programs.traits),
        is_flat=bool(whole) and len(whole) == len(placements) and count == 1,
    )
    return Built(geometry, groups, parts)
