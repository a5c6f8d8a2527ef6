"""A file keeps the digest that the first release gave it, or is marked so that its checkpoints resume."""

import bpy
import pytest

from cardioid.addon.export.library import Library
from cardioid.addon.export.scene import export_scene
from cardioid.engine.jobs.checkpoint import digest_of
from tests.addon.helpers import N, material_of, plain_scene
from tools import studio
from tools.shapes import ball, box

RELEASED = "2c2c727fb0ae9e701baf08d45c12fdcf"  # what 1dd90a4 gives for the boxes below


def exported():
    return export_scene(bpy.context.evaluated_depsgraph_get(), print, Library())


def test_mirrored_meshes_and_exact_spheres_keep_their_digest():
    plain_scene((8, 8)).world = None
    for index, is_sphere in enumerate((True, True, False)):
        made = studio.model(f"Box {index}", box((0, 0, 0), (1, 1, 1)), None)
        made.cardioid.is_sphere, made.location.x, made.scale.y = is_sphere, 2 * index, -1
    scene = exported()
    assert not scene.is_revised and digest_of(scene, 1) == RELEASED


@pytest.mark.parametrize(
    ("texture", "crease", "is_revised"),
    [("TexChecker", 0, False), ("TexChecker", 180, True), ("TexNoise", 0, True)],
    ids=["by corner, as it was", "by point", "noise in one step"],
)
def test_textures_that_are_read_otherwise_are_marked(texture, crease, is_revised):
    plain_scene((8, 8))
    studio.model("Ball", ball((0, 0, 0), 1, 4), material_of(N("BsdfDiffuse", {"Color": N(texture)})), crease)
    assert exported().is_revised == is_revised
