"""A store spares the rebuilding of meshes, and changes no more of a picture than its noise."""

from dataclasses import replace

import numpy as np

from cardioid.engine import Diffuse, Material, Mesh, Object, Scene, Session, Store, Sun, World
from cardioid.engine.build.kernel_scene import build_kernel_scene
from cardioid.engine.device import Workers
from cardioid.engine.scene.expressions import Op, apply
from tests.engine.helpers import (
    WHITE,
    develop,
    glass,
    kernel_scene_of,
    looking,
    matte,
    parallel,
    placed,
    sunny,
    thing,
)
from tools.shapes import ball, level, panel


def test_only_an_edited_mesh_is_built_again():
    store = Store(may_join=False)
    floor = thing(level(2), matte(0.5))
    globe = thing(ball((0, 0, 0), 0.5, 4), glass())

    def builds(*objects):
        scene, before = Scene(objects, world=World(WHITE)), store.builds
        kept, fresh = (
            develop(Session(scene, each), looking((0, -3, 2)), samples=4) for each in (store, Store(False))
        )
        np.testing.assert_allclose(kept, fresh, atol=1e-3)
        return store.builds - before

    assert builds(floor, globe) == 4
    assert (
        builds(replace(floor, materials=[matte(0.1)]), replace(globe, transforms=placed((1, 0, 1))[None]))
        == 0
    )
    assert builds(thing(level(2), matte(0.5)), thing(ball((0, 0, 0), 0.6, 4), glass())) == 2


def test_what_stands_still_in_an_animation_is_joined_only_once():
    store, floor, globe = Store(), thing(level(2), matte(0.5)), thing(ball((0, 0, 0), 0.5, 4), glass())
    builds = []
    for frame in range(4):
        scene = Scene([floor, replace(globe, transforms=placed((1, frame, 1))[None])], world=World(WHITE))
        kept, fresh = (
            develop(Session(scene, each), looking((0, -3, 2)), samples=4) for each in (store, None)
        )
        np.testing.assert_allclose(kept.mean(), fresh.mean(), rtol=0.02)
        builds.append(store.builds)
    assert builds[1] == builds[3]


def test_joined_meshes_keep_their_texture_coordinates():
    """One is mirrored, one is plain, and one lacks the map that its material reads."""
    points, triangles = panel((0, -1, 0), (1, 0, 0), (0, 2, 0))
    mapped = Mesh(
        points,
        triangles,
        np.tile((0, 0, 1), (4, 1)),
        attributes={"uv:": np.pad(abs(points), ((0, 0), (0, 1)))},
    )
    painted = Material("Painted", (Diffuse(apply(Op.ATTRIBUTE, 0.25, details=("uv:", 0))),))
    places = [
        np.diag([side, 1.0, 1, 1]) + np.eye(4, k=3) * shift
        for side, shift in ((1, -2), (1, -1), (-1, 1), (1, 1))
    ]
    looks = (
        (Mesh(points, triangles), matte(0.5)),
        (mapped, painted),
        (replace(mapped), painted),
        (Mesh(points, triangles), painted),
    )
    objects = [
        Object("Card", shape, [look], place[None]) for (shape, look), place in zip(looks, places, strict=True)
    ]
    scene, camera = Scene(objects, world=World(WHITE)), parallel((0, 0, 5), half=2)
    assert len(kernel_scene_of(scene)["geometry"]["instances"]) == 2
    joined, apart = (
        develop(Session(scene, store), camera, samples=4) for store in (None, Store(may_join=False))
    )
    np.testing.assert_allclose(joined, apart, atol=1e-4)
    np.testing.assert_allclose(
        joined[8, [1, 4, 7, 8, 11, 14], 0], [0.5, 1 / 8, 7 / 8, 7 / 8, 1 / 8, 0.25], atol=0.02
    )


def test_a_sky_is_surveyed_again_only_when_it_changes():
    store, builds = Store(), []
    for level_of_sun in 50, 50, 60:
        develop(
            Session(Scene(world=sunny((1, 0, 1), 0.99, level_of_sun)), store), looking((0, -3, 2)), samples=1
        )
        builds.append(store.builds)
    assert builds == [1, 1, 2]


def test_linked_duplicates_share_their_list_of_casting_faces_and_cast_as_instances_do():
    globe, places = thing(ball((0, 0, 0), 0.4, 4), glass()), np.array([placed((x, 0, 1)) for x in (-1, 0, 1)])
    floor, sun = thing(level(2), matte(0.5)), Sun(name="Sun", transform=placed((1, 0, 3)), power=WHITE)
    instanced, linked = (
        Scene([floor, *(replace(globe, transforms=each) for each in sets)], [sun])
        for sets in ([places], places[:, None])
    )
    with Workers() as workers:
        roots = build_kernel_scene(linked, workers, print).casters.roots
    assert (len(roots.patches), len(roots.faces)) == (3, len(globe.shape.triangles))
    pictures = [develop(Session(each), looking((0, -3, 2)), samples=4) for each in (instanced, linked)]
    np.testing.assert_allclose(*pictures, atol=1e-5)
