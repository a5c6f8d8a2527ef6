import ctypes
import sys

import bpy
import pytest

import cardioid


@pytest.fixture(scope="module", autouse=True)
def extension():
    cardioid.register()
    yield
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    cardioid.unregister()


@pytest.fixture
def console(capfd):
    """What Blender has printed since the last call."""

    def read():
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
        return "".join(capfd.readouterr())

    return read
