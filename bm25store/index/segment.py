"""An immutable segment: the index of a run of documents, and where those are stored.

Within a segment a document is known by its *ordinal*: 0, 1, 2 ... in the order of writing.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import narrow_at
from cython.cimports.bm25store.index.codec.stored_documents import Record, prefetch_record
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor, TermDictionary
from cython.cimports.bm25store.index.pack import Pack
from cython.cimports.bm25store.storage.stream import Source, Stream, view
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose32,
    Numbers,
    Words,
    uint32,
    uint64,
)

from bm25store.index.stream_set import StreamSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from bm25store.index.manifest import SegmentInfo
    from bm25store.index.updates import Updates
    from bm25store.storage.btree.tree import Tree
    from bm25store.support.cache import Cache

# The streams that a search reads. Others are named by the structure that has them.
TERMS = "terms"
TERM_STARTS = "term starts"
POSTINGS = "postings"
POSITIONS = "positions"
LENGTHS = "lengths"  # an f32 for each document: its fields' lengths, weighted and summed
FIELD_LENGTHS = "field lengths"  # a u16, or else a u32, for each field of each document
SLOTS = "slots"  # a u32 for each document: its slot in its pack. Absent if none is skipped


@cython.final
@cython.cclass
class Segment:
    """`cache` holds what is decoded from it, under keys that include one of its streams.

    Its id would not do, since a file that is copied over ours may have the same.
    """

    def __init__(self, info: SegmentInfo, streams: StreamSet, cache: Cache) -> None:
        self.info, self.documents, self.streams, self.cache = info, info.documents, streams, cache
        self.dictionary = TermDictionary(
            _source(streams[TERMS]),
            _source(streams[TERM_STARTS]),
            _source(streams[POSTINGS]),
            _source(streams[POSITIONS]),
        )
        self.lengths, self.field_lengths = streams[LENGTHS], streams[FIELD_LENGTHS]
        self.slots, self._packs, self._firsts = streams[SLOTS], [None] * len(info.packs), Buffer()
        self.has_updates = info.updates is not None
        first: uint32 = 0
        for pack in info.packs:
            self._firsts.append32(first)
            first += pack.held

    def as_of(self, info: SegmentInfo) -> Segment:
        """Itself, with the updates of another entry for it. What it has read is shared."""
        if info.updates == self.info.updates:
            return self
        other: Segment = Segment(info, self.streams, self.cache)
        other._packs = self._packs
        return other

    def is_in(self, tree: Tree, info: SegmentInfo) -> bool:
        """Whether it is this segment of the tree. A file that was copied over ours may differ."""
        read = [self, *self._packs, self._updates if info.updates == self.info.updates else None]
        return (info.streams, info.packs) == (self.info.streams, self.info.packs) and all(
            owner.streams.are_in(tree) for owner in read if owner is not None
        )

    def terms(self) -> TermCursor:
        cursor: TermCursor = TermCursor.__new__(TermCursor)
        cursor.open(cython.address(self.dictionary))
        return cursor

    def updates(self) -> Updates | None:
        info = self.info.updates
        if info is not None and self._updates is None:
            from bm25store.index.updates import Updates

            self._updates = Updates(
                StreamSet(self.streams.file, info.id, info.streams), info.entries
            )
        return self._updates

    def pack(self, index: uint32) -> Pack:
        if self._packs[index] is None:
            info = self.info.packs[index]
            streams = StreamSet(self.streams.file, info.id, info.streams)
            self._packs[index] = Pack(streams, info.slots, self.cache)
        return self._packs[index]

    def locate(self, ordinal: uint32, slot: Numbers, spill: Buffer) -> Pack:
        firsts: Numbers = cython.cast(Numbers, self._firsts.data)
        index: uint32 = 0
        count: uint32 = self._firsts.size // 4
        while count > 1:
            index += count // 2 * (firsts[index + count // 2] <= ordinal)
            count -= count // 2
        slot[0] = ordinal - firsts[index]
        if self.slots.chunks.size:
            slot[0] = cython.cast(Loose32, view(_source(self.slots), 4 * ordinal, 4, spill)).value
        pack = self._packs[index]
        return self.pack(index) if pack is None else cython.cast(Pack, pack)

    def record(self, ordinal: uint32, spill: Buffer) -> Record:
        slot: uint32 = 0
        pack: Pack = self.locate(ordinal, cython.address(slot), spill)
        record: Record = pack.record(slot, spill)
        if not self.has_updates:
            return record
        return record.updated(self.updates().of_document(ordinal))

    def prefetch_record(self, ordinal: uint32, deep: cython.bint, spill: Buffer) -> cython.int:
        slot: uint32 = 0
        pack: Pack = self.locate(ordinal, cython.address(slot), spill)
        return prefetch_record(pack.starts, pack.blocks, slot, deep, spill)

    def field_totals(self, ordinals: Iterable[int]) -> list[int]:
        """Each field's length, summed over these documents."""
        fields: uint32 = len(self.info.totals)
        row: uint64 = self.field_lengths.chunks.size // self.documents
        spill: Buffer = Buffer()
        memory: Buffer = Buffer()
        totals: Words = cython.cast(Words, memory.zeroed(8 * fields))
        ordinal: uint32
        field: uint32
        for ordinal in ordinals:
            lengths: Bytes = view(_source(self.field_lengths), ordinal * row, row, spill)
            for field in range(fields):
                totals[field] += narrow_at(lengths, field, row // fields)
        return [totals[field] for field in range(fields)]


def open_segment(file: Any, info: SegmentInfo, cache: Cache) -> Segment:
    return Segment(info, StreamSet(file, info.id, info.streams), cache)


@cython.cfunc
@cython.inline
def _source(stream: Stream) -> Source:
    return cython.address(stream.chunks)
