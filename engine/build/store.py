"""Keeps what was built for one scene, so that the next builds only the meshes and the sky that changed."""

import hashlib
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from ..scene.description import Mesh, Strands

S = TypeVar("S")
T = TypeVar("T")
_digests: "weakref.WeakKeyDictionary[Mesh | Strands, bytes]" = weakref.WeakKeyDictionary()


def digest(mesh: Mesh | Strands) -> bytes:
    if mesh not in _digests:
        whole = hashlib.sha256(repr(list(mesh.attributes)).encode())
        for array in (
            *(each for each in vars(mesh).values() if each is not mesh.attributes),
            *mesh.attributes.values(),
        ):
            whole.update(b"None" if array is None else repr(array.shape).encode())
            if array is not None:
                whole.update(np.ascontiguousarray(array).data)
        _digests[mesh] = whole.digest()
    return _digests[mesh]


class Store:
    """Holds only what the latest scene used. Meshes are recognised by their contents."""

    def __init__(self, may_join: bool = True) -> None:
        """Joined meshes render a little faster, but are all built again when one starts or stops moving."""
        self.may_join, self.builds = may_join, 0
        self.animated = frozenset[str]()  # objects that may move later, and so are never joined
        self._lock = threading.Lock()
        self._kept: dict[Hashable, Any] = {}
        self._used: dict[Hashable, Any] = {}

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._kept, self._used = self._used, {}
        self._lock.release()

    def is_new(self, key: Hashable) -> bool:
        """Whether there was an earlier scene, which did not ask this."""
        self._used[key] = None
        return bool(self._kept) and key not in self._kept

    def fetch(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._used:
            self.builds += key not in self._kept
            self._used[key] = self._kept[key] if key in self._kept else build()
        return self._used[key]

    def fetch_all(
        self, keys: list[Hashable], sources: list[S], build: Callable[[list[S]], list[T]]
    ) -> list[T]:
        """As `fetch` for each key, with all that are missing built in one call, from their sources."""
        self._used |= {key: self._kept[key] for key in keys if key in self._kept}
        missing = {key: source for key, source in zip(keys, sources, strict=True) if key not in self._used}
        self._used |= zip(missing, build(list(missing.values())), strict=True)
        self.builds += len(missing)
        return [self._used[key] for key in keys]
