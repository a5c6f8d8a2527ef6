"""The layers of docs/architecture.md import only downwards, and no folder grows past what can be scanned."""

import ast
import importlib.util
import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = [
    path for name in ("addon", "command", "engine", "tests", "tools") for path in (ROOT / name).rglob("*.py")
]
LAYERS = [
    "engine.device",
    "engine.kernel",
    "engine.scene",
    "engine.build",
    "engine.render",
    "engine.jobs",
    "addon",
    "command",
]


def imported_by(path):
    package = ".".join(("cardioid", *path.parent.relative_to(ROOT).parts))
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}" for each in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_layer_imports_none_above_it(layer):
    above = tuple(f"cardioid.{each}" for each in LAYERS[LAYERS.index(layer) + 1 :])
    paths = list(ROOT.joinpath(*layer.split(".")).rglob("*.py"))
    assert (
        paths
        and [(path, name) for path in paths for name in imported_by(path) if name.startswith(above)] == []
    )


def test_no_folder_holds_more_than_16_source_files():
    assert [folder for folder, count in Counter(path.parent for path in SOURCES).items() if count > 16] == []


def test_the_docs_name_only_files_that_exist():
    known = [path.as_posix() for path in SOURCES]
    texts = [path.read_text("utf-8") for path in (*ROOT.glob("docs/*.md"), *ROOT.glob("engine/**/*.py"))]
    named = {name for text in texts for name in re.findall(r"\b[\w/]+\.py\b", text)}
    assert (
        len(named) > 40
        and [name for name in named if not any(path.endswith(f"/{name}") for path in known)] == []
    )
