"""Each sample opens, as Blender 4.2 saved it, and renders without a warning."""

import bpy
import numpy as np
import pytest

from tests.addon.helpers import assert_fits_an_archive
from tools import studio
from tools.samples import build


@pytest.mark.parametrize("name", build.SAMPLES)
def test_a_sample_renders(name, console):
    bpy.ops.wm.open_mainfile(filepath=str(build.FOLDER / f"{name}.blend"))
    scene = bpy.context.scene
    assert (bpy.data.version[:2], scene.render.engine) == ((4, 2), "CARDIOID")
    spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
    assert {each.params.directory for each in spaces if each.type == "FILE_BROWSER" and each.params} == {
        b"//"
    }
    scene.render.resolution_percentage, scene.cardioid.samples = 8, 8
    pixels = studio.render()[..., :3]
    assert np.isfinite(pixels).all() and pixels.std() > 0.01
    assert "warning" not in console().lower()
    assert_fits_an_archive()
