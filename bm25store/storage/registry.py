"""Opening and closing files. LMDB allows each to be open only once in a process."""

from __future__ import annotations

import os
from _thread import RLock, get_ident

from bm25store.errors import StoreNotFoundError
from bm25store.storage import files
from bm25store.storage.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    FirstValues = Callable[[], Mapping[bytes, bytes]]

_databases: list[Database] = []
_paused: dict[int, list[Database]] = {}  # by each thread that is forking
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
    try:
        if not os.path.isfile(path) or not os.path.getsize(path):
            _create(path, first_values, timeout)
        with _lock:
            database = _find(path)
            if database is None:
                database = Database(path, locked=locked, private=private, timeout=timeout)
                _databases.append(database)
            database.users += 1
    except files.FAILURES as error:
        raise files.translated(error, path) from error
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


def _find(path: str) -> Database | None:
    _databases[:] = [known for known in _databases if known.users or known.attending]
    status = os.stat(path)
    for known in _databases:
        # One that is between maps will open whichever file then has its path.
        if os.path.samestat(known.status, status) if known.attending else known.path == path:
            return known
    return None


def _create(path: str, first_values: FirstValues | None, timeout: float) -> None:
    """A store is created by replacing an empty file, so a crash never leaves half of one."""
    descriptor, _ = files.attend(path, timeout, create=first_values is not None)
    draft = files.draft_path(path)
    owned = True
    try:
        if os.fstat(descriptor).st_size:  # someone else was first
            return
        if first_values is None:
            raise StoreNotFoundError(f"{path!r} is an empty file, not yet a store; index into it")
        try:
            files.create(draft, first_values())
            owned = False
            files.replace(draft, path, descriptor)
        except BaseException:
            if not os.path.getsize(path):  # or by now the draft could be another's
                files.remove(draft)
            raise
    finally:
        if owned:
            os.close(descriptor)


def _before_fork() -> None:
    paused = _paused[get_ident()] = []
    for database in _databases[:]:
        paused.append(database)
        database.before_fork()


def _resume() -> None:
    for database in _paused.pop(get_ident()):
        database.resume()


def _after_fork() -> None:
    global _lock
    _lock = RLock()
    for database in _databases:
        database.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_resume, after_in_child=_after_fork)
