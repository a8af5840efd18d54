"""Ranges, counts and order from the segments' own postings and columns.

Values go in and out encoded, as the part of their key that follows the path's `prefix`.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import set_bits
from cython.cimports.bm25store.index.codec.bitsets import Bitset, bitset_of, word_of
from cython.cimports.bm25store.index.codec.columns import (
    ROW_WORDS,
    ROWS,
    ROWS_ROOM,
    Block,
    BlockHead,
    Column,
    Extra,
    keys_between,
)
from cython.cimports.bm25store.index.codec.postings import Cursor
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.index.segment import Segment
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.matching.match_sets import remove_dead
from cython.cimports.bm25store.search.ranking.top_heap import TopHeap
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose32,
    Numbers,
    Words,
    count_ones,
    int64,
    trailing_zeros,
    uint8,
    uint16,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memset

from bm25store import limits
from bm25store.index.codec.columns import BLOCKS, HEADS
from bm25store.schema.value_keys import OTHER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

# A range of more values than this is answered from the column instead of their lists.
_FEW_VALUES = cython.declare(uint32, 24)
_NOBODY = cython.declare(uint32, 0xFFFFFFFF)
_ONE = cython.declare(uint64, 1)
_ORDERED = cython.declare(cython.Py_ssize_t, limits.ORDERED_BYTES)


def in_ranges(view: View, prefix: bytes, ranges: list) -> BitMap:
    """The live documents with a value in any [low, high)."""
    bitset: Bitset = Bitset(view.size)
    cursor: Cursor = Cursor()
    part: uint32
    _: uint32
    for part in range(view.count):
        segment: Segment = view.segments[part]
        terms: TermCursor = segment.terms()
        base: uint32 = view.parts[part].base
        for low, high in ranges:
            count: uint32 = keys_between(terms, prefix + low, prefix + high)
            if count > _FEW_VALUES and high <= OTHER:
                column: Column = _column(segment, prefix)
                _mark(column, terms.number - column.first + 1, count, bitset.words + base // 64)
                continue
            for _ in range(count):
                cursor.open(cython.address(terms.list))
                bitset.add_list(cursor, base, cython.NULL)
                terms.advance()
    remove_dead(view, bitset)
    return bitset.bitmap()


def is_single_valued(view: View, prefix: bytes) -> bool:
    return not any(_column(segment, prefix).has_extras for segment in view.segments)


def value_counts(
    view: View, prefix: bytes, documents: BitMap, types: bytes
) -> tuple[dict[bytes, int], dict[bytes, int]]:
    """By value: how many of the documents have it and, if it is long or of `types`, the first."""
    bitset: Bitset = bitset_of(documents, view.size)
    totals: dict = {}
    holders: dict = {}
    memory: Buffer = Buffer()
    holder_memory: Buffer = Buffer()
    part: uint32
    rank: uint32
    for part in range(view.count):
        segment: Segment = view.segments[part]
        column: Column = _column(segment, prefix)
        words: Words = bitset.words + view.parts[part].base // 64
        counts: Numbers = cython.cast(Numbers, memory.zeroed(4 * (column.values + 1)))
        _count(column, words, counts)
        firsts: Numbers = cython.NULL
        terms: TermCursor = segment.terms()
        for rank in range(1, column.values + 1):
            if counts[rank]:
                value: bytes = _value(terms, column, rank, len(prefix))
                totals[value] = totals.get(value, 0) + counts[rank]
                kind: uint8 = value[0]
                if kind in types or len(value) > _ORDERED:
                    if not firsts:
                        firsts = _first_holders(column, words, counts, holder_memory)
                    holders.setdefault(value, view.parts[part].base + firsts[rank])
    return totals, holders


def first_by_value(
    view: View, prefix: bytes, documents: BitMap, k: uint32, descending: cython.bint
) -> list[tuple[bytes | None, int]]:
    """Each segment's first k documents by their lowest value, or highest, with that or None."""
    bitset: Bitset = bitset_of(documents, view.size)
    found: list = []
    part: uint32
    ordinal: uint32
    for part in range(view.count):
        segment: Segment = view.segments[part]
        base: uint32 = view.parts[part].base
        count = documents.range_cardinality(base, base + segment.documents)
        if not (count and k):
            continue
        column: Column = _column(segment, prefix)
        best: TopHeap = TopHeap(min(k, count))
        _offer(column, bitset.words + base // 64, descending, best)
        terms: TermCursor = segment.terms()
        score: cython.double
        for ordinal, score in best.ranking():
            rank: uint32 = cython.cast(uint32, score if descending else column.values + 1 - score)
            value = _value(terms, column, rank, len(prefix)) if score else None
            found.append((value, base + ordinal))
    return found


@cython.cfunc
def _column(segment: Segment, prefix: bytes) -> Column:
    key: tuple = (segment.lengths, prefix)
    column: Column = segment.cache.entries.get(key)
    if column is None:
        column = Column(segment.terms(), prefix, segment.documents)
        is_stored = column.read(segment.streams[HEADS], segment.streams[BLOCKS])
        size = 0 if is_stored else column.derive(segment.terms())
        segment.cache.put(key, column, size + 20 * column.blocks + 700)
    return column


@cython.cfunc
def _mark(column: Column, first: uint32, count: uint32, words: Words) -> cython.int:
    """Set the bit of each document that has one of `count` ranks in a row."""
    block = cython.declare(Block)
    inside = cython.declare(uint8[ROWS])
    spill: Buffer = Buffer()
    index: uint32
    word: uint32
    extra: Extra
    for index in range(column.blocks):
        column.block(index, cython.address(block), spill)
        if block.high >= first and block.low < first + count:
            lowest: uint32 = max(first, block.low) - block.low
            highest: uint32 = min(first + count - 1, block.high) - block.low
            _compare(cython.address(block), lowest, highest - lowest, inside)
            for word in range((block.rows + 63) // 64):
                words[word] |= word_of(inside + 64 * word)
        for extra in block.extras[: block.extra_count]:
            words[extra.row >> 6] |= _ONE * (extra.rank - first < count) << (extra.row & 63)
        words += ROW_WORDS
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _compare(
    block: cython.pointer[Block], lowest: uint32, span: uint32, inside: cython.p_uchar
) -> cython.void:
    """Whether each row's stored number is in a closed range. A loop for each width vectorises."""
    rows: cython.size_t = block.rows
    ranks = block.ranks
    row: cython.size_t
    memset(inside, 1, rows)
    memset(inside + rows, 0, ROWS - rows)
    if block.width == 1:
        for row in range(rows):
            inside[row] = cython.cast(uint8, ranks[row] - lowest) <= cython.cast(uint8, span)
    elif block.width == 2:
        shorts = cython.cast(cython.pointer[uint16], ranks)
        for row in range(rows):
            inside[row] = cython.cast(uint16, shorts[row] - lowest) <= cython.cast(uint16, span)
    elif block.width == 4:
        for row in range(rows):
            inside[row] = cython.cast(Loose32, ranks)[row].value - lowest <= span


@cython.cfunc
def _count(column: Column, words: Words, counts: Numbers) -> cython.int:
    """Add one to the count of each rank that each of these documents has."""
    block = cython.declare(Block)
    spill: Buffer = Buffer()
    index: uint32
    place: uint32
    extra: Extra
    for index in range(column.blocks):
        chosen: uint32 = 0
        for place in range(_words_in(column, index)):
            chosen += count_ones(words[place])
        if chosen:
            column.block(index, cython.address(block), spill)
        if chosen and not block.width:  # neighbours often come from one source
            counts[block.low] += chosen
        for place in range((block.rows + 63) // 64 if chosen and block.width else 0):
            word: uint64 = words[place]
            while word:
                counts[_rank(block, 64 * place + trailing_zeros(word))] += 1
                word &= word - 1
        for extra in block.extras[: block.extra_count if chosen else 0]:
            counts[extra.rank] += (words[extra.row >> 6] >> (extra.row & 63)) & 1
        words += ROW_WORDS
    return 0


@cython.cfunc
def _first_holders(column: Column, words: Words, counts: Numbers, out: Buffer) -> Numbers:
    """By rank, the first of these documents that has it. `counts` is what `_count` gave."""
    firsts: Numbers = cython.cast(Numbers, out.reserve(4 * (column.values + 1)))
    memset(firsts, 0xFF, 4 * (column.values + 1))
    block = cython.declare(Block)
    spill: Buffer = Buffer()
    rows = cython.declare(uint32[ROWS_ROOM])
    unmet: uint32 = 0
    index: uint32
    row: uint32
    extra: Extra
    for index in range(column.values + 1):
        unmet += counts[index] != 0
    for index in range(column.blocks):
        count: uint32 = _list(column, index, words, rows) if unmet else 0
        if count:
            column.block(index, cython.address(block), spill)
            for row in rows[:count]:
                unmet -= _meet(firsts + _rank(block, row), index * ROWS + row)
            for extra in block.extras[: block.extra_count]:
                if (words[extra.row >> 6] >> (extra.row & 63)) & 1:
                    unmet -= _meet(firsts + extra.rank, index * ROWS + extra.row)
        words += ROW_WORDS
    return firsts


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _meet(first: Numbers, ordinal: uint32) -> cython.bint:
    is_new: cython.bint = first[0] == _NOBODY
    first[0] = min(first[0], ordinal)
    return is_new


@cython.cfunc
def _offer(column: Column, words: Words, descending: cython.bint, best: TopHeap) -> cython.int:
    """Score these documents from 1 up, so that the first in order is highest; 0 with no value."""
    block = cython.declare(Block)
    highest = cython.declare(uint32[ROWS])
    rows = cython.declare(uint32[ROWS_ROOM])
    to_beat: int64 = -1
    spill: Buffer = Buffer()
    index: uint32
    row: uint32
    extra: Extra
    for index in range(column.blocks):
        head: BlockHead = column.head(index)
        has_higher: cython.bint = descending and head.extras
        top: uint32 = head.high if descending else column.values + 1 - max(head.low, 1)
        count: uint32 = _list(column, index, words, rows) if has_higher or top > to_beat else 0
        if count:
            column.block(index, cython.address(block), spill)
        if count and has_higher:
            memset(highest, 0, cython.sizeof(highest))
            for extra in block.extras[: block.extra_count]:
                highest[extra.row] = extra.rank * (extra.rank > column.has_none)
        for row in rows[:count]:
            score: uint32 = _rank(block, row)
            if has_higher:
                score = max(score, highest[row])
            elif score and not descending:
                score = column.values + 1 - score
            if score > to_beat:
                best.offer(score, index * ROWS + row)
                to_beat = cython.cast(int64, max(best.threshold, -1))
        words += ROW_WORDS
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _list(column: Column, index: uint32, words: Words, rows: Numbers) -> uint32:
    """Put in `rows` those of a block that have their bit in `words`, and count them."""
    return set_bits(cython.cast(Bytes, words), _words_in(column, index), 0, rows)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _words_in(column: Column, index: uint32) -> uint32:
    return min(ROW_WORDS, (column.documents - index * ROWS + 63) // 64)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _rank(block: Block, row: uint32) -> uint32:
    stored: uint32 = cython.cast(Loose32, block.ranks + row * block.width).value
    return block.low + (stored & ((_ONE << 8 * block.width) - 1))


@cython.cfunc
def _value(terms: TermCursor, column: Column, rank: uint32, skipped: uint32) -> bytes:
    terms.seek_number(column.first + rank - 1)
    return cython.cast(cython.p_char, terms.key)[skipped : terms.size]
