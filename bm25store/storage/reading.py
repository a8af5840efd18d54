"""Reading a file while others write it.

A *state* is what one manifest lists, and has a lock. While anyone holds that, writers
leave the state's segments where they are.
"""

from __future__ import annotations

import time

import cython
from cython.cimports.bm25store.storage.btree.tree import Tree, Value
from cython.cimports.cpython.buffer import PyBUF_READ
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.cpython.pythread import PyThread_get_thread_ident

from bm25store.errors import CorruptStoreError, StoreClosedError, StoreError
from bm25store.storage import keys
from bm25store.storage.platform import files, forks
from bm25store.storage.platform.locks import PAUSE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeVar

    from bm25store.storage.database import Database
    from bm25store.storage.open_file import OpenFile

    T = TypeVar("T")

_TRIES_BEFORE_PAUSING = 3
_under_way = cython.declare(list, forks.under_way)
_forking = cython.declare(list, forks.forking)


@cython.cclass
class Values:
    """Somewhere to read sealed values from."""

    def chunk(self, key: bytes) -> tuple[memoryview, int]:
        """A verified value with its seal; and its place in `tree`'s map if it stays there, or 0."""
        raise NotImplementedError

    def payload(self, key: bytes) -> bytes:
        return bytes(self.chunk(key)[0][: -keys.SEAL_BYTES])

    def blob(self, prefix: bytes) -> bytes:
        """A value of any length: its chunks run up to the first that is not full."""
        tree: Tree = self.tree
        pieces = [self.payload(keys.chunk_key(prefix, 0))]
        while len(pieces[-1]) == keys.CHUNK_BYTES:
            pieces.append(self.payload(keys.chunk_key(prefix, len(pieces))))
        return b"".join(pieces) if tree is self.tree else self.blob(prefix)


@cython.cclass
class Reading(Values):
    """A context within which a file stays open and this thread's streams can load chunks.

    The file is the one at the database's path, or the one that `pin` has. A writer passes
    `unwritten`, the values that it has yet to put there, and the `tree` that it has just seen.
    Being compiled, its entry and exit cannot be cut short by Ctrl-C.
    """

    if TYPE_CHECKING:
        file: OpenFile

    def __init__(
        self,
        database: Database,
        pin: Pin | None = None,
        unwritten: Mapping[bytes, bytes] | None = None,
        tree: Tree | None = None,
    ) -> None:
        self._database, self._pin, self._unwritten, self.tree = database, pin, unwritten, tree

    def __enter__(self) -> Reading:
        self.begin()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.end(error)

    def begin(self) -> cython.int:
        self.thread = PyThread_get_thread_ident()
        while _forking and self.thread not in _under_way:
            time.sleep(0.001)
        try:
            if self._pin is not None:
                self._enter(self._pin.file)
                self._pin.require_open()
                if self.tree is None:
                    self.tree = self.file.latest()
            elif self._enter(self._database.file) and not self.file.displaced:
                self.tree = self.file.tree
                if self.tree is None or not self.tree.is_current():
                    self._follow()
            else:
                self._follow()
        except BaseException as error:
            self.end(error)
            raise
        return 0

    def _follow(self) -> None:
        while True:
            self.end(None)
            if self._enter(self._database.follow()):
                try:
                    self.tree = self.file.latest()
                    return
                except StoreError:  # perhaps from a file that has since been replaced
                    if self._database.follow() is self.file:
                        raise

    def _enter(self, file: Any) -> cython.bint:
        if file is None:
            return False
        self.file = file
        cython.cast(list, file.readings).append(self)
        _under_way.append(self.thread)
        return not file.retired

    def end(self, error: Any) -> cython.int:
        file = self.file
        if file is not None:
            try:
                self._let_go()
            finally:
                self.file = None
                cython.cast(list, file.readings).remove(self)
                if self.thread in _under_way:  # it may not be, after a fork
                    _under_way.remove(self.thread)
            if file.retired:
                file.close_if_unused()
        if error is not None and isinstance(error, OSError):
            raise files.translated(error, self._database.path) from error
        return 0

    def hold(self, lock: Any) -> cython.bint:
        """Keep the state that `tree` has, by its lock. False if a commit has come since."""
        self._let_go()
        self._shared = self.file.shared
        self._shared.take(lock)
        self._held = lock
        if self._pin is None:
            self._shared.linger(lock)
        return self.tree.is_latest()

    def _let_go(self) -> cython.int:
        lock, self._held = self._held, None
        return 0 if lock is None else self._shared.release(lock)

    def steadily(self, look: Callable[[], T]) -> T:
        """Repeat `look` until no commit has come between the opening of `tree` and its end."""
        tries: cython.int = 0
        pausing: cython.bint = False
        try:
            while True:
                tree: Tree = self.tree
                try:
                    seen = look()
                    if tree.is_latest():
                        return seen
                except CorruptStoreError:
                    if tree is self.file.latest():
                        raise
                tries += 1
                if tries == _TRIES_BEFORE_PAUSING:
                    self.file.shared.take(PAUSE)
                    pausing = True
                self.tree = self.file.latest()
        finally:
            if pausing:
                self.file.shared.release(PAUSE)

    def chunk(self, key: bytes) -> tuple[memoryview, int]:
        if self._unwritten is not None and key in self._unwritten:
            return memoryview(self._unwritten[key]), 0
        return self._fetch(key, False)

    def payload(self, key: bytes) -> bytes:
        if self._unwritten is not None and key in self._unwritten:
            return self._unwritten[key][: -keys.SEAL_BYTES]
        return bytes(self._fetch(key, True)[0][: -keys.SEAL_BYTES])

    def _fetch(self, key: bytes, copies: cython.bint) -> tuple[memoryview, int]:
        """A held segment's chunks are in every later tree too, and in the same place."""
        value: Value
        while True:
            try:
                value = self.tree.find(key)
                data: Any = None
                if value.place and not copies:
                    address: cython.p_char = cython.cast(cython.p_char, value.data)
                    data = PyMemoryView_FromMemory(address, value.size, PyBUF_READ)
                elif value.data:
                    data = cython.cast(cython.p_char, value.data)[: value.size]
                sealed = keys.verified(key, data)
                if self.tree.is_intact():
                    return sealed, value.place
            except CorruptStoreError:
                if self.tree.is_intact():
                    raise
            self.tree = self.file.latest()

    def verify(self, key: bytes) -> None:
        """A value's checksum and the head of its pages, unless a writer has since removed it."""
        while True:
            tree: Tree = self.tree
            try:
                if tree.find(key).data:
                    self.chunk(key)
                    tree.require_removable([key])
                if tree.is_intact():
                    return
            except CorruptStoreError:
                if tree.is_intact():
                    raise
            self.tree = self.file.latest()

    def blob_mark(self, prefix: bytes) -> list[int]:
        """Tells whether a blob is the one that was read before, without reading it."""
        marks: list = []
        while mark := self.tree.mark(keys.chunk_key(prefix, len(marks))):
            marks.append(mark)
        return marks


class Pin:
    """Keeps one file open for many readings, and perhaps one state in it."""

    def __init__(self, database: Database) -> None:
        self.file: OpenFile | None = None
        self._database = database
        self._held: list[int] = []

    def attach(self, file: OpenFile) -> None:
        """Unless a reading has the file open, make sure afterwards that it is not retired."""
        self.file = file
        file.pins.add(self)

    def keep(self, lock: int) -> None:
        """Become a snapshot. Call it in a reading that holds the same lock."""
        self.file.shared.take(lock)
        self._held.append(lock)
        self._database.snapshots.add(self)

    def require_open(self) -> None:
        if self.file is None:
            raise StoreClosedError(
                "this snapshot, iteration or transaction has ended, or was begun in the parent "
                "process; use it only inside its `with` block, or begin a new one"
            )

    def release(self) -> None:
        file, self.file = self.file, None
        if file is not None and not self._database.is_finalizing():
            while self._held:
                file.shared.release(self._held.pop())
            self._database.snapshots.discard(self)
            file.pins.discard(self)
            file.close_if_unused()
