"""Keeps a render on a job thread from leaving Blender's data read-only for Python.

One flag, shared by all threads, tells Blender whether Python may write to data. To call a method of a
registered class, Blender saves the flag, sets it (read-only for `draw`, `poll` and `view_draw`), calls,
and restores what it saved. That is sound for nested calls, but not for calls that overlap:

    main thread   draw saves "writable" ........ restores "writable"
    job thread          render saves "read-only" .......................... restores "read-only"

Every later write then fails with "Writing to ID classes in this context is not allowed", until Blender
closes. Python cannot set the flag, so the cure is for a job thread never to save "read-only".

Blender 4.2.23, 4.5.18 and 5.2 keep a flag for each thread, so nothing waits there. 4.3 needs this.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

import bpy

RETRY_SECONDS = 0.001  # a small part of one redraw
# Far longer than any drawing. By then the flag is stuck already, or the main thread is waiting for the job.
PATIENCE_SECONDS = 5.0


class _NotRegistrable:
    """Blender always refuses to register this, and its reason tells the state of the flag."""


def is_read_only() -> bool:
    """Whether Python is forbidden to write to Blender's data just now. Asking touches no data."""
    try:
        bpy.utils.register_class(_NotRegistrable)
    except RuntimeError as error:
        return "readonly state" in error.args[0]
    return False


class JobCallback:
    """Decorates a method that Blender calls on a job thread, to hold the call until data is writable.

    The method's own body would be too late. Blender looks the method up on the class just before it saves
    the flag, and keeps the GIL between the two, so the wait is in that lookup.
    """

    def __init__(self, method: Callable[..., None]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        method = self._method.__get__(instance, owner)
        if threading.current_thread() is not threading.main_thread():  # whose own calls always nest
            deadline = time.monotonic() + PATIENCE_SECONDS
            # Call nothing between the last check and the return: Python may switch threads at any call.
            while is_read_only() and time.monotonic() < deadline:
                time.sleep(RETRY_SECONDS)
        return method
