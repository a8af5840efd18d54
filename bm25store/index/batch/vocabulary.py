"""Numbers the distinct keys of a batch, in a hash table that settles short keys in one read."""

import cython
from cython.cimports.bm25store.index.batch.vocabulary import Slot
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Bytes,
    Loose64,
    Numbers,
    prefetch,
    uint32,
    uint64,
)

_MIXER = cython.declare(uint64, 0x9E3779B97F4A7C15)
# Python's hash is random in each process, so no text can be prepared to collide.
_SEED = cython.declare(uint64, hash("bm25store") & 0x7FFFFFFFFFFFFFFF)


@cython.final
@cython.cclass
class Vocabulary:
    """A key does not start with a zero, and has eight readable bytes after it."""

    def __init__(self, expected: cython.size_t) -> None:
        self._table, self._keys, self._ends = Buffer(), Buffer(), Buffer()
        self._mask = 255
        while self._mask < 2 * expected:
            self._mask = 2 * self._mask + 1
        self._table.zeroed((self._mask + 1) * cython.sizeof(Slot))
        self._ends.append32(0)

    def expect(self, key: Bytes, size: uint32) -> uint64:
        """The hash that `intern` needs. Meanwhile the key's slot is on its way from memory."""
        mixed: uint64 = _hash(_word(key, size), key, size)
        prefetch(cython.cast(cython.pointer[Slot], self._table.data) + ((mixed >> 32) & self._mask))
        return mixed

    def intern(self, key: Bytes, size: uint32, mixed: uint64) -> cython.int:
        head: uint64 = _word(key, size)
        check: uint32 = cython.cast(uint32, mixed) >> 16 << 16 | size
        slots: cython.pointer[Slot] = cython.cast(cython.pointer[Slot], self._table.data)
        index: cython.size_t = (mixed >> 32) & self._mask
        while slots[index].head:
            same: cython.bint = (slots[index].head == head) & (slots[index].check == check)
            if same and (size <= 8 or _same_after_head(self.key(slots[index].number), key, size)):
                return slots[index].number
            index = (index + 1) & self._mask

        self._keys.append(key, size)
        self._ends.append32(self._keys.size)
        slots[index] = Slot(head, check, self.count)
        self.count += 1
        if 2 * self.count > self._mask:
            with cython.gil:
                self._grow()
        return self.count - 1

    def key(self, number: uint32) -> Bytes:
        return self._keys.data + cython.cast(Numbers, self._ends.data)[number]

    def size(self, number: uint32) -> uint32:
        return self.key(number + 1) - self.key(number)

    def memory(self) -> cython.size_t:
        return self._table.size + self._keys.size + self._ends.size

    def _grow(self) -> cython.int:
        table: Buffer = Buffer()
        mask: cython.size_t = 2 * self._mask + 1
        slots: cython.pointer[Slot] = cython.cast(
            cython.pointer[Slot], table.zeroed((mask + 1) * cython.sizeof(Slot))
        )
        old: cython.size_t
        for old in range(self._mask + 1):
            slot: Slot = cython.cast(cython.pointer[Slot], self._table.data)[old]
            if slot.head:
                size: uint32 = slot.check & 0xFFFF
                text: Bytes = self.key(slot.number) if size > 8 else cython.NULL
                index: cython.size_t = (_hash(slot.head, text, size) >> 32) & mask
                while slots[index].head:
                    index = (index + 1) & mask
                slots[index] = slot
        self._table, self._mask = table, mask
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word(text: Bytes, size: uint32) -> uint64:
    """The first eight of one or more bytes, as a number."""
    return cython.cast(Loose64, text).value & (~cython.cast(uint64, 0) >> (64 - 8 * min(size, 8)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(head: uint64, key: Bytes, size: uint32) -> uint64:
    mixed: uint64 = (head ^ _SEED) * _MIXER
    offset: uint32 = 8
    while offset < size:
        mixed = (mixed ^ (mixed >> 29) ^ _word(key + offset, size - offset)) * _MIXER
        offset += 8
    return (mixed ^ (mixed >> 32)) * _MIXER


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _same_after_head(left: Bytes, right: Bytes, size: uint32) -> cython.bint:
    offset: uint32 = 8
    while offset < size and _word(left + offset, size - offset) == _word(
        right + offset, size - offset
    ):
        offset += 8
    return offset >= size
