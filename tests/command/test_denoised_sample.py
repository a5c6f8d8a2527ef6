"""The command denoises a sample with glass and a lamp. .ci/run runs this on Windows too."""

from pathlib import Path

import bpy
import numpy as np

from cardioid.addon.denoiser import ABSENT
from tests.command.commands import cardioid
from tools import studio

SAMPLE = Path(__file__).parents[2] / "sample_blends" / "drink.blend"


def test_the_command_denoises_a_sample(tmp_path):
    def grain(file):
        """How far a pixel usually lies from the mean of its neighbours."""
        result = cardioid(file, "-o", tmp_path / "a.png", "--samples", 4, "--size", "160x120")
        assert result.returncode == 0 and ABSENT not in result.stdout + result.stderr, result.stderr
        return np.median(abs(np.diff(studio.read_image(tmp_path / "a.png")[..., :3].mean(2), 2)))

    bpy.ops.wm.open_mainfile(filepath=str(SAMPLE))
    bpy.context.scene.cardioid.use_denoising = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "noisy.blend"), copy=True)
    assert 0 < grain(SAMPLE) < grain(tmp_path / "noisy.blend") / 2
