"""A writer's turn at a file. Nothing reaches LMDB unless the file is sound, and as it was left."""

from __future__ import annotations

import time
from contextlib import contextmanager, suppress

from bm25store.errors import CorruptStoreError, StorageError, StoreBusyError, StoreClosedError
from bm25store.storage import keys
from bm25store.storage.btree import inspection
from bm25store.storage.platform import files, locks, system
from bm25store.storage.reading import Reading
from bm25store.storage.write import environments, writer_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

    from bm25store.storage.btree.tree import Tree
    from bm25store.storage.database import Database
    from bm25store.storage.open_file import OpenFile
    from bm25store.storage.reading import Pin
    from bm25store.support.background import Worker

# A survey holds through our own commits for this long. A failing disk leaves no other sign.
_SURVEY_SECONDS = 1.0


@contextmanager
def writing(database: Database, timeout: float, *, private: bool = False) -> Iterator[Writing]:
    """Hold the writer lock. A `private` file is flushed only when it is published."""
    turn = writer_lock.turn(database, timeout)
    try:
        with files.as_our_errors(database.path):
            pin = next(turn)
        yield Writing(database, pin, timeout, private)
    finally:
        turn.close()


class Writing:
    def __init__(self, database: Database, pin: Pin, timeout: float, private: bool) -> None:
        assert pin.file is not None
        self.database, self.pin, self.file = database, pin, pin.file
        self._timeout, self._private = timeout, private
        self._tree: Tree | None = None
        self._identity: object = None
        self.file.shared.linger(None)  # or our own last search would keep what we retire

    def reading(self, unwritten: Mapping[bytes, bytes] | None = None) -> Reading:
        return Reading(self.database, self.pin, unwritten, self.require_unchanged())

    def require_unchanged(self) -> Tree:
        """Under the lock, only another program can have changed the file or its name."""
        self._require_lock()
        try:
            tree = self.file.latest()
        except OSError as error:
            raise files.translated(error, self.file.path) from error
        if self.file.displaced:
            raise writer_lock.moved(self.file)
        if tree is not self._tree:
            if self._identity not in (None, _identity(tree)):
                raise overwritten(self.file)
            self._tree, self._identity = tree, _identity(tree)
        return tree

    def _require_lock(self) -> None:
        if self.pin.file is None:
            raise StoreClosedError("this write has been abandoned, or has forked; start it again")

    def start_file(self) -> None:
        """Make an empty, private file into one that can be written."""
        with files.as_our_errors(self.file.path):
            environments.commit(self.file, None, {}, (), durable=False, before_writing=lambda: None)

    def start_write(
        self, values: Mapping[bytes, bytes], removed: Iterable[bytes], worker: Worker
    ) -> None:
        """`write` on another thread. This returns once little is left of it that needs the GIL."""
        from threading import Event

        is_put = Event()

        def write() -> None:
            try:
                self.write(values, removed, is_put.set)
            finally:
                is_put.set()

        worker.start(write)
        is_put.wait()

    def write(
        self,
        values: Mapping[bytes, bytes],
        removed: Iterable[bytes] = (),
        on_put: Callable[[], None] = lambda: None,
    ) -> Tree:
        """Durably remove every key with one of these prefixes, then put the values."""
        file = self.file
        with file.committing, files.as_our_errors(file.path):
            self._make_way()
            tree = self._surveyed()
            doomed = [key for prefix in removed for key in tree.keys(prefix)]
            tree.require_removable([*doomed, *values])

            def last_look() -> None:
                on_put()
                self.require_unchanged()

            try:
                environments.commit(
                    file, tree, values, doomed, durable=not self._private, before_writing=last_look
                )
            except OSError:
                from bm25store.storage.write import header_repair

                header_repair.after_failure(file.descriptor, tree.pages)
                raise
            self._tree = _committed(file, tree)
            self._identity = _identity(self._tree)
            file.surveyed = (self._tree, file.surveyed[1])
            return self._tree

    def _make_way(self) -> None:
        file = self.file
        self._require_lock()
        if not (file.tidied or self._private):  # after a process that was killed replacing it
            self.require_unchanged()
            files.remove(files.draft_path(file.path))
            files.sync_folder(file.path)
            file.tidied = True
        if not locks.wait_until(
            lambda: not file.shared.is_taken(locks.PAUSE, locks.PAUSE), max(self._timeout, 1)
        ):
            raise StoreBusyError(f"a reader is holding {file.path!r} still to check it; try again")

    def _surveyed(self) -> Tree:
        tree, (known, when) = self.require_unchanged(), self.file.surveyed
        if tree is not known or time.monotonic() - when > _SURVEY_SECONDS:
            try:
                inspection.require_sound(tree.pages, self.file.path)
            except CorruptStoreError:
                self.require_unchanged()
                raise
            self.file.surveyed = (tree, time.monotonic())
        return tree


def _identity(tree: Tree) -> object:
    """Two small stores may well have the same headers."""
    return tree.pages.latest.data, tree.mark(keys.chunk_key(keys.MANIFEST, 0))


def overwritten(file: OpenFile) -> StorageError:
    return StorageError(
        f"{file.path!r} was overwritten during this write, which was therefore refused; "
        "to put back a backup beside running programs, use restore"
    )


def _committed(file: OpenFile, before: Tree) -> Tree:
    pages, watch = file.look()
    if pages.follows(before.pages) and pages.commit_of(pages.latest.root) == before.commit + 1:
        if not inspection.is_short(pages):
            return file.open_tree(pages, watch)
        # LMDB left its last pages unwritten, which would look like a copy that is under way.
        with suppress(OSError):
            system.write(file.descriptor, (pages.latest.last_page + 1) * pages.page_size - 1, b"\0")
        if (tree := file.latest()).pages.latest.data == pages.latest.data:
            return tree
    from bm25store.storage.write import header_repair

    header_repair.after_collision(file.descriptor, before.commit + 1)
    raise overwritten(file)
