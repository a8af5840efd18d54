"""The store as a file: recognising, mapping, creating and durably replacing it."""

from __future__ import annotations

import os
import stat
import sys

import lmdb

from bm25store.errors import FormatError, StorageError, StoreError, StoreNotFoundError
from bm25store.storage import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Address space only: the file grows as it is filled. Small enough for a thousand open stores.
ROOMY_MAP = 64 << 30
# What a map keeps free beyond the file when address space is scarce.
TIGHT_MARGIN = 32 << 20
READER_SLOTS = 4096

_LMDB_MAGIC = (0xBEEFC0DE).to_bytes(4, sys.byteorder)
_LMDB_MAGIC_OFFSET = 24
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
    return path + "-draft"


def translated(error: BaseException, path: str) -> StoreError:
    """Our error for one of `FAILURES`."""
    if isinstance(error, _DAMAGE):
        return keys.damaged(f"LMDB cannot read its own pages in {path!r} ({error})")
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


def require_lmdb(descriptor: int, path: str) -> None:
    """Refuse a foreign file before LMDB leaves a lock file beside it."""
    os.lseek(descriptor, _LMDB_MAGIC_OFFSET, os.SEEK_SET)
    if os.read(descriptor, len(_LMDB_MAGIC)) != _LMDB_MAGIC:
        raise _foreign(path)


def require_format(marker: bytes | None, path: str) -> None:
    version = (marker or b"").removeprefix(keys.FORMAT_NAME)
    if version == marker or not version.isdigit():
        raise _foreign(path)
    if int(version) != keys.FORMAT_VERSION:
        raise FormatError(
            f"{path!r} has format {int(version)}, and this bm25store reads format "
            f"{keys.FORMAT_VERSION}; upgrade bm25store to open this newer file"
        )


def _foreign(path: str) -> FormatError:
    return FormatError(
        f"{path!r} is not a bm25store file, or its header is damaged; check the path"
    )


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


def is_cut(environment: lmdb.Environment, path: str) -> bool:
    """Whether reading could run off the end of the file, which would kill the process."""
    pages = environment.info()["last_pgno"] + 1
    # A healthy file may end before its last page, if that page is free.
    return os.stat(path).st_size < pages * environment.stat()["psize"] and bool(tree_faults(path))


def tree_faults(path: str) -> list[str]:
    """What is wrong with LMDB's own pages, found without mapping a file that nobody is writing."""
    from lmdb.verify import VerifyError, verify

    try:
        return list(verify(path, subdir=False))  # type: ignore[no-untyped-call]
    except VerifyError as error:
        return [str(error)]


def create(path: str, values: Mapping[bytes, bytes]) -> None:
    """Write a new store, with these values, at a path that nobody else is using."""
    remove(path)
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    marker = keys.FORMAT_NAME + str(keys.FORMAT_VERSION).encode()
    with (
        open_environment(path, locked=False, writable=True) as environment,
        environment.begin(write=True) as transaction,
    ):
        for key, value in {keys.FORMAT: marker, **values}.items():
            transaction.put(key, value)


def replace(draft: str, path: str, presence: int) -> None:
    """Publish over a file whose presence lock is held alone, and close that descriptor."""
    like = os.fstat(presence)
    if sys.platform == "win32":  # it would refuse to replace a file that we hold open
        os.close(presence)
    try:
        # A lock file left by the old file would give a new reader the wrong state.
        remove(lock_path(path))
        publish(draft, path, like=like)
    finally:
        if sys.platform != "win32":
            os.close(presence)


def publish(draft: str, path: str, *, like: os.stat_result) -> None:
    """Durably put a finished file in place, with the owner and permissions of `like`."""
    descriptor = os.open(draft, os.O_RDWR)
    try:
        if sys.platform != "win32" and os.geteuid() == 0:
            os.fchown(descriptor, like.st_uid, like.st_gid)
        os.chmod(draft, stat.S_IMODE(like.st_mode))
        _sync(descriptor)
    finally:
        os.close(descriptor)
    os.replace(draft, path)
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
