"""Each Blender is offered wheels that it can import, and a wrong numba is refused in words."""

import subprocess
import sys
import tomllib

import bpy
import pytest

import cardioid
from tools.package import NARROWED, ROOT, manifest_for, zip_name


def admits(release, blender):
    manifest = tomllib.loads(manifest_for(release, []))
    first, beyond = (tuple(map(int, manifest[f"blender_version_{end}"].split("."))) for end in ("min", "max"))
    return first <= blender < beyond


@pytest.mark.parametrize(
    ("blender", "pythons"),
    [
        ((4, 2, 0), ["3.11"]),
        ((5, 0, 1), ["3.11"]),
        ((5, 1, 0), ["3.13"]),
        (bpy.app.version, ["{}.{}".format(*sys.version_info)]),
    ],
)
def test_a_blender_is_admitted_by_the_zip_for_its_python_alone(blender, pythons):
    assert [release for release in NARROWED if admits(release, blender)] == pythons


def test_a_zip_is_named_for_its_blenders():
    assert zip_name(manifest_for("3.11", [])).endswith("-blender_4.2_to_5.0.zip")


def test_pip_and_the_extension_agree_on_versions():
    needs = " ".join(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    assert f"numba~={cardioid.NUMBA_SERIES}.0" in needs
    assert "bpy>={blender_version_min},<{blender_version_max};".format(**manifest) in needs


def test_another_numba_is_refused_by_name():
    program = "import numba; numba.__version__ = '0.61.2'; import cardioid.engine"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert f"needs numba {cardioid.NUMBA_SERIES}, but found 0.61.2" in result.stderr.splitlines()[-1]


def test_pip_installs_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    folders = {path.parent for name in ("addon", "command", "engine") for path in (ROOT / name).rglob("*.py")}
    found = {".".join(("cardioid", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert set(listed) == {"cardioid", *found}
