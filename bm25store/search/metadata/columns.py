"""Metadata by document, for facets, sorting and wide ranges.

The file holds only each value's documents. A key's column is turned out of those on first use
and cached, so thousands of keys cost nothing until they are asked for.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import set_bits
from cython.cimports.bm25store.index.codec.bitsets import Bitset, bitset_of, word_of
from cython.cimports.bm25store.index.codec.postings import Cursor
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.matching.match_sets import remove_dead
from cython.cimports.bm25store.search.ranking.top_heap import TopHeap
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Numbers,
    Words,
    count_ones,
    trailing_zeros,
    uint8,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcmp, memset

from bm25store.index.codec.stored_documents import Neighbours
from bm25store.schema.value_keys import NONE, NUMBER, OTHER, values_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

# A range of more values than this is answered from the column instead of their lists.
_FEW_VALUES = cython.declare(uint32, 24)
_INTEGERS = cython.declare(uint8, 1)
_FLOATS = cython.declare(uint8, 2)
_NOBODY = cython.declare(uint32, 0xFFFFFFFF)


@cython.final
@cython.cclass
class _Column:
    """One key in one segment. Values are ranked from 1 in order; 0 stands for none.

    `lowest` is each document's lowest rank. Its other ranks, and any None, which does not
    sort, are (ordinal, rank) pairs in `others`.
    """

    first: uint32  # the dictionary's number for rank 1
    values: uint32
    lowest: Buffer
    highest: Buffer
    others: Buffer
    uniform: Buffer  # a byte for each 64 documents: whether they share their lowest rank
    number_types: Buffer  # a byte for each document: `_INTEGERS` and `_FLOATS`, once it is read

    def __init__(self, segment: Segment, prefix: bytes) -> None:
        self.lowest, self.others = Buffer(), Buffer()
        lowest: Numbers = cython.cast(Numbers, self.lowest.zeroed(4 * (segment.documents + 63)))
        terms: TermCursor = _terms_of(segment)
        self.values = _between(terms, prefix, prefix + OTHER)
        self.first = terms.number
        cursor: Cursor = Cursor()
        rank: uint32
        ordinal: uint32
        nones: uint32 = self.values and terms.current() == prefix + NONE
        for rank in range(1, self.values + 1):
            cursor.open(cython.address(terms.list))
            while cursor.block < cursor.blocks:
                documents: Numbers = cursor.documents()
                for ordinal in documents[: cursor.count]:
                    if lowest[ordinal] or rank <= nones:
                        self.others.append32(ordinal)
                        self.others.append32(rank)
                    else:
                        lowest[ordinal] = rank
                cursor.block += 1
            terms.advance()

        self.uniform, self.number_types = Buffer(), Buffer()
        self.number_types.zeroed(segment.documents)
        for ordinal in range(0, segment.documents, 64):
            self.uniform.extend(1)[0] = not memcmp(lowest + ordinal, lowest + ordinal + 1, 4 * 63)
        self.highest = self.lowest
        if self.others.size:
            self.highest = Buffer()
            self.highest.append(self.lowest.data, self.lowest.size)
        pairs: Numbers = cython.cast(Numbers, self.others.data)
        index: cython.size_t
        for index in range(self.others.size // 8):
            if pairs[2 * index + 1] > nones:
                cython.cast(Numbers, self.highest.data)[pairs[2 * index]] = pairs[2 * index + 1]

    @cython.cfunc
    @cython.exceptval(check=False)
    def mark(
        self, first_rank: uint32, count: uint32, words: Words, documents: uint32
    ) -> cython.void:
        """Set the bit of each document that has one of `count` ranks in a row."""
        inside = cython.declare(uint8[64])
        word: uint32
        bit: cython.size_t
        for word in range((documents + 63) // 64):
            ranks: Numbers = cython.cast(Numbers, self.lowest.data) + 64 * word
            for bit in range(64):
                inside[bit] = ranks[bit] - first_rank < count
            words[word] |= word_of(inside)
        pairs: Numbers = cython.cast(Numbers, self.others.data)
        for bit in range(self.others.size // 8):
            chosen: uint64 = pairs[2 * bit + 1] - first_rank < count
            words[pairs[2 * bit] >> 6] |= chosen << (pairs[2 * bit] & 63)

    @cython.cfunc
    @cython.exceptval(check=False)
    def count(self, words: Words, counts: Numbers) -> cython.void:
        """Add one to the count of each rank that each of these documents has."""
        index: cython.size_t
        for index in range(self.uniform.size):
            word: uint64 = words[index]
            ranks: Numbers = cython.cast(Numbers, self.lowest.data) + 64 * index
            if word and self.uniform.data[index]:  # neighbours often come from one source
                counts[ranks[0]] += count_ones(word)
                continue
            while word:
                counts[ranks[trailing_zeros(word)]] += 1
                word &= word - 1
        pairs: Numbers = cython.cast(Numbers, self.others.data)
        for index in range(self.others.size // 8):
            ordinal: uint32 = pairs[2 * index]
            counts[pairs[2 * index + 1]] += (words[ordinal >> 6] >> (ordinal & 63)) & 1

    @cython.cfunc
    def first_holders(self, words: Words, counts: Numbers, out: Buffer) -> Numbers:
        """By rank, the first of these documents that has it. `counts` is what `count` gave."""
        firsts: Numbers = cython.cast(Numbers, out.reserve(4 * (self.values + 1)))
        memset(firsts, 0xFF, 4 * (self.values + 1))
        unmet: uint32 = 0
        index: cython.size_t
        for index in range(self.values + 1):
            unmet += counts[index] != 0
        ranks: Numbers = cython.cast(Numbers, self.lowest.data)
        ordinal: uint32
        for index in range(self.uniform.size):
            word: uint64 = words[index] if unmet else 0
            while word:
                ordinal = 64 * index + trailing_zeros(word)
                if firsts[ranks[ordinal]] == _NOBODY:
                    firsts[ranks[ordinal]] = ordinal
                    unmet -= 1
                word = 0 if self.uniform.data[index] else word & (word - 1)
        pairs: Numbers = cython.cast(Numbers, self.others.data)
        for index in range(self.others.size // 8):
            ordinal = pairs[2 * index]
            if (words[ordinal >> 6] >> (ordinal & 63)) & 1:
                firsts[pairs[2 * index + 1]] = min(firsts[pairs[2 * index + 1]], ordinal)
        return firsts


def in_ranges(view: View, prefix: bytes, ranges: list) -> BitMap:
    """The live documents with a value in any [low, high), which continue a key's `prefix`."""
    bitset: Bitset = Bitset(view.size)
    cursor: Cursor = Cursor()
    part: uint32
    _: uint32
    for part in range(view.count):
        terms: TermCursor = _terms_of(view.segments[part])
        base: uint32 = view.parts[part].base
        for low, high in ranges:
            count: uint32 = _between(terms, prefix + low, prefix + high)
            if count > _FEW_VALUES and high <= OTHER:
                column: _Column = _column(view.segments[part], prefix)
                rank: uint32 = terms.number - column.first + 1
                column.mark(rank, count, bitset.words + base // 64, view.parts[part].documents)
                continue
            for _ in range(count):
                cursor.open(cython.address(terms.list))
                bitset.add_list(cursor, base, cython.NULL)
                terms.advance()
    remove_dead(view, bitset)
    return bitset.bitmap()


def is_single_valued(view: View, prefix: bytes) -> bool:
    for segment in view.segments:
        column: _Column = _column(segment, prefix)
        if column.others.size:
            return False
    return True


def value_counts(
    view: View, prefix: bytes, documents: BitMap
) -> tuple[dict[bytes, int], dict[bytes, int]]:
    """By each value's encoding: how many of the documents have it and, for a number, the first."""
    bitset: Bitset = bitset_of(documents, view.size)
    totals: dict = {}
    holders: dict = {}
    memory: Buffer = Buffer()
    holder_memory: Buffer = Buffer()
    number_kind: uint8 = NUMBER[0]
    part: uint32
    index: uint32
    for part in range(view.count):
        column: _Column = _column(view.segments[part], prefix)
        words: Words = bitset.words + view.parts[part].base // 64
        counts: Numbers = cython.cast(Numbers, memory.zeroed(4 * (column.values + 1)))
        column.count(words, counts)
        firsts: Numbers = cython.NULL
        terms: TermCursor = _terms_of(view.segments[part])
        for index in range(1, column.values + 1):
            if counts[index]:
                value: bytes = _value(terms, column, index, len(prefix))
                totals[value] = totals.get(value, 0) + counts[index]
                if value[0] == number_kind:
                    if not firsts:
                        firsts = column.first_holders(words, counts, holder_memory)
                    holders.setdefault(value, view.parts[part].base + firsts[index])
    return totals, holders


def float_holders(view: View, prefix: bytes, key: Any, numbers: list) -> dict[int, bool]:
    """For each of these documents that has a float under the key, whether it has no integer there.

    The index cannot tell 1 from 1.0, so each document is read, once.
    """
    only_floats: dict = {}
    columns: list = [_column(segment, prefix) for segment in view.segments]
    neighbours = Neighbours()
    number: uint32
    for number in sorted(numbers):
        part: uint32 = view.part_of(number)
        column: _Column = columns[part]
        ordinal: uint32 = number - view.parts[part].base
        found: uint8 = column.number_types.data[ordinal]
        if not found:
            for value in values_at(neighbours.document(view.record(number)), key):
                found |= _INTEGERS if type(value) is int else _FLOATS if type(value) is float else 0
            column.number_types.data[ordinal] = found
        if found & _FLOATS:
            only_floats[number] = not found & _INTEGERS
    return only_floats


def first_by_value(
    view: View, prefix: bytes, documents: BitMap, k: uint32, descending: cython.bint
) -> list[int]:
    """The first k documents by their lowest value, or highest. Those with none come last."""
    bitset: Bitset = bitset_of(documents, view.size)
    valued: list = []
    missing: list = []
    ordinals: Buffer = Buffer()
    part: uint32
    ordinal: uint32
    for part in range(view.count):
        if not _list(
            bitset.words + view.parts[part].base // 64, view.parts[part].documents, ordinals
        ):
            continue
        column: _Column = _column(view.segments[part], prefix)
        ranks: Numbers = cython.cast(
            Numbers, (column.highest if descending else column.lowest).data
        )
        best: TopHeap = TopHeap(min(k, ordinals.size // 4))
        sign: cython.double = 1 if descending else -1
        for ordinal in cython.cast(Numbers, ordinals.data)[: ordinals.size // 4]:
            score: cython.double = (
                column.values + 1 + sign * ranks[ordinal] if ranks[ordinal] else 0
            )
            if score > best.threshold:
                best.offer(score, ordinal)
        terms: TermCursor = _terms_of(view.segments[part])
        for ordinal, _ in best.ranking():
            number: uint32 = view.parts[part].base + ordinal
            if ranks[ordinal]:
                valued.append((_value(terms, column, ranks[ordinal], len(prefix)), -sign * number))
            else:
                missing.append(number)
    valued.sort(reverse=descending)
    return ([int(abs(order)) for _, order in valued] + missing)[:k]


@cython.cfunc
def _column(segment: Segment, prefix: bytes) -> _Column:
    key: tuple = (segment.lengths, prefix)
    column: _Column = segment.cache.entries.get(key)
    if column is None:
        column = _Column(segment, prefix)
        size = column.lowest.size * (2 if column.others.size else 1) + column.others.size + 500
        size += column.number_types.size
        segment.cache.put(key, column, size)
    return column


@cython.cfunc
def _terms_of(segment: Segment) -> TermCursor:
    terms: TermCursor = TermCursor.__new__(TermCursor)
    terms.open(cython.address(segment.dictionary))
    return terms


@cython.cfunc
def _between(terms: TermCursor, low: bytes, high: bytes) -> uint32:
    """Go to the first key in [low, high), and count them."""
    high_key: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, high))
    if not terms.seek(cython.cast(Bytes, cython.cast(cython.p_char, low)), len(low)):
        return 0
    if terms.compare(high_key, len(high)) >= 0:
        return 0
    first: uint32 = terms.number
    # Past the last key, the cursor keeps that key's number.
    beyond: uint32 = not terms.seek(high_key, len(high))
    count: uint32 = terms.number + beyond - first
    terms.seek_number(first)
    return count


@cython.cfunc
def _value(terms: TermCursor, column: _Column, rank: uint32, skipped: uint32) -> bytes:
    terms.seek_number(column.first + rank - 1)
    return cython.cast(cython.p_char, terms.key)[skipped : terms.size]


@cython.cfunc
def _list(words: Words, documents: uint32, out: Buffer) -> uint32:
    """Replace `out` with the ordinals whose bits are set, and count them."""
    out.size = 0
    room: Numbers = cython.cast(Numbers, out.reserve(4 * (documents + 8)))
    out.size = 4 * set_bits(cython.cast(Bytes, words), (documents + 63) // 64, 0, room)
    return out.size // 4
