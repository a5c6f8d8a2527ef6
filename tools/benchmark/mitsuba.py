"""Mitsuba's vectorised path tracer, the peer to catch where there are no caustics. It takes matte scenes."""

import time

import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

from tools.benchmark.scenes import BOUNCES, COURSES, SIZE, Course, Solid

BATCH = 64  # samples


def _mesh(solid: Solid) -> "mi.Mesh":
    (points, triangles), properties = solid.shape, mi.Properties()
    matte = {"type": "diffuse", "reflectance": {"type": "rgb", "value": solid.value}}
    properties["bsdf"] = mi.load_dict({"type": "twosided", "both": matte})
    mesh = mi.Mesh("Solid", len(points), len(triangles), properties, has_vertex_normals=solid.is_smooth)
    values = mi.traverse(mesh)
    values["vertex_positions"], values["faces"] = points.astype("f4").ravel(), triangles.astype("u4").ravel()
    values.update()
    return mesh


def _scene(course: Course) -> "mi.Scene":
    lamp, moved = course.source, mi.ScalarTransform4f()
    radiance = {"type": "rgb", "value": lamp.energy / (np.pi * lamp.size**2)}
    film = {"type": "hdrfilm", "width": SIZE[0], "height": SIZE[1], "rfilter": {"type": "box"}}
    view = moved.look_at(course.eye, course.target, (0, 0, 1))
    return mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": BOUNCES + 2},
            "camera": {
                "type": "perspective",
                "fov": course.degrees,
                "to_world": view,
                "film": film,
                "sampler": {"type": "multijitter"},
            },
            "lamp": {
                "type": "rectangle",
                "to_world": moved.translate(lamp.at).rotate((1, 0, 0), 180).scale(lamp.size / 2),
                "emitter": {"type": "area", "radiance": radiance},
            },
        }
        | {f"solid{index}": _mesh(solid) for index, solid in enumerate(course.solids)}
    )


def race(name: str, variant: str, seconds: float) -> tuple[NDArray, float]:
    mi.set_variant(variant)
    np.array(mi.render(_scene(COURSES[name]()), spp=BATCH))  # compiles
    started, batches = time.perf_counter(), []
    scene = _scene(COURSES[name]())
    while time.perf_counter() < started + seconds:
        batches.append(np.array(mi.render(scene, spp=BATCH, seed=len(batches))))
    return np.mean(batches, 0), time.perf_counter() - started
