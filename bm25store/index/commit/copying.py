"""Moving segments between files: into a new one, or in from another store."""

from __future__ import annotations

from bm25store.index.manifest import Manifest, empty_segment
from bm25store.index.merge import policy, steps
from bm25store.index.view import View
from bm25store.storage import keys
from bm25store.storage.write.staging import Staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from bm25store.index.commit.pending import PendingCommit
    from bm25store.index.manifest import SegmentInfo
    from bm25store.schema.settings import Settings
    from bm25store.storage.write.writing import Writing

_PIECE_BYTES = 64 * keys.CHUNK_BYTES


def start_store(settings: Settings, target: Writing) -> None:
    _commit(Staging(target), settings, Manifest())


def compact_into(view: View, target: Writing) -> None:
    """Merge the live documents into as few segments as may be. Call it in a reading of `view`."""
    staging, manifest = Staging(target), Manifest().successor()
    first = 0
    for group in policy.compaction_groups(view.manifest.segments):
        inputs = _part(view, first, first + len(group))
        manifest.segments += _merged(inputs, manifest.new_segment(), staging, thorough=True)
        first += len(group)
    _commit(staging, view.settings, manifest)


def copy_into(view: View, target: Writing) -> None:
    """The live documents and no trace of others, with the least work. Call it in a reading."""
    staging, manifest = Staging(target), Manifest().successor()
    for index, info in enumerate(view.manifest.segments):
        if info.deleted:
            inputs = _part(view, index, index + 1)
            manifest.segments += _merged(inputs, manifest.new_segment(), staging, thorough=False)
        else:
            manifest.segments.append(_copied(view, index, manifest.new_segment(), staging))
    _commit(staging, view.settings, manifest)


def import_segments(view: View, pending: PendingCommit) -> None:
    """Append copies of another store's segments. Call it in a reading of `view`."""
    for index, (segment, dead) in enumerate(zip(view.segments, view.deletes, strict=True)):
        copy = _copied(view, index, pending.manifest.new_segment(), pending.staging)
        totals = segment.field_totals(range(copy.documents))
        pending.append(copy._replace(totals=totals), dead.bitmap if dead else None)


def _part(view: View, first: int, end: int) -> View:
    manifest = Manifest.of(view.manifest.segments[first:end])
    return View(manifest, view.settings, view.segments[first:end], view.deletes[first:end])


def _merged(inputs: View, id: int, staging: Staging, *, thorough: bool) -> Iterator[SegmentInfo]:
    """One segment, or none if nothing is live."""
    merge, done = steps.begin(inputs.manifest.segments, id), False
    while inputs.documents and not done:
        merge, done, _ = steps.advance(
            merge, inputs, staging, steps.LARGEST_SLICE, thorough=thorough
        )
        staging.flush_if_large()
    if done:
        yield merge.output


def _copied(view: View, index: int, id: int, staging: Staging) -> SegmentInfo:
    info = view.manifest.segments[index]
    copy = empty_segment(id, len(info.totals))
    for number, stream in enumerate(view.segments[index].streams):
        for offset in range(0, stream.size, _PIECE_BYTES):
            piece = stream.read(offset, min(_PIECE_BYTES, stream.size - offset))
            copy = steps.extend(staging, copy, {number: piece})
            staging.flush_if_large()
    return copy._replace(documents=info.documents, keys=info.keys, totals=info.totals)


def _commit(staging: Staging, settings: Settings, manifest: Manifest) -> None:
    staging.put_blob(keys.SETTINGS, settings.pack())
    staging.put_blob(keys.MANIFEST, manifest.pack())
    staging.commit()
