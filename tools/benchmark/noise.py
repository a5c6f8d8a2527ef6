"""The noise that Cardioid and Cycles have left on real jobs after the same time, raw and denoised."""

from pathlib import Path

import numpy as np

from tools.benchmark.isolation import apart
from tools.benchmark.race import toned, write_sheet

JOBS = "bottle", "ring", "room"
SIZE, SECONDS = (256, 192), 10.0
SHEET = Path("out/jobs.jpg")


def table() -> list[list[str]]:
    """Two seeds differ by twice the noise's variance. No pixel is left out."""
    heads = "Cardioid's noise", "Cycles'", "Lead"
    rows, sheet = [["Job", *heads, *(f"{head}, denoised" for head in heads)]], []
    for name in JOBS:
        ours, theirs = (
            apart("in_blender.job", name, engine, SIZE, SECONDS) for engine in ("CARDIOID", "CYCLES")
        )
        row = [name]
        for pairs in zip(ours[0], theirs[0], strict=True):
            noises = np.array([np.mean((toned(first) - toned(second)) ** 2) / 2 for first, second in pairs])
            costs = noises * np.maximum((ours[1], theirs[1]), SECONDS)
            row += [*(f"{noise**0.5:.4f}" for noise in noises), f"{costs[1] / costs[0]:.1f}"]
        rows.append(row)
        sheet.append([pictures[stage][0] for stage in range(2) for pictures, _ in (ours, theirs)])
    write_sheet(SHEET, sheet, ("Cardioid", "Cycles", "Cardioid, denoised", "Cycles, denoised"))
    return rows
