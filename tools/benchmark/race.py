"""The error that each renderer has left after the same time."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from tools.benchmark.isolation import apart
from tools.benchmark.scenes import SIZE

SECONDS = 5.0
SHEET = Path("out/race.jpg")
BEST_MODES = {  # of Cycles and of LuxCore
    "room": ("default", "path"),
    "sculpture": ("default", "metropolis"),
    "globes": ("manifold", "metropolis"),
    "mug": ("manifold", "hybrid"),
    "pool": ("manifold", "photons"),
    "mist": ("manifold", "bidirectional"),
}


def _toned(pixels: NDArray) -> NDArray:
    return np.sqrt(1 - 1 / (1 + pixels.clip(0)))


def squared_error(pixels: NDArray, reference: NDArray) -> float:
    """Without the worst thousandth of the pixels, so that a glint of the lamp decides nothing."""
    errors = ((_toned(pixels) - _toned(reference)) ** 2).mean(2).ravel()
    return float(np.sort(errors)[: errors.size * 999 // 1000].mean())


def _write_sheet(rows: list[list[NDArray]]) -> None:
    sheet = Image.fromarray((255 * _toned(np.vstack([np.hstack(row) for row in rows]))).astype("u1"))
    for column, label in enumerate(("Cardioid", "Cycles", "LuxCore", "Reference")):
        ImageDraw.Draw(sheet).text(
            (column * SIZE[0] + 4, 2), label, "yellow", font_size=14, stroke_width=2, stroke_fill="black"
        )
    SHEET.parent.mkdir(exist_ok=True)
    sheet.save(SHEET, quality=92)


def table() -> list[list[str]]:
    rows = [
        [
            "Scene",
            "Cardioid's error",
            "Cycles'",
            "LuxCore's",
            "Lead over Cycles",
            "Lead over LuxCore",
            "Cardioid's, denoised",
        ]
    ]
    pictures = []
    for name, (cycles, luxcore) in BEST_MODES.items():
        reference = np.load(Path(__file__).with_name("references") / f"{name}.npy").astype("f4")
        reference = np.repeat(reference[..., None], 3, 2)
        entrants = ("in_blender", "cardioid"), ("in_blender", cycles), ("luxcore", luxcore)
        results = [apart(f"{module}.race", name, mode, SECONDS) for module, mode in entrants]
        errors = np.array([squared_error(pixels, reference) for pixels, _ in results])
        costs = errors * [max(took, SECONDS) for _, took in results]
        rows.append(
            [
                name,
                *(f"{error**0.5:.4f}" for error in errors),
                *(f"{cost / costs[0]:.1f}" for cost in costs[1:]),
            ]
        )
        rows[-1].append(
            f"{squared_error(apart('in_blender.race', name, 'denoised', SECONDS)[0], reference) ** 0.5:.4f}"
        )
        pictures.append([*(pixels for pixels, _ in results), reference])
    _write_sheet(pictures)
    return rows
