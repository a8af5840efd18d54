"""The lock that a writer holds from its first read to its commit.

A process holds the turnstile while it waits for it, so a busy writer cannot shut it out. Within a
process, threads take turns in the order that they came.
"""

from __future__ import annotations

import sys
from _thread import get_ident

from bm25store.errors import ReadOnlyError, StoreBusyError, StoreNotFoundError, UsageError
from bm25store.storage import locks, system
from bm25store.storage.reading import Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator

    from bm25store.storage.database import Database
    from bm25store.storage.open_file import OpenFile


def turn(database: Database, timeout: float) -> Generator[Pin, None, None]:
    """Holds the lock from `next` to `close`, which unlike a function no Ctrl-C can skip.

    The pin has the file that the path named when the lock was taken.
    """
    me, queue, pin = (get_ident(), object()), database.writers, Pin(database)
    if any(thread == me[0] for thread, _ in queue[:]):
        raise UsageError(
            "this thread is already writing to the store, so this call would wait forever; "
            "inside `with store.transaction() as txn`, use txn.add and txn.delete"
        )
    wanted: list[int] = []
    obstacle = "another writer has held"

    def attempt() -> bool:
        nonlocal obstacle
        if queue[0] != me:
            return False
        if pin.file is None:
            wanted[:] = [locks.TURNSTILE, locks.WRITER]
            with database.following:
                file = database.file
                pin.attach(database.follow() if file is None or file.retired else file)
        file = pin.file
        assert file is not None
        while file.writable and wanted and system.lock(file.descriptor, wanted[0], True):
            del wanted[0]
        if not file.is_in_place():
            _unlock(pin)
            if database.follow() is file and not file.is_in_place():
                raise moved(file)
            return attempt()
        if not file.writable:
            raise ReadOnlyError(f"{file.path!r} is not writable; check its permissions")
        if not wanted:
            obstacle = "another program, such as bm25store 0.1.0, has held"
        return not wanted and _lock_whole(file, True)

    try:
        queue.append(me)
        if not locks.wait_until(attempt, timeout):
            raise StoreBusyError(
                f"{obstacle} {database.path!r} for {timeout:g} seconds; "
                "try again, or open it with a longer timeout="
            )
        assert pin.file is not None
        system.unlock(pin.file.descriptor, locks.TURNSTILE)
        with pin.file.committing:  # which an abandoned write may still be
            pass
        yield pin
    finally:
        try:
            if not database.is_finalizing():
                _unlock(pin)
        finally:
            if me in queue:
                queue.remove(me)


def moved(file: OpenFile) -> StoreNotFoundError:
    return StoreNotFoundError(
        f"{file.path!r} has been moved or deleted, so this write was refused; "
        "open the store where it is now"
    )


def _unlock(pin: Pin) -> None:
    file = pin.file
    if file is None:
        return
    try:
        # Interrupted in this wait, the process keeps the lock until its next write ends.
        with file.committing:
            _lock_whole(file, False)
            system.unlock(file.descriptor, locks.WRITER)
            system.unlock(file.descriptor, locks.TURNSTILE)
            pin.release()
    finally:
        pin.release()


def _lock_whole(file: OpenFile, wanted: bool) -> bool:
    """bm25store 0.1.0 knows none of our locks, but shares this one while it has a store open.

    Only on Linux is it independent of the locks on bytes.
    """
    if sys.platform == "linux":
        import fcntl

        try:
            fcntl.flock(file.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if wanted else fcntl.LOCK_UN)
        except BlockingIOError:
            return False
    return True
