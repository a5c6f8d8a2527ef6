"""Writes the race's scenes to out/race/, as archives for `cardioid compare`.

python -m tools.benchmark.archives
"""

import tempfile
from pathlib import Path

import bpy

from cardioid.addon.blend_file import BlendFile
from cardioid.engine.jobs.archive import write_archive
from cardioid.engine.jobs.changes import Changes
from tools.benchmark.in_blender import build
from tools.benchmark.scenes import COURSES

FOLDER, SIZE = Path("out/race"), (1280, 960)  # enough pixels to fill a large GPU


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, course in COURSES.items():
            build(course(), "cardioid")
            bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(folder, f"{name}.blend")), copy=True)
            source = BlendFile(path, Changes(size=SIZE))
            write_archive(FOLDER / f"{name}.cardioid", [(1, source.shots(1))], source.rules)


if __name__ == "__main__":
    main()
