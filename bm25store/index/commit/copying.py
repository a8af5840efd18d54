"""Moving segments between files: into a new one, or in from another store."""

from __future__ import annotations

from bm25store.index.manifest import Manifest, owners
from bm25store.index.merge import policy, steps
from bm25store.index.streams import Streams
from bm25store.index.structures.interface import Effort
from bm25store.index.view import View
from bm25store.storage import keys
from bm25store.storage.write.staging import Staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from bm25store.index.commit.pending import PendingCommit
    from bm25store.index.manifest import SegmentInfo
    from bm25store.index.segment import Segment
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
        manifest.segments += _merged(inputs, manifest, staging, Effort.THOROUGH)
        first += len(group)
    _commit(staging, view.settings, manifest)


def copy_into(view: View, target: Writing) -> None:
    """The live documents and no trace of others, with the least work. Call it in a reading."""
    staging, manifest = Staging(target), Manifest().successor()
    for index, info in enumerate(view.manifest.segments):
        if info.updates or policy.dead_share(info):
            inputs = _part(view, index, index + 1)
            manifest.segments += _merged(inputs, manifest, staging, Effort.TRACELESS)
        else:
            manifest.segments.append(_copied(info, view.segments[index], manifest, staging))
    _commit(staging, view.settings, manifest)


def import_segments(view: View, pending: PendingCommit) -> None:
    """Append copies of another store's segments. Call it in a reading of `view`."""
    for info, segment, dead in zip(
        view.manifest.segments, view.segments, view.deletes, strict=True
    ):
        copy = _copied(info, segment, pending.manifest, pending.staging)
        totals = segment.field_totals(range(info.documents))
        pending.append(copy._replace(deleted=0, totals=totals), dead.bitmap if dead else None)


def _part(view: View, first: int, end: int) -> View:
    manifest = Manifest.of(view.manifest.segments[first:end])
    return View(manifest, view.settings, view.segments[first:end], view.deletes[first:end])


def _merged(
    inputs: View, manifest: Manifest, staging: Staging, effort: Effort
) -> Iterator[SegmentInfo]:
    """One segment, or none if nothing is live."""
    merge, done = steps.begin(inputs.manifest.segments, manifest.new_id()), False
    while inputs.documents and not done:
        with staging.reading():
            merge, done, _ = steps.advance(merge, inputs, staging, manifest.new_id, effort=effort)
        staging.flush_if_large()
    if done:
        yield merge.output


def _copied(
    info: SegmentInfo, segment: Segment, manifest: Manifest, staging: Staging
) -> SegmentInfo:
    """The same streams under new ids."""
    ids = {owner.id: manifest.new_id() for owner in owners(info)}
    for owner in owners(info):
        streams = Streams(segment.streams.file, owner.id, owner.streams)
        for name, size in owner.streams.items():
            for offset in range(0, size, _PIECE_BYTES):
                piece = streams[name].read(offset, min(_PIECE_BYTES, size - offset))
                staging.append(keys.stream_prefix(ids[owner.id], name), offset, piece)
                staging.flush_if_large()
    packs = [pack._replace(id=ids[pack.id]) for pack in info.packs]
    updates = info.updates and info.updates._replace(id=ids[info.updates.id])
    return info._replace(id=ids[info.id], packs=packs, updates=updates)


def _commit(staging: Staging, settings: Settings, manifest: Manifest) -> None:
    staging.put_blob(keys.SETTINGS, settings.pack())
    staging.put_blob(keys.MANIFEST, manifest.pack())
    staging.commit()
