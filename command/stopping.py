"""Ends the process at Ctrl-C or a farm manager's signal, but only once its work is safe.

No exception can do that: Blender would catch it, and save the unfinished frame. So the handler itself
saves and exits. While the work is half changed it is held back, and then acts as soon as it is let go.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

if sys.platform == "win32":
    SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK
else:
    SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


class Stopper:
    """Handles the signals, as a context manager. The exit status is 128 plus the signal's number.

    `on_signal` runs at once, even if the stop is held back, for a farm manager may kill us soon after.
    `on_exit` runs last. A second Ctrl-C ends the process without it. A second SIGTERM does not, since
    one request often arrives twice: for the process and for its group.
    """

    def __init__(self, on_exit: Callable[[], None], on_signal: Callable[[], None] = lambda: None) -> None:
        self._on_exit, self._on_signal = on_exit, on_signal
        self._received = 0
        self._is_held = False

    def __enter__(self) -> Self:
        # `nohup` ignores SIGHUP on purpose. Shells ignore SIGINT in every background job, wanted or not.
        wanted = [
            each for each in SIGNALS if each == signal.SIGINT or signal.getsignal(each) != signal.SIG_IGN
        ]
        self._earlier = {each: signal.signal(each, self._handle) for each in wanted}
        return self

    def __exit__(self, *_: object) -> None:
        for each, handler in self._earlier.items():
            signal.signal(each, handler)

    def hold(self) -> None:
        self._is_held = True

    def let_go(self) -> None:
        """It does not return if a signal has come."""
        self._is_held = False
        if self._received:
            self._exit()

    @contextmanager
    def held(self) -> Iterator[None]:
        """After an exception the hold stays, so that the error is reported."""
        self.hold()
        yield
        self.let_go()

    def _handle(self, number: int, _: object) -> None:
        if self._received:
            return
        self._received = number
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        with suppress(OSError):  # the terminal may be gone
            os.write(2, b"\nStopping\n")  # `print` fails if the signal has interrupted another
        with suppress(OSError):
            self._on_signal()
        if not self._is_held:
            self._exit()

    def _exit(self) -> None:
        try:
            self._on_exit()
            sys.stdout.flush()
        finally:
            os._exit(128 + self._received)
