"""system.py on Linux and macOS. It is compiled, since every search makes these calls.

The locks belong to an open file description. Unlike a process's own, they outlast the closing of
other descriptors of the file, and have nothing to do with process ids.
"""

from __future__ import annotations

import os
import sys

import cython
from cython.cimports.bm25store.support.native import int64
from cython.cimports.cpython.buffer import PyBuffer_FillInfo
from cython.cimports.cpython.exc import PyErr_SetFromErrno
from cython.cimports.libc import errno
from cython.cimports.libc.string import memcmp, memset
from cython.cimports.posix.fcntl import F_RDLCK, F_UNLCK, F_WRLCK, fcntl, flock
from cython.cimports.posix.mman import MAP_FAILED, MAP_SHARED, PROT_READ, mmap, munmap
from cython.cimports.posix.stat import fstat, stat, struct_stat
from cython.cimports.posix.time import timespec
from cython.cimports.posix.unistd import getpid

# Python's fcntl has these names only if it was built with recent headers.
_OFD_GET = cython.declare(cython.int, 92 if sys.platform == "darwin" else 36)
_OFD_SET = cython.declare(cython.int, 90 if sys.platform == "darwin" else 37)
# Address space only, so that a growing file is seldom mapped again.
_LEAST_MAP = 16 << 20


def read(descriptor: int, offset: int, size: int) -> bytes:
    return os.pread(descriptor, size, offset)


def write(descriptor: int, offset: int, data: bytes) -> None:
    os.pwrite(descriptor, data, offset)


def lock(descriptor: cython.int, byte: int64, exclusive: cython.bint) -> bool:
    """Without waiting."""
    return _request(descriptor, _OFD_SET, F_WRLCK if exclusive else F_RDLCK, byte, 1) != _REFUSED


def unlock(descriptor: cython.int, byte: int64) -> None:
    _request(descriptor, _OFD_SET, F_UNLCK, byte, 1)


def is_locked(descriptor: cython.int, first: int64, count: int64) -> bool:
    """Whether any of these bytes is locked through another opening of the file."""
    return _request(descriptor, _OFD_GET, F_WRLCK, first, count) != F_UNLCK


_REFUSED = cython.declare(cython.int, -2)


@cython.cfunc
def _request(
    descriptor: cython.int, command: cython.int, kind: cython.short, first: int64, count: int64
) -> cython.int:
    request = cython.declare(flock)
    memset(cython.address(request), 0, cython.sizeof(flock))
    request.l_type, request.l_start, request.l_len = kind, first, count
    if not fcntl(descriptor, command, cython.address(request)):
        return request.l_type
    if errno.errno not in (errno.EAGAIN, errno.EACCES):
        PyErr_SetFromErrno(OSError)
    return _REFUSED


@cython.final
@cython.cclass
class Watch:
    """Notices any change, from now on, to the file at a path or behind a descriptor; and a fork."""

    _path: bytes
    _descriptor: cython.int
    _first: struct_stat
    _process: cython.int

    def __init__(self, file: str | int) -> None:
        if isinstance(file, int):
            self._descriptor = file
        else:
            self._path = os.fsencode(file)
        self._process = getpid()
        self._look(cython.address(self._first))

    def changed(self) -> bool:
        now = cython.declare(struct_stat)
        if getpid() != self._process:
            return True
        self._look(cython.address(now))
        return bool(memcmp(cython.address(now), cython.address(self._first), cython.sizeof(now)))

    @cython.cfunc
    @cython.exceptval(check=False)
    def _look(self, status: cython.pointer[struct_stat]) -> cython.void:
        memset(status, 0, cython.sizeof(struct_stat))  # which a failure leaves as it is
        if self._path is None:
            fstat(self._descriptor, status)
        else:
            stat(self._path, status)
        memset(cython.address(status.st_atime), 0, cython.sizeof(timespec))  # reading is no change


@cython.final
@cython.cclass
class Map:
    """Unlike Python's mmap, it may reach past the file's end, and it keeps no descriptor."""

    __weakref__: object
    _address: cython.p_void
    _size: cython.size_t

    def __init__(self, descriptor: cython.int, size: cython.size_t) -> None:
        address: cython.p_void = mmap(cython.NULL, size, PROT_READ, MAP_SHARED, descriptor, 0)
        if address == MAP_FAILED:
            PyErr_SetFromErrno(OSError)
        self._address, self._size = address, size

    def __len__(self) -> cython.Py_ssize_t:
        return self._size

    def __getbuffer__(self, view: cython.pointer[cython.Py_buffer], flags: cython.int) -> None:
        PyBuffer_FillInfo(view, self, self._address, self._size, True, flags)

    def close(self) -> None:
        self._unmap()

    def __dealloc__(self) -> None:
        self._unmap()

    @cython.cfunc
    @cython.exceptval(check=False)
    def _unmap(self) -> cython.void:
        if self._size:
            munmap(self._address, self._size)
        self._size = 0


def map_file(descriptor: int, size: int) -> Map:
    """At least `size` bytes, to read."""
    try:
        return Map(descriptor, max(2 * size, _LEAST_MAP))
    except OSError:  # address space is capped
        return Map(descriptor, size)
