"""Numbers the distinct keys of a batch, in a hash table that settles short keys in one read."""

import cython
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.vocabulary import Slot
from cython.cimports.bm25store.native import Bytes, Loose64, Numbers, Output, uint8, uint32, uint64
from cython.cimports.libc.string import memcmp, memcpy

_MIXER = cython.declare(uint64, 0x9E3779B97F4A7C15)
# Python's hash is random in each process, so no text can be prepared to collide.
_SEED = cython.declare(uint64, hash("bm25store") & 0x7FFFFFFFFFFFFFFF)


@cython.final
@cython.cclass
class Vocabulary:
    def __cinit__(self) -> None:
        self._table, self._keys, self._ends = Buffer(), Buffer(), Buffer()
        self._mask = 255
        self._table.zeroed((self._mask + 1) * cython.sizeof(Slot))
        self._ends.append32(0)

    def intern(self, namespace: uint8, text: Bytes, size: uint32) -> cython.int:
        """The number of a key. Eight bytes must be readable after `text`."""
        head: uint64 = _word(text, min(size, 7)) << 8 | namespace
        mixed: uint64 = _hash(head, text, size)
        check: uint32 = cython.cast(uint32, mixed) >> 16 << 16 | size
        slots: cython.pointer[Slot] = cython.cast(cython.pointer[Slot], self._table.data)
        index: cython.size_t = (mixed >> 32) & self._mask
        while slots[index].head:
            same: cython.bint = slots[index].head == head and slots[index].check == check
            if same and (size <= 7 or not memcmp(self.key(slots[index].number) + 1, text, size)):
                return slots[index].number
            index = (index + 1) & self._mask

        key: Output = self._keys.extend(size + 1)
        key[0] = namespace
        memcpy(key + 1, text, size)
        self._ends.append32(self._keys.size)
        slots[index] = Slot(head, check, self.count)
        self.count += 1
        if 2 * self.count > self._mask:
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
                text: Bytes = self.key(slot.number) + 1 if size > 7 else cython.NULL
                index: cython.size_t = (_hash(slot.head, text, size) >> 32) & mask
                while slots[index].head:
                    index = (index + 1) & mask
                slots[index] = slot
        self._table, self._mask = table, mask
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _word(text: Bytes, size: uint32) -> uint64:
    """Up to seven bytes as a number."""
    return cython.cast(Loose64, text).value & ((cython.cast(uint64, 1) << (8 * size)) - 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _hash(head: uint64, text: Bytes, size: uint32) -> uint64:
    mixed: uint64 = (head ^ _SEED) * _MIXER
    offset: uint32 = 7
    while offset < size:
        mixed = (mixed ^ (mixed >> 29) ^ _word(text + offset, min(size - offset, 7))) * _MIXER
        offset += 7
    return (mixed ^ (mixed >> 32)) * _MIXER
