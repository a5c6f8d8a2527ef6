"""Incoherent closest-hit rays on one thread, beside the Embree that the bpy module ships."""

import ctypes
import importlib.util
import time
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray

from cardioid.engine import Material, Mesh, Object, Scene
from cardioid.engine.build.kernel_scene import build_kernel_scene
from cardioid.engine.device import Table, Vec3, Workers, entry
from cardioid.engine.kernel.geometry.records import Geometry
from cardioid.engine.kernel.geometry.traverse import Hit, nearest_hit
from cardioid.engine.kernel.rays import CAMERA_RAY
from tools.shapes import Shape, box, joined, trefoil, unit

RAYS, ROUNDS = 500_000, 7
POINTER, SIZE = ctypes.c_void_p, ctypes.c_size_t
VERTEX_BUFFER, INDEX_BUFFER, FLOAT3, UINT3, ROBUST = 1, 0, 0x9003, 0x5003, 4  # as Embree numbers them
Tracer = Callable[[NDArray, NDArray], None]


@entry
def trace(geometry: Geometry, rays: Table[Vec3], count: int, distances: Table[float]) -> None:
    hit = Hit()
    for index in range(count):
        nearest_hit(geometry, rays[2 * index], rays[2 * index + 1], 1e9, CAMERA_RAY, hit)
        distances[index] = hit.distance


def _cardioid(shape: Shape) -> Tracer:
    with Workers() as workers:
        kernel_scene, *_ = build_kernel_scene(
            Scene([Object("Mesh", Mesh(*shape), [Material("")])]), workers, print
        )
    return lambda rays, distances: trace(kernel_scene["geometry"], rays.reshape(-1, 3), len(rays), distances)


def _embree(shape: Shape, flags: int) -> Tracer:
    folder = Path(importlib.util.find_spec("bpy").origin).parent / "lib"
    library = ctypes.CDLL(str(next(folder.glob("libembree4*"))))

    def call(name: str, *arguments: object) -> POINTER:
        function = getattr(library, f"rtc{name}")
        function.restype = POINTER
        return POINTER(function(*arguments))

    device = call("NewDevice", b"")
    scene, mesh = call("NewScene", device), call("NewGeometry", device, 0)
    for kind, layout, rows in (
        (VERTEX_BUFFER, FLOAT3, shape[0].astype("f4")),
        (INDEX_BUFFER, UINT3, shape[1].astype("u4")),
    ):
        ctypes.memmove(
            call("SetNewGeometryBuffer", mesh, kind, 0, layout, SIZE(12), SIZE(len(rows))),
            rows.tobytes(),
            rows.nbytes,
        )
    call("CommitGeometry", mesh)
    call("AttachGeometry", scene, mesh)
    call("SetSceneFlags", scene, flags)
    call("CommitScene", scene)
    intersect, handle = ctypes.CFUNCTYPE(None, SIZE, SIZE, SIZE)(("rtcIntersect1", library)), scene.value

    @numba.njit
    def run(rays: NDArray, distances: NDArray) -> None:
        query = np.zeros(32, np.float32)  # an RTCRayHit
        words, address = query.view(np.int32), query.ctypes.data
        for index in range(len(rays)):
            for axis in range(3):
                query[axis], query[4 + axis] = rays[index, 0, axis], rays[index, 1, axis]
            query[8], words[9], words[18] = 1e9, -1, -1  # its reach, its mask, and no mesh yet
            intersect(handle, address, 0)
            distances[index] = query[8]

    return run


def _rates(shape: Shape) -> NDArray:
    """Millions a second, from each tracer's best round. Rays leave random points in random directions."""
    random = np.random.default_rng(0)
    rays = np.stack([random.uniform(-1, 1, (RAYS, 3)), unit(random.normal(size=(RAYS, 3)))], 1).astype("f4")
    tracers = _cardioid(shape), _embree(shape, ROBUST), _embree(shape, 0)
    distances, seconds = np.zeros((3, RAYS), "f4"), np.zeros((ROUNDS, 3))
    for attempt, index in np.ndindex(seconds.shape):
        started = time.perf_counter()
        tracers[index](rays, distances[index])
        seconds[attempt, index] = time.perf_counter() - started
    if np.isclose(distances, distances[0], 1e-3, 1e-5).mean() < 0.9999:
        raise RuntimeError("The tracers disagree")
    return RAYS / seconds.min(0) / 1e6


def table() -> list[list[str]]:
    rows = [["Triangles", "Cardioid", "Embree", "Ratio", "Embree, not watertight", "Ratio"]]
    for sides in (16, 72, 250):
        shape = joined(trefoil((0, 0, 0), 0.3, sides), box((-2, -2, -2), (2, 2, 2)))
        ours, *peers = _rates(shape)
        cells = [cell for rate in peers for cell in (f"{rate:.1f}", f"{ours / rate:.2f}")]
        rows.append([f"{len(shape[1]):,}", f"{ours:.1f}", *cells])
    return rows
