"""Compiled kernels are kept, and a cache that is damaged or unwritable costs only time."""

from cardioid.engine.device import entry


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
