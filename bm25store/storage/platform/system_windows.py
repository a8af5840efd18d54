"""system.py on Windows, where a lock belongs to the handle that took it."""

from __future__ import annotations

import sys

if sys.platform == "win32":
    import ctypes
    import mmap
    import msvcrt
    import os
    from _thread import RLock
    from ctypes import wintypes

    _FAIL_IMMEDIATELY, _EXCLUSIVE = 1, 2
    _LOCK_VIOLATION, _NOT_LOCKED = 33, 158
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _position = RLock()

    class _Overlapped(ctypes.Structure):
        _fields_ = (
            ("internal", ctypes.c_size_t * 2),
            ("offset", ctypes.c_uint64),
            ("event", wintypes.HANDLE),
        )

    def read(descriptor: int, offset: int, size: int) -> bytes:
        with _position:
            os.lseek(descriptor, offset, os.SEEK_SET)
            return os.read(descriptor, size)

    def write(descriptor: int, offset: int, data: bytes) -> None:
        with _position:
            os.lseek(descriptor, offset, os.SEEK_SET)
            os.write(descriptor, data)

    def lock(descriptor: int, byte: int, exclusive: bool) -> bool:
        """Without waiting."""
        return _request(descriptor, byte, 1, _FAIL_IMMEDIATELY | _EXCLUSIVE * exclusive)

    def unlock(descriptor: int, byte: int) -> None:
        _request(descriptor, byte, 1)

    def is_locked(descriptor: int, first: int, count: int) -> bool:
        """Whether any of these bytes is locked. The only way to ask is to try."""
        is_free = _request(descriptor, first, count, _FAIL_IMMEDIATELY | _EXCLUSIVE)
        return not (is_free and _request(descriptor, first, count))

    def _request(descriptor: int, first: int, count: int, *flags: int) -> bool:
        """Lock with `flags`, or without any unlock."""
        call = _kernel.LockFileEx if flags else _kernel.UnlockFileEx
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        numbers = map(wintypes.DWORD, (*flags, 0, count & 0xFFFF_FFFF, count >> 32))
        if call(handle, *numbers, ctypes.byref(_Overlapped(offset=first))):
            return True
        if ctypes.get_last_error() not in (_LOCK_VIOLATION, _NOT_LOCKED):
            raise ctypes.WinError(ctypes.get_last_error())
        return False

    class Watch:
        """Windows lets nobody rename, delete or cut a file that is open and mapped."""

        def __init__(self, file: str | int) -> None:
            pass

        def changed(self) -> bool:
            return False

    def map_file(descriptor: int, size: int) -> mmap.mmap:
        """At least `size` bytes, to read."""
        return mmap.mmap(descriptor, size, access=mmap.ACCESS_READ)
