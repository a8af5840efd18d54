"""The lock that a writer holds from its first read to its commit.

A process holds the turnstile while it waits for it, so a busy writer cannot shut it out. Within a
process, threads take turns in the order that they came. This is compiled so that Ctrl-C cannot
stop it halfway through letting go.
"""

from __future__ import annotations

import sys
from _thread import get_ident

import cython

from bm25store.errors import ReadOnlyError, StoreBusyError, StoreNotFoundError, UsageError
from bm25store.storage.platform import forks, locks, system
from bm25store.storage.reading import Pin

if sys.platform == "linux":
    import fcntl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

    from bm25store.storage.database import Database
    from bm25store.storage.open_file import OpenFile

_queue: list[_Request] = []  # the first for each path has the lock, or is asking for it
forks.in_child(_queue.clear)


class HeldByAnotherProgram(StoreBusyError):
    """Unlike a writer, it holds the file for as long as it has it open."""


def turn(database: Database, timeout: float) -> Generator[Pin, None, None]:
    """Holds the lock from `next` until it is closed or dropped.

    The pin has the file that the path named when the lock was taken.
    """
    forks.notice()
    request: _Request = _Request(database)
    other: _Request
    for other in _queue[:]:
        if (other.path, other.thread) == (request.path, request.thread):
            raise UsageError(
                "this thread is already writing to the store, so this call would wait forever; "
                "inside `with store.transaction() as txn`, use txn.add and txn.delete"
            )
    try:
        _queue.append(request)
        if not locks.wait_until(request.attempt, timeout):
            holder = "another writer" if request.wanted else "a program such as bm25store 0.1.0"
            raise (StoreBusyError if request.wanted else HeldByAnotherProgram)(
                f"{holder} has held {database.path!r} for {timeout:g} seconds; "
                "try again, or open it with a longer timeout="
            )
        system.unlock(request.pin.file.descriptor, locks.TURNSTILE)
        with request.pin.file.committing:  # which an abandoned write may still be
            pass
        yield request.pin
    finally:
        if not database.is_finalizing():
            try:
                request.let_go()
            finally:
                if request in _queue:
                    _queue.remove(request)


def moved(file: OpenFile) -> StoreNotFoundError:
    return StoreNotFoundError(
        f"{file.path!r} has been moved or deleted, so this write was refused; "
        "open the store where it is now"
    )


@cython.final
@cython.cclass
class _Request:
    database: Any
    path: Any
    thread: Any
    pin: Any
    wanted: list  # the bytes that it has yet to lock

    def __init__(self, database: Database) -> None:
        self.database, self.path, self.thread = database, database.path, get_ident()
        self.pin, self.wanted = Pin(database), [locks.TURNSTILE, locks.WRITER]

    def attempt(self) -> bool:
        other: _Request
        for other in _queue[:]:
            if other is self:
                break
            if other.path == self.path:
                return False
        while not self._lock_bytes():
            file = self.pin.file
            self.let_go()
            if self.database.follow() is file and not file.is_in_place():
                raise moved(file)
        if not self.pin.file.writable:
            raise ReadOnlyError(f"{self.path!r} is not writable; check its permissions")
        return not self.wanted and _lock_whole(self.pin.file, True)

    @cython.cfunc
    def _lock_bytes(self) -> cython.bint:
        """As many as are free. False if the path no longer leads to this file."""
        if self.pin.file is None:
            self.wanted = [locks.TURNSTILE, locks.WRITER]
            with self.database.following:
                file = self.database.file
                self.pin.attach(self.database.follow() if file is None or file.retired else file)
        file = self.pin.file
        while file.writable and self.wanted and system.lock(file.descriptor, self.wanted[0], True):
            del self.wanted[0]
        return file.is_in_place()

    @cython.cfunc
    def let_go(self) -> cython.int:
        file = self.pin.file
        if file is None or not file.shared.is_ours():
            return 0
        try:
            # Interrupted in this wait, the process keeps the lock until its next write ends.
            with file.committing:
                _lock_whole(file, False)
                system.unlock(file.descriptor, locks.WRITER)
                system.unlock(file.descriptor, locks.TURNSTILE)
                self.pin.release()
        finally:
            self.pin.release()
        return 0


@cython.cfunc
def _lock_whole(file: Any, wanted: cython.bint) -> cython.bint:
    """bm25store 0.1.0 knows none of our locks, but shares this one while it has a store open.

    Only on Linux is it independent of the locks on bytes.
    """
    if sys.platform == "linux":
        try:
            fcntl.flock(file.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if wanted else fcntl.LOCK_UN)
        except BlockingIOError:
            return False
    return True
