"""Measure Cardioid beside its peers: python -m tools.benchmark [PART...] [--publish]

docs/benchmark.md gives the method.
"""

import argparse
import os
import re
from pathlib import Path

from tools.benchmark import flicker, noise, race, rays, starts, waits

DOCS = Path(__file__).parents[2] / "docs"
SHEETS = {"jobs": noise.SHEET, "race": race.SHEET}
PARTS = {
    "jobs": noise.table,
    "flicker": flicker.table,
    "race": race.table,
    "mitsuba": race.mitsuba_table,
    "rays": rays.table,
    "scale": waits.scale_table,
    "starts": starts.table,
    "waits": waits.table,
}


def markdown(rows: list[list[str]]) -> str:
    head, *body = rows
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default, all")
    parser.add_argument("--publish", action="store_true", help="write the tables and pictures into the docs")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"On {os.cpu_count()} cores\n")
    for part in given.parts or PARTS:
        table = markdown(PARTS[part]())
        print(table, flush=True)
        if given.publish:
            page = DOCS / "benchmark.md"
            page.write_text(
                re.sub(rf"(?<=<!-- {part} -->\n)(\|.*\n)*", table, page.read_text("utf-8")), "utf-8"
            )
            if part in SHEETS:
                SHEETS[part].replace(DOCS / "images" / SHEETS[part].name)


if __name__ == "__main__":
    main()
