"""A segment's dictionary: sorted keys, each with the place of its posting list.

One stream holds a `BlockStart` for each block of up to 32 keys; another holds the blocks:

    varint, varint   where the first list's postings and positions start; the others follow on
    for each key:
        varint       bytes shared with the key before
        varint       the size of the rest, and then the rest
        varint       documents * 8 + 4 if it repeats in any + 2 if it has positions + 1 if skips
        varint       the size of its postings
        varints      if flagged: the size of its positions; its skips; occurrences less documents
"""

import cython
from cython.cimports.bm25store.index.codec.postings import Lists
from cython.cimports.bm25store.index.codec.term_dictionary import (
    KEYS_IN_BLOCK,
    BlockStart,
    TermDictionary,
)
from cython.cimports.bm25store.storage.stream import CHUNK_BYTES, view
from cython.cimports.bm25store.support.buffer import Buffer, read_varint
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose64,
    Words,
    swap_bytes,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy


@cython.final
@cython.no_gc
@cython.cclass
class TermCursor:
    """While `valid`, stands on `key`, the dictionary's `number`th, whose postings are `list`."""

    def __cinit__(self) -> None:
        self._spill, self._probe_spill = Buffer.__new__(Buffer), Buffer.__new__(Buffer)

    def open(self, dictionary: cython.pointer[TermDictionary]) -> cython.void:
        self._dictionary = dictionary[0]
        self._blocks = dictionary.starts.size // cython.sizeof(BlockStart)
        self.list.postings, self.list.positions = dictionary.postings, dictionary.positions
        self.valid = False

    def seek(self, key: Bytes, size: uint32) -> cython.int:
        """Go to the first key at or after this one; false if there is none."""
        head: uint64 = head_of(key, size)
        ahead: cython.bint = self.valid and self.compare(key, size) <= 0
        if not (ahead and self._begins_after(self._block + 1, head, key, size)):
            low: uint32 = self._block if ahead else 0
            high: uint32 = self._blocks
            step: uint32 = 2
            while ahead and low + step < high:  # a walk's next key is usually near
                if self._begins_after(low + step, head, key, size):
                    high = low + step
                else:
                    low += step
                    step *= 4
            while high - low > 1:
                middle: uint32 = (low + high) >> 1
                if self._begins_after(middle, head, key, size):
                    high = middle
                else:
                    low = middle
            self._enter(low)
        while self.valid:
            matched: uint32 = _shared_bytes(self.key, self.size, key, size)
            if matched == size or (matched < self.size and self.key[matched] > key[matched]):
                break
            # A key that goes on as this one does comes before the target too.
            while self.advance() and self._shared > matched:
                pass
        return self.valid

    def find(self, key: Bytes, size: uint32) -> cython.int:
        return self.seek(key, size) and self.size == size and self.compare(key, size) == 0

    def seek_number(self, number: uint32) -> cython.int:
        if not (self.valid and self.number <= number < self.number + KEYS_IN_BLOCK):
            low: uint32 = 0
            high: uint32 = self._blocks
            while high - low > 1:
                middle: uint32 = (low + high) >> 1
                if self._start(middle).number > number:
                    high = middle
                else:
                    low = middle
            self._enter(low)
        while self.valid and self.number < number:
            self.advance()
        return self.valid

    def advance(self) -> cython.int:
        if self._next == self._end:
            return self._enter(self._block + 1)
        shared: uint64 = 0
        rest: uint64 = 0
        data: Bytes = _varint(_varint(self._next, cython.address(shared)), cython.address(rest))
        if rest <= 8:
            cython.cast(Loose64, self.key + shared).value = cython.cast(Loose64, data).value
        else:
            memcpy(self.key + shared, data, rest)
        self.size, self._shared = shared + rest, shared
        self.number += 1

        flagged: uint64 = 0
        skips: uint64 = 0
        repeats: uint64 = 0
        self.list.start += self.list.size
        self.list.positions_start += self.list.positions_size
        self.list.positions_size = 0
        data = _varint(
            _varint(data + rest, cython.address(flagged)), cython.address(self.list.size)
        )
        if flagged & 2:
            data = _varint(data, cython.address(self.list.positions_size))
        if flagged & 1:
            data = _varint(data, cython.address(skips))
        if flagged & 4:
            data = _varint(data, cython.address(repeats))
        self.list.count, self.list.skips = flagged >> 3, skips
        self.list.occurrences = self.list.count + repeats
        self._next = data
        return True

    def compare(self, key: Bytes, size: uint32) -> cython.int:
        """Negative if the current key comes before this one, zero if it is the same."""
        return compare_keys(self.key, self.size, key, size)

    def current(self) -> bytes:
        return cython.cast(cython.p_char, self.key)[: self.size]

    def _start(self, block: uint32) -> cython.pointer[cython.const[BlockStart]]:
        size: uint64 = cython.sizeof(BlockStart)
        chunk: Bytes = self._dictionary.starts.addresses[block * size // CHUNK_BYTES]
        if chunk:  # a start never crosses chunks
            return cython.cast(cython.pointer[BlockStart], chunk + block * size % CHUNK_BYTES)
        start: Bytes = view(self._dictionary.starts, block * size, size, self._probe_spill)
        return cython.cast(cython.pointer[BlockStart], start)

    def _begins_after(self, block: uint32, head: uint64, key: Bytes, size: uint32) -> cython.int:
        if block >= self._blocks:
            return True
        start: BlockStart = self._start(block)[0]
        if start.head != head:
            return start.head > head
        # Enough of the block for four varints and as much of its first key as can matter.
        enough: uint64 = min(self._dictionary.terms.size - start.offset, 24 + size)
        data: Bytes = view(self._dictionary.terms, start.offset, enough, self._probe_spill)
        first_size: uint64 = 0
        _: uint32
        for _ in range(4):
            data = _varint(data, cython.address(first_size))
        return compare_keys(data, first_size, key, size) > 0

    def _enter(self, block: uint32) -> cython.int:
        self.valid = False
        if block >= self._blocks:
            return False
        start: BlockStart = self._start(block)[0]
        end: uint64 = self._dictionary.terms.size
        if block + 1 < self._blocks:
            end = self._start(block + 1).offset
        data: Bytes = view(self._dictionary.terms, start.offset, end - start.offset, self._spill)
        self._block, self._end, self.number = block, data + (end - start.offset), start.number - 1
        data = _varint(data, cython.address(self.list.start))
        self._next = _varint(data, cython.address(self.list.positions_start))
        self.list.size = self.list.positions_size = 0
        self.valid = True
        return self.advance()


@cython.final
@cython.cclass
class TermWriter:
    """Continues a dictionary of `count` keys whose blocks take `base` bytes."""

    def __init__(self, base: uint64, count: uint32) -> None:
        self.terms, self.starts = Buffer(), Buffer()
        self._base, self.count = base, count

    def add(self, key: Bytes, size: uint32, posting_list: Lists) -> cython.int:
        if self._in_block % KEYS_IN_BLOCK == 0:
            start = BlockStart(head_of(key, size), self._base + self.terms.size, self.count)
            self.starts.append(cython.address(start), cython.sizeof(BlockStart))
            self.terms.append_varint(posting_list.start)
            self.terms.append_varint(posting_list.positions_start)
            self._previous_size = 0
        shared: uint32 = _shared_bytes(key, size, self._previous, self._previous_size)
        self.terms.append_varint(shared)
        self.terms.append_varint(size - shared)
        self.terms.append(key + shared, size - shared)
        flags: uint32 = 2 * (posting_list.positions_size > 0) + (posting_list.skips > 0)
        repeats: uint64 = posting_list.occurrences - posting_list.count
        self.terms.append_varint(posting_list.count << 3 | 4 * (repeats > 0) | flags)
        self.terms.append_varint(posting_list.size)
        if posting_list.positions_size:
            self.terms.append_varint(posting_list.positions_size)
        if posting_list.skips:
            self.terms.append_varint(posting_list.skips)
        if repeats:
            self.terms.append_varint(repeats)
        memcpy(self._previous, key, size)
        self._previous_size = size
        self._in_block += 1
        self.count += 1
        return 0


def head_of(key: Bytes, size: uint32) -> uint64:
    """A number that orders keys as their first eight bytes do."""
    if size >= 8:
        return swap_bytes(cython.cast(Loose64, key).value)
    head: uint64 = 0
    index: uint32
    for index in range(size):
        head |= cython.cast(uint64, key[index]) << (56 - 8 * index)
    return head


def compare_keys(left: Bytes, left_size: uint32, right: Bytes, right_size: uint32) -> cython.int:
    shared: uint32 = _shared_bytes(left, left_size, right, right_size)
    if shared < min(left_size, right_size):
        return cython.cast(cython.int, left[shared]) - right[shared]
    return (left_size > right_size) - (left_size < right_size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shared_bytes(left: Bytes, left_size: uint32, right: Bytes, right_size: uint32) -> uint32:
    size: uint32 = min(left_size, right_size)
    shared: uint32 = 0
    while shared + 8 <= size and (
        cython.cast(Loose64, left + shared).value == cython.cast(Loose64, right + shared).value
    ):
        shared += 8
    while shared < size and left[shared] == right[shared]:
        shared += 1
    return shared


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _varint(data: Bytes, value: Words) -> Bytes:
    if data[0] & 0x80:
        return read_varint(data, value)
    value[0] = data[0]
    return data + 1
