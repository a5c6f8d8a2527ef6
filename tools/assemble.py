"""Assembles the CUDA kernels for an H100 with no GPU at hand, and prints what a thread of each needs.

python -m tools.assemble
"""

import re
import subprocess
import tempfile
from importlib.metadata import files
from pathlib import Path
from typing import NamedTuple

from cardioid.engine.device import Entry
from cardioid.engine.device.ptx import load_ptx
from cardioid.engine.kernel.integrators.data import render_data
from cardioid.engine.render.compilation import ON_DEVICE


class Needs(NamedTuple):
    registers: int
    local_bytes: int


def assemble(entry: Entry, features: int = 0) -> Needs:
    """With NVIDIA's `ptxas`, which is the assembler that a driver has."""
    (ptxas,) = (each for each in files("nvidia-cuda-nvcc-cu12") or () if each.stem == "ptxas")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(load_ptx(entry, features), "utf-8")
        command = [ptxas.locate(), "--verbose", "--gpu-name=sm_90", "kernel.ptx"]
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    return Needs(
        int(re.findall(r"Used (\d+) registers", log)[0]), int(re.findall(r"(\d+) bytes stack frame", log)[0])
    )


if __name__ == "__main__":
    print("| Kernel | Registers | Local memory, bytes |\n|---|---|---|")
    for each in *ON_DEVICE, render_data:
        print(f"| `{each.function.__name__}` | {{}} | {{:,}} |".format(*assemble(each)), flush=True)
