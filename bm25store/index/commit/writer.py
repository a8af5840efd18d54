"""One transaction's work: documents go into batches, and batches into the commit as segments."""

from __future__ import annotations

from functools import wraps
from itertools import islice, repeat

from pyroaring import BitMap

from bm25store.errors import DocumentError
from bm25store.index.batch.batch import Batch
from bm25store.index.commit.pending import PendingCommit
from bm25store.index.pack import VECTORS
from bm25store.index.structures import registry
from bm25store.schema import serialization, vector_input
from bm25store.schema.validation import refusal, require_id, require_text, searchable_text
from bm25store.schema.value_keys import Unstorable
from bm25store.support.background import Worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from contextlib import AbstractContextManager
    from typing import TypeVar

    from bm25store.analysis.analyzers import Analyzer
    from bm25store.index.structures.interface import NewSegment
    from bm25store.index.view import View
    from bm25store.schema.serialization import Document

    Step = TypeVar("Step", bound=Callable[..., object])

# Every commit may do this much merging, about 6 ms, plus a share for what it wrote. The share
# covers each byte being rewritten a dozen times, so merges keep up with any stream of writes.
_MERGE_BUDGET = 600_000
_MERGE_BUDGET_PER_BYTE = 16
_MERGE_BUDGET_PER_DELETE = 3000
# A transaction that keeps cutting small segments merges them before it has this many.
_MOST_UNMERGED = 32
_WORTH_THREADS = 1 << 20  # bytes of documents
_EMBED_AT_ONCE = 64


def _step(method: Step) -> Step:
    @wraps(method)
    def guarded(writer: Writer, *arguments: object) -> object:
        before, writer.intact = writer.intact, False
        result = method(writer, *arguments)
        writer.intact = before
        return result

    return guarded  # type: ignore[return-value]


class Writer:
    """It stops being `intact` if a step that changes the commit is cut short."""

    def __init__(
        self, pending: PendingCommit, analyzer: Analyzer, embed: vector_input.Embed | None
    ) -> None:
        self.pending = pending
        self.intact = True
        self._analyzer, self._embed = analyzer, embed
        self._batch = Batch(pending.settings, analyzer)
        self._batch_deleted = BitMap()
        self._encoding: BitMap | None = None  # the deleted ordinals of the encoder's batch
        self._encoder = Worker()
        self._merge_budget = _MERGE_BUDGET
        self._unmerged = 0
        self._first_without_vector: Document | None = None

    # Adding

    def add(self, documents: Iterable[Document]) -> int:
        """After an exception, `undo` or abandon the transaction."""
        if self._embed is not None:
            return self.add_rows(self._embedding(iter(documents), self._embed))
        return self.add_rows(zip(documents, repeat(b"")))

    def add_rows(self, documents: Iterable[tuple[Document, bytes]]) -> int:
        """Each document comes with the row of a vector that was computed for it, if any."""
        added = 0
        for document, row in documents:
            if not isinstance(document, dict) or "id" not in document:
                require_id(document)
            if row or self.pending.settings.dimension or document.get("vector") is not None:
                document, row = self._with_vector(document, row)
            elif self._first_without_vector is None:
                self._first_without_vector = {"id": document["id"]}
            self._batch.add(document, row)
            added += 1
            if self._batch.is_due:
                self._keep_up()
        return added

    def _embedding(
        self, documents: Iterator[Document], embed: vector_input.Embed
    ) -> Iterator[tuple[Document, bytes]]:
        def checked(document: Document) -> Document:
            require_id(document)
            require_text(
                document, self.pending.settings.fields, self.pending.settings.fields_declared
            )
            return dict(document)  # an iterator may fill the same dict again

        while group := list(map(checked, islice(documents, _EMBED_AT_ONCE))):
            settings = self.pending.settings
            texts = [searchable_text(d, settings.fields) for d in group if d.get("vector") is None]
            rows = iter(vector_input.embedded(embed, texts, settings.dimension) if texts else ())
            if settings.embedder is None:
                self.pending.settings = settings.replace(embedder=vector_input.embedder_name(embed))
            for document in group:
                yield document, next(rows).tobytes() if document.get("vector") is None else b""

    def _with_vector(self, document: Document, row: bytes) -> tuple[Document, bytes]:
        dimension = self.pending.settings.dimension
        given = document.get("vector")
        if given is not None:
            try:
                values = vector_input.row_of(given, dimension)
            except Unstorable as problem:
                raise refusal(document, f"has a vector {problem}") from None
            row = values.tobytes()
            kept = serialization.kept_of_vector(given, row)
            document = {**document, "vector": kept}
        if not row or self._first_without_vector:
            raise refusal(
                self._first_without_vector or document,
                "has no vector, though others in the store do; give it one, or open with embed=",
            )
        if dimension is None:
            self._seal()  # a batch's rows are all of one size
            self.pending.settings = self.pending.settings.replace(dimension=len(row) // 4 - 1)
        return document, row

    def savepoint(self) -> Callable[[], None]:
        """A function that undoes whatever is added from now on."""
        if self._unmerged >= _MOST_UNMERGED:
            self._merge()
        segment = len(self.pending.manifest.segments) + (self._encoding is not None)
        batch, ordinal = self._batch, self._batch.count
        settings, without_vector = self.pending.settings, self._first_without_vector

        def undo() -> None:
            self.intact = False
            vectors_began = settings.dimension != self.pending.settings.dimension
            if batch is self._batch and not vectors_began:
                self._batch_deleted.add_range(ordinal, batch.count)
            else:
                self._drain()
                for index in range(segment, len(self.pending.manifest.segments)):
                    first = ordinal if index == segment else 0
                    added = BitMap(range(first, self.pending.manifest.segments[index].documents))
                    if added:
                        self.pending.delete_ordinals(index, added)
            self.pending.settings, self._first_without_vector = settings, without_vector
            self.intact = True

        return undo

    # Batches

    def allow_merging(self, written_bytes: int) -> None:
        self._merge_budget += _MERGE_BUDGET_PER_BYTE * written_bytes

    def _bytes_besides(self) -> int:
        """What a document's keys and vector cost to merge, as so many bytes of its text do."""
        return 64 + (self.pending.settings.dimension or 0) // 2

    @_step
    def _keep_up(self) -> None:
        if self._batch.is_full():
            self._seal()
        else:
            self._batch.hand_over()
            self._batch.documents.start_compressing()

    @_step
    def _seal(self) -> None:
        """Start encoding the batch. A large one is encoded by two threads while the next fills."""
        batch, deleted = self._batch, self._batch_deleted
        if not batch.count:
            return
        self._batch = Batch(
            self.pending.settings, self._analyzer, batch if batch.is_full() else None
        )
        self._batch_deleted = BitMap()
        self.allow_merging(batch.documents.size + batch.count * self._bytes_besides())
        if batch.documents.size < _WORTH_THREADS:
            self._collect()
            batch.stem()
            self._append(registry.write(batch), deleted)
            self.pending.staging.flush_if_large()
            return
        if self._append_encoded():
            self.pending.staging.start_flush()
        batch.documents.start_compressing(1)
        batch.stem()
        self._encoder.start(registry.write, batch)
        self._encoding = deleted

    @_step
    def _collect(self) -> None:
        """Wait for all that other threads are doing."""
        self._append_encoded()
        self.pending.staging.finish_flush()
        self.pending.staging.flush_if_large()

    def _append_encoded(self) -> bool:
        """Wait for the batch that is being encoded, if there is one."""
        if self._encoding is None:
            return False
        deleted, self._encoding = self._encoding, None
        self._append(self._encoder.wait(), deleted)
        return True

    def _append(self, new: NewSegment, deleted: BitMap) -> None:
        self.pending.append(new.stage(self.pending.staging, self.pending.manifest.new_id), deleted)
        self._unmerged += 1

    def _drain(self) -> None:
        self._seal()
        self._collect()

    @_step
    def _merge(self) -> None:
        self._drain()
        if not self._lacks_vectors():  # or rows would be joined to documents that have none
            self.pending.merge(self._merge_budget)
        self._merge_budget, self._unmerged = _MERGE_BUDGET, 0

    # Finding and deleting

    @_step
    def settled(self) -> AbstractContextManager[View]:
        """A reading of everything written so far, in which each id has one live document."""
        if self._unmerged >= _MOST_UNMERGED:
            self._merge()
        self._drain()
        self.pending.settle()
        return self.pending.reading()

    def find(self, key: bytes) -> Document | None:
        ordinal = next(self._in_batch(key), None)
        if ordinal is not None:
            waiting: Document = self._batch.documents.document(ordinal)
            return waiting
        self._collect()
        with self.pending.reading() as view:
            numbers = view.holders(view.look_up(key))
            return view.record(numbers[-1]).document() if numbers else None

    def _in_batch(self, key: bytes) -> Iterator[int]:
        """The live ordinals under an id's key, newest first."""
        return (n for n in reversed(self._batch.ordinals(key)) if n not in self._batch_deleted)

    def delete_keys(self, keys: Iterable[bytes]) -> int:
        """Nothing is deleted until `keys` is exhausted, so an exception from it does no harm."""
        self._collect()
        numbers, ordinals = BitMap(), BitMap()
        count = 0
        pending = iter(keys)
        while group := list(islice(pending, 1024)):
            with self.pending.reading() as view:
                for key in group:
                    before = len(numbers) + len(ordinals)
                    numbers.update(view.holders(view.look_up(key)))
                    ordinals.update(self._in_batch(key))
                    count += len(numbers) + len(ordinals) > before
        self._batch_deleted |= ordinals
        if numbers:
            self.delete_numbers(view, numbers)
        return count

    @_step
    def delete_numbers(self, view: View, numbers: BitMap) -> None:
        self.pending.delete(view, numbers)
        self._merge_budget += _MERGE_BUDGET_PER_DELETE * len(numbers)
        self.allow_merging(len(numbers) * self._bytes_besides())

    @_step
    def update_numbers(self, view: View, numbers: BitMap, root: str, values: Document) -> None:
        """Replace some documents' metadata of one root, leaving their text, vectors and order.

        `values` are all the keys with that root that they are to have; the root is no field's, and
        is not reserved.
        """
        self.pending.update(view, numbers, root, serialization.packer()(values))

    def _lacks_vectors(self) -> bool:
        """Whether the store has vectors, and some segment with live documents does not."""
        if self.pending.settings.dimension is None:
            return False
        self.pending.settle()
        return any(
            info.deleted < info.documents and VECTORS not in info.packs[0].streams
            for info in self.pending.manifest.segments
        )

    def commit(self) -> None:
        self._drain()
        if self._lacks_vectors():
            raise DocumentError(
                "the documents already in the store have no vectors, and all must have one or "
                "none; open it with embed= and call rebuild(), or replace them all in one add"
            )
        self._merge()
        self.pending.commit()
