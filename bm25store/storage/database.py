"""One mapped file, shared by every handle on it in this process.

Compiled code keeps addresses into the map, so the map may change only while no reading is
under way. `epoch` counts those changes, and `cache`, where the layers above keep all that
depends on an address, is emptied by each.
"""

from __future__ import annotations

import os
from _thread import RLock, get_ident

import lmdb

from bm25store.errors import ReadOnlyError, StorageError, StoreBusyError, StoreClosedError
from bm25store.storage import files, inspection, keys, locks
from bm25store.storage.writer_lock import WriterLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from bm25store.background import Worker
    from bm25store.storage.reading import Pin, Reading

_FOREVER = float("inf")


class Database:
    def __init__(self, path: str, *, locked: bool, private: bool, timeout: float) -> None:
        """A `private` file is known to nobody else, so it may be written without locks."""
        self._private = private
        self.path = path
        self.locked = locked
        self._timeout = timeout
        self.users = 0
        self.epoch = 0
        self.cache: dict[str, object] = {}
        self.pins: set[Pin] = set()
        self._descriptor: int | None = None  # holds the presence lock
        self._writer = WriterLock(path)
        self.environment: lmdb.Environment | None = None
        self.status = os.stat(path)
        self._reset_threads()

    def _reset_threads(self) -> None:
        self.readings: list[Reading] = []  # under way, in the order that they began
        self.changing = False
        self._change_lock = RLock()
        self._writer.queue.clear()

    # The map

    @property
    def attending(self) -> bool:
        """Whether the file is open, or on its way to being opened or closed."""
        return self._descriptor is not None

    def map(self) -> None:
        """Open the file, unless it is open."""
        if not self.changing and self.environment is not None:
            return
        with self._change_lock:
            if self.environment is not None:
                return
            if not self.users:
                raise StoreClosedError(f"{self.path!r} is closed; open it again")
            try:
                self._open()
            except BaseException as error:
                self._unmap()
                if isinstance(error, files.FAILURES):
                    raise files.translated(error, self.path) from error
                raise

    def _open(self) -> None:
        self._descriptor, alone = files.attend(self.path, self._timeout)
        self.status = os.fstat(self._descriptor)
        inspection.require_sound(self._descriptor, self.path)
        if alone:
            if self.locked:
                files.renew_lock_file(self.path, like=self.status)
            self.share()
        self.writable = self._private or (self.locked and os.access(self.path, os.W_OK))
        environment = files.open_environment(self.path, locked=self.locked, writable=self.writable)
        self.page_size = environment.stat()["psize"]
        self._tidied = False
        self.environment = environment
        self.require_in_place()

    def _unmap(self) -> None:
        self._forget_addresses()
        environment, self.environment = self.environment, None
        if environment is not None:
            environment.close()
        self._writer.close()
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def _forget_addresses(self) -> None:
        self.epoch += 1
        self.cache = {}

    def _change(self, action: Callable[[], None]) -> None:
        """Run `action` once the readings under way have ended, holding back new ones."""
        if self.current() is not None:
            raise StoreBusyError(
                f"{self.path!r} cannot be remapped from inside a search; try again"
            )
        with self._change_lock:
            try:
                self.changing = True
                locks.wait_until(lambda: not self.readings, _FOREVER)
                action()
            finally:
                self.changing = False

    def grow(self, extra: int) -> None:
        """Enlarge the map to hold the file and `extra` bytes more."""

        def resize() -> None:
            if self.environment is None:
                return
            mapped = self.environment.info()["map_size"]
            size = os.stat(self.path).st_size
            roomy, tight = files.map_sizes(max(size, mapped) + extra if extra else size)
            self._forget_addresses()
            try:
                self.environment.set_mapsize(roomy if mapped >= files.ROOMY_MAP else tight)
            except lmdb.Error as error:
                self._unmap()  # a failed resize leaves the environment dead
                raise StorageError(
                    f"{self.path!r} has outgrown this process's address space; raise its limit"
                ) from error

        self._change(resize)

    def start_locking(self) -> None:
        """A file that was opened as immutable is now opened in the ordinary way too."""

        def reopen() -> None:
            self._unmap()
            self.locked = True
            try:
                self.map()
            except BaseException:
                self.locked = False  # the immutable handles go on as they were
                raise

        self._change(reopen)

    def close_if_unused(self) -> None:
        """If a reading is under way, the last one to end comes back here."""
        with self._change_lock:
            self.changing = True
            if not self.users and not self.readings:
                self._unmap()
            self.changing = False

    def before_fork(self) -> None:
        """Wait until no other thread is inside LMDB, or the child could never close it."""
        self._change_lock.acquire()
        self.changing = True
        if self.current() is None:  # else the fork comes from a callback of our own
            locks.wait_until(lambda: not self.readings, _FOREVER)

    def resume(self) -> None:
        self.changing = False
        self._change_lock.release()

    def after_fork(self) -> None:
        """LMDB's handles do not survive a fork; the child maps the file anew when it needs to."""
        self._reset_threads()
        for pin in list(self.pins):
            pin.release()
        self._unmap()

    # Readers

    def admit(self, reading: Reading) -> None:
        """Let a reading in while the map is changing, or closed."""
        if self.environment is not None and self.current() is not None:
            self.readings.append(reading)  # the change is waiting for this thread
            return
        with self._change_lock:
            self.map()
            self.readings.append(reading)

    def current(self) -> Reading | None:
        """This thread's innermost reading."""
        thread = get_ident()
        for reading in self.readings[::-1]:
            if reading.thread == thread:
                return reading
        return None

    def file_bytes(self) -> int:
        return os.fstat(self._descriptor).st_size if self._descriptor is not None else 0

    def copy_to(self, descriptor: int) -> None:
        """Write the latest state, without its free pages. Call it inside a reading."""
        assert self.environment is not None
        self.environment.copyfd(descriptor, compact=True)

    # The writer

    def lock_writer(self, timeout: float) -> None:
        """Pair it with `unlock_writer`, which any thread may call."""
        turn = self._writer.turn(timeout, self._open_in_place)
        try:
            next(turn)
            self._take_over()
            self.unlock_writer = turn.close
        except BaseException as error:
            turn.close()
            if isinstance(error, files.FAILURES):
                raise files.translated(error, self.path) from error
            raise

    def _open_in_place(self) -> None:
        self.map()
        self.require_in_place()

    def _take_over(self) -> None:
        """Finish what a killed process may have left undone."""
        # It may have committed without telling the readers. Beginning a write repairs that,
        # and must come before this writer reads the state to build on.
        self.write({})
        if not self._tidied:
            files.remove(files.draft_path(self.path))
            files.sync_folder(self.path)
            self._tidied = True

    def require_in_place(self) -> None:
        if not os.path.samestat(self.status, os.stat(self.path)):
            raise StorageError(f"{self.path!r} was replaced while it was open; open it again")

    def start_write(self, values: Mapping[bytes, bytes], worker: Worker) -> None:
        """`write` on another thread. This returns once nothing is left of it that needs the GIL."""
        from threading import Event

        holder, is_put = self._writer.holder, Event()

        def before_commit() -> None:
            # From here on, LMDB's own lock makes the next writer wait, and then sweep.
            if self._writer.holder is not holder:
                raise StoreClosedError("this write has been abandoned")
            is_put.set()

        def write() -> None:
            try:
                self.write(values, (), before_commit)
            finally:
                is_put.set()

        worker.start(write)
        is_put.wait()

    def write(
        self,
        values: Mapping[bytes, bytes],
        removed: Iterable[bytes] = (),
        before_commit: Callable[[], None] = lambda: None,
    ) -> None:
        """Durably remove every key with one of these prefixes, then put the values."""
        if self.locked and not self.writable:
            raise ReadOnlyError(f"{self.path!r} is not writable; check its permissions")
        while True:
            try:
                with self._change_lock:
                    return self._writer.inside_lmdb(
                        lambda: self._write(values, removed, before_commit)
                    )
            except (lmdb.MapFullError, lmdb.MapResizedError):
                self.grow(1 + sum(map(len, values.values())))
            except files.FAILURES as error:
                self._recover()
                raise files.translated(error, self.path) from error

    def _write(
        self,
        values: Mapping[bytes, bytes],
        removed: Iterable[bytes],
        before_commit: Callable[[], None],
    ) -> None:
        environment = self.environment
        if environment is None or (self.locked and self._writer.descriptor is None):
            raise StoreClosedError(
                "this write has lost its lock, to a fork or a failing disk; start it again"
            )
        with environment.begin(write=True, buffers=True) as transaction:
            if not values and not removed:
                return
            environment.reader_check()  # a killed reader would keep old pages from being reused
            transaction.put(keys.FORMAT, keys.FORMAT_MARKER)  # see pages.py
            cursor = transaction.cursor()
            for prefix in removed:
                found = cursor.set_range(prefix)
                while found and cursor.key()[: len(prefix)] == prefix:
                    found = cursor.delete()
            cursor.putmulti(values.items())
            before_commit()

    def _recover(self) -> None:
        """Once it has failed to write its header, LMDB refuses everything until it is reopened."""
        try:
            if self.environment is not None:
                self.environment.begin().abort()
        except lmdb.Error as error:
            if isinstance(error, lmdb.PanicError):
                self._change(self._unmap)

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
            self.share()  # our writer lock kept others from thinking themselves alone meanwhile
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
