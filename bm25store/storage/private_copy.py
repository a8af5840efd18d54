"""A temporary store that stands in, within this process, for one state of another file."""

from __future__ import annotations

import os
import sys
import tempfile
from collections import deque
from contextlib import suppress
from weakref import WeakValueDictionary, finalize

from bm25store.storage.database import acquire
from bm25store.storage.platform import files
from bm25store.storage.write.replacing import fill_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.storage.btree.pages import Pages
    from bm25store.storage.database import Database
    from bm25store.storage.write.replacing import Fill

_DESCRIPTORS = "/proc/self/fd"

_in_use: WeakValueDictionary[object, PrivateCopy] = WeakValueDictionary()
# These outlast their handles, for a program that opens its store anew for each request.
_recent: deque[PrivateCopy] = deque(maxlen=4)


class PrivateCopy:
    """Its file lasts until nothing refers to it."""

    def __init__(self, source: Pages, fill: Fill) -> None:
        self._state = _state_of(source)
        with files.as_our_errors(tempfile.tempdir or "the temporary folder"):
            descriptor, name = _temporary_file()
            self.database = acquire(name, immutable=True)
            remove = finalize(self, _remove, self.database, descriptor, os.getpid())
            remove.atexit = descriptor is None  # the system removes a nameless file
            try:
                fill_private(name, fill)
            except BaseException:
                remove()
                raise
        _in_use[self._state] = self
        _recent.append(self)

    def forget(self) -> None:
        """Its source has moved on, so it lasts only as long as its calls and snapshots."""
        with suppress(ValueError):
            _recent.remove(self)


def find(source: Pages) -> PrivateCopy | None:
    return _in_use.get(_state_of(source))


def _state_of(pages: Pages) -> object:
    """Two small stores may well have the same headers."""
    status = pages.status
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns, pages.latest.data


def _temporary_file() -> tuple[int | None, str]:
    """With mode 0600. Where it can be opened by its descriptor, it has no name to leave behind."""
    if sys.platform != "linux" or not os.path.isdir(_DESCRIPTORS):
        descriptor, name = tempfile.mkstemp(prefix="bm25store-")
        os.close(descriptor)
        return None, name
    try:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    except FileNotFoundError:  # no folder can be written, as in a read-only container
        descriptor = os.memfd_create("bm25store")
        os.fchmod(descriptor, 0o600)
    return descriptor, f"{_DESCRIPTORS}/{descriptor}"


def _remove(database: Database, descriptor: int | None, owner: int) -> None:
    database.close()
    if descriptor is not None:
        os.close(descriptor)
    elif owner == os.getpid():
        with suppress(OSError):
            os.unlink(database.name)
