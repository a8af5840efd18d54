"""LMDB, which writes the file. The caller holds the writer lock, so LMDB takes none of its own.

An environment costs two descriptors and 3 MB, so only the last few that were used stay open. This
is compiled so that Ctrl-C cannot leave a fork waiting for a commit that has ended.
"""

from __future__ import annotations

import errno
import os
import sys
from _thread import get_ident
from functools import partial

import cython
import lmdb

from bm25store.storage import keys
from bm25store.storage.platform import forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from bm25store.storage.btree.pages import Pages
    from bm25store.storage.btree.tree import Tree
    from bm25store.storage.open_file import OpenFile

    Identity = tuple[int, int]  # LMDB lets a process open each file once, by whatever name

# Address space only: the file grows as it is filled.
ROOMY_MAP = 64 << 30
# What a map keeps free beyond the file when address space is scarce.
_TIGHT_MARGIN = 32 << 20
_MOST_IDLE = 4

# Oldest first, each with the file as it was before its last commit.
_idle: dict[Identity, tuple[lmdb.Environment, Pages | None]] = {}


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
    room: cython.size_t = sum(map(len, values.values()))
    while True:
        environment, is_under_way = None, False
        try:
            with forks.lock:
                forks.under_way.append(get_ident())
                is_under_way = True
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
            if is_under_way:
                forks.under_way.remove(get_ident())


def _reused(identity: Identity, tree: Tree) -> lmdb.Environment | None:
    last = _idle.get(identity, (None, None))[1]
    # It remembers the size of a page and which were safe to reuse, whatever is copied over them.
    if last and (last.latest.commit >= tree.commit or last.page_size != tree.pages.page_size):
        _close(identity)
    return _idle.pop(identity, (None, None))[0]


def _close(identity: Identity) -> None:
    with forks.lock:
        if identity in _idle:
            _idle.pop(identity)[0].close()


def _opened(file: OpenFile, room: int, durable: bool) -> lmdb.Environment:
    while len(_idle) >= _MOST_IDLE:
        _close(next(iter(list(_idle))))
    # By its descriptor where that can be: LMDB would make a new file if the path's had just gone.
    itself = f"/proc/self/fd/{file.descriptor}"
    path = itself if sys.platform == "linux" and os.path.exists(itself) else file.name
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
