"""What a store holds apart from its index, whatever its format and whoever analysed it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple, TypeVar

from bm25store.api.handle import Handle
from bm25store.api.read_session import ReadSession
from bm25store.api.snapshot import Snapshot, documents_with_rows
from bm25store.api.upgrade.format1 import Format1, Row
from bm25store.errors import CorruptStoreError, StoreBusyError
from bm25store.schema.settings import Settings
from bm25store.storage import keys
from bm25store.storage.btree import inspection
from bm25store.storage.btree.pages import Pages
from bm25store.storage.damaged_file import DamagedFile
from bm25store.storage.open_file import OpenFile
from bm25store.storage.platform import files
from bm25store.storage.reading import Pin

T = TypeVar("T")

# Readers of format 1 take no lock, so an earlier release's commit can make one start again.
_TRIES = 5


class Contents(NamedTuple):
    format: int
    pages: Pages  # read just before the rest, so never of a later state
    settings: Settings
    documents: int
    rows: Callable[[], Iterator[Row]]
    close: Callable[[], None] = lambda: None


def contents_of(handle: Handle, file: OpenFile) -> Contents:
    """`file` is the handle's, and the caller keeps it open."""
    with files.as_our_errors(file.path):
        pages = Pages(file.descriptor)
    try:
        snapshot = Snapshot(handle, ReadSession(handle))
    except inspection.OutdatedFile:
        with files.as_our_errors(file.path):
            old = Format1(_format_1_values(pages, file.path))
            return Contents(1, pages, old.settings, old.documents, old.rows)
    view, format, _ = snapshot._session.view_and_file()
    rows = partial(documents_with_rows, snapshot)
    return Contents(format, pages, view.settings, view.documents, rows, snapshot.close)


def with_contents(handle: Handle, use: Callable[[Contents], T], tries: int = _TRIES) -> T:
    """For a caller without the writer lock. `use` may be called again if the file changes."""

    def attempt(file: OpenFile) -> T:
        with closing(contents_of(handle, file)) as contents:
            return use(contents)

    return _steadily(handle, attempt, tries)


def saved_settings(handle: Handle) -> Settings:
    return with_contents(handle, lambda contents: contents.settings)


def verify_format_1(handle: Handle) -> None:
    """LMDB's pages, every checksum and every document. An upgrade keeps nothing else."""

    def attempt(file: OpenFile) -> None:
        inspection.require_sound(Pages(file.descriptor), file.path)
        values = _format_1_values(Pages(file.descriptor), file.path)
        for key in set(values.keys()) - {keys.FORMAT}:
            values.chunk(key)
        Format1(values).verify()

    _steadily(handle, attempt)


def _format_1_values(pages: Pages, path: str) -> DamagedFile:
    """Plain reads, so that no page of a large file stays in memory."""
    values = DamagedFile(pages, pages.latest)
    if not values.is_latest or values.marker != keys.FORMAT_1_MARKER:
        raise inspection.refusal(pages, path, "the start of its tree is wrong")
    return values


def _steadily(handle: Handle, attempt: Callable[[OpenFile], T], tries: int = _TRIES) -> T:
    database = handle.database
    for _ in range(tries):
        pin = Pin(database)
        try:
            with files.as_our_errors(database.path):
                with database.following:
                    pin.attach(file := database.follow())
                before = Pages(file.descriptor)
                try:
                    return attempt(file)
                except CorruptStoreError:
                    if not before.outdated() and database.follow() is file:
                        raise
        finally:
            pin.release()
    raise StoreBusyError(
        f"an earlier release of bm25store keeps writing to {database.path!r}; stop it and try again"
    )
