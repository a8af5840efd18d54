"""The store as a file: recognising, mapping, creating and durably replacing it."""

from __future__ import annotations

import errno
import os
import stat
import sys

import lmdb

from bm25store.errors import (
    FormatError,
    StorageError,
    StoreBusyError,
    StoreError,
    StoreNotFoundError,
)
from bm25store.storage import keys, locks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Address space only: the file grows as it is filled. Small enough for a thousand open stores.
ROOMY_MAP = 64 << 30
# What a map keeps free beyond the file when address space is scarce.
TIGHT_MARGIN = 32 << 20
READER_SLOTS = 2048
# LMDB's table of readers takes 64 bytes a slot. It ignores one byte more, which is ours.
LOCK_FLAG = 64 * (READER_SLOTS + 8)

_DAMAGE = (
    lmdb.CorruptedError,
    lmdb.PageNotFoundError,
    lmdb.InvalidError,
    lmdb.VersionMismatchError,
    lmdb.CursorFullError,
    lmdb.PageFullError,
    lmdb.IncompatibleError,
    lmdb.ProblemError,
    lmdb.BadTxnError,
)
FAILURES = (lmdb.Error, OSError)


def lock_path(path: str) -> str:
    return path + "-lock"


def draft_path(path: str) -> str:
    """Where a file is built before it takes the store's place."""
    return path + ".bm25store-draft"


def translated(error: BaseException, path: str) -> StoreError:
    """Our error for one of `FAILURES`."""
    if isinstance(error, _DAMAGE):
        return keys.damaged(f"LMDB cannot read its own pages in {path!r} ({error})")
    if isinstance(error, lmdb.ReadersFullError):
        return StoreBusyError(
            f"{path!r} has reached its limit of {READER_SLOTS:,} readers at once; "
            "end some snapshots or iterations"
        )
    if isinstance(error, FileNotFoundError):
        return StoreNotFoundError(f"there is no store at {path!r}; check the path and its folder")
    if isinstance(error, lmdb.ReadonlyError | lmdb.LockError | PermissionError):
        remedy = "check its permissions; to read it from a read-only folder, pass immutable=True"
    else:
        remedy = "check that the disk is healthy and has free space"
    return StorageError(f"cannot use {path!r} ({error}); {remedy}")


def open_descriptor(path: str, *, create: bool) -> int:
    # Non-blocking, or opening a named pipe would hang.
    flags = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
    if not os.path.isdir(path):
        descriptor = os.open(path, flags | (os.O_CREAT if create else 0), 0o600)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return descriptor
        os.close(descriptor)
    raise FormatError(f"{path!r} is not a regular file; a store is one file, so give a file's path")


def attend(path: str, timeout: float, *, create: bool = False) -> tuple[int, bool]:
    """A descriptor that holds the presence lock, and whether it holds it alone."""
    found: list[tuple[int, bool]] = []

    def attempt() -> bool:
        descriptor = open_descriptor(path, create=create)
        try:
            status = os.fstat(descriptor)
            alone = locks.try_lock_presence(descriptor, alone=True)
            # An empty file is about to be replaced by whoever creates the store.
            present = alone or (status.st_size and locks.try_lock_presence(descriptor, alone=False))
            if (
                present
                and os.path.samestat(status, os.stat(path))
                and not (alone and _has_writer(path))
            ):
                found.append((descriptor, alone))
        finally:
            if not found:
                os.close(descriptor)
        return bool(found)

    if not locks.wait_until(attempt, timeout):
        raise StoreBusyError(f"another process is creating or compacting {path!r}; try again")
    return found[0]


def _has_writer(path: str) -> bool:
    """A writer that asks to be alone, and is refused, is without its presence lock for a moment.

    Only for a file that this process does not have open: closing would drop LMDB's locks.
    """
    if sys.platform == "win32" or not os.access(lock_path(path), os.W_OK):
        return False
    with open(lock_path(path), "r+b", buffering=0) as lock:
        return not locks.try_lock_byte(lock.fileno(), locks.WRITER_BYTE)


def renew_lock_file(path: str, *, like: os.stat_result) -> None:
    """Give a file that nobody else has open a lock file of its own, with its blocks allocated.

    The old one may be in use for a file that this one replaced, and would then point to the
    wrong commit. One that LMDB made would be sparse, and kill the process on a full disk.
    """
    if sys.platform == "win32":  # it neither replaces open files nor makes sparse ones
        return
    lock = lock_path(path)
    draft = draft_path(lock)
    try:
        with open(create_private(draft), "wb") as file:
            _imitate(file.fileno(), like.st_mode & 0o666 | 0o600, like)
            file.write(bytes(LOCK_FLAG + 1))
        remove(lock)  # renaming over it would make some file systems flush
        os.rename(draft, lock)
    except OSError as error:
        if os.access(os.path.dirname(path), os.W_OK):
            remove(draft)
        # LMDB can do with the old one, or on read-only media with none.
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and not os.path.exists(lock):
            raise


def map_sizes(needed: int) -> tuple[int, int]:
    """The size to map, and the size to settle for if address space is capped."""
    return max(ROOMY_MAP, 4 * needed), needed + needed // 4 + TIGHT_MARGIN


def open_environment(path: str, *, locked: bool, writable: bool) -> lmdb.Environment:
    def attempt(map_size: int) -> lmdb.Environment:
        return lmdb.open(
            path,
            map_size=map_size,
            subdir=False,
            readonly=not writable,
            lock=locked,
            mode=stat.S_IMODE(status.st_mode) & 0o666 | 0o600,
            max_readers=READER_SLOTS,
            lib_version=1,
        )

    status = os.stat(path)
    roomy, tight = map_sizes(status.st_size)
    try:
        return attempt(roomy)
    except lmdb.MemoryError:
        return attempt(tight)


def create_private(path: str) -> int:
    """Open a new file for writing, in place of any that a crash left at this path."""
    remove(path)
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)


def create(path: str, values: Mapping[bytes, bytes]) -> None:
    """Write a new store, with these values, at a path that nobody else is using."""
    os.close(create_private(path))
    with (
        open_environment(path, locked=False, writable=True) as environment,
        environment.begin(write=True) as transaction,
    ):
        for key, value in {keys.FORMAT: keys.FORMAT_MARKER, **values}.items():
            transaction.put(key, value)


def replace(draft: str, path: str, presence: int) -> None:
    """Publish over a file whose presence lock is held alone, and close that descriptor."""
    like = os.fstat(presence)
    if sys.platform == "win32":  # it would refuse to replace a file that we hold open
        os.close(presence)
    try:
        publish(draft, path, like=like)
    finally:
        if sys.platform != "win32":
            os.close(presence)


def publish(draft: str, path: str, *, like: os.stat_result) -> None:
    """Durably put a finished file in place, with the owner and permissions of `like`."""
    descriptor = os.open(draft, os.O_RDWR)
    try:
        _imitate(descriptor, stat.S_IMODE(like.st_mode), like)
        _sync(descriptor)
    finally:
        os.close(descriptor)
    os.replace(draft, path)
    sync_folder(path)


def _imitate(descriptor: int, mode: int, like: os.stat_result) -> None:
    if sys.platform != "win32":  # there a new file takes its folder's permissions
        try:
            os.fchmod(descriptor, mode)
            os.fchown(descriptor, -1 if os.geteuid() else like.st_uid, like.st_gid)
        except PermissionError:  # not our group, or a file system without owners
            pass


def sync_folder(path: str) -> None:
    """Make a file's name survive a power cut."""
    if sys.platform != "win32":  # NTFS journals a rename, and cannot open a folder
        descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # its fsync stops at the drive's cache
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)
