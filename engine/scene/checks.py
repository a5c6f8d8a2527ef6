"""What a stored description must satisfy before it is built. Kernels check no bounds of their own."""

import functools
import typing
from collections.abc import Container, Mapping, Sequence
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar

import numpy as np

from ..device import Array
from ..kernel.maths import NONE
from ..kernel.textures.program import IS_SINGULAR, Extension, Interpolation
from ..kernel.textures.voronoi import USES_PCG, WANTS_POSITION, Feature, Metric
from .description import Camera, Mesh, Object, SceneError, Settings, Sphere
from .expressions import Expr, Grid, Image, Op

T = TypeVar("T")
DIMENSIONS = range(1, 5)
PROBES = range(1, 129)  # rays that a node may trace at one point
VORONOI_FLAGS = [
    count + flags
    for count in DIMENSIONS
    for flags in (0, WANTS_POSITION, USES_PCG, WANTS_POSITION + USES_PCG)
]
DETAILS: dict[Op | None, tuple[type | Container[int], ...]] = {  # each is a type, or the allowed numbers
    None: (float,) * 4,
    Op.SHUFFLE: (range(8**4),),
    Op.CURVE: (Image, list(Interpolation)),
    Op.IMAGE: (Image, list(Interpolation), list(Extension)),
    Op.WHITE_NOISE: (DIMENSIONS,),
    Op.PERLIN: (DIMENSIONS,),
    Op.FBM: (DIMENSIONS, (0, 1)),
    Op.VORONOI: (VORONOI_FLAGS, list(Feature), list(Metric)),
    Op.TANGENT: ((1, 2),),
    Op.IS_RAY: (range(256),),
    Op.ATTRIBUTE: (str, range(3)),
    Op.TRAIT: (str,),
    Op.DEPTH: (range(IS_SINGULAR + 1),),
    Op.GRID: (Grid, list(Interpolation)),
    Op.GABOR: ((2, 3),),
    Op.OCCLUSION: (PROBES, (0, 1)),
    Op.BEVEL: (PROBES,),
    Op.CORNER: (range(3),),
}
_hints = functools.cache(functools.partial(typing.get_type_hints, include_extras=True))


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Annotated:
        sizes = np.shape(value) if isinstance(value, np.ndarray) else ()
        return len(sizes) == len(parts[1]) and all(
            wanted in (size, None) for size, wanted in zip(sizes, parts[1], strict=True)
        )
    if origin is Literal:
        return value in parts
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(pair, tuple[parts]) for pair in value.items())  # type: ignore[valid-type]
    if origin in (tuple, Sequence):
        if not isinstance(value, tuple):
            return False
        parts = parts[:1] * len(value) if origin is Sequence or parts[-1] is ... else parts
        return len(parts) == len(value) and all(map(_fits, value, parts))
    return isinstance(value, {float: int | float, bool: int}.get(hint) or origin or hint)


def _fault(item: object) -> str | None:
    match item:
        case Object(materials=()):
            return "no material"
        case Object() if fault := motion_fault(item):
            return fault
        case Object(shape=Mesh() as mesh):
            return _mesh_fault(item.name, mesh) or _traits_fault(item)
        case Object():
            return _traits_fault(item)
        case Grid(numbers, voxels, scales):
            is_sound = [each.dtype.str for each in (numbers, voxels, scales)] == [
                "<i4",
                "<i2",
                "<f4",
            ] and voxels.shape[4] in (1, 3)
            is_sound &= NONE <= numbers.min(initial=0) <= numbers.max(initial=0) < len(voxels) == len(scales)
            return None if is_sound else "bricks that do not exist"
        case Image(pixels) if not pixels.size or pixels.dtype not in ("u1", "f4"):
            return "no pixels that can be read"
        case Camera(size=size, border=border) if min(size) < 1 or min(border or size) < 0:
            return "a negative size"
        case Settings() if min(item.time_limit, item.first_sample, item.threads, item.samples - 1) < 0:
            return "a negative count"
    return None


def _mesh_fault(name: str, mesh: Mesh) -> str | None:
    checked_indices(name, mesh.triangles, len(mesh.points))
    if mesh.normals is not None:
        corners = mesh.triangles if mesh.normal_indices is None else mesh.normal_indices
        checked_indices(name, corners, len(mesh.normals))
    if mesh.slots is not None and not np.isfinite(mesh.slots).all():
        return "a material slot that is not a number"
    rows = {len(each) for each in (mesh.triangles, mesh.normal_indices, mesh.slots) if each is not None}
    return "tables of triangles that differ in length" if len(rows) > 1 else None


def motion_fault(item: Object) -> str | None:
    shape = item.shape
    if (
        item.motion is None
        and getattr(shape, "motion", None) is getattr(shape, "normal_motion", None) is None
    ):
        return None
    pairs = [(item.motion, np.shape(item.transforms))]
    if not isinstance(shape, Sphere):
        pairs.append((shape.motion, (len(shape.points), 3)))
    if isinstance(shape, Mesh):
        pairs.append((shape.normal_motion, np.shape(shape.normals) if shape.normals is not None else ()))
    is_sound = all(keys is None or (len(keys) > 1 and np.shape(keys)[1:] == rest) for keys, rest in pairs)
    return None if is_sound else "keys of motion that do not suit it"


def _traits_fault(item: Object) -> str | None:
    shape = len(item.transforms), 4
    is_sound = all(np.broadcast_shapes(rows.shape, shape) == shape for rows in item.traits.values())
    return None if is_sound else "a trait of the wrong shape"


def check_item(item: T) -> T:
    """Each field must be what its annotation says."""
    kind: Any = type(item)
    for name, hint in _hints(kind).items():
        if not _fits(getattr(item, name), hint):
            raise TypeError(f"{kind.__name__}.{name} has the wrong type or shape")
    if fault := _fault(item):
        raise ValueError(f"{kind.__name__} {getattr(item, 'name', '')} has {fault}".replace("  ", " "))
    return item


def check_step(op: Op | None, operands: tuple[Expr, ...], details: tuple[Any, ...]) -> None:
    allowed = DETAILS.get(op, ((0, 1),) * min(len(details), 1) if op in (Op.TO_OBJECT, Op.TO_WORLD) else ())
    is_sound = (
        _fits(op, Op | None)
        and _fits(operands, tuple[Expr, ...])
        and len(operands) <= 3
        and len(details) == len(allowed)
        and all(
            _fits(detail, rule) if isinstance(rule, type) else type(detail) is int and detail in rule
            for detail, rule in zip(details, allowed, strict=True)
        )
    )
    if not is_sound or (op is Op.CURVE and details[0].pixels.dtype != "f4"):
        raise ValueError("a texture has a step that does not exist")


def checked_indices(name: str, given: Array, limit: int) -> Array:
    given = np.asarray(given)
    if given.dtype == "i4":  # as unsigned, a negative index is huge, so one pass finds both faults
        is_sound = not given.size or np.maximum.reduce(given.view("u4"), None) < limit
    else:
        is_sound = not given.size or 0 <= given.min() <= given.max() < limit
    if not is_sound:
        raise SceneError(f'Object "{name}" has a triangle whose corner does not exist')
    return np.ascontiguousarray(given, "i4")
