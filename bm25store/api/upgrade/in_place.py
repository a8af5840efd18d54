"""Upgrading the file itself: at a writing open, and before a write that finds it outdated."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from bm25store.analysis import analyzers
from bm25store.api.handle import Handle
from bm25store.api.upgrade.contents import contents_of
from bm25store.api.upgrade.reindexing import Reindexing
from bm25store.errors import ReadOnlyError, SettingsError, StorageError, StoreBusyError
from bm25store.schema.settings import Settings
from bm25store.storage.write.writer_lock import HeldByAnotherProgram
from bm25store.storage.write.writing import Writing, writing


def upgrade_if_possible(handle: Handle) -> None:
    """If it is not, reads go to a private copy, and each write tries again and says what fails."""
    with suppress(ReadOnlyError, StorageError, StoreBusyError), _turn_soon(handle) as turn:
        if not handle.finds_current(turn):  # another process may have been first
            upgrade(handle, turn, may_go_back=True)


@contextmanager
def _turn_soon(handle: Handle) -> Iterator[Writing]:
    """A writer is worth waiting for, but not a program that merely has the file open."""
    try:
        with writing(handle.database, 0):
            pass
    except HeldByAnotherProgram:
        raise
    except StoreBusyError:
        pass
    with writing(handle.database, handle.timeout) as turn:
        yield turn


def upgrade(handle: Handle, turn: Writing, *, may_go_back: bool = False) -> None:
    """Only opening may go back to earlier versions, or two handles would undo each other's work."""
    path = handle.database.path
    with closing(contents_of(handle, turn.file)) as contents:
        settings = contents.settings
        analyzer = handle.prepared(settings)[1].analyzer
        if not may_go_back:
            _require_later(analyzer, settings, path)
        work = Reindexing(contents, settings, analyzer, handle.progress, f"upgrading {path}")
        try:
            work.in_place(turn)
        except StorageError as error:
            raise type(error)(f"a write needs the store upgraded first, but {error}") from error
    handle.drop_copy()


def _require_later(analyzer: analyzers.Analyzer, settings: Settings, path: str) -> None:
    ours, theirs = analyzer.versions(), settings.versions
    if theirs is not None and not analyzers.is_later(ours, theirs):
        raise SettingsError(
            f"{path!r} has been analysed in another way, with the versions {theirs}, and this "
            f"process has {ours}; give every writer the same bm25store, PyStemmer and Python, "
            "or open the store again to analyse it with these"
        )
