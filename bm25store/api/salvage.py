"""Rescuing documents from a damaged store."""

from __future__ import annotations

import os
from collections.abc import Iterator

from bm25store.api.handle import path_text
from bm25store.api.upgrade.format1 import Format1, has_its_manifest
from bm25store.errors import CorruptStoreError, StoreBusyError
from bm25store.index.codec.stored_documents import Neighbours
from bm25store.index.manifest import Manifest
from bm25store.index.segment import open_segment
from bm25store.index.view import View
from bm25store.index.view_cache import CACHE_BYTES, read_deletes, read_manifest
from bm25store.schema.serialization import with_computed_vector
from bm25store.storage import keys
from bm25store.storage.btree import inspection
from bm25store.storage.btree.pages import Pages
from bm25store.storage.damaged_file import DamagedFile
from bm25store.storage.platform import files
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.api.handle import Path
    from bm25store.index.manifest import SegmentInfo
    from bm25store.schema.serialization import Document

# A segment keeps every chunk that it has read, so it is opened anew after this many documents.
_DOCUMENTS_AT_ONCE = 256


class Salvage:
    """Iterate it for every document that is still readable.

    Afterwards `lost` is how many were not. If `maybe_outdated`, the damage has hidden which
    commit was the last, and these may be the documents of an earlier one.
    """

    def __init__(self, path: Path) -> None:
        self._path = os.path.realpath(path_text(path))
        self.lost = 0
        self.maybe_outdated = False

    def __iter__(self) -> Iterator[Document]:
        self.lost = 0
        with files.as_our_errors(self._path), open(files.open_descriptor(self._path), "rb") as file:
            pages = Pages(file.fileno())
            yield from self._latest_readable(pages)
            if self.lost and pages.outdated():
                raise StoreBusyError(
                    f"{self._path!r} changed while being salvaged; stop its writers first"
                )

    def _latest_readable(self, pages: Pages) -> Iterator[Document]:
        for header in sorted(pages.headers, key=lambda header: -pages.commit_of(header.root)):
            damaged = DamagedFile(pages, header)
            inspection.refuse_newer(damaged.marker, self._path)
            self.maybe_outdated = not damaged.is_latest
            try:
                return self._documents(damaged)
            except CorruptStoreError:
                continue
        inspection.require_ours(Pages(pages.descriptor), self._path)
        raise CorruptStoreError(
            f"nothing can be salvaged from {self._path!r}, which has lost its list of contents; "
            "put back a backup with `bm25store restore`"
        )

    def _documents(self, damaged: DamagedFile) -> Iterator[Document]:
        """It raises at once if the manifest is lost."""
        if damaged.marker != keys.FORMAT_MARKER and has_its_manifest(damaged):
            return (with_computed_vector(*row) for row in Format1(damaged).rows(self._lose))
        segments = read_manifest(damaged).segments
        return (document for info in segments for document in self._segment(damaged, info))

    def _lose(self, documents: int) -> None:
        self.lost += documents

    def _segment(self, damaged: DamagedFile, info: SegmentInfo) -> Iterator[Document]:
        try:
            deletes = read_deletes(damaged, info) if info.deleted else None
        except CorruptStoreError:  # without them, deleted documents would come back
            self.lost += info.documents - info.deleted
            return
        cache, neighbours = Cache(CACHE_BYTES), Neighbours()
        for number in range(info.documents):
            if number % _DOCUMENTS_AT_ONCE == 0:
                view = View(Manifest(), None, [open_segment(damaged, info, cache)], [None])
            if deletes and number in deletes.bitmap:
                continue
            try:
                record = view.record(number)
            except CorruptStoreError:
                self.lost += 1
                continue
            yield with_computed_vector(neighbours.document(record), record.row)


def salvage(path: Path) -> Salvage:
    return Salvage(path)
