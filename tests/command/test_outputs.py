"""An image that the command saves appears whole or not at all, in every format."""

import bpy
import pytest

from cardioid.addon.blend_file import FORMATS, BlendFile
from cardioid.command.images import CHECKS, is_whole
from cardioid.command.outputs import Outputs
from cardioid.engine import SceneError
from cardioid.engine.jobs.accumulation import Accumulation
from cardioid.engine.jobs.changes import Changes
from tests.addon.helpers import stage
from tests.command.commands import full_disk


def multilayer(scene):
    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    scene.render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    scene.view_layers[0].use_pass_z = True


def stereo(scene):
    scene.render.use_multiview = True


@pytest.fixture(
    params=[*((suffix, bool) for suffix in FORMATS), (".exr", multilayer), (".png", stereo)],
    ids=lambda param: f"{param[0]}-{param[1].__name__}",
)
def outputs(request, tmp_path):
    """With frame 1 rendered, and saved once in a folder of its own."""
    suffix, change = request.param
    change(stage(samples=1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"), copy=True)
    source = BlendFile(tmp_path / "scene.blend", Changes())
    source.render(1, lambda _: Accumulation(), lambda _: None)
    outputs = Outputs(source, tmp_path / "out é" / f"a{suffix}", False, False)
    outputs.claim(1)
    outputs.deliver(1)
    return outputs


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def test_every_format_has_a_check():
    assert set(CHECKS) == set(FORMATS)


def test_an_image_that_is_cut_anywhere_is_not_whole(outputs):
    path, content = contents(outputs.path(1).parent).popitem()
    assert is_whole(path)
    for length in (*range(0, len(content), 97), *range(len(content) - 20, len(content))):
        path.write_bytes(content[:length])
        assert not is_whole(path), length


def test_a_full_disk_is_an_error_and_loses_no_earlier_image(outputs):
    before = contents(outputs.path(1).parent)
    size = min(map(len, before.values()))
    for room in (0, 100, size // 2, size - 40):  # the size varies by a few bytes, with the time stamped in it
        with pytest.raises(SceneError, match="could not be saved"), full_disk(room):
            outputs.deliver(1)
        assert contents(outputs.path(1).parent) == before
