"""How many cores this process may use: on a farm or in a container, fewer than the machine has."""

import ctypes
import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Within the process's affinity, and within its CPU quota, rounded up."""
    return min([_cores_by_affinity(), *map(math.ceil, _quotas())])


def _cores_by_affinity() -> int:
    count = os.cpu_count() or 1
    if sys.platform == "linux":
        count = len(os.sched_getaffinity(0))
    elif sys.platform == "win32":
        this_process, own, system = ctypes.c_void_p(-1), ctypes.c_size_t(), ctypes.c_size_t()
        ctypes.windll.kernel32.GetProcessAffinityMask(this_process, ctypes.byref(own), ctypes.byref(system))
        if own.value != system.value:  # a mask holds only 64 cores, so a full one does not count them all
            count = own.value.bit_count() or count
    return count


def _quotas() -> Iterator[float]:
    """In cores: those of the process's Linux control groups, and of the groups that hold them."""
    for folder in _cgroup_folders():
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # cgroup v2, v1
            with suppress(OSError, ValueError):  # no quota: the file is absent, or says "max" or -1
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield quota / period


def _cgroup_folders() -> Iterator[Path]:
    with suppress(OSError):  # only Linux has them
        for line in os.fsdecode(MEMBERSHIPS.read_bytes()).splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):  # v2 names none
                group = PurePosixPath(name.lstrip("/"))
                yield from (CGROUPS / controllers / each for each in (group, *group.parents))
