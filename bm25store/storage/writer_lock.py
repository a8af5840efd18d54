"""The lock that a writer holds from its first read to its commit.

LMDB's own cannot time out or be interrupted, and covers only one of its transactions. Ours is a
byte of LMDB's lock file. A process holds another, the turnstile, while it waits for that one,
so a busy writer cannot shut it out.
Within a process, threads take turns in the order that they came.
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident

from bm25store.errors import StoreBusyError, UsageError
from bm25store.storage import files, locks
from bm25store.storage.locks import TURNSTILE_BYTE, WRITER_BYTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator

# On macOS, LMDB's own lock is a semaphore, which stays taken if its holder is killed.
_LMDB_RECOVERS = sys.platform != "darwin"


class WriterLock:
    def __init__(self, path: str) -> None:
        self._path = path
        self.descriptor: int | None = None
        # Of threads, each with a token. The first holds the lock, or is asking for it.
        self.queue: list[tuple[int, object]] = []
        self.holder: object = None

    def turn(self, timeout: float, prepare: Callable[[], None]) -> Generator[None, None, None]:
        """Holds the lock from `next` to `close`, which unlike a function no Ctrl-C can skip.

        `prepare` opens the store once it is this thread's turn.
        """
        me = (get_ident(), object())
        if any(thread == me[0] for thread, _ in self.queue[:]):
            raise UsageError(
                "this thread is already writing to the store, so this call would wait forever; "
                "inside `with store.transaction() as txn`, use txn.add and txn.delete"
            )
        wanted = [TURNSTILE_BYTE, WRITER_BYTE]

        def attempt() -> bool:
            if self.queue[0] != me:
                return False
            prepare()
            if self.descriptor is None:
                self.descriptor = os.open(files.lock_path(self._path), os.O_RDWR)
            while wanted and locks.try_lock_byte(self.descriptor, wanted[0]):
                del wanted[0]
            return not wanted

        try:
            self.queue.append(me)
            if not locks.wait_until(attempt, timeout):
                raise StoreBusyError(
                    f"another writer has held {self._path!r} for {timeout:g} seconds; "
                    "try again, or open it with a longer timeout="
                )
            self._unlock(TURNSTILE_BYTE)
            self.holder = me
            yield
        finally:
            try:
                if self.queue[:1] == [me]:
                    self.holder = None
                    self._unlock(WRITER_BYTE)
                    self._unlock(TURNSTILE_BYTE)
            finally:
                if me in self.queue:
                    self.queue.remove(me)

    def _unlock(self, byte: int) -> None:
        if self.descriptor is not None:
            locks.unlock_byte(self.descriptor, byte)

    def close(self) -> None:
        """Closing any descriptor of the lock file drops LMDB's locks too, so close LMDB first."""
        descriptor, self.descriptor = self.descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def inside_lmdb(self, transaction: Callable[[], None]) -> None:
        """Run one of LMDB's write transactions, or refuse if it would hang."""
        if _LMDB_RECOVERS or self.descriptor is None:
            return transaction()
        if os.pread(self.descriptor, 1, files.LOCK_FLAG) == b"\1":
            raise StoreBusyError(
                f"a process was killed while committing to {self._path!r}, and this system does "
                "not free its lock; nothing is lost: close the store in every process and reopen it"
            )
        try:
            os.pwrite(self.descriptor, b"\1", files.LOCK_FLAG)
            return transaction()
        finally:
            os.pwrite(self.descriptor, b"\0", files.LOCK_FLAG)
