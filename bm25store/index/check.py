"""Verifying a store: every checksum, and each segment against its own documents indexed anew."""

from __future__ import annotations

from bm25store.errors import DocumentError
from bm25store.index.batch.batch import Batch
from bm25store.index.codec.stored_documents import Neighbours
from bm25store.index.manifest import Manifest
from bm25store.index.structures.registry import STRUCTURES, write
from bm25store.index.term_union import superseded
from bm25store.index.view import View
from bm25store.index.view_cache import ViewCache
from bm25store.storage import keys
from bm25store.storage.btree import inspection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from bm25store.analysis.analyzers import Analyzer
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
        if segment.field_totals(live) != info.totals:
            raise keys.damaged(f"the statistics of segment {info.id} disagree with its contents")
        if (updates := segment.updates()) and updates.documents.range_cardinality(
            info.documents, 1 << 32
        ):
            raise keys.damaged(f"segment {info.id} has updates of documents that it lacks")
        sums = {each.NAME: each.check(segment, view.settings, 0) for each in STRUCTURES}
        if analyzer is not None:
            # Its structures are of the documents as they were before any update.
            written = segment.as_of(info._replace(updates=None))
            _compare(View(Manifest.of([info]), view.settings, [written], [None]), analyzer, sums)
    if superseded(view, 0):
        raise keys.damaged("two live documents have the same id")


def _check_keys(manifest: Manifest, present: set[bytes]) -> None:
    in_use = manifest.in_use()
    known = {*in_use, *manifest.retired}
    for key in present:
        # Those past `next_id` are a writer's, at work or crashed.
        id = keys.id_of(key)
        if key.startswith(keys.STREAMS) and id < manifest.next_id and id not in known:
            raise keys.damaged(f"segment {id} is in the file but not in the manifest")
    for id, sizes in in_use.items():
        for name, size in sizes.items():
            for number in range(-(-size // keys.CHUNK_BYTES)):
                key = keys.chunk_key(keys.stream_prefix(id, name), number)
                if key not in present:
                    raise keys.damaged(f"the value under key {key.hex()} is missing")


def _compare(view: View, analyzer: Analyzer, sums: dict[str, int]) -> None:
    """A view's only segment, whose structures have these sums, with its documents indexed anew."""
    analysed = [structure for structure in STRUCTURES if structure.IS_ANALYSED]
    first = 0
    for batch in _batches(view, analyzer):
        batch.stem()
        rebuilt = write(batch, analysed).written()
        for structure in analysed:
            sums[structure.NAME] -= structure.check(rebuilt, view.settings, first)
        first += batch.count
    for structure in analysed:
        if sums[structure.NAME] % (1 << 64):
            raise keys.damaged(
                f"the {structure.NAME} of segment {view.manifest.segments[0].id} "
                "disagree with its documents"
            )


def _batches(view: View, analyzer: Analyzer) -> Iterator[Batch]:
    """All of a segment's documents, the deleted too, since its postings still have them."""
    batch = Batch(view.settings, analyzer)
    neighbours = Neighbours()
    for ordinal in range(view.documents):
        record = view.record(ordinal)
        document = neighbours.document(record)
        try:
            batch.add({**document, "vector": None} if record.row else document)
        except DocumentError as error:
            raise keys.damaged(f"a stored document is invalid ({error})") from error
        if batch.is_full(4):
            yield batch
            batch = Batch(view.settings, analyzer)
        elif batch.is_due:
            batch.hand_over()
    if batch.count:
        yield batch
