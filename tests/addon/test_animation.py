"""Motion blur, long exposure, and what is reused between frames."""

import gc

import bpy
import numpy as np
import pytest

from cardioid.addon.driver import driver
from cardioid.addon.export.motion import animated_names
from cardioid.addon.export.nodes.tree import Tree
from cardioid.engine import Object, Scene
from cardioid.engine.build.garbage import uncollected
from cardioid.engine.device import Resident
from tests.addon.helpers import animate, assert_like_cycles, paint, plain_scene, stage
from tools import studio
from tools.shapes import ball, box, panel


def deform(scene):
    item = scene.objects["Ball"]
    item.shape_key_add()
    key = item.shape_key_add()
    for point in key.data:
        point.co.x += 2 * point.co.z
    animate(key, "value", {0: 0, 2: 1})


def flow(scene):
    speeds = scene.objects["Ball"].data.attributes.new("velocity", "FLOAT_VECTOR", "POINT").data
    speeds.foreach_set("vector", [30, 0, 0] * len(speeds))


@pytest.mark.parametrize(
    "move",
    [
        lambda scene: animate(scene.objects["Ball"], "location", {0: (-1, 0, 0), 2: (1, 0, 0)}),
        lambda scene: animate(scene.camera, "location", {0: (0, -3.5, 1.8), 2: (1, -3.5, 1.8)}),
        deform,
        lambda scene: animate(scene.objects["Ball"], "rotation_euler", {0: (0, 0, 0), 2: (5, 0, 0)}),
        flow,
    ],
    ids=["object", "camera", "deformation", "swing", "velocity"],
)
def test_motion_blur_is_as_in_cycles(move):
    scene = stage()
    studio.assign(scene.render, use_motion_blur=True, motion_blur_shutter=0.6)
    move(scene)
    assert_like_cycles(0.05)
    assert (scene.frame_current, scene.frame_subframe) == (1, 0)


def test_a_fast_thing_is_a_smooth_streak_and_not_copies():
    scene = plain_scene((200, 4), samples=1024, pixel_filter_type="BOX")
    bar = studio.model(
        "Bar", box((-0.01, -1, 0), (0.01, 1, 0.01)), studio.shader("Emission", {"Strength": 50})
    )
    bar.driver_add("location", 0).driver.expression = "frame - 1"
    studio.assign(scene.render, use_motion_blur=True, motion_blur_shutter=1)
    studio.assign(studio.camera((0, 0, 2), (0, 0, 0), 40).data, type="ORTHO", ortho_scale=0.9)
    streak = studio.render()[..., 0].mean(0)
    assert streak.mean() == pytest.approx(1, rel=0.03) and streak.min() > 0.6


def test_a_cut_to_another_camera_is_not_a_movement():
    scene = stage(samples=16)
    for frame, camera in (0, scene.camera), (1, studio.camera((3, 0, 3), (0, 0, 0), 40)):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    still, scene.render.use_motion_blur = studio.render(), True
    np.testing.assert_allclose(studio.render(), still, atol=1e-5)


def test_a_long_exposure_is_the_mean_of_its_frames():
    scene = plain_scene((4, 4), use_long_exposure=True, exposure_start=10, exposure_end=30, samples=40)
    studio.camera((0, -1, 0), (0, 0, 0), 40)
    colour = scene.world.node_tree.get_output_node("ALL").inputs[0].links[0].from_node.inputs[0]
    animate(colour, "default_value", {10: (0, 0, 1, 1), 30: (1, 0, 0, 1)})
    np.testing.assert_allclose(studio.render()[0, 0], (0.5, 0, 0.5, 1), atol=0.005)


@pytest.mark.parametrize("varies", [False, True])
def test_the_seed_may_vary_by_frame(varies):
    scene = stage(samples=2)
    scene.cardioid.use_animated_seed = varies
    first = studio.render()
    scene.frame_set(2)
    assert (studio.render() != first).any() == varies


def test_the_caustic_of_a_ball_that_spins_holds_still_in_an_animation(tmp_path):
    def flicker(first, second):
        return abs(first - second)[on_floor].mean()

    scene = studio.new_scene((96, 64), samples=8, max_bounces=12)
    studio.model("Floor", panel((-9, -9, 0), (18, 0, 0), (0, 18, 0), 2), paint())
    globe = studio.model("Ball", ball((0, 0, 0), 0.5, 24), studio.look("Glass", "GLASS"), 180)
    animate(studio.assign(globe, location=(0, 0, 0.9)), "rotation_euler", {1: (0, 0, 0), 2: (0, 0, 1)})
    studio.lamp("POINT", 500, (4, 0, 6), shadow_soft_size=0.3)
    studio.camera((-2, 2, 1), (-0.6, 0, 0), 16)
    on_floor, apart = np.s_[8:, :, :3], []
    for frame in 1, 2:
        scene.frame_set(frame)
        apart.append(studio.render())
    scene.frame_end, scene.render.filepath = 2, str(tmp_path / "frame")
    bpy.ops.render.render(animation=True)
    first, second = (studio.read_image(path) for path in sorted(tmp_path.iterdir()))
    assert first[on_floor].mean() == pytest.approx(apart[0][on_floor].mean(), rel=0.01)
    assert flicker(first, second) < 0.5 * flicker(*apart)
    assert second[on_floor].mean() == pytest.approx(apart[1][on_floor].mean(), rel=0.01)


def test_a_still_caustic_keeps_its_noise_from_the_first_frame_on_beside_a_turntable(tmp_path):
    scene = studio.new_scene((48, 32), samples=8, max_bounces=12)
    scene.cardioid.use_denoising = False
    studio.model("Floor", panel((-9, -9, 0), (18, 0, 0), (0, 18, 0), 2), paint())
    studio.model("Still", ball((0, 0, 0.9), 0.5, 24), studio.look("Glass", "GLASS"), 180)
    turning = studio.model("Turning", ball((0, 0, 0), 0.3, 6), studio.look("Glass", "GLASS"), 180)
    turning.parent = studio.assign(studio.put("Stand", None), location=(0, -3, 0.6))
    animate(turning.parent, "rotation_euler", {1: (0, 0, 0), 2: (0, 0, 1)})
    studio.lamp("POINT", 500, (4, 0, 6), shadow_soft_size=0.3)
    studio.camera((-2, 2, 1), (-0.6, 0, 0), 16)
    reseeded = studio.render()[..., :3]
    scene.cardioid.seed += 1
    scene.frame_end, scene.render.filepath = 2, str(tmp_path / "frame")
    bpy.ops.render.render(animation=True)
    first, second = (studio.read_image(path)[..., :3] for path in sorted(tmp_path.iterdir()))
    is_caustic = first.mean(2) > 2 * np.median(first)
    change, noise = (np.median(abs(each - first)[is_caustic]) for each in (second, reseeded))
    assert is_caustic.any() and change < 0.05 * noise


def test_what_will_move_is_known_through_parents_and_instanced_collections():
    studio.new_scene((8, 8))
    for name in "Carried", "Keyed", "Still":
        holder, item = (
            studio.put(f"{name} holder", None),
            bpy.data.objects.new(name, bpy.data.meshes.new(name)),
        )
        studio.assign(holder, instance_type="COLLECTION", instance_collection=bpy.data.collections.new(name))
        holder.instance_collection.objects.link(item)
    objects = bpy.data.objects
    objects["Carried holder"].parent = studio.put("Stand", None)
    for name in "Stand", "Keyed":
        animate(objects[name], "location", {1: (0, 0, 0), 2: (0, 0, 1)})
    assert animated_names(bpy.context.evaluated_depsgraph_get()) == {
        "Stand",
        "Carried holder",
        "Carried",
        "Keyed",
    }


@pytest.mark.long
def test_200_frames_of_water_reuse_the_basin_and_leak_nothing(tmp_path, monkeypatch):
    def watch(progress):
        if progress.share == 1 and scene.frame_current in (20, 200):
            gc.collect()
            marks.append((process.memory_info().rss / 2**20, driver.store.builds))

    process = pytest.importorskip("psutil").Process()
    scene, marks = plain_scene((16, 16), samples=1), []
    water = studio.model(
        "Water", panel((-1, -1, 0), (2, 0, 0), (0, 2, 0), 60), studio.look("Water", "GLASS"), 180
    )
    studio.assign(water.modifiers.new("Waves", "WAVE"), height=0.05, width=0.3, speed=0.0037)
    studio.model("Basin", ball((0, 0, -3), 2, 100), paint())
    studio.lamp("SUN", 2, (1, 0, 3))
    studio.camera((0, -1, 3), (0, 0, 0), 30)
    scene.frame_end, scene.render.filepath = 200, str(tmp_path / "frame")
    monkeypatch.setattr(driver, "watch", watch)
    bpy.ops.render.render(animation=True)
    megabytes, builds = np.subtract(marks[-1], marks[0])
    assert megabytes < 50 and driver.store is None
    assert builds == 2 * 180  # the water's shells and its tree


def test_a_frame_frees_what_it_made_without_a_sweep():
    """A large scene's objects skip the young generations, so a cycle among them would last for long."""

    def count():
        return sum(type(each) in (Tree, Scene, Object, Resident) for each in gc.get_objects())

    stage(lambda: studio.look("Glass", "GLASS"), samples=1)
    gc.collect()
    before = count()
    with uncollected():
        studio.render()
        assert count() <= before
