"""Follows an exported scene to other times, for motion blur and the Vector pass."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import bpy
import numpy as np
from mathutils import Matrix

from ...engine import Array, Camera, Lamp, Mesh, Object, Sphere, Strands, Warn
from ...engine.build.geometry.deformation import between
from ...engine.build.transforms import lengths
from .camera import camera_object, final_camera
from .context import cycles_setting
from .library import Library
from .objects import Objects
from .scene import Holder, export_scene, identity_of, stacked
from .shapes.attributes import read, stored, widened
from .shapes.voxels import gas_domain

# Motion is cut into more steps until none strays from its straight line by this share of the whole way.
STRAY = 0.02
PROBE = 0.382  # a time that lies on no step, so that a turn of whole revolutions is not taken for none
# What differs from the export at some time. The key is an object's or a lamp's place in the scene and a
# field.
Pose: TypeAlias = dict[tuple[str, int, str], Array]


@dataclass
class _Followed:
    """One holder's instances, and what may be asked of it."""

    first: int  # of its objects in the scene
    deforms: bool
    velocity: Array | None  # of its points, a second
    identities: list[Hashable] = field(default_factory=list)


def _is_animated(item: bpy.types.Object | None) -> bool:
    """Itself, or through a parent."""
    while item:
        keys = item.animation_data
        is_keyed = keys and (keys.action or keys.drivers or keys.nla_tracks)
        if is_keyed or item.constraints or (item.rigid_body and item.rigid_body.type == "ACTIVE"):
            return True
        item = item.parent
    return False


def animated_names(depsgraph: bpy.types.Depsgraph) -> frozenset[str]:
    """Of the objects that look as if they will move. A wrong guess costs some time or some flicker."""
    objects = (each.original for each in depsgraph.ids if isinstance(each, bpy.types.Object))
    found, added = set[bpy.types.Object](), set(filter(_is_animated, objects))
    while added:  # and whatever those instance
        found |= added
        collections = filter(None, (item.instance_collection for item in added))
        added = {item for each in collections for item in each.all_objects} - found
    return frozenset(item.name for item in found)


def _may_deform(instance: bpy.types.DepsgraphObjectInstance) -> bool:
    original = instance.object.original
    is_plain = original.type == "MESH" and not (
        original.modifiers or original.data.shape_keys or original.data.animation_data
    )
    return not is_plain and instance.object.type != "VOLUME" and not gas_domain(instance.object)


def _is_unmoved(item: bpy.types.Object, contents: list[Object]) -> bool:
    """A quick look, which spares reading a whole mesh."""
    if item.type != "MESH" or len(contents) != 1 or not isinstance(mesh := contents[0].shape, Mesh):
        return False
    return np.array_equal(read(item.data.attributes["position"].data, "vector", "f4", 3), mesh.points)


def _film_rows(camera: Camera) -> Array:
    """The rows that take a point of the world to (column × w, row × w, w)."""
    (left, right, bottom, top), to_camera = (
        camera.window,
        np.linalg.pinv(camera.transform / [*lengths(camera.transform[:3, :3].T), 1]),
    )
    w = np.array([0, 0, 0, 1]) if camera.is_orthographic else -to_camera[2]
    return np.stack(
        [
            (to_camera[0] - left * w) * camera.size[0] / (right - left),
            (to_camera[1] - bottom * w) * camera.size[1] / (top - bottom),
            w,
        ]
    )


def _with_offsets(shape: Mesh | Sphere | Strands, key: str, points: Array) -> Mesh | Sphere | Strands:
    """With an attribute of how far its points have gone."""
    if isinstance(shape, Sphere):
        return shape
    rows = widened(points - shape.points[:, :3])
    if isinstance(shape, Mesh) and shape.normals is None:
        shape = replace(shape, normals=np.zeros_like(shape.points))
    elif isinstance(shape, Mesh) and shape.normals is not None and shape.normal_indices is not None:
        rows, by_point = np.zeros((len(shape.normals), 4), "f4"), rows
        rows[shape.normal_indices] = by_point[shape.triangles]
    return replace(shape, attributes={**shape.attributes, key: rows})


class MovingScene:
    """Exports the scene as it is now. The frame is left wherever it was last looked at."""

    def __init__(
        self, engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph, warn: Warn, library: Library
    ) -> None:
        self._engine, self._depsgraph, self._library = engine, depsgraph, library
        self._holders: dict[Holder, _Followed] = {}
        self._lamps: list[Hashable] = []
        self._unblurred: set[tuple[str, int]] = set()
        self._count = 0  # of the objects so far
        self._eye = camera_object(engine, depsgraph)  # which is followed even past a cut to another
        self.camera = final_camera(engine, depsgraph, self._eye)
        self.scene = export_scene(depsgraph, warn, library, watch=self._watch)

    def _watch(self, instance: bpy.types.DepsgraphObjectInstance, made: Holder | Lamp) -> None:
        if not isinstance(made, Holder):
            self._lamps.append(identity_of(instance))
            return
        if made not in self._holders:
            item = instance.object
            blurs, deforms = (
                all(cycles_setting(each.original, name, True) for each in (item, instance.parent) if each)
                for name in ("use_motion_blur", "use_deform_motion")
            )
            speeds = stored(item.data, "named", "velocity") if deforms and item.type != "VOLUME" else None
            velocity = speeds[0] if speeds and speeds[1] == "POINT" and speeds[0].shape[1] == 3 else None
            self._holders[made] = _Followed(self._count, deforms and _may_deform(instance), velocity)
            self._unblurred |= {
                ("object", self._count + index) for index in range(len(made.contents)) if not blurs
            }
            self._count += len(made.contents)
        self._holders[made].identities.append(identity_of(instance))

    def _look(self) -> tuple[dict[Hashable, Matrix], dict[Holder, list[Object]]]:
        """Every instance's matrix now, and the contents that have changed."""
        library = Library(self._library.context, self._library.materials)
        reader, matrices, changed = Objects(self._depsgraph, lambda _: None, library), {}, {}
        deforming = {
            each.identities[0]: holder
            for holder, each in self._holders.items()
            if each.deforms and each.velocity is None
        }
        for instance in self._depsgraph.object_instances:
            matrices[identity := identity_of(instance)] = instance.matrix_world.copy()
            if (holder := deforming.get(identity)) and not _is_unmoved(instance.object, holder.contents):
                changed[holder] = reader.contents(instance)
        return matrices, changed

    @staticmethod
    def _carried(item: Object, shift: Array) -> Object:
        """By its velocity attribute, which serves where the points differ from frame to frame."""
        if not isinstance(item.shape, Sphere):
            is_whole = len(shift) == len(item.shape.points)
            return (
                replace(item, shape=replace(item.shape, points=item.shape.points[:, :3] + shift))
                if is_whole
                else item
            )
        transforms = item.transforms.copy()
        transforms[:, :3, 3] += shift if len(shift) == len(transforms) else 0
        return replace(item, transforms=transforms)

    def _pose(self, frame: float, now: float) -> tuple[Pose, Camera]:
        """Whatever has not kept its count of points stays as it is."""
        self._engine.frame_set(math.floor(frame), frame % 1)
        (matrices, changed), pose, render = self._look(), Pose(), self._depsgraph.scene.render
        for holder, followed in self._holders.items():
            own = [
                matrices.get(identity, matrix)
                for identity, matrix in zip(followed.identities, holder.matrices, strict=True)
            ]
            contents = (
                changed[holder] if len(changed.get(holder, ())) == len(holder.contents) else holder.contents
            )
            if followed.velocity is not None:
                contents = [
                    self._carried(each, followed.velocity * ((frame - now) * render.fps_base / render.fps))
                    for each in contents
                ]
            if contents is holder.contents and own == holder.matrices:
                continue
            for index, (old, new) in enumerate(zip(holder.contents, contents, strict=True), followed.first):
                local = (new if new.transforms.shape == old.transforms.shape else old).transforms
                pose["object", index, "transforms"] = (stacked(own)[:, None] @ local).reshape(-1, 4, 4)
                for name in (
                    ("points", "normals")
                    if len(getattr(new.shape, "points", ())) == len(getattr(old.shape, "points", ()))
                    else ()
                ):
                    before, after = getattr(old.shape, name, None), getattr(new.shape, name, None)
                    if after is not None and before is not None and len(before) == len(after):
                        pose["object", index, name] = after[:, :3]
        for index, identity in enumerate(self._lamps):
            if identity in matrices:
                pose["lamp", index, "transform"] = np.array(matrices[identity])
        pose = {
            key: values for key, values in pose.items() if not np.array_equal(values, self._rest(key), True)
        }
        return pose, final_camera(self._engine, self._depsgraph, self._eye)

    def _rest(self, key: tuple[str, int, str]) -> Array:
        kind, index, name = key
        if kind != "object":
            return np.asarray(getattr(self.scene.lamps[index] if kind == "lamp" else self.camera, name))
        item = self.scene.objects[index]
        return item.transforms if name == "transforms" else getattr(item.shape, name)[:, :3]

    def _blurred_pose(self, frame: float, now: float) -> Pose:
        pose, camera = self._pose(frame, now)
        if cycles_setting(self._eye, "use_motion_blur", True):
            for name in ("transform", "window"):
                if not np.array_equal(getattr(camera, name), getattr(self.camera, name)):
                    pose["camera", 0, name] = np.asarray(getattr(camera, name))
        return {key: values for key, values in pose.items() if key[:2] not in self._unblurred}

    def _keys(self, poses: Sequence[Pose]) -> Pose:
        return {
            key: np.stack([pose.get(key, self._rest(key)) for pose in poses]) for key in set().union(*poses)
        }

    @np.errstate(invalid="ignore")
    def _strays(self, poses: list[Pose], time: float, pose: Pose) -> bool:
        """Whether the steps between these poses miss the one at a time."""
        keys = self._keys([*poses, pose]).values()
        return any(
            abs(between(each[:-1], time) - each[-1]).max()
            > STRAY * np.ptp(each, 0).max() + 1e-6 * abs(each).max()
            for each in keys
        )

    def blur(self, now: float, start: float, length: float, most_steps: int) -> None:
        """Give keys to all that moves over so many frames."""
        first, probe, last = (self._blurred_pose(start + length * time, now) for time in (0, PROBE, 1))
        poses, is_rough = [first, last], self._strays([first, last], PROBE, probe)
        while is_rough and 2 * (steps := len(poses) - 1) <= most_steps:
            times = (np.arange(steps) + 0.5) / steps
            middles = [self._blurred_pose(start + length * time, now) for time in times.tolist()]
            is_rough = any(self._strays(poses, *each) for each in zip(times, middles, strict=True))
            poses = [pose for pair in zip(poses, middles, strict=False) for pose in pair] + [last]
            is_rough |= self._strays(poses, PROBE, probe)
        self._set_keys(self._keys(poses), len(poses))

    def _set_keys(self, keys: Pose, count: int) -> None:
        objects, shapes = list(self.scene.objects), dict[object, Any]()
        for index in {index for kind, index, _ in keys if kind == "object"}:
            item, points = objects[index], keys.get(("object", index, "points"))
            if points is not None and not isinstance(item.shape, Sphere):
                normals: dict[str, Any] = (
                    {"normal_motion": keys.get(("object", index, "normals"))}
                    if isinstance(item.shape, Mesh)
                    else {}
                )
                item = replace(
                    item, shape=shapes.setdefault(item.shape, replace(item.shape, motion=points, **normals))
                )
            objects[index] = replace(item, motion=keys.get(("object", index, "transforms")))
        lamps = [
            replace(lamp, motion=keys.get(("lamp", index, "transform")))
            for index, lamp in enumerate(self.scene.lamps)
        ]
        self.scene = replace(self.scene, objects=objects, lamps=lamps, is_revised=True)
        if any(kind == "camera" for kind, _, _ in keys):
            places, windows = (
                keys.get(key, [self._rest(key)] * count)
                for key in (("camera", 0, "transform"), ("camera", 0, "window"))
            )
            motion = (
                replace(self.camera, transform=place, window=tuple(window.tolist()))
                for place, window in zip(places, windows, strict=True)
            )
            self.camera = replace(self.camera, motion=tuple(motion))

    def add_vectors(self, now: float) -> None:
        """Give the objects what the Vector pass reads: see shaders/aovs.py."""
        sides = {
            "now": (Pose(), self.camera),
            "before": self._pose(now - 1, now),
            "after": self._pose(now + 1, now),
        }
        objects = list(self.scene.objects)
        for when, (pose, camera) in sides.items():
            film = _film_rows(camera)
            for index, item in enumerate(objects):
                rows, shape = film, item.shape
                if (moved := pose.get(("object", index, "transforms"))) is not None:
                    rows = (
                        film @ np.nan_to_num(moved) @ np.linalg.pinv(np.nan_to_num(item.transforms))
                    ).swapaxes(0, 1)
                if (points := pose.get(("object", index, "points"))) is not None:
                    shape = _with_offsets(shape, f"motion:{when}", points)
                objects[index] = replace(
                    item,
                    shape=shape,
                    traits={**item.traits, **{f"motion:{when} {row}": rows[row] for row in range(3)}},
                )
        self.scene = replace(self.scene, objects=objects)
