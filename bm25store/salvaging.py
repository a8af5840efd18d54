"""Rescuing documents from a damaged store."""

from __future__ import annotations

from contextlib import closing

from bm25store.errors import CorruptStoreError
from bm25store.handle import Handle
from bm25store.index.cache import Cache
from bm25store.index.catalog import CACHE_BYTES, read_deletes, read_manifest
from bm25store.index.documents import Neighbours
from bm25store.index.manifest import Manifest
from bm25store.index.packing import vector_in
from bm25store.index.segment import open_segment
from bm25store.index.view import View
from bm25store.storage.reading import Pin, Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from bm25store.handle import Path
    from bm25store.index.manifest import SegmentInfo
    from bm25store.index.packing import Document


class Salvage:
    """Iterating gives every document that is still readable. Then `lost` counts the others."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.lost = 0

    def __iter__(self) -> Iterator[Document]:
        self.lost = 0
        with closing(Handle(self._path, readonly=True)) as handle:
            pin = Pin(handle.database)
            try:
                with Reading(handle.database, pin) as reading:
                    manifest = read_manifest(reading)
                for info in manifest.segments:
                    yield from self._segment(handle, pin, info)
            finally:
                pin.release()

    def _segment(self, handle: Handle, pin: Pin, info: SegmentInfo) -> Iterator[Document]:
        database = handle.database
        try:
            with Reading(database, pin) as reading:
                deletes = read_deletes(reading, info) if info.deleted else None
        except CorruptStoreError:  # without them, deleted documents would come back
            self.lost += info.documents - info.deleted
            return
        view = View(Manifest(), None, [open_segment(database, info, Cache(CACHE_BYTES))], [deletes])
        neighbours = Neighbours()
        for number in view.live():
            try:
                with Reading(database, pin):
                    record = view.record(number)
            except CorruptStoreError:
                self.lost += 1
                continue
            document = neighbours.document(record)
            if record.row and document.get("vector") is None:
                document["vector"] = vector_in(record.row)
            yield document


def salvage(path: Path) -> Salvage:
    return Salvage(path)
