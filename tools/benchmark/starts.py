"""The wait before the picture, in scenes of the kinds that make it long."""

from tools.benchmark.isolation import apart

ROWS = {
    "3,000 glass meshes": ("glasses", 3000),
    "300 tinted glasses": ("tints", 300),
    "1,000 procedural materials": ("patterns", 1000),
    "Two million triangles of glass": ("dense", 2_000_000),
    "An 8K JPEG": ("photograph", 8192),
    "Motion blur, one small thing moving among 200": ("blurred", 200),
    "Each frame of that as an animation, unblurred": ("animated", 200),
    "A frame of 3840 × 2160": ("wide", 3840),
    "100,000 hairs": ("hair", 100_000),
    "A grid of 256³ voxels": ("voxels", 256),
}
# The factor on a case's size that gives it ten times as much of everything.
TENFOLD = dict.fromkeys(("glasses", "tints", "patterns", "dense", "blurred"), 10.0) | {"photograph": 10**0.5}


def _growth(case: str, size: int, cost: tuple[float, float]) -> str:
    if case not in TENFOLD:
        return ""
    seconds, megabytes = apart("crowds.cost", case, round(size * TENFOLD[case]), "CARDIOID")
    return f"{seconds / cost[0]:.1f}, {megabytes / cost[1]:.1f}"


def table() -> list[list[str]]:
    rows = [["Scene", "Cardioid", "Cycles", "Cardioid's memory", "Cycles'", "Growth of time, memory"]]
    for name, case in ROWS.items():
        costs = [apart("crowds.cost", *case, engine) for engine in ("CARDIOID", "CYCLES")]
        rows.append([name, *(f"{each[0]:.2f} s" for each in costs), *(f"{each[1]:.0f} MB" for each in costs)])
        rows[-1].append(_growth(*case, costs[0]))
    return rows
