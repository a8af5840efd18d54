"""Opening and closing files. LMDB allows each to be open only once in a process."""

from __future__ import annotations

import os
from _thread import RLock

from bm25store.errors import StoreBusyError, StoreNotFoundError
from bm25store.storage import files, keys, locks
from bm25store.storage.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    FirstValues = Callable[[], Mapping[bytes, bytes]]

_databases: list[Database] = []
_lock = RLock()  # re-entrant, because the garbage collector may close a store at any time


def acquire(
    path: str,
    *,
    first_values: FirstValues | None = None,
    locked: bool = True,
    private: bool = False,
    timeout: float = 30,
) -> Database:
    """Open a store, or with `first_values` create a missing one. Pair it with `release`."""
    path = os.path.realpath(path)  # a link would get a lock file of its own
    with _lock:
        try:
            database = _find(path) or _open(
                path, first_values, timeout, locked=locked, private=private
            )
        except files.FAILURES as error:
            raise files.translated(error, path) from error
        database.users += 1
    try:
        if locked and not database.locked:
            database.start_locking()
        database.map()
    except BaseException:
        release(database)
        raise
    return database


def retain(database: Database) -> None:
    """Keep an open file open until a matching `release`."""
    with _lock:
        database.users += 1


def release(database: Database) -> None:
    with _lock:
        database.users -= 1
    if not database.users:
        database.close_if_unused()


def require_sound(path: str) -> None:
    """Verify LMDB's own pages, without mapping them."""
    try:
        descriptor = files.open_descriptor(path, create=False)
        try:
            files.require_lmdb(descriptor, path)
        finally:
            os.close(descriptor)
        # A writer at work can make sound pages look wrong, but not in the same way twice.
        before, faults = None, files.tree_faults(path)
        while faults and faults != before:
            before, faults = faults, files.tree_faults(path)
    except files.FAILURES as error:
        raise files.translated(error, path) from error
    if faults:
        raise keys.damaged(f"LMDB's own pages are unsound ({faults[0]})")


def _find(path: str) -> Database | None:
    _databases[:] = [known for known in _databases if known.users or known.mapped]
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return next((known for known in _databases if os.path.samestat(known.status, status)), None)


def _open(
    path: str, first_values: FirstValues | None, timeout: float, *, locked: bool, private: bool
) -> Database:
    found: list[int] = []

    def attempt() -> bool:
        descriptor = _open_present(path, first_values)
        if descriptor is not None:
            found.append(descriptor)
        return bool(found)

    # The attempt that creates the file does not open it, so one more is always due.
    if not attempt() and not locks.wait_until(attempt, timeout):
        raise StoreBusyError(f"another process is creating or compacting {path!r}; try again")
    _databases.append(Database(path, found[0], locked=locked, private=private))
    return _databases[-1]


def _open_present(path: str, first_values: FirstValues | None) -> int | None:
    """A descriptor that holds the presence lock, or None if the file was just then changing.

    A store is created by replacing an empty file, so a crash never leaves half of one.
    """
    descriptor = files.open_descriptor(path, create=first_values is not None)
    owned = True
    try:
        status = os.fstat(descriptor)
        if not status.st_size and first_values is None:
            raise StoreNotFoundError(f"{path!r} is an empty file, not yet a store; index into it")
        granted = locks.try_lock_presence(descriptor, alone=not status.st_size)
        if not granted or not os.path.samestat(status, os.stat(path)):
            return None
        if status.st_size:
            owned = False
            return descriptor
        assert first_values is not None
        try:
            files.create(files.draft_path(path), first_values())
        except BaseException:
            files.remove(files.draft_path(path))
            raise
        owned = False
        files.replace(files.draft_path(path), path, descriptor)
        return None
    finally:
        if owned:
            os.close(descriptor)


def _after_fork() -> None:
    global _lock
    _lock = RLock()
    for database in _databases:
        database.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
