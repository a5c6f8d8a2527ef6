"""Scenes for the engine alone, in a few lines."""

import numpy as np

from cardioid.engine import (
    Camera,
    Cauchy,
    Diffuse,
    Glass,
    Material,
    Medium,
    Mesh,
    Object,
    Session,
    Settings,
    Sphere,
    World,
)
from cardioid.engine.build.kernel_scene import build_kernel_scene
from cardioid.engine.device import Workers
from cardioid.engine.scene.expressions import Op, apply, choose, dot
from tools.shapes import unit, vertex_normals

WHITE = (1.0, 1.0, 1.0)
PRIMARIES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


def grey(value):
    return (value,) * 3


def matte(albedo):
    return Material("Matte", (Diffuse(grey(albedo)),))


def glass(ior=1.5, abbe=0.0, roughness=0.0, **medium):
    return Material("Glass", (Glass(roughness=roughness),), medium=Medium(Cauchy(ior, abbe), **medium))


def added(colours, roughness=0.0):
    """A glass of each colour, as artists fake dispersion."""
    return Material(
        "Added", tuple(Glass(each, each, roughness) for each in colours), medium=Medium(Cauchy(1.5, 0))
    )


def placed(at, target=(0, 0, 0)):
    back = unit(np.subtract(at, target, dtype=float))
    right = unit(np.cross((0, 0, 1) if abs(back[2]) < 0.999 else (0, 1, 0), back))
    return np.vstack([np.stack([right, np.cross(back, right), back, at], 1), (0, 0, 0, 1)])


def looking(at, target=(0, 0, 0), degrees=30, pixels=16, **settings):
    half = np.tan(np.radians(degrees / 2))
    return Camera(placed(at, target), (-half, half, -half, half), (pixels, pixels), **settings)


def parallel(at, target=(0, 0, 0), half=1.0, pixels=16):
    return Camera(placed(at, target), (-half, half, -half, half), (pixels, pixels), is_orthographic=True)


def thing(shape, material, is_smooth=False, name="Thing", **settings):
    return Object(name, Mesh(*shape, vertex_normals(shape) if is_smooth else None), [material], **settings)


def sphere(centre, radius, material):
    transform = np.diag([radius] * 3 + [1.0])
    transform[:3, 3] = centre
    return Object("Sphere", Sphere(), [material], transform[None])


def develop(session, camera, **settings):
    *_, last = session.render(camera, Settings(**{"filter_width": None} | settings))
    return last.film.pixels()


def picture(scene, camera, samples=64, **settings):
    """RGB, with the bottom row first, of a scene that must give no warning."""
    session = Session(scene)
    pixels = develop(session, camera, samples=samples, **settings)
    assert session.warnings == []
    return pixels[..., :3]


def blocks(pixels, count):
    """The means of count × count equal parts of a picture."""
    height, width, channels = pixels.shape
    return pixels.reshape(count, height // count, count, width // count, channels).mean((1, 3))


def sunny(direction, cos, level):
    """A dim sky with a bright disc."""
    return World(choose(dot(apply(Op.POSITION), unit(np.array(direction))) - cos, level, 0.1))


def kernel_scene_of(scene):
    with Workers() as workers:
        return build_kernel_scene(scene, workers, print)[0]


def reflectance(cos, ior):
    """Fresnel's equations, for unpolarised light."""
    inside = np.sqrt(1 - (1 - cos**2) / ior**2)
    return (
        ((cos - ior * inside) / (cos + ior * inside)) ** 2
        + ((ior * cos - inside) / (ior * cos + inside)) ** 2
    ) / 2


def abbe_number(curve):
    return (curve(587.56) - 1) / (curve(486.13) - curve(656.27))
