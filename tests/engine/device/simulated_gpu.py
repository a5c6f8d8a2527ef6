"""Renders on the CPU and under numba's CUDA simulator, and saves both. See test_gpu.py, which runs it.

The simulator gives the device its own copy of every array. It cannot run PTX, so the entry's machine code for
the CPU runs on those copies, one item at a time and backwards. That code may be compiled from the LLVM
that a GPU gets, with its short scratch tables, its stages and its aligned loads.
"""

import functools
import gc
import re
import sys
from unittest.mock import patch

import numpy as np
from numba import cuda

from cardioid.engine import Bulb, Diffuse, Material, Metal, Scene, Session, Settings
from cardioid.engine.device import gpu, ptx
from cardioid.engine.device.compiler import add_object, object_code
from cardioid.engine.device.denormals import IS_X86
from cardioid.engine.render import trial
from cardioid.engine.scene.expressions import Image, Op, apply
from tests.engine.helpers import glass, looking, placed, sphere, thing
from tools.shapes import level


class Simulated(gpu.Gpu):
    uploads, grids, log, identity = [], [], [], "Simulator"

    def _start(self, native, threads, words):
        *leading, start, _ = words
        for item in reversed(range(start, start + threads)):
            native(*leading, item, item + 1)

    def _address(self, memory):
        return memory._ary.ctypes.data

    def launch(self, entry, items, *arguments):
        super().launch(entry, items, *arguments)
        self.log.append(entry.function.__name__)
        self.check_pointers(arguments[0])
        note_grid(self, entry, arguments[0])

    launch_in_order = launch

    def wait(self):
        super().wait()
        self.log.append("wait")

    def check_pointers(self, kernel_scene):
        """No word of the device's records may be the address of one of the host's arrays."""
        copies = list(self._copies.values())
        hosts = [each.ctypes.data for copy in copies if isinstance(each := copy.original(), np.ndarray)]
        for copy in copies:
            if hasattr(copy.original(), "residents") or copy.original() is kernel_scene:
                assert not np.isin(copy.memory._ary.view("u8"), hosts).any()


def note_grid(device, entry, kernel_scene):
    """Also orders each bucket. A GPU's order is chance, and decides which photon a merge tests for walls."""
    if entry.function.__name__ == "fill_buckets":
        buckets = device.read(kernel_scene["photons"]["buckets"]).copy()
        items = device.read(kernel_scene["photons"]["items"])[: buckets[-1]]
        bucket_ranks = np.searchsorted(buckets, np.arange(len(items)), "right")
        items[:] = items[np.lexsort((items[:, 3], bucket_ranks))]
        device.write(kernel_scene["photons"]["items"])
        Simulated.grids.append((buckets, items.copy()))


def scene():
    texels = Image(np.random.default_rng(0).integers(100, 255, (4, 4, 4), "u1"))
    floor = Material("Floor", (Diffuse(apply(Op.IMAGE, apply(Op.POSITION), details=(texels, 2, 0))),))
    mirror = Material("Mirror", (Metal((1, 1, 1), (1, 1, 1)),))
    things = [thing(level(4), floor), sphere((0, 0, 1), 0.6, glass()), sphere((0, 1.5, 0.6), 0.6, mirror)]
    return Scene(things, [Bulb(name="Lamp", transform=placed((-1, 0, 4)), power=(200, 200, 200))])


def downloads_for(action):
    """The bytes of each."""
    sizes, kind = [], type(cuda.to_device(np.zeros(1)))
    copy = kind.copy_to_host
    with patch.object(kind, "copy_to_host", lambda self, to: (sizes.append(to.nbytes), copy(self, to))):
        action()
    return sizes


def render(session, device):
    settings = Settings(samples=2, device=device, has_passes=True)
    *_, last = session.render(looking((0, -4, 3), (0, 0, 0.4), 40), settings)
    if device == "CUDA":
        Simulated.downloads = downloads_for(lambda: last.film.pixels(range(2)))
    return last.film.layers() | {"splats": last.film.device.read(last.film.splats.sums)}


def from_the_gpus_llvm(entry, features):
    with patch.object(ptx, "MATHS", re.compile("$never")):  # the CPU has no libdevice
        sources = [str(ptx._for_gpu(source)) for source in entry.sources(IS_X86, features)]
    sources[0] = sources[0].replace(entry.name, name := f"{entry.name}_for_gpu")
    (address,) = add_object(object_code(sources, {name}), [name])
    return type(entry.load())(address)


def main(target, build):
    from cardioid.engine.device import Workers
    from cardioid.engine.render import progressive as passes

    passes.PILOT_PATHS, passes.PILOT_ROUNDS, passes.PROBES = 1024, (1, 1), range(200)  # threads are dear here
    load = from_the_gpus_llvm if build == "as for a GPU" else lambda entry, _: entry.load()
    gpu.why_no_gpu, gpu.Gpu, gpu.load_for_gpu = lambda: None, Simulated, functools.cache(load)
    trial.known_fault = lambda _: ""
    launch, to_device = Workers.launch_in_order, cuda.to_device
    Workers.launch_in_order = lambda self, *given: (launch(self, *given), note_grid(self, given[0], given[2]))
    cuda.to_device = lambda array: (Simulated.uploads.append(array.ctypes.data), to_device(array))[1]
    session, results = Session(scene()), {}
    for device in ("CPU", "CUDA"):
        results |= {f"{device} {name}": layer for name, layer in render(session, device).items()}
        results[f"{device} buckets"], results[f"{device} items"] = Simulated.grids[0]
        Simulated.grids.clear()
    nodes = session._built(0).result()[0]["geometry"]["nodes"]
    results["scene uploads"] = Simulated.uploads.count(nodes.ctypes.data)
    results["log"], results["downloads"] = Simulated.log, Simulated.downloads
    gc.collect()
    results["films kept"] = sum(
        getattr(copy.original(), "shape", None) == (16, 16, 4) for copy in gpu.open_gpu()._copies.values()
    )
    np.savez(target, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
