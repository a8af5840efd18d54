"""The next state of the index, as the writer shapes it. Nobody else sees it until `commit`."""

from __future__ import annotations

from contextlib import contextmanager

from pyroaring import BitMap

from bm25store.index import stream_set, updates
from bm25store.index.commit import retirement
from bm25store.index.deletes import Deletes
from bm25store.index.manifest import Manifest, MergeInfo, SegmentInfo, UpdatesInfo, owners
from bm25store.index.merge import policy, steps
from bm25store.index.segment import Segment, open_segment
from bm25store.index.structures.interface import extend
from bm25store.index.term_union import superseded
from bm25store.index.view import View
from bm25store.index.view_cache import CACHE_BYTES, deletes_prefix, view_cache_of
from bm25store.schema import serialization
from bm25store.storage import keys
from bm25store.storage.write.staging import Staging
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from bm25store.schema.settings import Settings
    from bm25store.storage.write.writing import Writing


class PendingCommit:
    """The caller holds the writer lock, and calls no method from inside `reading`.

    Newly appended segments may repeat ids. `settle` deletes the older copies, for all of them
    in one pass.
    """

    def __init__(self, turn: Writing) -> None:
        self.staging = Staging(turn)
        with self.staging.reading() as reading:
            self._view_cache = view_cache_of(reading)
            self.base = self._view_cache.view(reading)
            self.staging.first_unpublished = self.base.manifest.next_id
            first_unused = keys.id_prefix(self.base.manifest.next_id)
            unpublished = reading.tree.keys(keys.STREAMS, first_unused)
        if unpublished:  # by a writer that crashed or rolled back
            turn.write({}, {key[: len(first_unused)] for key in unpublished})
        self.manifest: Manifest = self.base.manifest.successor()
        self.manifest.retired = retirement.remove_unread(self.base.manifest, self.staging)
        self._untouched = self.manifest.copy()
        self.settings: Settings = self.base.settings
        self._open: dict[int, Segment] = {
            segment.info.id: segment for segment in self.base.segments
        }
        self._deletes: dict[int, Deletes] = {
            info.id: dead
            for info, dead in zip(self.manifest.segments, self.base.deletes, strict=True)
            if dead is not None
        }
        self._deletes_changed: set[int] = set()
        self._settled = len(self.manifest.segments)
        self._own_cache = Cache(CACHE_BYTES // 4)

    @contextmanager
    def reading(self) -> Iterator[View]:
        with self.staging.reading():
            infos = self.manifest.segments
            yield self.view_of(infos, [self._deletes.get(info.id) for info in infos])

    def view_of(self, infos: list[SegmentInfo], deletes: Sequence[Deletes | None]) -> View:
        return View(
            Manifest.of(infos), self.settings, list(map(self._segment, infos)), list(deletes)
        )

    def _segment(self, info: SegmentInfo) -> Segment:
        known = self._open.get(info.id) or open_segment(
            self.staging.turn.file, info, self._own_cache
        )
        segment = self._open[info.id] = known.as_of(info)
        return segment

    def append(self, info: SegmentInfo, deleted: BitMap | None = None) -> None:
        """Take in a segment whose streams are staged, and whose totals count every document."""
        self.manifest.segments.append(info)
        if deleted:
            self.delete_ordinals(len(self.manifest.segments) - 1, deleted)

    def delete(self, view: View, numbers: BitMap) -> None:
        """`view` is the latest from `reading`, and the documents are live in it."""
        for index, ordinals in view.by_segment(numbers):
            self.delete_ordinals(index, ordinals)

    def delete_ordinals(self, index: int, ordinals: BitMap) -> None:
        info = self.manifest.segments[index]
        before = self._deletes[info.id].bitmap if info.deleted else BitMap()
        with self.staging.reading():
            lost = self._segment(info).field_totals(ordinals - before)
        dead = before | ordinals
        totals = [total - gone for total, gone in zip(info.totals, lost, strict=True)]
        self.manifest.segments[index] = info._replace(deleted=len(dead), totals=totals)
        self._deletes[info.id] = Deletes(dead, info.documents)
        self._deletes_changed.add(info.id)

    def update(self, view: View, numbers: BitMap, root: str, values: bytes) -> None:
        """Give some documents the packed `values`, in place of all their keys of that root."""
        for index, ordinals in view.by_segment(numbers):
            self._add_updates(index, [(root, values, ordinals)])

    def _add_updates(self, index: int, entries: list[updates.Entry]) -> None:
        """Streams never change, so all of the segment's are written again under a new id."""
        info = self.manifest.segments[index]
        with self.staging.reading():
            earlier = self._segment(info).updates()
        if earlier is not None and info.updates is not None:
            entries = earlier.entries + entries
            self._retire([info.updates.id])
        id = self.manifest.new_id()
        sizes = extend(self.staging, id, {}, {updates.UPDATES: updates.packed(entries)})
        self.manifest.segments[index] = info._replace(updates=UpdatesInfo(id, len(entries), sizes))

    def settle(self) -> None:
        """Apply replacements, and drop segments that have nothing left."""
        if self._settled < len(self.manifest.segments):
            with self.reading() as view:
                replaced = superseded(view, self._settled)
            if replaced:
                self.delete(view, replaced)
        busy = self._merging()
        emptied = [
            info
            for info in self.manifest.segments
            if info.deleted == info.documents and info.id not in busy
        ]
        if emptied:
            self.manifest.segments = [i for i in self.manifest.segments if i not in emptied]
            self._retire(owner.id for info in emptied for owner in owners(info))
        self._settled = len(self.manifest.segments)

    def clear(self) -> None:
        self._retire(self.manifest.in_use())
        self.manifest.segments, self.manifest.merges, self._settled = [], [], 0

    def _retire(self, ids: Iterable[int]) -> None:
        for id in ids:
            if id < self.staging.first_unpublished:
                self.manifest.retired.append(id)
            else:
                self.staging.remove(keys.id_prefix(id))
            self._open.pop(id, None)
            self._deletes.pop(id, None)
            self._deletes_changed.discard(id)

    def _merging(self) -> set[int]:
        return {segment for merge in self.manifest.merges for segment in merge.inputs}

    def merge(self, budget: int) -> None:
        """Settle, then spend about `budget` units of work on merges, the newest first."""
        self.settle()
        merges = self.manifest.merges
        while budget > 0:
            if chosen := policy.next_merge(self.manifest.segments, self._merging()):
                merges.append(self._begin_merge(chosen))
            if not merges:
                return
            under_way = len(merges)
            while budget > 0 and len(merges) == under_way:
                budget -= self._advance_merge(budget)

    def _begin_merge(self, inputs: list[SegmentInfo]) -> MergeInfo:
        merge = steps.begin(inputs, self.manifest.new_id())
        frozen = [
            self._deletes[info.id].bitmap.serialize() if info.deleted else None for info in inputs
        ]
        self.staging.put_private_blob(_frozen_deletes(merge), serialization.packer()(frozen))
        return merge

    def _advance_merge(self, budget: int) -> int:
        merge = self.manifest.merges.pop()
        first = [info.id for info in self.manifest.segments].index(merge.inputs[0])
        infos = self.manifest.segments[first : first + len(merge.inputs)]
        with self.staging.reading() as reading:
            frozen = serialization.unpack(reading.blob(_frozen_deletes(merge)))
            deletes = [
                bitmap and Deletes(BitMap.deserialize(bitmap), info.documents)
                for info, bitmap in zip(infos, frozen, strict=True)
            ]
            inputs = self.view_of(list(map(_first_updates, infos, merge.updates)), deletes)
            merge, done, spent = steps.advance(
                merge, inputs, self.staging, self.manifest.new_id, budget
            )
        if done:
            self._publish_merge(merge, first, inputs)
        else:
            self.manifest.merges.append(merge)
        self.staging.flush_if_large()
        return spent

    def _publish_merge(self, merge: MergeInfo, first: int, inputs: View) -> None:
        """The output takes its inputs' place, with what has happened to them since it was begun."""
        infos = self.manifest.segments[first : first + len(merge.inputs)]
        deleted, entries = BitMap(), []
        for info, base, dead, folded in zip(
            infos, inputs.bases, inputs.deletes, merge.updates, strict=True
        ):
            if info.deleted > (len(dead.bitmap) if dead else 0):
                deleted |= _renumbered(self._deletes[info.id].bitmap, base, inputs)
            if info.updates is not None and info.updates.entries > folded:
                with self.staging.reading():
                    changes = self._segment(info).updates()
                for root, values, ordinals in changes.entries[folded:] if changes else ():
                    entries.append((root, values, _renumbered(ordinals, base, inputs)))
        self.staging.remove(_frozen_deletes(merge))
        passed_on = {pack.id for pack in merge.output.packs}
        self._retire(o.id for info in infos for o in owners(info) if o.id not in passed_on)
        self.manifest.segments[first : first + len(infos)] = [merge.output]
        self._settled = len(self.manifest.segments)
        if entries:
            self._add_updates(first, entries)
        if deleted:
            self.delete_ordinals(first, deleted)
        self.settle()

    def commit(self) -> None:
        """Make it durable and visible. Comes after `settle` or `merge`."""
        manifest = self.manifest
        if self.settings is not self.base.settings:
            manifest.settings_version += 1
            self.staging.put_blob(keys.SETTINGS, self.settings.pack())
        elif vars(manifest) == vars(self._untouched):
            return
        for segment in self._deletes_changed:
            bitmap = self._deletes[segment].bitmap.copy()
            bitmap.run_optimize()
            self.staging.put_blob(deletes_prefix(segment), bitmap.serialize())
        self.staging.put_blob(keys.MANIFEST, manifest.pack())
        tree = self.staging.commit()
        if self.settings is self.base.settings:
            deletes = [self._deletes.get(info.id) for info in manifest.segments]
            self._view_cache.advance(self.staging.turn.file, tree, self.base, manifest, deletes)


def _frozen_deletes(merge: MergeInfo) -> bytes:
    return keys.stream_prefix(merge.output.id, stream_set.MERGE_DELETES)


def _first_updates(info: SegmentInfo, entries: int) -> SegmentInfo:
    kept = info.updates._replace(entries=entries) if info.updates and entries else None
    return info._replace(updates=kept)


def _renumbered(ordinals: BitMap, base: int, inputs: View) -> BitMap:
    """From one input's to the output's."""
    kept = inputs.live()
    return BitMap([kept.rank(number) - 1 for number in ordinals.shift(base) & kept])
