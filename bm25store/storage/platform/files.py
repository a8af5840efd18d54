"""The store as a file: opening it, durably replacing it, and the system's refusals.

It is compiled so that Ctrl-C cannot come between opening a descriptor and the means to close it.
"""

from __future__ import annotations

import errno
import os
import stat
import sys

import cython

from bm25store.errors import FormatError, StorageError, StoreError, StoreNotFoundError

_FREE_SPACE = "check that the disk has free space"
_PERMISSIONS = "check its permissions, and those of its folder"
_DESCRIPTORS = "close some files or stores, or raise the limit on open files (`ulimit -n`)"
_PATH = "check the path"
_REMEDIES = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _FREE_SPACE,
    errno.EFBIG: f"{_FREE_SPACE}, and that it and this process allow so large a file",
    errno.EACCES: _PERMISSIONS,
    errno.EPERM: _PERMISSIONS,
    errno.EROFS: "copy the store to a disk that can be written",
    errno.EMFILE: _DESCRIPTORS,
    errno.ENFILE: _DESCRIPTORS,
    errno.ENOMEM: "free some memory, or raise the limit on address space (`ulimit -v`)",
    errno.ENOLCK: "keep it on a local disk; to only read it here, pass immutable=True",
    errno.EBUSY: "it cannot be replaced while it is a mount point; mount its folder instead",
    errno.ENAMETOOLONG: _PATH,
    errno.ENOTDIR: _PATH,
    errno.ELOOP: _PATH,
}


def draft_path(path: str) -> str:
    """Where a file is built before it takes the store's place."""
    return path + ".bm25store-draft"


def translated(error: OSError, path: str) -> StoreError:
    if isinstance(error, FileNotFoundError):
        return StoreNotFoundError(f"there is no store at {path!r}; check the path and its folder")
    # LMDB reports a write that found too little room as an I/O error.
    remedy = _REMEDIES.get(error.errno or 0, "check that the disk is healthy and has free space")
    return StorageError(f"cannot use {path!r} ({error.strerror or error}); {remedy}")


class as_our_errors:  # Not a contextlib generator, whose import a search would pay for.
    """Within it, the system's failures are reported as ours."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            raise translated(error, self._path) from error


def open_descriptor(path: str, flags: cython.int = os.O_RDONLY) -> int:
    # Non-blocking, or opening a named pipe would hang.
    flags |= getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
    if not os.path.isdir(path):
        descriptor = os.open(path, flags, 0o600)
        is_regular = False
        try:
            is_regular = stat.S_ISREG(os.fstat(descriptor).st_mode)
        finally:
            if not is_regular:
                os.close(descriptor)
        if is_regular:
            return descriptor
    raise FormatError(f"{path!r} is not a regular file; a store is one file, so give a file's path")


def touch(path: str) -> None:
    """Make an empty, private file, unless there is one of any size."""
    os.close(open_descriptor(path, os.O_RDONLY | os.O_CREAT))


def publish(draft: str, path: str, *, like: os.stat_result) -> None:
    """Durably put a finished file in place, with the owner and permissions of `like`."""
    descriptor = open_descriptor(draft, os.O_RDWR)
    try:
        _imitate(descriptor, like)
        sync(descriptor)
    finally:
        os.close(descriptor)
    os.replace(draft, path)
    sync_folder(path)


def _imitate(descriptor: int, like: os.stat_result) -> None:
    if sys.platform != "win32":  # there a new file takes its folder's permissions
        try:
            os.fchmod(descriptor, stat.S_IMODE(like.st_mode))
            os.fchown(descriptor, -1 if os.geteuid() else like.st_uid, like.st_gid)
        except PermissionError:  # not our group, or a file system without owners
            pass


def sync_folder(path: str) -> None:
    """Make a file's name survive a power cut."""
    if sys.platform != "win32":  # NTFS journals a rename, and cannot open a folder
        descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # its fsync stops at the drive's cache
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)
