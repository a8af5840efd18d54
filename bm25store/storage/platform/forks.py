"""A forked child shares its parent's descriptors, and so its locks. It must let go of them all."""

from __future__ import annotations

import os
import time
from _thread import RLock, get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

under_way: list[int] = []  # a thread for each reading and each LMDB transaction
forking: list[int] = []  # threads that wait for those to end, while no new reading begins
lock = RLock()  # held across a fork

# A call may itself be waiting, for a lock that another library has taken for this fork.
_PATIENCE = 10
_resets: list[Callable[[], None]] = []
_process = os.getpid()
_noticing = RLock()


def in_child(reset: Callable[[], None]) -> None:
    _resets.append(reset)


def notice() -> None:
    """Call it before using a descriptor. Servers such as uWSGI fork without telling Python."""
    global _process, lock
    if _process == os.getpid():
        return
    with _noticing:
        if _process != os.getpid():
            lock = RLock()
            forking.clear()
            under_way[:] = [thread for thread in under_way if thread == get_ident()]
            for reset in _resets:
                reset()
            _process = os.getpid()


def _before() -> None:
    """Another thread's call may hold locks, an import's among them, that the child would need."""
    forking.append(get_ident())
    deadline = time.monotonic() + _PATIENCE
    lock.acquire()
    while not set(under_way) <= set(forking) and time.monotonic() < deadline:
        lock.release()
        time.sleep(0.001)
        lock.acquire()


def _in_parent() -> None:
    forking.remove(get_ident())
    lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=notice)
