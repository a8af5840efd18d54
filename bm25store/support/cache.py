"""A cache with a limit in bytes, for structures decoded from immutable segments."""

from __future__ import annotations

from _thread import allocate_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Any


class Cache:
    """The oldest entry goes first, so that a hit costs one dict look-up and no lock."""

    def __init__(self, limit: int) -> None:
        self.entries: dict[Hashable, Any] = {}
        self._sizes: dict[Hashable, int] = {}
        self._free = limit
        self._lock = allocate_lock()

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self._free += self._sizes.pop(key, 0) - size
            self.entries[key], self._sizes[key] = value, size
            while self._free < 0:
                oldest = next(iter(self._sizes))
                self._free += self._sizes.pop(oldest)
                del self.entries[oldest]
