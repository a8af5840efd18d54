"""Reading one state of a store for as long as the caller likes."""

from __future__ import annotations

from bm25store.errors import StoreBusyError
from bm25store.index.catalog import catalog_of
from bm25store.index.documents import Neighbours
from bm25store.index.packing import with_computed_vector
from bm25store.index.view import View
from bm25store.reader import Reader
from bm25store.storage import keys
from bm25store.storage.reading import Pin, Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Self

    from bm25store.handle import Handle
    from bm25store.index.documents import Record
    from bm25store.index.packing import Document
    from bm25store.search.filters import Where

# Records are copied out a few at a time, so that no reading is open while the caller runs.
_BATCH_BYTES = 1 << 18


class Snapshot(Reader):
    """While it is open the file cannot reuse the pages that it sees, so end it when done."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._pin = Pin(handle.database)
        with self._reading() as reading:
            self._pinned: View = catalog_of(handle.database).view(reading)
            self._epoch = handle.database.epoch
            self._pin.protects = frozenset(info.id for info in self._pinned.manifest.segments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._pin.release()

    __del__ = close

    def _reading(self) -> Reading:
        self._handle.require_open()
        return Reading(self._handle.database, self._pin)

    def _view(self, reading: Reading) -> View:
        database, old = self._handle.database, self._pinned
        if self._epoch != database.epoch:  # the map has moved, and the old addresses with it
            for segment in self._pin.protects:
                prefix = keys.segment_prefix(segment)
                if not next(reading.keys_from(prefix), b"").startswith(prefix):
                    raise StoreBusyError(
                        "the file had to be mapped again, and another process has since merged "
                        "away what this snapshot saw; begin a new one, or allow more address space"
                    )
            segments = list(map(catalog_of(database).segment, old.manifest.segments))
            self._pinned = View(old.manifest, old.settings, segments, old.deletes)
            self._epoch = database.epoch
        return self._pinned

    def documents(self, where: Where | None = None, *, vectors: bool = False) -> Iterator[Document]:
        records = self._records(where)
        return _decoded(records, vectors)

    def _records(self, where: Where | None) -> Iterator[Record]:
        from bm25store.search.filters import matching

        with self._reading() as reading:
            numbers = iter(matching(self._view(reading), {} if where is None else where))

        def batch() -> list[Record]:
            with self._reading() as reading:
                records: list[Record] = self._view(reading).records(numbers, _BATCH_BYTES)
                return records

        return (record for records in iter(batch, []) for record in records)


def _decoded(records: Iterator[Record], vectors: bool) -> Iterator[Document]:
    neighbours = Neighbours()
    for record in records:
        document = neighbours.document(record)
        yield with_computed_vector(document, record.row) if vectors else document
