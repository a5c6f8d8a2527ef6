"""A small stage that both Cardioid and Cycles can render."""

import numpy as np

from tests.engine.helpers import blocks
from tools import studio
from tools.shapes import ball, level


def paint(colour=0.6):
    return studio.shader("BsdfDiffuse", {"Color": colour})


def stage(material=None, sky=0.3, samples=128):
    """A ball on a floor, under a lamp. `material` is called once the file is new."""
    scene = studio.new_scene((48, 32), sky, samples=samples, max_bounces=12)
    studio.model("Floor", level(3), paint())
    studio.model("Ball", ball((0, 0, 0.6), 0.55, 8), material() if material else paint((0.7, 0.4, 0.2)), 180)
    studio.lamp("AREA", 60, (-1.5, -1, 3), size=2)
    studio.camera((0.4, -3.5, 1.8), (0, 0, 0.5), 40)
    return scene


def assert_like_cycles(tolerance=0.03):
    """Within a share of each of 8 × 8 parts of the picture, or of its mean if that is more."""
    ours = blocks(studio.render(), 8)
    studio.switch_to_cycles(samples=512)
    theirs = blocks(studio.render(), 8)
    assert theirs[..., :3].max() > 0.01
    np.testing.assert_array_less(abs(ours - theirs) / np.maximum(theirs, theirs.mean((0, 1))), tolerance)
