"""Shadow rays have a shader of their own, which must agree with the full one."""

import numpy as np
import pytest

from cardioid.engine import Scene
from cardioid.engine.device import Float8, Table, Vec3, entry
from cardioid.engine.kernel.geometry.surface import Surface
from cardioid.engine.kernel.materials.records import Bsdf, LobeKind
from cardioid.engine.kernel.materials.shading import shade, transparency
from cardioid.engine.kernel.maths import NONE
from cardioid.engine.kernel.media.stack import Interface
from cardioid.engine.kernel.scene import KernelScene
from cardioid.engine.kernel.textures.survey import describe_point
from cardioid.engine.scene.expressions import Op, apply
from cardioid.engine.scene.lobes import Clear, Coat, Diffuse, Glass, Metal, Pane, Refraction, ThinFilm
from cardioid.engine.scene.materials import Material
from tests.engine.helpers import WHITE, kernel_scene_of, thing
from tools.shapes import level

TEXTURE, AMBER, FILM = apply(Op.POSITION), (0.9, 0.6, 0.2), ThinFilm(400.0)


@entry
def shade_both_ways(scene: KernelScene, eta: float, results: Table[Float8]) -> None:
    surface, interface, bsdf, to_eye = Surface(), Interface(), Bsdf(), Vec3(0.8, 0.0, 0.6)
    describe_point(surface, Vec3(0.2, 0.5, 0.7), Vec3(0.0, 0.0, 1.0), NONE)
    surface.part, interface.eta, interface.is_void = scene.geometry.parts[0], eta, False
    results[0] = transparency(scene, scene.wavelengths[0], surface, interface, to_eye)
    shade(scene, scene.wavelengths[0], surface, interface, to_eye, bsdf)
    for index in range(bsdf.count):
        if bsdf.lobes[index].kind == LobeKind.CLEAR:
            results[1] += bsdf.lobes[index].colour


@pytest.mark.parametrize(
    ("lobes", "eta", "is_clear"),
    [
        ((Diffuse(TEXTURE), Clear(0.2 * TEXTURE)), 1, True),
        ((Diffuse((2000, 2000, 2000)), Clear(AMBER)), 1, True),
        ((Metal(TEXTURE, WHITE), Pane(AMBER)), 1, True),
        ((Pane(TEXTURE, film=FILM),), 1, True),
        ((Pane(roughness=0.3),), 1, False),
        ((Glass(AMBER),), 1, True),
        ((Glass(AMBER),), 1.5, False),
        ((Glass(AMBER, film=FILM),), 1, True),
        ((Glass(ior=1 / 1.5),), 2, False),
        ((Refraction(TEXTURE),), 1, True),
        ((Coat(WHITE, 0.8, 0.3, 1.8, (Diffuse(TEXTURE), Clear(AMBER)), tint=AMBER), Clear(TEXTURE)), 1, True),
        ((Coat(WHITE, 1.0, 0.0, 1.5, (Pane(),), film=FILM),), 1, True),
    ],
)
def test_a_shadow_ray_finds_the_clear_lobes_of_the_full_shader(lobes, eta, is_clear):
    results = np.zeros((2, 8), "f4")
    shade_both_ways(kernel_scene_of(Scene([thing(level(1), Material("Mixed", lobes))])), eta, results)
    assert results[0].any() == is_clear and results[0] == pytest.approx(results[1], rel=1e-6)
