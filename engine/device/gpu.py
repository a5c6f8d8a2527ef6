"""Runs entries on an NVIDIA GPU, through numba-cuda, with a thread for each item."""

import functools
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from numba import cuda

from .compiler import Entry
from .memory import Array
from .ptx import KERNEL, OLDEST_GPU, load_ptx
from .resident import Resident, bytes_for
from .threads import ALL_ROWS, DeviceError

BLOCK = 128  # threads


def why_no_gpu() -> str | None:
    """A sentence for the user; or None if CUDA can be used."""
    if cuda.implementation != "NVIDIA":  # numba has an old one of its own
        return "CUDA needs the package numba-cuda, which comes in Cardioid's CUDA zip"
    if not cuda.is_available():
        has_driver = cuda.cudadrv.driver.driver.is_available
        return "CUDA needs " + (
            "NVIDIA's compiler, which numba-cuda[cu12] installs"
            if has_driver
            else "an NVIDIA GPU and its driver, and found none"
        )
    if tuple(cuda.get_current_device().compute_capability) < OLDEST_GPU:
        return "CUDA needs a GPU of compute capability {}.{} or more".format(*OLDEST_GPU)
    return None


def gpu_names() -> list[str]:
    """The first is the one that renders. There must be one."""
    with _reported():
        return [os.fsdecode(each.name) for each in cuda.gpus]


@functools.cache
def load_for_gpu(entry: Entry, features: int) -> Any:
    """The driver assembles it whole, in less stack than numba-cuda's linker takes, and keeps the result."""
    from cuda.core import ObjectCode

    ptx = load_ptx(entry, features)
    with _reported():
        cuda.current_context()  # for this thread
        kernel = ObjectCode.from_ptx(ptx.encode()).get_kernel(KERNEL)
        _ = kernel.attributes.num_regs  # or the assembling would wait for a launch
    return kernel


@contextmanager
def _reported() -> Iterator[None]:
    """The driver's errors, such as a want of memory, are of several kinds that no caller knows."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("numba.cuda", "cuda.")):
            raise
        raise DeviceError(f"CUDA failed: {error}") from error


@dataclass
class _Copy:
    memory: Any
    original: "weakref.ref[Any]"  # whose end frees the copy
    updates: int  # of a Resident, when it was copied
    launches: int  # when all of the host's array was last up to date


class Gpu:
    """A `Device`. An array is copied over when first used, and stays for as long as the host keeps it."""

    fewest_items = 1 << 18  # a launch lasts as long as its slowest path, however few there are

    @property
    def identity(self) -> str:
        """All that might make it compute otherwise."""
        with _reported():
            driver = "{}.{}".format(*cuda.cudadrv.driver.driver.get_version())
            return f"{gpu_names()[0]}, driver for CUDA {driver}, numba-cuda {version('numba-cuda')}"

    def __init__(self) -> None:
        self._copies: dict[int, _Copy] = {}
        self._launches = 0

    def launch(self, entry: Entry, items: range, *arguments: Any) -> None:
        """The first argument is a record whose `features` are those to link in."""
        with _reported():
            words = *entry.words(arguments, self._locate), items.start, items.stop
            self._start(load_for_gpu(entry, arguments[0]["features"]), len(items), words)
        self._launches += 1

    launch_in_order = launch

    def wait(self) -> None:
        with _reported():
            cuda.synchronize()

    def read(self, array: Array, rows: slice = ALL_ROWS) -> Array:
        copy = self._copies.get(id(array))
        if copy and copy.launches < self._launches and array[rows].size:
            start, stop, _ = rows.indices(len(array))
            part = slice(start * array[:1].nbytes, stop * array[:1].nbytes)
            with _reported():
                copy.memory[part].copy_to_host(bytes_for(array, self._locate)[part])
            if stop - start == len(array):
                copy.launches = self._launches
        return array

    def write(self, array: Array) -> None:
        if copy := self._copies.get(id(array)):
            with _reported():
                copy.memory.copy_to_device(bytes_for(array, self._locate))

    def _locate(self, value: Array | Resident) -> int:
        key, updates = id(value), value.updates if isinstance(value, Resident) else 0
        if (copy := self._copies.get(key)) is None:
            end = weakref.ref(value, lambda _: self._copies.pop(key, None))
            memory = cuda.to_device(bytes_for(value, self._locate))
            copy = self._copies[key] = _Copy(memory, end, updates, self._launches)
        elif copy.updates != updates:
            copy.memory.copy_to_device(bytes_for(value, self._locate))
            copy.updates = updates
        return self._address(copy.memory)

    @staticmethod
    def _start(kernel: Any, threads: int, words: tuple[int, ...]) -> None:
        from cuda.core import LaunchConfig, Stream, launch

        cuda.current_context()  # for this thread
        launch(Stream.from_handle(0), LaunchConfig(grid=-(-threads // BLOCK), block=BLOCK), kernel, *words)

    @staticmethod
    def _address(memory: Any) -> int:
        return int(memory.__cuda_array_interface__["data"][0] or 0)


@functools.cache
def open_gpu() -> Gpu:
    """There is one, so meshes that a `Store` keeps stay on it from frame to frame."""
    return Gpu()
