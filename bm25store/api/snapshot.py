"""Reading one state of a store for as long as the caller likes."""

from __future__ import annotations

from itertools import chain

from bm25store.api.reader import Reader
from bm25store.index.codec.stored_documents import Neighbours
from bm25store.schema.serialization import with_computed_vector
from bm25store.search.metadata.filters import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Self

    from bm25store.api.handle import Handle
    from bm25store.api.read_session import ReadSession
    from bm25store.index.codec.stored_documents import Record
    from bm25store.query.filter_tree import Where
    from bm25store.schema.serialization import Document

# Records are copied out a few at a time, so that no reading is open while the caller runs.
_BATCH_BYTES = 1 << 18


class Snapshot(Reader):
    """While it is open the file cannot reuse the room of what it sees, so end it when done."""

    def __init__(self, handle: Handle, session: ReadSession) -> None:
        super().__init__(handle, session.pinned())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.release()

    def __del__(self) -> None:
        if hasattr(self, "_session"):  # Ctrl-C may have come before that
            self.close()

    def documents(self, where: Where | None = None, *, vectors: bool = False) -> Iterator[Document]:
        if vectors:
            return (with_computed_vector(*pair) for pair in documents_with_rows(self, where))
        decode = Neighbours().document
        return (decode(record) for record in _records(self, where))


def documents_with_rows(
    snapshot: Snapshot, where: Where | None = None
) -> Iterator[tuple[Document, bytes]]:
    """Each document with its row of the vector stream, which may be empty."""
    neighbours = Neighbours()
    return ((neighbours.document(record), record.row) for record in _records(snapshot, where))


def _records(snapshot: Snapshot, where: Where | None) -> Iterator[Record]:
    with snapshot._session.viewing() as view:
        numbers = iter(matching(view, {} if where is None else where))

    def batch() -> list[Record]:
        with snapshot._session.viewing() as view:
            records: list[Record] = view.records(numbers, _BATCH_BYTES)
            return records

    return chain.from_iterable(iter(batch, []))
