"""Locks between processes. The system releases each when its holder dies.

The *writer lock* is one byte of LMDB's lock file, far past the bytes that LMDB uses. LMDB's
own write lock cannot time out or be interrupted, and covers only one of its transactions.

The *presence lock* is shared on the store itself by every process that has it open. Creating
and compacting replace the file, so they take it exclusively. Windows needs none: it refuses
to replace an open file.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_WRITER_BYTE = 0x7FFF_FF00

if sys.platform == "win32":
    import msvcrt

    def try_lock_writer(descriptor: int) -> bool:
        os.lseek(descriptor, _WRITER_BYTE, os.SEEK_SET)
        return _granted(lambda: msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1))

    def unlock_writer(descriptor: int) -> None:
        os.lseek(descriptor, _WRITER_BYTE, os.SEEK_SET)
        _granted(lambda: msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1))

    def try_lock_presence(descriptor: int, *, alone: bool) -> bool:
        return True

else:
    import fcntl

    def try_lock_writer(descriptor: int) -> bool:
        mode = fcntl.LOCK_EX | fcntl.LOCK_NB
        return _granted(lambda: fcntl.lockf(descriptor, mode, 1, _WRITER_BYTE))

    def unlock_writer(descriptor: int) -> None:
        fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, _WRITER_BYTE)

    def try_lock_presence(descriptor: int, *, alone: bool) -> bool:
        """A failed attempt to be alone may drop the shared lock; the caller takes it again."""
        mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
        return _granted(lambda: fcntl.flock(descriptor, mode | fcntl.LOCK_NB))


def _granted(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (BlockingIOError, PermissionError):
        return False
    return True


def wait_until(condition: Callable[[], bool], timeout: float) -> bool:
    """Poll, because a blocking lock call has no timeout."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.001)
    return True
