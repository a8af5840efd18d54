"""One mapped file, shared by every handle on it in this process.

Compiled code keeps addresses into the map, so the map may change only while no reading is
under way. `epoch` counts those changes, and `cache`, where the layers above keep all that
depends on an address, is emptied by each.
"""

from __future__ import annotations

import os
from _thread import RLock, _local, get_ident

import lmdb

from bm25store.errors import (
    ReadOnlyError,
    StorageError,
    StoreBusyError,
    StoreClosedError,
    UsageError,
)
from bm25store.storage import files, keys, locks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from bm25store.storage.reading import Pin, Reading

_FOREVER = float("inf")


class _PerThread(_local):
    reading: Reading | None = None


class Database:
    def __init__(self, path: str, descriptor: int, *, locked: bool, private: bool) -> None:
        """Takes over `descriptor`, which holds the presence lock.

        A `private` file is known to nobody else, so it may be written without locks.
        """
        self._private = private
        self.path = path
        self.locked = locked
        self.users = 0
        self.epoch = 0
        self.cache: dict[str, object] = {}
        self.pins: set[Pin] = set()
        self._descriptor: int | None = descriptor
        self._lock_descriptor: int | None = None
        self._environment: lmdb.Environment | None = None
        self.status = os.fstat(descriptor)
        self._reset_threads()

    def _reset_threads(self) -> None:
        self._thread = _PerThread()
        self._readings: set[Reading] = set()
        self._changing = False
        self._change_lock = RLock()
        self._writer: dict[str, int] = {}  # holds the writing thread; setdefault is atomic

    # The map

    @property
    def mapped(self) -> bool:
        return self._environment is not None

    def map(self) -> None:
        """Open the file, unless it is open."""
        with self._change_lock:
            if self._environment is not None:
                return
            if not self.users:
                raise StoreClosedError(f"{self.path!r} is closed; open it again")
            try:
                self._open()
            except files.FAILURES as error:
                raise files.translated(error, self.path) from error

    def _open(self) -> None:
        if self._descriptor is None:
            self._descriptor = files.open_descriptor(self.path, create=False)
            self.share()
            self.status = os.fstat(self._descriptor)
        self.require_in_place()
        files.require_lmdb(self._descriptor, self.path)
        self.writable = self._private or (self.locked and os.access(self.path, os.W_OK))
        environment = files.open_environment(self.path, locked=self.locked, writable=self.writable)
        try:
            if files.is_cut(environment, self.path):
                raise keys.damaged(f"{self.path!r} has been cut short")
            with environment.begin() as transaction:
                files.require_format(transaction.get(keys.FORMAT), self.path)
        except BaseException:
            environment.close()
            raise
        self.page_size = environment.stat()["psize"]
        self._environment = environment

    def _unmap(self) -> None:
        self._forget_addresses()
        environment, self._environment = self._environment, None
        if environment is not None:
            environment.close()
        # Closing any descriptor of the lock file drops LMDB's locks too, so it comes after.
        for descriptor in (self._lock_descriptor, self._descriptor):
            if descriptor is not None:
                os.close(descriptor)
        self._lock_descriptor = self._descriptor = None

    def _forget_addresses(self) -> None:
        self.epoch += 1
        self.cache = {}

    def _change(self, action: Callable[[], None]) -> None:
        """Run `action` once the readings under way have ended, holding back new ones."""
        if self._thread.reading is not None:
            raise StoreBusyError(
                f"{self.path!r} cannot be remapped from inside a search; try again"
            )
        with self._change_lock:
            try:
                self._changing = True
                locks.wait_until(lambda: not self._readings, _FOREVER)
                action()
            finally:
                self._changing = False

    def grow(self, extra: int) -> None:
        """Enlarge the map to hold the file and `extra` bytes more."""

        def resize() -> None:
            assert self._environment is not None
            mapped = self._environment.info()["map_size"]
            needed = max(os.stat(self.path).st_size, mapped) + extra
            roomy, tight = files.map_sizes(needed)
            self._forget_addresses()
            try:
                self._environment.set_mapsize(roomy if mapped >= files.ROOMY_MAP else tight)
            except lmdb.Error as error:
                self._unmap()  # a failed resize leaves the environment dead
                raise StorageError(
                    f"{self.path!r} has outgrown this process's address space; raise its limit"
                ) from error

        self._change(resize)

    def start_locking(self) -> None:
        """A file that was opened as immutable is now opened in the ordinary way too."""
        self.locked = True
        self._change(self._unmap)

    def close_if_unused(self) -> None:
        """If a reading is under way, the last one to end comes back here."""
        with self._change_lock:
            self._changing = True
            if not self.users and not self._readings:
                self._unmap()
            self._changing = False

    def after_fork(self) -> None:
        """LMDB's handles do not survive a fork; the child maps the file anew when it needs to."""
        self._reset_threads()
        for pin in list(self.pins):
            pin.release()
        self._unmap()

    # Readers

    def enter(self, reading: Reading) -> Reading | None:
        """Admit a reading, and return the one that it interrupts in this thread."""
        outer = self._thread.reading
        self._readings.add(reading)
        if (self._changing and outer is None) or self._environment is None:
            self._readings.discard(reading)
            with self._change_lock:
                self.map()
                self._readings.add(reading)
        self._thread.reading = reading
        return outer

    def leave(self, reading: Reading, outer: Reading | None) -> None:
        self._thread.reading = outer
        self._readings.discard(reading)
        if not self.users:
            self.close_if_unused()

    def begin(self) -> lmdb.Transaction[memoryview]:
        assert self._environment is not None
        try:
            return self._environment.begin(buffers=True)
        except lmdb.ReadersFullError:
            self._environment.reader_check()
            return self._environment.begin(buffers=True)

    def current(self) -> Reading:
        reading = self._thread.reading
        assert reading is not None, "a stream was read outside a reading"
        return reading

    def file_bytes(self) -> int:
        return os.fstat(self._descriptor).st_size if self._descriptor is not None else 0

    def copy_to(self, descriptor: int) -> None:
        """Write the latest state, without its free pages. Call it inside a reading."""
        assert self._environment is not None
        self._environment.copyfd(descriptor, compact=True)

    # The writer

    def lock_writer(self, timeout: float) -> None:
        me = get_ident()
        if self._writer.get("thread") == me:
            raise UsageError(
                "this thread is already writing to the store, so this call would wait forever; "
                "inside `with store.transaction() as txn`, use txn.add and txn.delete"
            )
        try:
            if not locks.wait_until(lambda: self._try_lock_writer(me), timeout):
                raise StoreBusyError(
                    f"another writer has held {self.path!r} for {timeout:g} seconds; "
                    "try again, or open it with a longer timeout="
                )
            self.require_in_place()
        except BaseException as error:
            if self._writer.get("thread") == me:
                self.unlock_writer()
            if isinstance(error, files.FAILURES):
                raise files.translated(error, self.path) from error
            raise

    def _try_lock_writer(self, me: int) -> bool:
        if self._writer.setdefault("thread", me) != me:
            return False
        self.map()
        if self._lock_descriptor is None:
            self._lock_descriptor = os.open(files.lock_path(self.path), os.O_RDWR)
        return locks.try_lock_writer(self._lock_descriptor)

    def unlock_writer(self) -> None:
        try:
            if self._lock_descriptor is not None:
                locks.unlock_writer(self._lock_descriptor)
        finally:
            self._writer.clear()

    def require_in_place(self) -> None:
        if not os.path.samestat(self.status, os.stat(self.path)):
            raise StorageError(f"{self.path!r} was replaced while it was open; open it again")

    def write(self, values: Mapping[bytes, bytes], removed: Iterable[bytes] = ()) -> None:
        """Durably remove every key with one of these prefixes, then put the values."""
        if self.locked and not self.writable:
            raise ReadOnlyError(f"{self.path!r} is not writable; check its permissions")
        while True:
            try:
                return self._write(values, removed)
            except (lmdb.MapFullError, lmdb.MapResizedError):
                self.grow(sum(map(len, values.values())))
            except lmdb.Error as error:
                raise files.translated(error, self.path) from error

    def _write(self, values: Mapping[bytes, bytes], removed: Iterable[bytes]) -> None:
        environment = self._environment
        if environment is None or (self.locked and self._lock_descriptor is None):
            raise StoreClosedError(
                "this write has lost its lock, perhaps to a fork; start it again"
            )
        environment.reader_check()  # a killed reader would keep old pages from being reused
        with environment.begin(write=True, buffers=True) as transaction:
            cursor = transaction.cursor()
            for prefix in removed:
                found = cursor.set_range(prefix)
                while found and cursor.key()[: len(prefix)] == prefix:
                    found = cursor.delete()
            cursor.putmulti(values.items())

    # Replacing the file

    def share(self) -> None:
        descriptor = self._descriptor
        assert descriptor is not None
        locks.wait_until(lambda: locks.try_lock_presence(descriptor, alone=False), _FOREVER)

    def require_alone(self) -> None:
        """Refuse unless only this process has the file open; then others wait, until `share`."""
        assert self._descriptor is not None
        if self.pins:
            raise StoreBusyError(
                f"{self.path!r} has an open snapshot or an unfinished iteration; end it first"
            )
        if not locks.try_lock_presence(self._descriptor, alone=True):
            self.share()
            raise StoreBusyError(f"{self.path!r} is open in another process; close it there first")

    def replace_with(self, draft: str) -> None:
        """Swap in a new file. The caller holds the writer lock."""

        def swap() -> None:
            self.require_alone()
            # The presence lock outlasts the map, so that nobody opens the old file in between.
            presence, self._descriptor = self._descriptor, None
            assert presence is not None
            self._unmap()
            try:
                files.replace(draft, self.path, presence)
            finally:
                self.status = os.stat(self.path)

        self._change(swap)
