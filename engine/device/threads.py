"""Spreads work over the processor's cores.

These are plain Python threads, since entries release the GIL. numba's own thread pool aborts the
process when two renders overlap, as F12 and a live viewport do.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Protocol, Self, TypeVar

from .compiler import Entry
from .cores import usable_cores
from .memory import Array

T = TypeVar("T")
R = TypeVar("R")
ALL_ROWS = slice(None)


class Device(Protocol):
    """What runs the integrator: `Workers`, or a `Gpu`. An entry's last two parameters bound its items."""

    fewest_items: int  # that are worth a launch

    def launch(self, entry: Entry, items: range, *arguments: object) -> None:
        """Run all the items, in any order, after all earlier launches. It need not wait for them."""

    def launch_in_order(self, entry: Entry, items: range, *arguments: object) -> None:
        """For work whose order shows in the noise. A device that can keep the order does."""

    def wait(self) -> None:
        """Until every launch has ended."""

    def read(self, array: Array, rows: slice = ALL_ROWS) -> Array:
        """The whole array, with what kernels have written in these rows."""

    def write(self, array: Array) -> None:
        """Show kernels what the host has written."""


class DeviceError(OSError):
    """A GPU's driver has failed, or its memory has run out."""


def in_background(name: str, *jobs: Callable[[], R]) -> list[Future[R]]:
    """Start the jobs in turn, on a thread that ends with the last."""
    pool = ThreadPoolExecutor(1, f"cardioid-{name}")
    futures = [pool.submit(job) for job in jobs]
    pool.shutdown(wait=False)
    return futures


class Workers:
    """A pool of threads, as a context manager. Zero threads means one per usable core."""

    fewest_items = 1

    def __init__(self, threads: int = 0) -> None:
        self.count = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.count, "cardioid")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def launch(self, entry: Entry, items: range, *arguments: object) -> None:
        """In runs that shrink, so that the threads end level."""
        native, words = entry.load(), entry.words(arguments)
        runs, start = [], items.start
        shortest = max(1, len(items) // (64 * self.count))
        while start < items.stop:
            length = max(shortest, (items.stop - start) // (3 * self.count))
            runs.append((start, min(start + length, items.stop)))
            start += length
        self.map(lambda run: native(*words, *run), runs)

    def launch_in_order(self, entry: Entry, items: range, *arguments: object) -> None:
        entry(*arguments, items.start, items.stop)

    def wait(self) -> None:
        """Its launches have waited already."""

    def read(self, array: Array, rows: slice = ALL_ROWS) -> Array:
        return array

    def write(self, array: Array) -> None:
        """Kernels and the host share their memory."""

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Call `work` on every item, and wait. Each thread takes the next item as it comes free."""
        queue, results = iter(list(enumerate(items))), {}

        def drain() -> None:
            for index, item in queue:
                results[index] = work(item)

        helpers = [self._pool.submit(drain) for _ in range(self.count - 1)]
        try:
            drain()
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()
        return [results[index] for index in range(len(results))]

    def map_large(self, work: Callable[[T], R], items: Sequence[T], is_large: Callable[[T], bool]) -> list[R]:
        """As `map`, with the small items left to this thread. Several would mostly wait for the GIL."""
        chosen = [index for index, item in enumerate(items) if is_large(item)]
        done = dict(zip(chosen, self.map(lambda index: work(items[index]), chosen), strict=True))
        return [done[index] if index in done else work(item) for index, item in enumerate(items)]
