"""An immutable segment, and the set of its documents that have since been deleted.

Within a segment a document is known by its *ordinal*: 0, 1, 2 ... in the order of writing.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitsets import bitset_of
from cython.cimports.bm25store.index.codec.postings import BLOCK, WINDOW_WORDS, Cursor, Lists
from cython.cimports.bm25store.index.codec.stored_documents import Decompressor, Record, fetch
from cython.cimports.bm25store.index.codec.term_dictionary import TermDictionary
from cython.cimports.bm25store.storage.btree.tree import Tree
from cython.cimports.bm25store.storage.stream import Source, Stream, stream_over, view
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Loose32,
    Loose64,
    Numbers,
    Words,
    count_ones,
    uint32,
    uint64,
)

from bm25store.index import streams
from bm25store.storage import keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.manifest import SegmentInfo
    from bm25store.support.cache import Cache

_DECOMPRESSOR_BYTES = 200 << 10
_REMEMBERED_LISTS = 8192


@cython.final
@cython.cclass
class Segment:
    """`cache` holds what is decoded from it, under keys that include one of its streams.

    Its `id` would not do, since a file that is copied over ours may have the same.
    """

    def __init__(self, segment: Any, documents: uint32, opened: tuple, cache: Cache) -> None:
        self.id, self.documents, self.streams = segment, documents, opened
        self.cache, self._cached = cache, cache.entries
        self.dictionary = TermDictionary(
            _source(opened[streams.TERMS]),
            _source(opened[streams.TERM_STARTS]),
            _source(opened[streams.POSTINGS]),
            _source(opened[streams.POSITIONS]),
        )
        self.lengths, self.field_lengths = opened[streams.LENGTHS], opened[streams.FIELD_LENGTHS]
        self._blocks, self._starts = opened[streams.DOCUMENTS], opened[streams.DOCUMENT_STARTS]
        self._vectors = opened[streams.VECTORS]

    def record(self, ordinal: uint32, spill: Buffer) -> Record:
        decompressor = self._cached.get(self._blocks)
        if decompressor is None:
            dictionary: Stream = self.streams[streams.DICTIONARY]
            decompressor = Decompressor(dictionary.read(0, dictionary.chunks.size))
            size = 2 * dictionary.chunks.size + _DECOMPRESSOR_BYTES
            self.cache.put(self._blocks, decompressor, size)
        row: uint64 = self._vectors.chunks.size // self.documents
        record: Record = fetch(self._starts, self._blocks, ordinal, self.cache, spill)
        record._decompressor = decompressor
        record.row = self._vectors.read(ordinal * row, row) if row else b""
        return record

    def is_in(self, tree: Tree, info: SegmentInfo) -> bool:
        """Whether it is this segment of the tree. A file that was copied over ours may differ."""
        stream: Stream
        for stream, size in zip(self.streams, info.sizes, strict=True):
            if stream.chunks.size != size or not stream.is_in(tree):
                return False
        return True

    def field_totals(self, ordinals: Any) -> list[int]:
        """Each field's length, summed over these documents."""
        row: uint64 = self.field_lengths.chunks.size // self.documents
        spill: Buffer = Buffer()
        memory: Buffer = Buffer()
        totals: Words = cython.cast(Words, memory.zeroed(2 * row))
        ordinal: uint32
        field: uint32
        for ordinal in ordinals:
            lengths = cython.cast(
                Loose32, view(_source(self.field_lengths), ordinal * row, row, spill)
            )
            for field in range(row // 4):
                totals[field] += lengths[field].value
        return [totals[field] for field in range(row // 4)]


def open_segment(file: Any, info: SegmentInfo, cache: Cache) -> Segment:
    opened = [
        Stream(file, keys.stream_prefix(info.id, stream), size)
        for stream, size in enumerate(info.sizes)
    ]
    return Segment(info.id, info.documents, tuple(opened), cache)


def segment_in_memory(documents: int, contents: dict, cache: Cache) -> Segment:
    opened = []
    for stream in range(streams.COUNT):
        data: bytes = bytes(contents.get(stream, b""))
        buffer: Buffer = Buffer()
        buffer.append(cython.cast(cython.p_char, data), len(data))
        opened.append(stream_over(buffer))
    return Segment(None, documents, tuple(opened), cache)


@cython.final
@cython.cclass
class Deletes:
    """One version of a segment's deleted ordinals. Its bitmap must not change."""

    def __init__(self, bitmap: BitMap, documents: uint32) -> None:
        self.bitmap, self.bitset = bitmap, bitset_of(bitmap, documents)
        self._dead_postings = {}

    def among(self, posting_list: Lists, cursor: Cursor) -> uint32:
        """How many of a list's documents are deleted."""
        worth_remembering: cython.bint = posting_list.count > BLOCK
        if worth_remembering:
            remembered = self._dead_postings.get(posting_list.start)
            if remembered is not None:
                return remembered
        dead: uint32 = 0
        index: uint32
        cursor.open(posting_list)
        while cursor.block < cursor.blocks:
            cursor.load()
            words: Words = self.bitset.words
            if cursor.bits:
                words += cursor.window_start() // 64
                for index in range(WINDOW_WORDS):
                    dead += count_ones(
                        words[index] & cython.cast(Loose64, cursor.bits)[index].value
                    )
            else:
                documents: Numbers = cursor.documents()
                for index in range(cursor.count):
                    dead += (words[documents[index] >> 6] >> (documents[index] & 63)) & 1
            cursor.block += 1
        if worth_remembering:
            if len(self._dead_postings) >= _REMEMBERED_LISTS:
                self._dead_postings.clear()
            self._dead_postings[posting_list.start] = dead
        return dead


@cython.cfunc
@cython.inline
def _source(stream: Stream) -> Source:
    return cython.address(stream.chunks)
