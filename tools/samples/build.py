"""Write the sample files: python -m tools.samples.build [NAME...]

Run it on bpy 4.2, since a file does not open in versions older than the one that saved it.
"""

import sys
from pathlib import Path

import bpy

import cardioid
from tools.samples import caustics, glass, motion, showroom, weather

FOLDER = Path(__file__).parents[2] / "sample_blends"
SAMPLES = {
    each.__name__: each for module in (showroom, glass, caustics, weather, motion) for each in module.SAMPLES
}


def make(name: str) -> None:
    SAMPLES[name]()
    bpy.context.scene.view_settings.look = "AgX - Medium High Contrast"
    bpy.context.scene.render.filepath = f"//{name}_"


def _forget_folders() -> None:
    """The file browsers of the factory's screens hold the home folder of whoever saves."""
    for space in (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces):
        if space.type == "FILE_BROWSER" and space.params:
            space.params.directory = b"/" * 200  # a shorter text would leave the old one's end behind it
            space.params.directory = b"//"


def main(names: list[str]) -> None:
    if bpy.app.version[:2] != (4, 2):
        sys.exit("The samples must be saved by bpy 4.2")
    cardioid.register()
    for name in names or SAMPLES:
        make(name)
        _forget_folders()
        bpy.context.preferences.filepaths.save_version = 0
        bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{name}.blend"), compress=True, copy=True)
    cardioid.unregister()


if __name__ == "__main__":
    main(sys.argv[1:])
