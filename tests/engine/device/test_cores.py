"""Threads keep within the process's affinity and its container's quota."""

import os

import pytest

from cardioid.engine.device import Workers, cores

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "count"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "1000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/farm/job", {"farm/cpu.max": "400000 100000\n", "farm/job/cpu.max": "800000 100000\n"}, 4),
        ("2:memory:/\n1:cpu,cpuacct:/docker/1", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "200000\n"}, 2),
        ("1:cpu,cpuacct:/", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
        ("0::/", {"cpu.max": "9900000 100000\n"}, 64),
    ],
)
def test_a_quota_bounds_the_threads(tmp_path, monkeypatch, membership, files, count):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_cores_by_affinity", lambda: 64)
    assert (Workers().count, Workers(5).count) == (count, 5)


def test_affinity_bounds_the_threads():
    process = pytest.importorskip("psutil").Process()
    if not hasattr(process, "cpu_affinity") or os.cpu_count() == 1:
        pytest.skip("There is no affinity to narrow")
    allowed = process.cpu_affinity()
    process.cpu_affinity(allowed[:1])
    try:
        assert Workers().count == 1
    finally:
        process.cpu_affinity(allowed)
