"""Locks between processes, on bytes of the store itself, far past its end.

So they hold whatever the file is called, and no other file has to survive. The system releases
each when its holder dies.
"""

from __future__ import annotations

import os
import time
from _thread import RLock

import cython

from bm25store.errors import StoreBusyError
from bm25store.storage.platform import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

WRITER = 1 << 62  # exclusive, from a writer's first read to its commit
TURNSTILE = WRITER + 2  # exclusive, while waiting for that, so that a busy writer cannot barge
PRESENT = WRITER + 4  # shared by all who have the store open
PAUSE = WRITER + 6  # shared by readers who need LMDB's tree to keep still for a moment
STATES = WRITER + 8  # plus a state's number: shared by those who are reading that state

# Nothing of ours excludes a shared lock for more than an instant.
_SHARING_PATIENCE = 5


@cython.final
@cython.cclass
class SharedLocks:
    """One descriptor's. The system does not count how often it has taken each, so this does.

    With no descriptor, they are only counted.
    """

    def __init__(self, descriptor: int | None, path: str) -> None:
        self._descriptor, self._path = descriptor, path
        self._counts, self._turn, self._process = {}, RLock(), os.getpid()

    def is_ours(self) -> cython.bint:
        """In a forked child, the descriptor's locks are the parent's."""
        return self._descriptor is not None and self._process == os.getpid()

    def take(self, byte: Any) -> cython.int:
        if byte in self._counts:  # no other thread can run between these lines
            self._counts[byte] += 1
            return 0
        with self._turn:
            if byte not in self._counts and not self._try(byte):
                self._wait_for(byte)
            self._counts[byte] = self._counts.get(byte, 0) + 1
        return 0

    def _try(self, byte: Any) -> cython.bint:
        return self._descriptor is None or system.lock(self._descriptor, byte, False)

    def _wait_for(self, byte: Any) -> None:
        if not wait_until(lambda: self._try(byte), _SHARING_PATIENCE):
            raise StoreBusyError(f"another program has locked all of {self._path!r}; try again")

    def release(self, byte: Any) -> cython.int:
        self._counts[byte] -= 1
        if not self._counts[byte]:
            with self._turn:
                if self._counts.get(byte) == 0:
                    del self._counts[byte]
                    if self.is_ours():
                        system.unlock(self._descriptor, byte)
        return 0

    def linger(self, byte: Any) -> cython.int:
        """Keep a lock that is taken, or None, until the next call of this. Locking and unlocking
        would take as long as a short search.
        """
        if byte != self._lingering:
            if byte is not None:
                self.take(byte)
            last, self._lingering = self._lingering, byte
            if last is not None:
                self.release(last)
        return 0

    def is_taken(self, first: Any, last: Any) -> bool:
        """Whether anyone, here or elsewhere, has one of these."""
        for byte in list(self._counts):
            if first <= byte <= last:
                return True
        return first <= last and system.is_locked(self._descriptor, first, last - first + 1)

    def is_taken_elsewhere(self, byte: Any) -> bool:
        if self._descriptor is None:
            return False
        if byte not in self._counts:
            return system.is_locked(self._descriptor, byte, 1)
        with self._turn:  # Windows would report our own
            system.unlock(self._descriptor, byte)
            try:
                return system.is_locked(self._descriptor, byte, 1)
            finally:
                self._wait_for(byte)

    def abandon(self) -> None:
        """Only count from now on."""
        self._descriptor, self._turn = None, RLock()


def wait_until(condition: Callable[[], object], timeout: float) -> bool:
    """Poll, because a blocking lock call has no timeout."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.001)
    return True
