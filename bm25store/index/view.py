"""One state of the index: its segments, their deletes, and the live statistics.

Across a view a document is known by its *number*: its segment's base plus its ordinal.
Numbers follow the order of writing. Bases are multiples of 64, so bitsets split at whole words.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitsets import keep
from cython.cimports.bm25store.index.codec.postings import Cursor, Lists, PostingList
from cython.cimports.bm25store.index.codec.stored_documents import Record
from cython.cimports.bm25store.index.codec.term_dictionary import LONGEST_KEY, TermCursor
from cython.cimports.bm25store.index.deletes import Deletes
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.index.view import Part, Parts
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Numbers, uint32, uint64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.manifest import Manifest
    from bm25store.schema.settings import Settings

_REMEMBERED_BYTES = cython.declare(cython.size_t, 4 << 20)


@cython.final
@cython.no_gc
@cython.freelist(64)
@cython.cclass
class Postings:
    """One key's lists across a view. `documents` counts the live ones."""

    def is_empty(self) -> bool:
        return not any(
            self.lists[part].count
            for part in range(self._memory.size // cython.sizeof(PostingList))
        )


@cython.final
@cython.cclass
class View:
    """Use it inside a `Reading` in which its segments exist. Threads may share it."""

    if TYPE_CHECKING:
        settings: Settings

    def __init__(self, manifest: Manifest, settings: Any, segments: list, deletes: list) -> None:
        self.manifest, self.settings = manifest, settings
        self.segments, self.deletes, self.bases = segments, deletes, []
        self.count, self._memory, self._remembered = len(segments), Buffer(), {}
        self.parts = cython.cast(Parts, self._memory.zeroed(self.count * cython.sizeof(Part)))
        index: uint32
        for index in range(self.count):
            segment: Segment = segments[index]
            dead: Deletes = deletes[index]
            self.parts[index] = Part(
                cython.address(segment.dictionary),
                cython.address(segment.lengths.chunks),
                cython.address(segment.field_lengths.chunks),
                cython.NULL,
                self.size,
                segment.documents,
            )
            if dead is not None:
                self.parts[index].dead = dead.bitset.words
            self.has_updates |= segment.has_updates
            self.bases.append(self.size)
            self.size += (segment.documents + 63) // 64 * 64
            self.documents += segment.documents - (len(dead.bitmap) if dead is not None else 0)
        self.totals = [
            sum(totals) for totals in zip(*[info.totals for info in manifest.segments], strict=True)
        ]

    def average_length(self, weights: Any) -> float:
        total: cython.double = 0
        for field_total, weight in zip(self.totals, weights, strict=False):
            total += field_total * weight
        return total / self.documents if self.documents else 0.0

    def live(self) -> BitMap:
        """The numbers of all live documents, as a bitmap that must not be changed."""
        if self._live is None:
            from pyroaring import BitMap

            live = BitMap()
            for segment, dead, base in zip(self.segments, self.deletes, self.bases, strict=True):
                live.add_range(base, base + segment.documents)
                if dead is not None:
                    live -= dead.bitmap.shift(base)
            self._live = live
        return self._live

    def by_segment(self, numbers: Any) -> list[tuple[int, BitMap]]:
        """Split a bitmap of numbers: each segment's index with its ordinals, if it has any."""
        found = []
        rest = numbers.copy()
        while rest:
            index: uint32 = self.part_of(rest.max())
            base = self.bases[index]
            found.append((index, rest.shift(-base)))
            rest.remove_range(base, self.size)
        return found[::-1]

    def postings(self, key: bytes) -> Postings:
        """`look_up` for a query's words, most of which the next query will have too."""
        postings: Postings = self._remembered.get(key)
        if postings is None:
            postings = self.look_up(key)
            self._remember(key, postings)
        return postings

    def look_up(self, key: bytes) -> Postings:
        terms: TermCursor = TermCursor.__new__(TermCursor)
        cursor: Cursor = None
        postings: Postings = self.new_postings()
        index: uint32
        for index in range(self.count if len(key) <= LONGEST_KEY else 0):
            terms.open(self.parts[index].dictionary)
            if terms.find(cython.cast(Bytes, cython.cast(cython.p_char, key)), len(key)):
                postings.lists[index] = terms.list
                postings.documents += terms.list.count
                if self.parts[index].dead:
                    if cursor is None:
                        cursor = Cursor.__new__(Cursor)
                    dead: Deletes = self.deletes[index]
                    postings.documents -= dead.among(postings.lists + index, cursor, False)
        return postings

    def occurrences(self, postings: Postings) -> int:
        """How often a word that was looked up occurs in the live documents, in all fields."""
        cursor: Cursor = Cursor.__new__(Cursor)
        total: uint64 = 0
        index: uint32
        for index in range(self.count):
            total += postings.lists[index].occurrences
            if self.parts[index].dead:
                dead: Deletes = self.deletes[index]
                total -= dead.among(postings.lists + index, cursor, True)
        return total

    def keys_starting(self, prefix: bytes) -> list[bytes]:
        """For a prefix that few keys have."""
        found = self._remembered.get((prefix,))
        if found is None:
            keys: set = set()
            terms: TermCursor = TermCursor.__new__(TermCursor)
            index: uint32
            for index in range(self.count):
                terms.open(self.parts[index].dictionary)
                terms.seek(cython.cast(Bytes, cython.cast(cython.p_char, prefix)), len(prefix))
                while terms.valid and terms.current().startswith(prefix):
                    keys.add(terms.current())
                    terms.advance()
            found = sorted(keys)
            self._remember((prefix,), found)
        return found

    def _remember(self, name: Any, found: Any) -> cython.int:
        entry: cython.size_t = self.count * cython.sizeof(PostingList) + 400
        if len(self._remembered) * entry > _REMEMBERED_BYTES:
            self._remembered.clear()
        self._remembered[name] = found
        return 0

    def number_of(self, key: bytes) -> int | None:
        """The live document under an id's key, in a view that has no id twice."""
        terms: TermCursor = TermCursor.__new__(TermCursor)
        index: uint32
        for index in range(self.count if len(key) <= LONGEST_KEY else 0):
            terms.open(self.parts[index].dictionary)
            if terms.find(cython.cast(Bytes, cython.cast(cython.p_char, key)), len(key)):
                numbers: Buffer = Buffer.__new__(Buffer)
                add_live(
                    self.parts + index,
                    cython.address(terms.list),
                    Cursor.__new__(Cursor),
                    numbers,
                    1,
                )
                if numbers.size:
                    return cython.cast(Numbers, numbers.data)[0]
        return None

    def holders(self, postings: Postings, most: cython.size_t = 1 << 30) -> list[int]:
        """The first live documents of some postings."""
        cursor: Cursor = Cursor.__new__(Cursor)
        numbers: Buffer = Buffer.__new__(Buffer)
        index: uint32
        for index in range(self.count):
            add_live(self.parts + index, postings.lists + index, cursor, numbers, most)
        first: Numbers = cython.cast(Numbers, numbers.data)
        return [first[index] for index in range(min(numbers.size // 4, most))]

    def record(self, number: uint32) -> Record:
        return self.record_with(number, Buffer.__new__(Buffer))

    def records(self, numbers: Any, size: cython.Py_ssize_t) -> list[Record]:
        """The next records from an iterator of numbers, until they take about `size` bytes."""
        spill: Buffer = Buffer.__new__(Buffer)
        records: list = []
        for number in numbers:
            record: Record = self.record_with(number, spill)
            records.append(record)
            size -= len(record._block) + len(record.row)
            if size <= 0:
                break
        return records

    def prefetch_records(self, ranking: list, spill: Buffer) -> cython.int:
        """Hits lie all over the file; asking for them together overlaps the waits for memory."""
        deep: cython.int
        pair: tuple
        for deep in range(2):
            for pair in ranking:
                number: uint32 = pair[0]
                index: uint32 = self.part_of(number)
                segment: Segment = self.segments[index]
                segment.prefetch_record(number - self.parts[index].base, deep, spill)
        return 0

    def record_with(self, number: uint32, spill: Buffer) -> Record:
        index: uint32 = self.part_of(number)
        return cython.cast(Segment, self.segments[index]).record(
            number - self.parts[index].base, spill
        )

    def new_postings(self) -> Postings:
        postings: Postings = Postings.__new__(Postings)
        postings._memory = Buffer.__new__(Buffer)
        size: cython.size_t = self.count * cython.sizeof(PostingList)
        postings.lists = cython.cast(Lists, postings._memory.zeroed(size))
        return postings

    def part_of(self, number: uint32) -> uint32:
        low: uint32 = 0
        high: uint32 = self.count
        while high - low > 1:
            middle: uint32 = (low + high) >> 1
            if self.parts[middle].base > number:
                high = middle
            else:
                low = middle
        return low


def is_live(part: Parts, ordinal: uint32) -> cython.bint:
    return ordinal < part.documents and not (
        part.dead and (part.dead[ordinal >> 6] >> (ordinal & 63)) & 1
    )


def add_live(
    part: Parts, posting_list: Lists, cursor: Cursor, numbers: Buffer, enough: cython.size_t
) -> cython.int:
    """Append the numbers of a list's live documents, until there are at least `enough` in all."""
    cursor.open(posting_list)
    index: uint32
    while cursor.block < cursor.blocks and numbers.size < 4 * enough:
        documents: Numbers = cursor.documents()
        live: uint32 = (
            keep(documents, cursor.count, part.dead, False) if part.dead else cursor.count
        )
        for index in range(live):
            numbers.append32(part.base + documents[index])
        cursor.block += 1
    return 0
