"""LMDB, which writes the file. The caller holds the writer lock, so LMDB takes none of its own.

An environment costs two descriptors and 3 MB, so only the last few that were used stay open.
"""

from __future__ import annotations

import errno
import os
import sys
from _thread import RLock, get_ident
from functools import partial

import lmdb

from bm25store.storage import keys, locks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from bm25store.storage.open_file import OpenFile
    from bm25store.storage.pages import Pages
    from bm25store.storage.tree import Tree

    Identity = tuple[int, int]  # LMDB lets a process open each file once, by whatever name

# Address space only: the file grows as it is filled.
ROOMY_MAP = 64 << 30
# What a map keeps free beyond the file when address space is scarce.
_TIGHT_MARGIN = 32 << 20
_MOST_IDLE = 4

# Oldest first, each with the file as it was before its last commit.
_idle: dict[Identity, tuple[lmdb.Environment, Pages | None]] = {}
_busy: list[int] = []  # threads that are inside LMDB
_lock = RLock()


def commit(
    file: OpenFile,
    after: Tree | None,
    values: Mapping[bytes, bytes],
    removed: Iterable[bytes],
    *,
    durable: bool,
    before_writing: Callable[[], None],
) -> None:
    """Remove these keys, then put the values, in the next commit, or an empty file's first."""
    identity = (file.status.st_dev, file.status.st_ino)
    file.on_close = partial(_close, identity)
    room = sum(map(len, values.values()))
    while True:
        environment = None
        try:
            with _lock:
                _busy.append(get_ident())
                environment = (after and _reused(identity, after)) or _opened(file, room, durable)
            with environment.begin(write=True) as transaction:
                transaction.put(keys.FORMAT, keys.FORMAT_MARKER)  # see survey.py
                for key in removed:
                    transaction.delete(key)
                transaction.cursor().putmulti(values.items())
                before_writing()
            _idle[identity], environment = (environment, after.pages if after else None), None
            return
        except (lmdb.MapFullError, lmdb.MapResizedError):
            room = 2 * room + _TIGHT_MARGIN
        except lmdb.Error as error:
            raise _translated(error, file.path) from error
        finally:
            if environment is not None:  # after some failures, it would refuse everything
                environment.close()
            if get_ident() in _busy:
                _busy.remove(get_ident())


def _reused(identity: Identity, tree: Tree) -> lmdb.Environment | None:
    last = _idle.get(identity, (None, None))[1]
    # It remembers the size of a page and which were safe to reuse, whatever is copied over them.
    if last and (last.latest.commit >= tree.commit or last.page_size != tree.pages.page_size):
        _close(identity)
    return _idle.pop(identity, (None, None))[0]


def _close(identity: Identity) -> None:
    with _lock:
        if identity in _idle:
            _idle.pop(identity)[0].close()


def _opened(file: OpenFile, room: int, durable: bool) -> lmdb.Environment:
    for oldest in list(_idle)[: 1 - _MOST_IDLE]:
        _close(oldest)
    # By its descriptor where that can be: LMDB would make a new file if the path's had just gone.
    itself = f"/proc/self/fd/{file.descriptor}"
    path = itself if sys.platform == "linux" and os.path.exists(itself) else file.path
    needed = os.fstat(file.descriptor).st_size + room
    attempt = partial(
        lmdb.open,
        os.fsencode(path),
        subdir=False,
        lock=False,
        sync=durable,
        mode=0o600,
        lib_version=1,
    )
    try:
        return attempt(map_size=max(ROOMY_MAP, 4 * needed))
    except lmdb.MemoryError:
        return attempt(map_size=needed + needed // 4 + _TIGHT_MARGIN)


def _translated(error: lmdb.Error, path: str) -> Exception:
    code = getattr(error, "code", 0)
    if code > 0:
        return OSError(code, os.strerror(code))
    if type(error) is lmdb.Error:  # a short write
        return OSError(errno.EIO, str(error))
    return keys.damaged(f"LMDB cannot read its own pages in {path!r} ({error})")


def _before_fork() -> None:
    """Wait until no other thread is inside LMDB, or the child could never close it."""
    _lock.acquire()
    locks.wait_until(lambda: set(_busy) <= {get_ident()}, float("inf"))


def _after_fork() -> None:
    global _lock
    _lock = RLock()
    for identity in list(_idle):
        _close(identity)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=lambda: _lock.release(), after_in_child=_after_fork
    )
