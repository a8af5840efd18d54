"""One unchanging state of the file, to read from."""

from __future__ import annotations

from _thread import allocate_lock

import cython
import lmdb
from cython.cimports.cpython.pythread import PyThread_get_thread_ident

from bm25store.errors import StoreClosedError
from bm25store.storage import files, keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from bm25store.storage.database import Database


@cython.cclass
class Values:
    """Somewhere to read sealed values from."""

    def chunk(self, key: bytes) -> tuple[memoryview, bool]:
        """A verified value with its seal, and whether its address outlives this reading."""
        raise NotImplementedError

    def payload(self, key: bytes) -> bytes:
        return bytes(self.chunk(key)[0][: -keys.SEAL_BYTES])

    def blob(self, prefix: bytes) -> bytes:
        """A value of any length: its chunks run up to the first that is not full."""
        pieces = [self.payload(keys.chunk_key(prefix, 0))]
        while len(pieces[-1]) == keys.CHUNK_BYTES:
            pieces.append(self.payload(keys.chunk_key(prefix, len(pieces))))
        return b"".join(pieces)


@cython.cclass
class Reading(Values):
    """A context within which the map stays put and this thread's streams can load chunks.

    It begins an LMDB read transaction, or borrows the one that `pin` holds. A writer passes
    `unwritten`, the values that it has yet to put in the file. Being compiled, its entry and
    exit cannot be cut short by Ctrl-C or by another thread.
    """

    if TYPE_CHECKING:
        database: Database
        state: int
        thread: int

    def __init__(
        self,
        database: Database,
        pin: Pin | None = None,
        unwritten: Mapping[bytes, bytes] | None = None,
    ) -> None:
        self.database, self._pin, self._unwritten = database, pin, unwritten

    def __enter__(self) -> Reading:
        self.begin()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.end(error)

    def begin(self) -> cython.int:
        database = self.database
        self.thread = PyThread_get_thread_ident()
        while True:
            try:
                if database.changing or database.environment is None:
                    database.admit(self)
                else:
                    cython.cast(list, database.readings).append(self)
                if self._pin is None:
                    self._transaction = _new_transaction(database.environment)
                else:
                    self._transaction = self._pin.transaction()
                self.state = self._transaction.id()
                return 0
            except lmdb.MapResizedError:
                self._leave(None)
                database.grow(0)
            except BaseException as error:
                self._leave(error)
                raise

    def end(self, error: Any) -> cython.int:
        try:
            if self._pin is None:
                self._transaction.abort()
        finally:
            self._leave(error)
        return 0

    def _leave(self, error: Any) -> cython.int:
        readings: list = self.database.readings
        if readings and readings[-1] is self:
            readings.pop()
        elif self in readings:  # it is not, if it was never admitted or after a fork
            readings.remove(self)
        if not self.database.users:
            self.database.close_if_unused()
        if error is not None and isinstance(error, lmdb.Error):
            raise files.translated(error, self.database.path) from error
        return 0

    def chunk(self, key: bytes) -> tuple[memoryview, bool]:
        if self._unwritten is not None and key in self._unwritten:
            return memoryview(self._unwritten[key]), False
        if self._pin:
            with self._pin.turn:
                value = self._transaction.get(key)
        else:
            value = self._transaction.get(key)
        sealed = keys.verified(key, value)
        return sealed, len(sealed) > self.database.page_size

    def keys_from(self, first: bytes) -> Iterator[bytes]:
        """The keys in the file from `first` on, in order."""
        cursor = self._transaction.cursor()
        if cursor.set_range(first):
            yield from map(bytes, cursor.iternext(values=False))


class Pin:
    """Holds one state for many readings, so that writers leave its pages alone.

    A pin does not hold the map in place. If the map is replaced, the pin moves to the latest
    state, where the segments that it `protects` are still to be found unless another process
    has removed them.
    """

    def __init__(self, database: Database) -> None:
        self.turn = allocate_lock()  # a transaction serves one thread at a time
        self.protects: list[int] = []
        self.released = False
        self._database = database
        self._epoch = -1
        database.pins.add(self)

    def transaction(self) -> lmdb.Transaction[memoryview]:
        with self.turn:
            if self.released:
                raise StoreClosedError(
                    "this snapshot or iteration has ended, or was begun in the parent process; "
                    "use it only inside its `with` block, or begin a new one"
                )
            if self._epoch != self._database.epoch:
                self._transaction = _new_transaction(self._database.environment)
                self._epoch = self._database.epoch
            return self._transaction

    def release(self) -> None:
        """Readings under way keep the transaction alive; LMDB ends it with the last of them."""
        self.released = True
        self._database.pins.discard(self)
        self.__dict__.pop("_transaction", None)


@cython.cfunc
def _new_transaction(environment: Any) -> Any:
    try:
        return environment.begin(buffers=True)
    except lmdb.ReadersFullError:
        environment.reader_check()
        return environment.begin(buffers=True)
