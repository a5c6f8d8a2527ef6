"""The error that each renderer has left after the same time."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from tools.benchmark.isolation import apart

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


def toned(pixels: NDArray) -> NDArray:
    return np.sqrt(1 - 1 / (1 + pixels.clip(0)))


def squared_error(pixels: NDArray, reference: NDArray) -> float:
    """Without the worst thousandth of the pixels, so that a glint of the lamp decides nothing."""
    errors = ((toned(pixels) - toned(reference)) ** 2).mean(2).ravel()
    return float(np.sort(errors)[: errors.size * 999 // 1000].mean())


def write_sheet(path: Path, rows: list[list[NDArray]], labels: tuple[str, ...]) -> None:
    sheet = Image.fromarray((255 * toned(np.vstack([np.hstack(row) for row in rows]))).astype("u1"))
    for column, label in enumerate(labels):
        ImageDraw.Draw(sheet).text(
            (column * sheet.width // len(labels) + 4, 2),
            label,
            "yellow",
            font_size=14,
            stroke_width=2,
            stroke_fill="black",
        )
    path.parent.mkdir(exist_ok=True)
    sheet.save(path, quality=92)


def _reference(name: str) -> NDArray:
    grey = np.load(Path(__file__).with_name("references") / f"{name}.npy").astype("f4")
    return np.repeat(grey[..., None], 3, 2)


def _run(name: str, *entrants: tuple[str, str]) -> tuple[list[NDArray], list[str]]:
    """Cardioid's picture and these modules' in these modes; then each one's error, and the leads."""
    entrants = ("in_blender", "cardioid"), *entrants
    results = [apart(f"{module}.race", name, mode, SECONDS) for module, mode in entrants]
    errors = np.array([squared_error(pixels, _reference(name)) for pixels, _ in results])
    costs = errors * [max(took, SECONDS) for _, took in results]
    figures = [*(f"{error**0.5:.4f}" for error in errors), *(f"{cost / costs[0]:.1f}" for cost in costs[1:])]
    return [pixels for pixels, _ in results], figures


def table() -> list[list[str]]:
    errors, leads = ["Cardioid's error", "Cycles'", "LuxCore's"], ["Lead over Cycles", "Lead over LuxCore"]
    rows, sheet = [["Scene", *errors, *leads, "Cardioid's, denoised"]], []
    for name, (cycles, luxcore) in BEST_MODES.items():
        pictures, figures = _run(name, ("in_blender", cycles), ("luxcore", luxcore))
        denoised, _ = apart("in_blender.race", name, "denoised", SECONDS)
        rows.append([name, *figures, f"{squared_error(denoised, _reference(name)) ** 0.5:.4f}"])
        sheet.append([*pictures, _reference(name)])
    write_sheet(SHEET, sheet, ("Cardioid", "Cycles", "LuxCore", "Reference"))
    return rows


def mitsuba_table() -> list[list[str]]:
    _, figures = _run("room", ("mitsuba", "llvm_ad_rgb"))
    return [["Scene", "Cardioid's error", "Mitsuba's", "Lead over Mitsuba"], ["room", *figures]]
