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
from bm25store.storage.platform import forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.storage.open_file import AnyPin

_databases: dict[tuple[str, bool], Database] = {}


def acquire(path: str, *, immutable: bool = False) -> Database:
    """Pair it with `close`. The file is opened when it is first used."""
    forks.notice()
    name = os.path.realpath(path)
    if name != os.path.abspath(path):  # a link, which may come to lead elsewhere
        name = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    with forks.lock:
        database = _databases.get((name, immutable))
        if database is None:
            database = _databases[name, immutable] = Database(name, immutable)
        else:
            database.users += 1
    return database


class Database:
    """`name` is the path to follow, and `path` is where that last led."""

    # At exit, modules may be half gone, and the system closes everything anyway.
    is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(self, name: str, immutable: bool = False) -> None:
        self.name, self.path, self._immutable = name, os.path.realpath(name), immutable
        self.users = 1
        self.file: OpenFile | None = None
        self.snapshots: set[AnyPin] = set()
        self.following = RLock()
        self._was_store = False

    def follow(self) -> OpenFile:
        """The file at the path; or one that has been moved away, until another takes its place."""
        forks.notice()
        with self.following:
            if not self.users:
                raise StoreClosedError(f"{self.path!r} is closed; open it again")
            old = None if self.file is None or self.file.retired else self.file
            if old is not None and old.is_in_place():
                return old
            try:
                new = OpenFile(self.name, immutable=self._immutable)
            except (FileNotFoundError, NotADirectoryError):
                if old is not None and old.names():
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
        if new is not None:
            new.was_store, self.path = self._was_store, new.path

    def close(self) -> None:
        """The last user's ends the snapshots. Calls that are under way keep the file open."""
        if self.is_finalizing():
            return
        forks.notice()
        with forks.lock:
            self.users -= 1
            if self.users:
                return
            if _databases.get((self.name, self._immutable)) is self:
                del _databases[self.name, self._immutable]
        with self.following:
            for pin in list(self.snapshots):
                pin.release()
            self._move_to(None)


def _after_fork() -> None:
    for database in list(_databases.values()):
        database.following = RLock()


forks.in_child(_after_fork)
