"""The store at one path, shared by every handle on it in this process.

It follows the path: if another file takes the place of the one that it has open, new calls use
that one, and the old one is closed once its readings and snapshots have ended.
"""

from __future__ import annotations

import os
import sys
from _thread import RLock

from bm25store.errors import StoreClosedError
from bm25store.storage.open_file import OpenFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.storage.reading import Pin

_databases: dict[tuple[str, bool], Database] = {}
_lock = RLock()  # re-entrant, because the garbage collector may close a store at any time


def acquire(path: str, *, immutable: bool = False) -> Database:
    """Pair it with `close`. The file is opened when it is first used."""
    key = (os.path.realpath(path), immutable)
    with _lock:
        database = _databases.get(key) or Database(*key)
        database.users += 1
        _databases[key] = database
    return database


class Database:
    # At exit, modules may be half gone, and the system closes everything anyway.
    is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(self, path: str, immutable: bool) -> None:
        self.path, self._immutable = path, immutable
        self.users = 0
        self.file: OpenFile | None = None
        self.pins: set[Pin] = set()
        # Threads that want to write, each with a token. The first has the lock, or is asking.
        self.writers: list[tuple[int, object]] = []
        self.following = RLock()
        self._unclosed: list[OpenFile] = []
        self._was_store = False

    def follow(self) -> OpenFile:
        """The file at the path; or one that has been moved away, until another takes its place."""
        with self.following:
            if not self.users:
                raise StoreClosedError(f"{self.path!r} is closed; open it again")
            old = self.file
            if old is not None and not old.retired and old.is_in_place():
                return old
            try:
                new = OpenFile(self.path, immutable=self._immutable)
            except (FileNotFoundError, NotADirectoryError):
                if old is not None and not old.retired and old.names():
                    return old
                self._move_to(None)
                raise
            self._move_to(new)
            return new

    def _move_to(self, new: OpenFile | None) -> None:
        old, self.file = self.file, new
        if old is not None:
            self._was_store |= old.was_store
            old.retire()
        self._unclosed = [file for file in self._unclosed if file.descriptor >= 0]
        if new is not None:
            new.was_store = self._was_store
            self._unclosed.append(new)

    def retain(self) -> None:
        """Keep it open until a matching `close`."""
        with _lock:
            self.users += 1

    def close(self) -> None:
        if self.is_finalizing():
            return
        with _lock:
            self.users -= 1
            if self.users:
                return
            del _databases[self.path, self._immutable]
        with self.following:
            self._let_go()

    def _let_go(self) -> None:
        for pin in list(self.pins):
            pin.release()
        self._move_to(None)

    def after_fork(self) -> None:
        """A child shares its parent's locks, so it opens the file anew when it needs to."""
        self.following, self.writers = RLock(), []
        for file in self._unclosed:
            file.close()
        self._let_go()


def _after_fork() -> None:
    global _lock
    _lock = RLock()
    for database in list(_databases.values()):
        database.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
