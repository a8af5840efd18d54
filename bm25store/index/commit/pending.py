"""The next state of the index, as the writer shapes it. Nobody else sees it until `commit`."""

from __future__ import annotations

from contextlib import contextmanager

from pyroaring import BitMap

from bm25store.index import streams
from bm25store.index.commit import retirement
from bm25store.index.manifest import Manifest, MergeInfo, SegmentInfo
from bm25store.index.merge import policy, steps
from bm25store.index.segment import Deletes, Segment, open_segment
from bm25store.index.term_union import superseded
from bm25store.index.view import View
from bm25store.index.view_cache import CACHE_BYTES, view_cache_of
from bm25store.schema import serialization
from bm25store.storage import keys
from bm25store.storage.write.staging import Staging
from bm25store.support.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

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
            first_unused = keys.segment_prefix(self.base.manifest.next_segment)
            unpublished = reading.tree.keys(keys.SEGMENTS, first_unused)
        if unpublished:  # by a writer that crashed or rolled back
            turn.write({}, {key[: len(first_unused)] for key in unpublished})
        self.manifest: Manifest = self.base.manifest.successor()
        self.manifest.retired = retirement.remove_unread(self.base.manifest, self.staging)
        self._untouched = self.manifest.copy()
        self.settings: Settings = self.base.settings
        self._open: dict[int, Segment] = {segment.id: segment for segment in self.base.segments}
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
        if info.id not in self._open:
            self._open[info.id] = open_segment(self.staging.turn.file, info, self._own_cache)
        return self._open[info.id]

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

    def settle(self) -> None:
        """Apply replacements, and drop segments that have nothing left."""
        if self._settled < len(self.manifest.segments):
            with self.reading() as view:
                replaced = superseded(view, self._settled)
            if replaced:
                self.delete(view, replaced)
        busy = self._merging()
        self._retire(
            [
                info.id
                for info in self.manifest.segments
                if info.deleted == info.documents and info.id not in busy
            ]
        )

    def clear(self) -> None:
        unfinished = [merge.output.id for merge in self.manifest.merges]
        self.manifest.merges = []
        self._retire(unfinished + [info.id for info in self.manifest.segments])

    def _retire(self, ids: list[int]) -> None:
        if ids:
            self.manifest.segments = [info for info in self.manifest.segments if info.id not in ids]
        for segment in ids:
            if segment < self.base.manifest.next_segment:
                self.manifest.retired.append(segment)
            else:  # no reader has ever seen it
                self.staging.remove_unread(segment)
            self._open.pop(segment, None)
            self._deletes.pop(segment, None)
            self._deletes_changed.discard(segment)
        self._settled = len(self.manifest.segments)

    def _merging(self) -> set[int]:
        return {segment for merge in self.manifest.merges for segment in merge.inputs}

    def merge(self, budget: int) -> None:
        """Settle, then spend about `budget` units of work on merges, the newest first."""
        self.settle()
        merges = self.manifest.merges
        while budget > 0:
            chosen = policy.next_merge(self.manifest.segments, self._merging())
            # A rewrite of one segment waits its turn, since each takes space until it is done.
            if chosen and (len(chosen) > 1 or not merges):
                merges.append(self._begin_merge(chosen))
            if not merges:
                return
            budget -= self._advance_merge(budget)

    def _begin_merge(self, inputs: list[SegmentInfo]) -> MergeInfo:
        merge = steps.begin(inputs, self.manifest.new_segment())
        frozen = [
            self._deletes[info.id].bitmap.serialize() if info.deleted else None for info in inputs
        ]
        self.staging.put_private_blob(_frozen_deletes(merge), serialization.packer()(frozen))
        return merge

    def _advance_merge(self, budget: int) -> int:
        merge = self.manifest.merges.pop()
        first = [info.id for info in self.manifest.segments].index(merge.inputs[0])
        infos = self.manifest.segments[first : first + len(merge.inputs)]
        spent, done = 0, False
        with self.staging.reading() as reading:
            deletes = [
                frozen and Deletes(BitMap.deserialize(frozen), info.documents)
                for info, frozen in zip(
                    infos, serialization.unpack(reading.blob(_frozen_deletes(merge))), strict=True
                )
            ]
            inputs = self.view_of(infos, deletes)
            while not done and spent < min(budget, steps.LARGEST_SLICE):
                merge, done, work = steps.advance(merge, inputs, self.staging, budget - spent)
                spent += work
        if done:
            self._publish_merge(merge, first, inputs)
        else:
            self.manifest.merges.append(merge)
        self.staging.flush_if_large()
        return spent

    def _publish_merge(self, merge: MergeInfo, first: int, inputs: View) -> None:
        kept = inputs.live()
        since = BitMap()
        for segment, base in zip(merge.inputs, inputs.bases, strict=True):
            if segment in self._deletes:
                since |= self._deletes[segment].bitmap.shift(base) & kept
        self.staging.remove(_frozen_deletes(merge))
        self._retire(merge.inputs)
        self.manifest.segments.insert(first, merge.output)
        self._settled += 1
        if since:
            self.delete_ordinals(first, BitMap([kept.rank(number) - 1 for number in since]))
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
            self.staging.put_blob(keys.stream_prefix(segment, streams.DELETES), bitmap.serialize())
        self.staging.put_blob(keys.MANIFEST, manifest.pack())
        tree = self.staging.commit()
        if self.settings is self.base.settings:
            deletes = [self._deletes.get(info.id) for info in manifest.segments]
            self._view_cache.advance(self.staging.turn.file, tree, self.base, manifest, deletes)


def _frozen_deletes(merge: MergeInfo) -> bytes:
    return keys.stream_prefix(merge.output.id, streams.MERGE_DELETES)
