"""The two-level BVH: shapes, their instances, and the parts that give faces their materials."""

import functools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...device import Array, Resident, Workers, table_of
from ...kernel.geometry.records import DONE, Geometry, Part, Shape
from ...kernel.geometry.triangles import MAX_COORDINATE
from ...kernel.maths import NONE
from ...kernel.rays import BODY_RAY, DEFORMING, HELD_OUT, ON_STRANDS
from ...scene.description import NO_LINKS, Object, Rays, SceneError, Sphere, Strands
from ...scene.values import Warn
from ..lights.links import LinkBits, caustic_gain
from ..materials import UNSEEN, Materials
from ..programs import Programs
from ..store import Store
from ..transforms import UNIT_BOX, moved_boxes
from .bvh import SMALL, build_shape, bvh_over, root_box, with_attributes
from .deformation import Deforming
from .faces import SPHERE, FaceLister, face_lister
from .pieces import CAP, UNPLACED, Piece, joined
from .placements import Placement
from .strands import build_strands
from .tables import Blocks, instance_table, trait_table

MAX_PARTS = 50_000_000
TOO_SMALL = "has only triangles under a nanometre across in one of its materials. They were left out"


class Group(NamedTuple):
    """Instances of one shape, with as many parts each."""

    shape: Resident | None  # None for the sphere
    transforms: Array
    instances: Array
    parts: Array  # [instance, part]
    item: Object | None  # None for the joined mesh
    faces_of: FaceLister


class Built(NamedTuple):
    geometry: Resident
    groups: list[Group]
    parts: list[Array]  # of each placement: [transform, part]
    layout: Blocks  # of the table of parts
    instances: list[Array]  # of each placement, by transform
    boxes: Array  # of each instance
    deforming: dict[Resident, Deforming]  # by the shape that their groups have


def _part_table(placements: list[Placement], materials: Materials) -> tuple[Array, Blocks]:
    """All parts, and their layout. Instances share theirs, unless they are bodies or lamps."""
    copies, worn, count = [], list[int](), 0
    for placement in placements:
        piece, item = placement.piece, placement.item
        is_shared = not len(piece.shells) and not any(material.glows for material in item.materials)
        copies.append(1 if is_shared else len(placement.transforms))
        if (count := count + copies[-1] * len(piece.part_slots)) > MAX_PARTS:
            raise SceneError(
                f'Object "{item.name}" takes the scene past {MAX_PARTS:,} bodies of glass or mist'
            )
        numbers = [materials.number(each) for each in (*item.materials, UNSEEN)]
        worn += [numbers[slot] for slot in piece.part_slots.tolist()]
    blocks, table = Blocks(copies, [len(each.piece.part_slots) for each in placements]), Part.zeros(count)
    table["material"] = np.array(worn, "i4")[blocks.by_column()]
    table["is_see_through"] = materials.let_light_through()[table["material"]]
    table["lamp"], table["patch"], table["owner"] = NONE, NONE, blocks.owner
    table["index"] = np.array([each.item.index for each in placements], "i8")[blocks.owner]
    return table, blocks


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


def _flags(item: Object | None, deforms: bool, bits: LinkBits) -> tuple[int, int, int]:
    """An instance's `visible`, `unlit_by` and `group`. No item stands for the joined mesh."""
    links = item.links if item else NO_LINKS
    visible = int(item.visibility if item else Rays.ALL) | BODY_RAY
    visible |= bits.shadow_rays(links) * bool(visible & int(Rays.SHADOW))
    if item:
        visible |= (
            HELD_OUT * item.is_holdout | ON_STRANDS * isinstance(item.shape, Strands) | DEFORMING * deforms
        )
    return visible, bits.unlit_by(links), bits.group(item.light_group) if item else 0


def build_geometry(
    placements: list[Placement],
    materials: Materials,
    programs: Programs,
    bits: LinkBits,
    store: Store | None,
    workers: Workers,
    warn: Warn,
) -> Built:
    table, blocks = _part_table(placements, materials)
    parts = [
        own
        if len(own) == len(placement.transforms)
        else np.broadcast_to(own, (len(placement.transforms), own.shape[1]))
        for placement, own in zip(placements, blocks.split(np.arange(len(table))), strict=True)
    ]
    whole = [placement for placement in placements if placement.is_joined]
    users: dict[Piece, list[tuple[Array, Object | None, Array, Array]]] = defaultdict(list)
    numbers = [np.zeros(len(placement.transforms), "i4") for placement in placements]
    owners: dict[Piece, list[Placement]] = {}
    if whole:
        pieces, places = [each.piece for each in whole], np.concatenate([each.transforms for each in whole])
        join = functools.partial(joined, pieces, places)
        piece = store.fetch((*pieces, places.tobytes()), join) if store else join()
        users[piece].append(
            (np.eye(4)[None], None, np.arange(len(piece.part_slots))[None], np.zeros(1, "i4"))
        )
        owners[piece] = [each for each in whole for _ in range(len(each.piece.part_slots))]
    for placement, own, own_numbers in list(zip(placements, parts, numbers, strict=True))[len(whole) :]:
        users[placement.piece].append((placement.transforms, placement.item, own, own_numbers))
        owners[placement.piece] = [placement] * own.shape[1]

    deforming = {piece: Deforming(piece, workers) for piece in users if piece.motion is not None}

    def shape_of(piece: Piece) -> tuple[Resident, FaceLister]:
        def build() -> tuple[Resident, FaceLister]:
            if piece in deforming:
                shape = deforming[piece].shape
            elif piece.strands is None:
                shape = build_shape(piece, workers)[0]
            else:
                shape = build_strands(piece.strands, False, workers)
            return shape, face_lister(shape)

        shape, lister = store.fetch(piece, build) if store and piece not in deforming else build()
        return with_attributes(shape, piece.attributes, programs.attributes), lister

    made = workers.map_large(
        shape_of,
        list(users),
        lambda piece: len(piece.triangles if piece.strands is None else piece.strands) > SMALL,
    )
    shapes = [shape for shape, _ in made]
    traits, groups, rows, own_boxes, count = [np.zeros((0, len(programs.traits), 4), "f4")], [], [], [], 0
    for number, (piece, (shape, lister)) in enumerate(zip(users, made, strict=True)):
        if piece.strands is None:
            _warn_of_lost_faces(piece, shape, owners[piece], warn)
        is_sphere = isinstance(owners[piece][0].item.shape, Sphere)
        if not (is_sphere or shape["nodes"]["children"][0, 0] != DONE):
            continue
        box, lister = (UNIT_BOX, lambda _: SPHERE) if is_sphere else (root_box(shape["nodes"]), lister)
        for transforms, item, own, own_numbers in users[piece]:
            own_numbers[:] = np.arange(count, count := count + len(own))
            traits.append(trait_table(item.traits if item else {}, programs.traits, len(own)))
            rows.append((NONE if is_sphere else number, *_flags(item, piece in deforming, bits)))
            own_boxes.append(box)
            groups.append(Group(None if is_sphere else shape, transforms, own_numbers, own, item, lister))
    in_groups = np.arange(len(groups)).repeat([len(group.instances) for group in groups])
    places = np.concatenate([np.zeros((0, 3, 4)), *(group.transforms[:, :3] for group in groups)])
    instances, boxes = (
        instance_table(places),
        moved_boxes(places, np.reshape(own_boxes, (-1, 1, 2, 3))[in_groups])[:, 0],
    )
    instances["shape"], instances["visible"], instances["unlit_by"], instances["group"] = (
        np.array(rows, "i4").reshape(-1, 4)[in_groups].T
    )
    instances["caustic_gain"] = np.array(
        [caustic_gain(group.item.caustic_strength) if group.item else 0 for group in groups]
    )[in_groups]
    instances["first_part"] = np.concatenate([np.zeros(0, "i4"), *(group.parts[:, 0] for group in groups)])
    geometry = Resident(
        Geometry,
        nodes=bvh_over(boxes),
        instances=instances,
        shapes=table_of(Shape, shapes),
        parts=table,
        traits=np.concatenate(traits),
        trait_count=len(programs.traits),
        is_flat=bool(whole) and len(whole) == len(placements) and count == 1,
    )
    return Built(
        geometry,
        groups,
        parts,
        blocks,
        numbers,
        boxes,
        {shape: deforming[piece] for piece, shape in zip(users, shapes, strict=True) if piece in deforming},
    )
