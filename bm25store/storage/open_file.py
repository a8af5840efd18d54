"""One open file: its descriptor, its locks, its map, and what has been read from it.

It stays the same file whatever happens to its name, but another program may overwrite it. This is
compiled so that Ctrl-C cannot leave it half closed.
"""

from __future__ import annotations

import errno
import os
import sys
import time
from _thread import allocate_lock, get_ident
from _weakref import ref  # weakref is slower to import

import cython

from bm25store.errors import CorruptStoreError, StoreBusyError, StoreClosedError, StoreNotFoundError
from bm25store.storage import keys
from bm25store.storage.btree import inspection
from bm25store.storage.btree.pages import Pages
from bm25store.storage.btree.tree import Tree
from bm25store.storage.platform import files, forks, locks, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    class AnyReading(Protocol):
        thread: int

    class AnyPin(Protocol):
        def release(self) -> None: ...


# An unsound file that was written this recently may be a copy that is still being made.
QUIET_SECONDS = 1.0
_LONGEST_WAIT = 30

_unclosed: dict[int, ref[OpenFile]] = {}  # by descriptor


class OpenFile:
    """A user adds itself to `readings` or `pins`, and only then makes sure that it is not
    `retired`. Whoever leaves a retired file last closes it. So reading takes no thread lock.
    """

    descriptor = -1
    _is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(self, name: str, *, immutable: bool) -> None:
        """`name` is the path to watch, and `path` is where that led."""
        self.name, self.path, self._immutable = name, os.path.realpath(name), immutable
        self.readings: list[AnyReading] = []  # under way, in the order that they began
        self.pins: set[AnyPin] = set()
        self.retired = False
        self.displaced = False  # from its path, when it was last looked at
        self.tree: Tree | None = None  # the last that was seen
        self.cache: dict[str, object] = {}  # for the layers above
        self.was_store = False  # it, or the file before it at this path
        self.tidied = False
        self._announced = False
        self.surveyed: tuple[Tree | None, float] = (None, 0)  # see writing.py
        self.committing = allocate_lock()
        self.on_close: Callable[[], None] | None = None
        self._maps: list[ref[Any]] = []
        self.descriptor, self.writable = _opened(name, immutable)
        self.shared = locks.SharedLocks(self.descriptor, self.path)
        _unclosed[self.descriptor] = ref(self)
        self.status = os.fstat(self.descriptor)

    def is_in_place(self) -> bool:
        try:
            return os.path.samestat(self.status, os.stat(self.name))
        except (FileNotFoundError, NotADirectoryError):
            return False

    def names(self) -> int:
        """0 once it is deleted, and more than 1 if it has hard links."""
        return os.fstat(self.descriptor).st_nlink

    def current(self) -> AnyReading | None:
        """This thread's innermost reading."""
        thread = get_ident()
        for reading in self.readings[::-1]:
            if reading.thread == thread:
                return reading
        return None

    # Seeing the latest commit

    def latest(self) -> Tree:
        tree = self.tree
        if tree is not None and tree.is_current() and not (self.displaced and self.is_in_place()):
            return tree
        forks.notice()
        if self.descriptor < 0:
            raise StoreClosedError(f"{self.path!r} was opened by the parent process; begin anew")
        deadline: cython.double = time.monotonic() + _LONGEST_WAIT
        while True:
            pages, watch = self.look()
            try:
                return self.open_tree(pages, watch)
            except (CorruptStoreError, StoreNotFoundError):
                in_flux = pages.outdated() or self._is_being_copied(pages)
                if not in_flux:
                    raise
            if time.monotonic() > deadline:
                raise StoreBusyError(f"another program is still overwriting {self.path!r}")
            time.sleep(0.001)

    def look(self) -> tuple[Pages, system.Watch]:
        """Its headers, and a watch for any change since before they were read."""
        watch = system.Watch(self.name)
        displaced = self.displaced = not self.is_in_place()
        if displaced:
            watch = system.Watch(self.descriptor)
        return Pages(self.descriptor), watch

    def _is_being_copied(self, pages: Pages) -> bool:
        """Whether an unsound file may only be halfway through taking a backup's contents."""
        in_use = (
            self.tree is not None
            or (self.was_store and pages.file_size > 0)
            or self.shared.is_taken_elsewhere(locks.PRESENT)
        )
        return in_use and abs(time.time() - pages.status.st_ctime) < QUIET_SECONDS

    def open_tree(self, pages: Pages, watch: system.Watch) -> Tree:
        inspection.require_headers(pages, self.path)
        if inspection.is_short(pages):
            if self._is_being_copied(pages):
                raise inspection.refusal(pages, self.path, "its end is missing")
            inspection.require_sound(pages, self.path)  # it may lack only free pages
        tree = Tree(pages, self._map(pages.file_size), watch)
        if not tree.is_latest() and not pages.outdated():
            self.retire()  # a container's image keeps showing in the map after the first write
            raise StoreBusyError(f"{self.path!r} has been copied to be written; read it anew")
        try:
            marker, fault = tree.get(keys.FORMAT), "its name is wrong"
        except CorruptStoreError:
            marker, fault = None, "the start of its tree is wrong"
        if marker not in (keys.FORMAT_MARKER, keys.FORMAT_1_MARKER):
            raise inspection.refusal(pages, self.path, fault)
        if not self._announced:
            self._announce()
        self.was_store = True
        if marker == keys.FORMAT_1_MARKER:  # with no tree, nothing can read it or commit to it
            raise inspection.outdated(pages, self.path, 1)
        self.tree = tree
        return tree

    def _map(self, size: int) -> object:
        """An earlier map lasts as long as some stream has addresses in it."""
        if self.tree is not None and len(self.tree.map) >= size:
            return self.tree.map
        mapped = system.map_file(self.descriptor, size)
        self._maps = [*(known for known in self._maps if known() is not None), ref(mapped)]
        return mapped

    def _announce(self) -> None:
        try:
            self.shared.take(locks.PRESENT)
        except OSError as error:
            if not self._immutable:
                raise OSError(errno.ENOLCK, f"it cannot be locked: {error.strerror}") from error
            self.shared.abandon()
        self._announced = True

    # Closing

    def retire(self) -> None:
        self.retired = True
        self.close_if_unused()

    def close_if_unused(self) -> None:
        if self.retired and not self.readings and not self.pins:
            self.close()

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor < 0:
            return
        self.retired, self.tree, self.cache, self.surveyed = True, None, {}, (None, 0)
        self.shared.abandon()
        del _unclosed[descriptor]
        for known in self._maps:  # a map would keep the descriptor's locks
            if (mapped := known()) is not None:
                mapped.close()
        os.close(descriptor)
        if self.on_close is not None:
            self.on_close()

    def __del__(self) -> None:
        if not self._is_finalizing():
            self.close()


def _after_fork() -> None:
    for known in list(_unclosed.values()):
        if (file := known()) is not None:
            file.close()
            for pin in list(file.pins):
                pin.release()


forks.in_child(_after_fork)


def _opened(path: str, immutable: bool) -> tuple[int, bool]:
    """A descriptor, and whether it can write, as it must to take the writer lock."""
    if not immutable:
        try:
            return files.open_descriptor(path, os.O_RDWR), True
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
    return files.open_descriptor(path), False
