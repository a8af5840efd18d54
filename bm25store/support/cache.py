"""A cache with a limit in bytes, for structures decoded from immutable segments."""

from __future__ import annotations

from _thread import allocate_lock
from os import urandom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Any


class Cache:
    """A hit costs one dict look-up and no lock.

    Entries go at random. If the oldest went first, a cycle of work that was a little too large
    would miss every time.
    """

    def __init__(self, limit: int) -> None:
        self.entries: dict[Hashable, Any] = {}
        self._sizes: list[tuple[Hashable, int]] = []
        self._limit = self._free = limit
        self._lock = allocate_lock()

    def put(self, key: Hashable, value: object, size: int) -> None:
        """A key always stands for the same value."""
        with self._lock:
            if key in self.entries or size > self._limit:
                return
            sizes = self._sizes
            while self._free < size and sizes:
                place = int.from_bytes(urandom(4)) % len(sizes)
                sizes[place], sizes[-1] = sizes[-1], sizes[place]
                gone, freed = sizes.pop()
                self._free += freed
                self.entries.pop(gone, None)
            sizes.append((key, size))
            self._free -= size
            self.entries[key] = value
