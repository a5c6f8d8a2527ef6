"""Write the extension's zips to dist/: one for each platform and each of Blender's Pythons.

One zip cannot hold numba's wheels for both Pythons, since Blender 4.2.0 takes no notice of a wheel's Python.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import version
from pathlib import Path

import bpy

ROOT = Path(__file__).parents[1]
CONTENTS = "__init__.py", "addon", "command", "engine", "LICENSE", "README.md"
# Blender 5.1 moved from one Python to the other. A manifest's maximum is the first version that it refuses.
NARROWED = {"3.11": {"blender_version_max": "5.1.0"}, "3.13": {"blender_version_min": "5.1.0"}}
PLATFORMS = ["manylinux_2_28_x86_64", "manylinux2014_x86_64"], ["win_amd64"], ["macosx_14_0_arm64"]
BUILDER = Path(bpy.utils.resource_path("LOCAL")) / "scripts/addons_core/bl_pkg/cli/blender_ext.py"


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True)


def fetch_wheels(folder: Path, release: str) -> None:
    """Blender has numpy already."""
    pins = [f"{name}=={version(name)}" for name in ("numba", "llvmlite")]
    options = "--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={release}", "-d", folder
    for tags in PLATFORMS:
        python("-m", "pip", "download", *options, *(f"--platform={tag}" for tag in tags), *pins)


def manifest_for(release: str, wheels: list[str]) -> str:
    """It admits only the Blenders that have this release of Python."""
    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    for bound, blender in NARROWED[release].items():
        manifest = re.sub(rf"(?m)^{bound} = .*", f'{bound} = "{blender}"', manifest)
    return f"wheels = {json.dumps(wheels)}\n{manifest}"


def zip_name(manifest: str) -> str:
    """Such as cardioid-0.1.0-blender_4.2_to_5.0.zip. Blender's builder adds the platform."""
    fields = tomllib.loads(manifest)
    first, beyond = (fields[f"blender_version_{bound}"].split(".") for bound in ("min", "max"))
    blenders = f"{first[0]}.{first[1]}_to_{beyond[0]}.{int(beyond[1]) - 1}"
    return f"cardioid-{fields['version']}-blender_{blenders}.zip"


def build(release: str, source: Path) -> None:
    for name in CONTENTS:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, source / name)
    fetch_wheels(source / "wheels", release)
    wheels = sorted(f"./wheels/{wheel.name}" for wheel in (source / "wheels").iterdir())
    (source / "blender_manifest.toml").write_text(manifest := manifest_for(release, wheels), "utf-8")
    output = ROOT / "dist" / zip_name(manifest)
    python(BUILDER, "build", "--split-platforms", "--source-dir", source, "--output-filepath", output)


def main() -> None:
    (ROOT / "dist").mkdir(exist_ok=True)
    for release in NARROWED:
        with tempfile.TemporaryDirectory() as folder:
            build(release, Path(folder))
    for package in (ROOT / "dist").glob("cardioid-*.zip"):
        python(BUILDER, "validate", package)


if __name__ == "__main__":
    main()
