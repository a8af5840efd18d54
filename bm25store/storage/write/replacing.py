"""Making a whole file beside a path, and then putting it there, so a crash never leaves half."""

from __future__ import annotations

import os
import sys
from contextlib import closing, contextmanager, suppress

from bm25store.errors import StorageError, StoreBusyError, StoreNotFoundError, UsageError
from bm25store.storage.btree.inspection import OutdatedFile
from bm25store.storage.database import Database
from bm25store.storage.platform import files, locks
from bm25store.storage.write.writing import Writing, writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Fill = Callable[[Writing], None]


@contextmanager
def claiming(database: Database, timeout: float) -> Iterator[Writing]:
    """Hold the writer lock on whatever is at the path, which is an empty file if nothing was."""
    with files.as_our_errors(database.path):
        files.touch(database.name)
        with writing(database, timeout) as turn:
            yield turn


def create(database: Database, fill: Fill, timeout: float) -> None:
    """A store is created by replacing an empty file, unless someone else is first."""
    with claiming(database, timeout) as turn, suppress(OutdatedFile):
        try:
            turn.file.latest()  # which waits if a backup is being copied over an open store
        except StoreNotFoundError:
            replace(turn, fill)


def write_new(path: str, fill: Fill, like: os.stat_result) -> None:
    def publish(draft: str) -> None:
        _require_absent(path)
        try:
            files.publish(draft, path, like=like)
        except OSError:
            files.remove(path)  # it may be in place, but is not known to be durable
            raise

    _require_absent(path)
    _build(path, fill, publish)


def _require_absent(path: str) -> None:
    if os.path.exists(path):
        raise UsageError(
            f"{path!r} exists, and a backup never overwrites; remove it or choose another name"
        )


def replace(turn: Writing, fill: Fill) -> None:
    """Every handle follows. Readings and snapshots that are under way keep the old file."""
    file, path = turn.file, os.path.realpath(turn.file.name)

    def publish(draft: str) -> None:
        like = os.fstat(file.descriptor)
        with turn.database.following:
            _let_go(turn)
            files.publish(draft, path, like=like)
            turn.database.follow()

    with files.as_our_errors(file.path):
        _require_replaceable(turn)
    _build(path, fill, publish)


def remove_if_unshared(turn: Writing) -> bool:
    with files.as_our_errors(turn.file.path), turn.database.following:
        if turn.file.shared.is_taken_elsewhere(locks.PRESENT) or len(turn.file.pins) > 1:
            return False
        _let_go(turn)
        files.remove(os.path.realpath(turn.file.name))
    return True


def _require_replaceable(turn: Writing) -> None:
    file = turn.file
    if not file.is_in_place():
        raise StorageError(f"{file.path!r} was moved or replaced meanwhile; try again")
    if file.names() > 1:
        raise StorageError(
            f"{file.path!r} has other hard links, which would go on as a separate store with the "
            "old contents; remove them, or use symbolic links"
        )
    if sys.platform == "win32" and (
        len(file.pins) > 1 or file.shared.is_taken_elsewhere(locks.PRESENT)
    ):
        raise StoreBusyError(
            f"Windows cannot replace {file.path!r} while a snapshot or another process has it "
            "open; close those first"
        )


def _let_go(turn: Writing) -> None:
    _require_replaceable(turn)
    if sys.platform == "win32":  # our own descriptor is in the way too
        turn.file.retire()
        turn.pin.release()
        locks.wait_until(lambda: turn.file.descriptor < 0, float("inf"))


def fill_private(path: str, fill: Fill) -> None:
    """Write into an empty file that nobody else knows of."""
    with closing(Database(path)) as database, writing(database, 0, private=True) as target:
        target.start_file()
        fill(target)


def _build(path: str, fill: Fill, publish: Callable[[str], None]) -> None:
    draft = files.draft_path(path)
    with files.as_our_errors(path):
        files.remove(draft)
        files.touch(draft)
        ours = os.stat(draft)
        try:
            fill_private(draft, fill)
            if not os.path.samestat(ours, os.stat(draft)):
                raise StoreBusyError(f"another process is writing {path!r} too; try again")
            publish(draft)
        except BaseException:
            with suppress(OSError):
                if os.path.samestat(ours, os.stat(draft)):  # by now it could be another's
                    files.remove(draft)
            raise
