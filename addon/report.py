"""What the latest render had to approximate. It is kept outside the file, which a render never changes."""

_warnings: list[str] = []


def publish(warnings: list[str]) -> None:
    _warnings[:] = warnings


def latest() -> list[str]:
    return _warnings.copy()
