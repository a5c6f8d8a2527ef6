"""Write the sample files: python -m sample_blends.build [NAME...]

Run it on bpy 4.2, since a file does not open in versions older than the one that saved it.
"""

import sys
from pathlib import Path

import bpy

import cardioid
from sample_blends import caustics, glass, motion, weather

SAMPLES = {make.__name__: make for module in (glass, caustics, weather, motion) for make in module.SAMPLES}


def main(names: list[str]) -> None:
    if bpy.app.version[:2] != (4, 2):
        sys.exit("The samples must be saved by bpy 4.2")
    cardioid.register()
    for name in names or SAMPLES:
        SAMPLES[name]()
        bpy.context.scene.render.filepath = f"//{name}_"
        bpy.context.preferences.filepaths.save_version = 0
        bpy.ops.wm.save_as_mainfile(
            filepath=str(Path(__file__).with_name(f"{name}.blend")), compress=True, copy=True
        )
    cardioid.unregister()


if __name__ == "__main__":
    main(sys.argv[1:])
