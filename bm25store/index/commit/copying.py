"""Moving segments between files: into a new one, or in from another store."""

from __future__ import annotations

from bm25store.index.manifest import Manifest
from bm25store.index.merge import policy, steps
from bm25store.index.stream_set import StreamSet
from bm25store.index.structures.interface import Effort
from bm25store.index.view import View
from bm25store.storage import keys
from bm25store.storage.write.staging import Staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeVar

    from bm25store.index.commit.pending import PendingCommit
    from bm25store.index.manifest import PackInfo, SegmentInfo, UpdatesInfo
    from bm25store.schema.settings import Settings
    from bm25store.storage.write.writing import Writing

    Owner = TypeVar("Owner", SegmentInfo, PackInfo, UpdatesInfo)

_PIECE_BYTES = 64 * keys.CHUNK_BYTES


def start_store(settings: Settings, target: Writing) -> None:
    _commit(Staging(target), settings, Manifest())


def compact_into(view: View, target: Writing) -> None:
    """Merge the live documents into as few segments as may be. Call it in a reading of `view`."""
    copier = _Copier.into_empty(view, target)
    first = 0
    for group in policy.compaction_groups(view.manifest.segments):
        copier.manifest.segments += copier.merged(first, first + len(group), Effort.THOROUGH)
        first += len(group)
    _commit(copier.staging, view.settings, copier.manifest)


def copy_into(view: View, target: Writing) -> None:
    """The live documents and no trace of others, with the least work. Call it in a reading."""
    copier = _Copier.into_empty(view, target)
    for index, info in enumerate(view.manifest.segments):
        if info.updates or policy.dead_share(info):
            copier.manifest.segments += copier.merged(index, index + 1, Effort.TRACELESS)
        else:
            copier.manifest.segments.append(copier.segment(info))
    _commit(copier.staging, view.settings, copier.manifest)


def import_segments(view: View, pending: PendingCommit) -> None:
    """Append copies of another store's segments. Call it in a reading of `view`."""
    copier = _Copier(view, pending.staging, pending.manifest)
    for index, info in enumerate(view.manifest.segments):
        totals, dead = view.segments[index].field_totals(range(info.documents)), view.deletes[index]
        copy = copier.segment(info)._replace(deleted=0, totals=totals)
        pending.append(copy, dead.bitmap if dead else None)


class _Copier:
    """Writes a view's segments into another file, under new ids of its manifest."""

    def __init__(self, view: View, staging: Staging, manifest: Manifest) -> None:
        self._view, self.staging, self.manifest = view, staging, manifest

    @staticmethod
    def into_empty(view: View, target: Writing) -> _Copier:
        manifest = Manifest()
        manifest.next_id = view.manifest.next_id  # so that `merged` can tell whose a pack is
        return _Copier(view, Staging(target), manifest.successor())

    def merged(self, first: int, end: int, effort: Effort) -> Iterator[SegmentInfo]:
        """One segment, or none if nothing is live."""
        view, new_id = self._view, self.manifest.new_id
        infos = view.manifest.segments[first:end]
        inputs = View(
            Manifest.of(infos), view.settings, view.segments[first:end], view.deletes[first:end]
        )
        merge, done = steps.begin(infos, new_id()), False
        while inputs.documents and not done:
            with self.staging.reading():
                merge, done, _ = steps.advance(merge, inputs, self.staging, new_id, effort=effort)
            self.staging.flush_if_large()
        if done:
            packs = [
                self._streams(pack) if pack.id < view.manifest.next_id else pack  # if passed on
                for pack in merge.output.packs
            ]
            yield merge.output._replace(packs=packs)

    def segment(self, info: SegmentInfo) -> SegmentInfo:
        copy, packs = self._streams(info), list(map(self._streams, info.packs))
        return copy._replace(packs=packs, updates=info.updates and self._streams(info.updates))

    def _streams(self, owner: Owner) -> Owner:
        source = StreamSet(self._view.segments[0].streams.file, owner.id, owner.streams)
        id = self.manifest.new_id()
        for name, size in owner.streams.items():
            for offset in range(0, size, _PIECE_BYTES):
                piece = source[name].read(offset, min(_PIECE_BYTES, size - offset))
                self.staging.append(keys.stream_prefix(id, name), offset, piece)
                self.staging.flush_if_large()
        return owner._replace(id=id)


def _commit(staging: Staging, settings: Settings, manifest: Manifest) -> None:
    staging.put_blob(keys.SETTINGS, settings.pack())
    staging.put_blob(keys.MANIFEST, manifest.pack())
    staging.commit()
