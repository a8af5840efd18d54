"""A metadata key's values by document, as ranks among that key's values in the dictionary.

Ranks count from 1, and 0 stands for no value. One stream has, for each stored column in the order
of the dictionary, the u32 number of its first key and a `BlockHead` for every 1,024 documents.
Another has the blocks:

    bytes    each document's lowest rank less `low`, in as few of 0, 1, 2 or 4 bytes as will do
    bytes    an `Extra` for each other rank that a document has, and for None, which does not sort

A column that would be mostly empty is not stored. It is made from its few postings when asked for.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.columns import ROWS, Block, BlockHead, Extra
from cython.cimports.bm25store.index.codec.postings import Cursor
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor
from cython.cimports.bm25store.storage.stream import Stream, stream_over, view
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose32,
    Numbers,
    Output,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memset

from bm25store.schema.value_keys import NONE, OTHER

HEADS = "column heads"
BLOCKS = "columns"

# A column is made this many documents at a time, which bounds a step's memory and time.
STRETCH = 1 << 18
_STRETCH = cython.declare(uint32, STRETCH)
_WORK_OF_A_KEY = cython.declare(uint64, 6)


@cython.final
@cython.cclass
class Column:
    """One key in one segment. `first` is the dictionary's number for rank 1."""

    def __init__(self, terms: TermCursor, prefix: bytes, documents: uint32) -> None:
        """It knows its keys, but has no rows until it is `read` or `derive`d."""
        self.values = keys_between(terms, prefix, prefix + OTHER)
        self.first, self.documents = terms.number, documents
        self.has_none = self.values and terms.current() == prefix + NONE
        self.blocks = (documents + ROWS - 1) // ROWS

    def read(self, heads: Stream, rows: Stream) -> bool:
        """Whether it is stored."""
        stride: uint64 = 4 + self.blocks * cython.sizeof(BlockHead)
        spill: Buffer = Buffer()
        low: uint64 = 0
        high: uint64 = heads.chunks.size // stride if self.values else 0
        while low < high:
            middle: uint64 = (low + high) // 2
            start: Bytes = view(cython.address(heads.chunks), middle * stride, 4, spill)
            if cython.cast(Loose32, start).value == self.first:
                self._take(heads.read(middle * stride + 4, stride - 4), rows)
                return True
            if cython.cast(Loose32, start).value < self.first:
                low = middle + 1
            else:
                high = middle
        return False

    def derive(self, terms: TermCursor) -> int:
        """Make its rows from its postings, and return their size."""
        heads, rows = Buffer(), Buffer()
        self.write(terms, heads, rows, 0)
        self._take(heads.take()[4:], stream_over(rows))
        return rows.size

    def _take(self, heads: bytes, rows: Stream) -> None:
        self._heads, self._rows = heads, rows
        index: uint32
        for index in range(self.blocks):
            self.has_extras |= self.head(index).extras != 0

    def head(self, index: uint32) -> BlockHead:
        heads: cython.p_char = self._heads
        return cython.cast(cython.pointer[BlockHead], heads)[index]

    def block(self, index: uint32, block: cython.pointer[Block], spill: Buffer) -> cython.int:
        head: BlockHead = self.head(index)
        block.low, block.high, block.extra_count = head.low, head.high, head.extras
        block.rows, block.width = min(ROWS, self.documents - index * ROWS), _width(head)
        size: uint64 = block.rows * block.width + block.extra_count * cython.sizeof(Extra)
        block.ranks = view(cython.address(self._rows.chunks), head.offset, size, spill)
        block.extras = cython.cast(cython.pointer[Extra], block.ranks + block.rows * block.width)
        return 0

    # Writing

    def write(self, terms: TermCursor, heads: Buffer, rows: Buffer, base: uint64) -> None:
        """Add the whole column to two buffers. `rows` continues a stream of `base` bytes."""
        for stretch, pairs in enumerate(self.gather(terms, 1, 1 << 62)[0]):
            self.encode(stretch, pairs, heads, rows, base)

    def gather(self, terms: TermCursor, rank: uint32, budget: uint64) -> tuple:
        """Go on from a rank: (each stretch's u32 ordinals and ranks, the next rank, work done)."""
        stretches: list = [Buffer() for _ in range(0, self.documents, _STRETCH)]
        cursor: Cursor = Cursor()
        work: uint64 = 0
        ordinal: uint32
        terms.seek_number(self.first + rank - 1)
        while rank <= self.values and work < budget:
            cursor.open(cython.address(terms.list))
            while cursor.block < cursor.blocks:
                documents: Numbers = cursor.documents()
                for ordinal in documents[: cursor.count]:
                    pair: Numbers = cython.cast(
                        Numbers, cython.cast(Buffer, stretches[ordinal // _STRETCH]).extend(8)
                    )
                    pair[0], pair[1] = ordinal % _STRETCH, rank
                cursor.block += 1
            work += _WORK_OF_A_KEY + terms.list.count
            rank += 1
            terms.advance()
        return stretches, rank, work

    def encode(
        self, stretch: uint32, pairs: Buffer, heads: Buffer, rows: Buffer, base: uint64
    ) -> None:
        """Add the blocks of a stretch, given all that `gather` has for it."""
        if not stretch:
            heads.append32(self.first)
        documents: uint32 = min(_STRETCH, self.documents - stretch * _STRETCH)
        ends = cython.declare(uint32[257])
        memory: Buffer = Buffer()
        by_block: cython.pointer[Extra] = _by_block(pairs, ends, memory)
        index: uint32
        for index in range((documents + ROWS - 1) // ROWS):
            start: uint32 = ends[index - 1] if index else 0
            head: BlockHead = _encode_block(
                by_block + start,
                ends[index] - start,
                min(ROWS, documents - index * ROWS),
                self.has_none,
                rows,
            )
            head.offset += base
            heads.append(cython.address(head), cython.sizeof(BlockHead))


def keys_between(terms: TermCursor, low: bytes, high: bytes) -> uint32:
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
def _by_block(pairs: Buffer, ends: Numbers, memory: Buffer) -> cython.pointer[Extra]:
    """A counting sort, so that each block's are still in order of rank."""
    numbers: Numbers = cython.cast(Numbers, pairs.data)
    count: cython.size_t = pairs.size // 8
    out = cython.cast(cython.pointer[Extra], memory.extend(count * cython.sizeof(Extra)))
    index: cython.size_t
    memset(ends, 0, 4 * 257)
    for index in range(count):
        ends[numbers[2 * index] // ROWS + 1] += 1
    for index in range(256):
        ends[index + 1] += ends[index]
    for index in range(count):
        block: uint32 = numbers[2 * index] // ROWS
        out[ends[block]] = Extra(numbers[2 * index] % ROWS, numbers[2 * index + 1])
        ends[block] += 1
    return out


@cython.cfunc
def _encode_block(
    pairs: cython.pointer[Extra], count: uint32, rows: uint32, nones: uint32, out: Buffer
) -> BlockHead:
    head: BlockHead = BlockHead(0, 0, 0, out.size)
    if not count:
        return head
    lowest = cython.declare(uint32[ROWS])
    memset(lowest, 0, cython.sizeof(lowest))
    index: uint32
    for index in range(count):
        if lowest[pairs[index].row] or pairs[index].rank <= nones:
            pairs[head.extras] = pairs[index]
            head.extras += 1
        else:
            lowest[pairs[index].row] = pairs[index].rank
    head.low = head.high = lowest[0]
    for index in range(rows):
        head.low, head.high = min(head.low, lowest[index]), max(head.high, lowest[index])
    width: uint32 = _width(head)
    ranks: Output = out.extend(rows * width)
    for index in range(rows if width else 0):  # each store's zeros are overwritten by the next
        cython.cast(Loose32, ranks + index * width).value = lowest[index] - head.low
    out.append(pairs, head.extras * cython.sizeof(Extra))
    return head


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _width(head: BlockHead) -> uint32:
    span: uint32 = head.high - head.low
    return 4 if span >> 16 else 2 if span >> 8 else span != 0
