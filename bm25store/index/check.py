"""Verifying a store: every checksum, and each segment against its own documents indexed anew."""

from __future__ import annotations

from bm25store.errors import DocumentError
from bm25store.index import streams
from bm25store.index.batch.batch import Batch
from bm25store.index.codec.stored_documents import Neighbours
from bm25store.index.digest import digest
from bm25store.index.segment import segment_in_memory
from bm25store.index.term_union import superseded
from bm25store.index.view_cache import ViewCache
from bm25store.storage import keys
from bm25store.storage.btree import inspection
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from bm25store.analysis.analyzers import Analyzer
    from bm25store.index.manifest import Manifest
    from bm25store.index.view import View
    from bm25store.storage.reading import Reading


def surveyed_view(reading: Reading) -> View:
    """Verify LMDB's pages and every value, and give a view that trusts nothing read before."""

    def look() -> tuple[View, list[bytes]]:
        inspection.require_sound(reading.tree.pages, reading.file.path)
        return ViewCache().look(reading), reading.tree.keys(b"")

    view, present = reading.steadily(look)
    _check_keys(view.manifest, set(present) - {keys.FORMAT})
    for key in present[1:]:
        reading.verify(key)
    return view


def check(view: View, analyzer: Analyzer | None) -> None:
    """Without the analyzer, postings are checked only against themselves."""
    for index, info in enumerate(view.manifest.segments):
        segment, dead = view.segments[index], view.deletes[index]
        live = (
            ordinal for ordinal in range(info.documents) if not dead or ordinal not in dead.bitmap
        )
        total, key_count = digest(segment, list(view.settings.fields.values()), 0)
        if segment.field_totals(live) != info.totals or key_count != info.keys:
            raise keys.damaged(f"the statistics of segment {info.id} disagree with its contents")
        if analyzer is not None and total != _digest_of_documents(view, index, analyzer):
            raise keys.damaged(f"the postings of segment {info.id} disagree with its documents")
    if superseded(view, 0):
        raise keys.damaged("two live documents have the same id")


def _check_keys(manifest: Manifest, present: set[bytes]) -> None:
    known = {info.id for info in manifest.segments}
    known.update(manifest.retired, (merge.output.id for merge in manifest.merges))
    for key in present:
        # Those past `next_segment` are a writer's, at work or crashed.
        segment = keys.segment_of(key)
        if (
            key.startswith(keys.SEGMENTS)
            and segment < manifest.next_segment
            and segment not in known
        ):
            raise keys.damaged(f"segment {segment} is in the file but not in the manifest")
    for info in manifest.segments + [merge.output for merge in manifest.merges]:
        for stream, size in enumerate(info.sizes):
            for number in range(-(-size // keys.CHUNK_BYTES)):
                key = keys.chunk_key(keys.stream_prefix(info.id, stream), number)
                if key not in present:
                    raise keys.damaged(f"the value under key {key.hex()} is missing")


def _digest_of_documents(view: View, index: int, analyzer: Analyzer) -> int:
    segment = view.segments[index]
    total = first = 0
    for batch in _batches(view, index, analyzer):
        batch.stem()
        encoded = batch.encode_terms()
        for stream in (streams.LENGTHS, streams.FIELD_LENGTHS):
            size = len(encoded[stream])
            if segment.streams[stream].read(first * size // batch.count, size) != encoded[stream]:
                raise keys.damaged(
                    f"the lengths of segment {segment.id} disagree with its documents"
                )
        rebuilt = segment_in_memory(batch.count, encoded, Cache(0))
        total += digest(rebuilt, list(view.settings.fields.values()), first)[0]
        first += batch.count
    return total % (1 << 64)


def _batches(view: View, index: int, analyzer: Analyzer) -> Iterator[Batch]:
    """All of a segment's documents, the deleted too, since its postings still have them."""
    batch = Batch(view.settings, analyzer)
    neighbours = Neighbours()
    for ordinal in range(view.segments[index].documents):
        record = view.record(view.bases[index] + ordinal)
        document = neighbours.document(record)
        try:
            batch.add({**document, "vector": None} if record.row else document)
        except DocumentError as error:
            raise keys.damaged(f"a stored document is invalid ({error})") from error
        if record.id() != document["id"]:
            raise keys.damaged(f"document {document['id']!r} is filed under another id")
        if batch.is_full(4):
            yield batch
            batch = Batch(view.settings, analyzer)
        elif batch.is_due:
            batch.hand_over()
    if batch.count:
        yield batch
