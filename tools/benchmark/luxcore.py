"""The race's scenes in LuxCoreRender."""

import time
from typing import Any

import numpy as np
import pyluxcore
from numpy.typing import NDArray

from tools.benchmark.scenes import BOUNCES, COURSES, SIZE, Course, Solid, Source
from tools.shapes import inside_out, level, vertex_normals

LIGHT_TRACING = {"hybridbackforward": {"enable": 1, "partition": 0.6, "glossinessthreshold": 0.05}}
PHOTON_CACHE = {
    "photon": {"maxcount": 1_000_000, "maxdepth": 8},
    "caustic": {"enabled": 1, "maxsize": 300_000, "lookup.radius": 0.02, "updatespp": 8},
}
MODES = {  # engine, sampler, path settings
    "path": ("PATHCPU", "SOBOL", {}),
    "hybrid": ("PATHCPU", "SOBOL", LIGHT_TRACING),
    "photons": ("PATHCPU", "SOBOL", LIGHT_TRACING | {"photongi": PHOTON_CACHE}),
    "bidirectional": ("BIDIRCPU", "SOBOL", {}),
    "metropolis": ("BIDIRCPU", "METROPOLIS", {}),
}


def _properties(tree: dict[str, Any], prefix: str = "") -> pyluxcore.Properties:
    flat = pyluxcore.Properties()
    for key, value in tree.items():
        if isinstance(value, dict):
            flat.Set(_properties(value, f"{prefix}{key}."))
        else:
            flat.Set(pyluxcore.Property(prefix + key, np.array(value).tolist()))
    return flat


def _grey(value: float) -> list[float]:
    return [float(value)] * 3


def _add(scene: pyluxcore.Scene, name: str, solid: Solid, is_misty: bool, **more: Any) -> None:
    material, volume = {
        "matte": ({"type": "matte", "kd": _grey(solid.value)}, {}),
        "mirror": ({"type": "mirror", "kr": _grey(solid.value)}, {}),
        "glass": (
            {"type": "glass", "interiorior": solid.value, "exteriorior": 1.0},
            {"type": "clear", "ior": solid.value, "priority": 1} if solid.absorption or is_misty else {},
        ),
        "mist": (
            {"type": "null"},
            {"type": "homogeneous", "scattering": _grey(solid.value), "multiscattering": 1, "ior": 1.0},
        ),
    }[solid.kind]
    if volume:
        scene.Parse(
            _properties(volume | {"absorption": _grey(solid.absorption)}, f"scene.volumes.in_{name}.")
        )
        material["volume.interior"] = f"in_{name}"
    normals = vertex_normals(solid.shape).astype("f4") if solid.is_smooth else None
    scene.DefineMeshExt(name, solid.shape[0].astype("f4"), solid.shape[1].astype("u4", "C"), normals)
    scene.Parse(
        _properties(
            {"materials": {name: material | more}, "objects": {name: {"shape": name, "material": name}}},
            "scene.",
        )
    )


def _light(scene: pyluxcore.Scene, source: Source) -> None:
    kind, at, size, energy = source
    if kind == "AREA":  # Blender's lamp does not hide the ceiling, so this one takes its colour
        sheet = Solid(inside_out(level(size / 2, at[2])), "matte", 0.7)
        glow = {"emission": _grey(energy / (np.pi * size**2)), "emission.power": 0, "emission.efficency": 0}
        return _add(scene, "lamp", sheet, False, **glow)
    lamp = {"type": "sphere", "position": at, "radius": size, "gain": _grey(energy)}
    if kind == "SUN":
        radiance = _grey(energy / (np.pi * np.sin(size / 2) ** 2))
        lamp = {
            "type": "distant",
            "direction": -np.array(at),
            "theta": np.degrees(size / 2),
            "color": radiance,
        }
    return scene.Parse(_properties(lamp, "scene.lights.lamp."))


def _scene(course: Course) -> pyluxcore.Scene:
    scene = pyluxcore.Scene()
    camera = {
        "lookat": {"orig": course.eye, "target": course.target},
        "up": (0, 0, 1),
        "fieldofview": course.degrees,
    }
    scene.Parse(_properties(camera, "scene.camera."))
    for index, solid in enumerate(course.solids):
        _add(scene, f"solid{index}", solid, any(each.kind == "mist" for each in course.solids))
    _light(scene, course.source)
    return scene


def race(name: str, mode: str, seconds: float) -> tuple[NDArray, float]:
    pyluxcore.Init(lambda _: None)
    course, (engine, sampler, path) = COURSES[name](), MODES[mode]
    depths = {
        "maxdepth": BOUNCES,
        "pathdepth": dict.fromkeys(("total", "diffuse", "glossy", "specular"), BOUNCES),
    }
    settings = {
        "renderengine.type": engine,
        "sampler": {"type": sampler, "sobol.adaptive.strength": 0},
        "path": path | depths,
        "light.maxdepth": BOUNCES,
        "film": {
            "width": SIZE[0],
            "height": SIZE[1],
            "filter.type": "NONE",
            "opencl.enable": 0,
            "hw.enable": 0,
        },
    }
    started = time.perf_counter()
    session = pyluxcore.RenderSession(pyluxcore.RenderConfig(_properties(settings), _scene(course)))
    session.Start()
    time.sleep(max(started + seconds - time.perf_counter(), 0.5))
    session.Stop()
    took, pixels = time.perf_counter() - started, np.empty((SIZE[1], SIZE[0], 3), "f4")
    session.GetFilm().GetOutputFloat(pyluxcore.FilmOutputType.RGB, pixels)
    return pixels[::-1], took
