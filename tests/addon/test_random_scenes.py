"""Random scenes, with odd meshes, transforms, nodes, lamps and sizes, end in a finite picture.

CARDIOID_RANDOM_SCENES=2000 runs more of them, and CARDIOID_CHECKED=1 tests every index as they run.
"""

import os

import bpy
import numpy as np
import pytest

from cardioid.addon.driver import driver
from tests.addon.cycles.test_nodes import TABLE
from tests.addon.helpers import N, assert_fits_an_archive, material_of, shaded
from tools import studio
from tools.shapes import ball, box, inside_out, joined, level, panel

SHADERS = "BsdfPrincipled", "BsdfGlass", "BsdfAnisotropic", "BsdfTranslucent", "BsdfRefraction", "Emission"


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def amount(self):
        return self.pick(0, 1, self.random.random(), self.random.random(), 10 ** self.random.uniform(-6, 6))

    def place(self):
        return self.random.normal(size=3).round(self.pick(0, 3))

    def shape(self):
        points, triangles = self.pick(box((0, 0, 0), (1, 1, 1), 2), ball((0, 0, 0), 1, 3), level(3))
        moved = np.where(self.random.random(points.shape) < 0.05, self.pick(np.nan, 0, 1e12), points)
        return self.pick(
            (points, triangles),
            (moved, triangles),
            inside_out((points, triangles[::2])),
            joined((points, triangles), (points * self.pick(1, 0.5), triangles)),
            (points, self.random.permuted(np.tile(np.arange(len(points)), (20, 1)), axis=1)[:, :3]),
        )

    def distort(self, item):
        """Turning an object under a parent of uneven scale shears it. A scale of zero collapses it."""
        scale = self.pick(self.place(), (1, 0, 0), (1, 1, 0), (1, 1e-7, 1e-7), (self.amount(), 1, 1))
        item.parent = studio.assign(studio.put("Parent", None), scale=scale, rotation_euler=self.place())

    def duplicate(self, item):
        """In place; with the same mesh or a copy of it, and at times another material."""
        twin = item.copy()
        twin.data = self.pick(item.data, item.data.copy())
        if self.pick(True, False, False):
            studio.assign(twin.material_slots[0], link="OBJECT", material=self.material())
        bpy.context.scene.collection.objects.link(twin)

    def nodes(self, kind):
        def scramble(node):
            for socket in node.inputs:
                if socket.type in ("VALUE", "RGBA", "VECTOR") and self.random.random() < 0.2:
                    node.id_data.links.new(self.pick(*TABLE).made_in(node.id_data), socket)
                elif socket.type == "VALUE" and self.random.random() < 0.4:
                    socket.default_value = self.amount()

        return N(kind, then=scramble)

    def material(self):
        if self.pick(True, False):
            return material_of(
                N(
                    "MixShader",
                    {
                        0: self.pick(*TABLE),
                        1: self.nodes(self.pick(*SHADERS)),
                        2: self.nodes(self.pick(*SHADERS)),
                    },
                )
            )
        numbers = "ior", "abbe", "smoothness", "density", "reflection", "cloudiness", "absorption_distance"
        settings = {name: self.amount() for name in numbers if self.pick(True, False)}
        settings |= {name: self.pick(True, False, False) for name in ("thin", "is_liquid", "one_sided")}
        return studio.look("Look", self.pick("GLASS", "GLASS", "OPAQUE", "MIST", "RAIN"), **settings)


# In 72 a coat's tint reaches 1e30; on bpy 4.5, light paths are trapped in a flattened ball. In 765 one
# meets a face of a flattened mesh exactly edge on.
SEEDS = {*range(int(os.environ.get("CARDIOID_RANDOM_SCENES", "30"))), 72, 765}


@pytest.mark.parametrize("seed", sorted(SEEDS))
def test_a_random_scene(seed, monkeypatch):
    films = set()
    monkeypatch.setattr(driver, "watch", lambda progress: films.add(progress.film))
    dice = Dice(seed)
    scene = studio.new_scene(
        dice.pick((4, 4), (17, 9), (5, 40)), dice.amount(), samples=dice.pick(1, 3, 33), time_limit=0.3
    )
    studio.assign(scene.cardioid, use_denoising=seed % 5 == 0, max_bounces=dice.pick(0, 2, 128))
    scene.render.film_transparent = dice.pick(True, False)
    bpy.context.view_layer.use_pass_z = dice.pick(True, False)
    if dice.pick(True, False, False):
        shaded(scene.world, dice.nodes("Background"))
    for _ in range(dice.pick(0, 1, 3, 6)):
        item = studio.model("Thing", dice.shape(), dice.material(), dice.pick(0, 180))
        studio.assign(
            item,
            location=dice.place(),
            rotation_euler=dice.place(),
            scale=dice.pick((1, 1, 1), dice.place(), [dice.amount()] * 3),
        )
        item.cardioid.is_sphere, item.is_shadow_catcher, item.visible_shadow = (
            dice.random.random() < odds for odds in (0.1, 0.05, 0.9)
        )
        if dice.pick(True, False, False):
            studio.put("Twin", item.data, dice.place())
        for change in (dice.distort, dice.duplicate):
            if dice.pick(True, False, False, False):
                change(item)
    for _ in range(dice.pick(0, 1, 3)):
        light = studio.lamp(
            dice.pick("POINT", "SPOT", "AREA", "SUN"), 50 * dice.amount(), dice.place() * 2
        ).data
        sizes = {"AREA": ("size", "spread"), "SUN": ("angle",), "SPOT": ("spot_size", "shadow_soft_size")}
        studio.assign(light, **{name: dice.amount() for name in sizes.get(light.type, ("shadow_soft_size",))})
        light.cardioid.spectrum = dice.pick("DAYLIGHT", "BLACKBODY", "WAVELENGTH")
        light.use_shadow = dice.pick(True, True, True, False)
        if dice.pick(True, False, False):
            shaded(light, dice.nodes("Emission"))
    lens = studio.camera(dice.place() * 3, (0, 0, 0), dice.pick(1, 50, 170)).data
    lens.type, lens.dof.use_dof = dice.pick("PERSP", "ORTHO"), dice.pick(True, False)
    assert np.isfinite(studio.render()).all()
    for film in films - {None}:
        assert film.non_finite_samples == 0
        assert all(np.isfinite(layer).all() for layer in film.layers().values())
    assert_fits_an_archive()


@pytest.mark.parametrize("roughness", [0, 0.15])
def test_a_coarse_mirror_that_lies_on_a_fine_one(roughness):
    """Either may own a point of the other. The fine one's faces have numbers that the coarse one lacks."""
    studio.new_scene((32, 32), samples=16)
    wall = panel((-3, 1, 0), (6, 0, 0), (0, 0, 3))
    studio.model("Wall", wall, studio.shader("BsdfAnisotropic", {"Roughness": 0.15}))
    metal = studio.shader("BsdfAnisotropic", {"Roughness": roughness})
    for cuts in 1, 200:
        mirror = studio.model("Mirror", panel((-3, -3, 0), (6, 0, 0), (0, 6, 0), cuts), metal, 180)
        studio.assign(mirror, rotation_euler=(0.01, 0.02, 0.3), visible_volume_scatter=False)  # not joined
    studio.lamp("POINT", 100, (2, -2, 0.2), shadow_soft_size=0.05)
    studio.camera((0, -1, 2), (0, 1, 1), 50)
    pixels = studio.render()[..., :3]
    assert np.isfinite(pixels).all() and pixels.mean() > 0
