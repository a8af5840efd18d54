"""Locks between processes. The system releases each when its holder dies.

The *presence lock* is shared on the store itself by every process that has it open. Creating
and compacting replace the file, so they take it exclusively, and so for a moment does the first
process to open it. Windows needs none: it refuses to replace an open file.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# In the lock file, far past the bytes that LMDB uses.
TURNSTILE_BYTE, WRITER_BYTE = 0x7FFF_FF00, 0x7FFF_FF02

if sys.platform == "win32":
    import msvcrt

    def try_lock_byte(descriptor: int, byte: int) -> bool:
        os.lseek(descriptor, byte, os.SEEK_SET)
        return _granted(lambda: msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1))

    def unlock_byte(descriptor: int, byte: int) -> None:
        os.lseek(descriptor, byte, os.SEEK_SET)
        _granted(lambda: msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1))

    def try_lock_presence(descriptor: int, *, alone: bool) -> bool:
        return True

else:
    import fcntl

    def try_lock_byte(descriptor: int, byte: int) -> bool:
        mode = fcntl.LOCK_EX | fcntl.LOCK_NB
        return _granted(lambda: fcntl.lockf(descriptor, mode, 1, byte))

    def unlock_byte(descriptor: int, byte: int) -> None:
        fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, byte)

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
