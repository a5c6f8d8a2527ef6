"""Compiled kernels are kept, and a cache that is damaged or unwritable costs only time."""

import os
import time

from cardioid.engine.device import cache, entry
from tests.command.commands import full_disk


def double(value: float) -> float:
    return 2.0 * value


def test_a_second_start_needs_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path / "kernels é"))
    assert not entry(double).is_compiled
    assert entry(double)(2) == 4
    again = entry(double)
    again.link = None
    assert again.is_compiled and again(3) == 6


def test_a_damaged_file_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path))
    entry(double).load()
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert entry(double)(2) == 4


def test_an_unwritable_cache_gives_a_warning(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path / "file" / "kernels"))
    assert entry(double)(2) == 4
    assert "Set CARDIOID_CACHE" in caplog.text


def test_a_file_is_as_readable_as_any_other(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path))
    cache.fetch(double, "kernel", bytes)
    (stored,) = tmp_path.iterdir()
    (tmp_path / "other").touch()
    assert stored.stat().st_mode == (tmp_path / "other").stat().st_mode


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path))
    with full_disk(4):
        assert cache.fetch(double, "kernel", lambda: b"code") == b"code"
    assert not list(tmp_path.iterdir())


def test_only_our_own_long_unused_files_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDIOID_CACHE", str(tmp_path))
    cache.fetch(double, "kernel", bytes)
    (used,) = tmp_path.iterdir()
    stale = [tmp_path / f"old-{'0' * 16}.kernel", tmp_path / f"old-{'0' * 16}.kernel.12ab.partial"]
    foreign = [tmp_path / f"photo-{'0' * 16}.jpg", tmp_path / "linux.kernel"]
    for path in (used, *stale, *foreign):
        path.touch()
        os.utime(path, (time.time() - cache.UNUSED_SECONDS - 60,) * 2)
    cache.fetch(double, "kernel", bytes)
    cache.fetch(full_disk, "kernel", bytes)  # any function that is not yet there
    assert [path.exists() for path in (used, *stale, *foreign)] == [True, False, False, True, True]


def test_a_change_in_a_subfolder_of_the_kernels_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "ENGINE", tmp_path)
    (source := tmp_path / "kernel" / "lamps" / "sun.py").parent.mkdir(parents=True)
    fingerprints = set()
    for text in ("before", "after"):
        source.write_text(text)
        fingerprints.add(cache._fingerprint.__wrapped__(__file__))
    assert len(fingerprints) == 2
