"""Write dist/cardioid-VERSION-PLATFORM.zip for each platform, with numba's wheels inside."""

import json
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import bpy

ROOT = Path(__file__).parents[1]
CONTENTS = "__init__.py", "addon", "command", "engine", "LICENSE", "README.md"
PYTHONS = "3.11", "3.13"  # of Blender 4.2 to 5.0, and of later versions
PLATFORMS = ["manylinux_2_28_x86_64", "manylinux2014_x86_64"], ["win_amd64"], ["macosx_14_0_arm64"]
BUILDER = Path(bpy.utils.resource_path("LOCAL")) / "scripts/addons_core/bl_pkg/cli/blender_ext.py"


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True)


def fetch_wheels(folder: Path) -> None:
    """Blender has numpy already."""
    pins = [f"{name}=={version(name)}" for name in ("numba", "llvmlite")]
    for tags in PLATFORMS:
        for release in PYTHONS:
            target = [f"--python-version={release}", *(f"--platform={tag}" for tag in tags)]
            python(
                "-m",
                "pip",
                "download",
                "--quiet",
                "--no-deps",
                "--only-binary=:all:",
                *target,
                "-d",
                folder,
                *pins,
            )


def main() -> None:
    (ROOT / "dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        for name in CONTENTS:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, source / name)
        fetch_wheels(source / "wheels")
        wheels = json.dumps(sorted(f"./wheels/{wheel.name}" for wheel in (source / "wheels").iterdir()))
        manifest = (ROOT / "blender_manifest.toml").read_text()
        (source / "blender_manifest.toml").write_text(f"wheels = {wheels}\n{manifest}")
        python(BUILDER, "build", "--split-platforms", "--source-dir", source, "--output-dir", ROOT / "dist")
    for package in (ROOT / "dist").glob("cardioid-*.zip"):
        python(BUILDER, "validate", package)


if __name__ == "__main__":
    main()
