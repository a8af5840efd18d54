"""Plain bitsets for compiled loops, converted to and from roaring bitmaps.

pyroaring takes 13 ns to add each number, but reads and writes its portable format at the
speed of memory, so both conversions go through that: https://github.com/RoaringBitmap/RoaringFormatSpec
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import set_bits
from cython.cimports.bm25store.index.codec.postings import (
    WINDOW,
    WINDOW_ROOM,
    WINDOW_WORDS,
    Cursor,
)
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Floats,
    Loose32,
    Loose64,
    Numbers,
    Words,
    count_ones,
    uint16,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy, memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap

_PLAIN_COOKIE = cython.declare(uint32, 12346)
_CONTAINER_WORDS = cython.declare(uint32, 1024)
_LARGEST_ARRAY = cython.declare(uint32, 4096)
_ONE = cython.declare(uint64, 1)
# Multiplying by it gathers the low bits of eight bytes in the top byte.
_GATHER = cython.declare(uint64, 0x0102040810204080)

_deserialize = cython.declare(object)


@cython.final
@cython.cclass
class Bitset:
    """A bit for each of `size` documents, and a window of clear bits after them."""

    def __init__(self, size: uint32) -> None:
        self.size, self._memory = size, Buffer.__new__(Buffer)
        self.words = cython.cast(Words, self._memory.zeroed(8 * (size // 64 + WINDOW_WORDS + 1)))

    def add(self, documents: Numbers, count: uint32, base: uint32) -> cython.void:
        words: Words = self.words + base // 64
        index: uint32
        for index in range(count):
            words[documents[index] >> 6] |= _ONE << (documents[index] & 63)

    def add_list(self, cursor: Cursor, base: uint32, scope: Floats) -> cython.int:
        """Add an open list; with `scope`, only where it occurs in a field that has a weight."""
        frequencies = cython.declare(cython.float[WINDOW_ROOM])
        chosen = cython.declare(uint32[WINDOW])
        word: uint32
        while cursor.block < cursor.blocks:
            cursor.load()
            if scope:
                memcpy(chosen, cursor.documents(), 4 * cursor.count)
                cursor.frequencies(scope, frequencies)
                self.add(chosen, keep_nonzero(chosen, frequencies, cursor.count), base)
            elif cursor.bits:
                words: Words = self.words + (base + cursor.window_start()) // 64
                for word in range(WINDOW_WORDS):
                    words[word] |= cython.cast(Loose64, cursor.bits)[word].value
            else:
                self.add(cursor.documents(), cursor.count, base)
            cursor.block += 1
        return 0

    def bitmap(self) -> BitMap:
        global _deserialize
        described: Buffer = Buffer.__new__(Buffer)
        containers: Buffer = Buffer.__new__(Buffer)
        total: uint32 = (self.size + 63) // 64
        first: uint32
        for first in range(0, total, 1024):
            start: uint32 = containers.size
            count: uint32 = _write_container(
                self.words + first, min(total - first, 1024), containers
            )
            if count:
                described.append32(first // _CONTAINER_WORDS | (count - 1) << 16)
                described.append32(start)

        serialized: Buffer = Buffer.__new__(Buffer)
        pairs: Numbers = cython.cast(Numbers, described.data)
        serialized.append32(_PLAIN_COOKIE)
        serialized.append32(described.size // 8)
        index: uint32
        for index in range(described.size // 8):
            serialized.append32(pairs[2 * index])
        for index in range(described.size // 8):
            serialized.append32(8 + described.size + pairs[2 * index + 1])
        serialized.append(containers.data, containers.size)
        if _deserialize is None:
            from pyroaring import BitMap

            _deserialize = BitMap.deserialize
        return _deserialize(serialized.take())


def bitset_of(bitmap: BitMap, size: uint32) -> Bitset:
    if bitmap and bitmap.max() >= size:
        raise IndexError("the bitmap has a document beyond the bitset")
    bitset: Bitset = Bitset(size)
    serialized: bytes = bitmap.serialize()
    data: Bytes = cython.cast(Bytes, cython.cast(cython.p_char, serialized))
    cookie: uint32 = cython.cast(Loose32, data).value
    has_runs: cython.bint = cookie != _PLAIN_COOKIE
    containers: uint32 = (cookie >> 16) + 1 if has_runs else cython.cast(Loose32, data)[1].value
    run_flags: Bytes = data + 4
    described: Bytes = run_flags + (containers + 7) // 8 if has_runs else data + 8
    has_offsets: cython.bint = not has_runs or containers >= 4
    data = described + 4 * containers * (1 + has_offsets)

    index: uint32
    item: uint32
    for index in range(containers):
        first: uint32 = _short(described, 2 * index) * _CONTAINER_WORDS
        count: uint32 = _short(described, 2 * index + 1) + 1
        words: Words = bitset.words + first
        if has_runs and (run_flags[index >> 3] >> (index & 7)) & 1:
            for item in range(_short(data, 0)):
                _set_run(words, _short(data, 2 * item + 1), _short(data, 2 * item + 2) + 1)
            data += 2 + 4 * _short(data, 0)
        elif count > _LARGEST_ARRAY:
            memcpy(words, data, 8 * min(_CONTAINER_WORDS, size // 64 + 1 - first))
            data += 8 * _CONTAINER_WORDS
        else:
            for item in range(count):
                words[_short(data, item) >> 6] |= _ONE << (_short(data, item) & 63)
            data += 2 * count
    return bitset


def word_of(flags: Bytes) -> uint64:
    """64 bytes, each 0 or 1, as bits. Comparing into bytes vectorises; into bits does not."""
    word: uint64 = 0
    index: uint32
    for index in range(8):
        word |= (cython.cast(Loose64, flags)[index].value * _GATHER) >> 56 << (8 * index)
    return word


def keep(documents: Numbers, count: uint32, words: Words, present: cython.bint) -> uint32:
    """Keep the documents whose bit is set, or those whose bit is clear; return how many."""
    kept: uint32 = 0
    index: uint32
    for index in range(count):
        document: uint32 = documents[index]
        documents[kept] = document
        kept += (words[document >> 6] >> (document & 63)) & 1 == present
    return kept


def keep_nonzero(documents: Numbers, frequencies: Floats, count: uint32) -> uint32:
    """Keep the postings whose frequency is not zero; return how many."""
    kept: uint32 = 0
    index: uint32
    for index in range(count):
        frequency: cython.float = frequencies[index]
        documents[kept], frequencies[kept] = documents[index], frequency
        kept += frequency > 0
    return kept


@cython.cfunc
def _write_container(words: Words, size: uint32, out: Buffer) -> cython.int:
    count: uint32 = 0
    index: uint32
    for index in range(size):
        count += count_ones(words[index])
    if count > _LARGEST_ARRAY:
        out.append(words, 8 * size)
        memset(out.extend(8 * (_CONTAINER_WORDS - size)), 0, 8 * (_CONTAINER_WORDS - size))
    elif count:
        numbers = cython.declare(uint32[4104])
        set_bits(cython.cast(Bytes, words), size, 0, numbers)
        shorts: cython.pointer[uint16] = cython.cast(cython.pointer[uint16], out.extend(2 * count))
        for index in range(count):
            shorts[index] = numbers[index]
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _short(data: Bytes, index: uint32) -> uint32:
    return data[2 * index] | data[2 * index + 1] << 8


@cython.cfunc
@cython.exceptval(check=False)
def _set_run(words: Words, start: uint32, length: uint32) -> cython.void:
    while length:
        step: uint32 = min(length, 64 - (start & 63))
        words[start >> 6] |= ~cython.cast(uint64, 0) >> (64 - step) << (start & 63)
        start += step
        length -= step
