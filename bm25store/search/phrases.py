"""Phrases: terms whose positions, less their offsets in the phrase, differ by at most the slop."""

import cython
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.masks import Mask
from cython.cimports.bm25store.index.postings import FIELD_SHIFT, POSITIONS, WINDOW_ROOM, Cursor
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.native import Words, int64, uint32
from cython.cimports.bm25store.search.blends import Blend
from cython.cimports.bm25store.search.phrases import Slot, Slots
from cython.cimports.bm25store.search.scoring import Weights
from cython.cimports.bm25store.search.sets import Conjunction


@cython.final
@cython.cclass
class PhraseMatcher:
    """`keys` are the distinct keys of a spelling, which is a list of (key, offset)."""

    keys = cython.declare(list, visibility="readonly")
    _slop: int64
    _slots: Slots
    _count: uint32
    _memory: Buffer
    _occurrences: list  # for each key, a Buffer of those in the current document

    def __init__(self, spelling: list, slop: int64) -> None:
        self._slop, self._count, self._memory = slop, len(spelling), Buffer.__new__(Buffer)
        self._slots = cython.cast(Slots, self._memory.extend(self._count * cython.sizeof(Slot)))
        self.keys = []
        latest: dict = {}
        index: uint32
        for index in range(self._count):
            key, self._slots[index].offset = spelling[index]
            twin: cython.int = latest.get(key, -1)
            self._slots[index].twin = twin
            self._slots[index].term = self._slots[twin].term if twin >= 0 else len(self.keys)
            if twin < 0:
                self.keys.append(key)
            latest[key] = index
        self._occurrences = [Buffer.__new__(Buffer) for _ in self.keys]

    def documents(self, view: View, terms: list, weights: Weights, within: object) -> object:
        """The live documents that have the phrase. `terms` are the postings of `keys`."""
        mask: Mask = Mask(view.size)
        self._search(view, terms, weights, within, mask, None)
        return mask.bitmap()

    def count_into(self, blend: Blend, terms: list) -> None:
        self._search(blend.view, terms, blend.weights, None, None, blend)

    def locate(self, positions: list) -> list[list[int]]:
        """Each match's position for each slot, given each key's positions in one text."""
        buffer: Buffer
        for buffer, listed in zip(self._occurrences, positions, strict=True):
            buffer.size = 0
            for position in listed:
                cython.cast(Words, buffer.extend(8))[0] = position
        self._rewind()
        found: list = []
        index: uint32
        while self._find():
            found.append([self._slots[index].next[0] for index in range(self._count)])
            self._slots[0].next += 1
        return found

    @cython.cfunc
    def _search(
        self,
        view: View,
        terms: list,
        weights: Weights,
        within: object,
        mask: Mask | None,
        blend: Blend | None,
    ) -> cython.int:
        conjunction: Conjunction = Conjunction(view, terms, None, within)
        documents = cython.declare(uint32[WINDOW_ROOM])
        ordinal: uint32
        count: uint32 = conjunction.next(documents)
        while count:
            for ordinal in documents[:count]:
                self._load(conjunction.cursors, ordinal)
                number: uint32 = view.parts[conjunction.part].base + ordinal
                while self._find():
                    weight: cython.float = weights.values[self._slots[0].next[0] >> FIELD_SHIFT]
                    self._slots[0].next += 1
                    if blend is not None:
                        blend.add_one(number, weight)
                    elif weight:
                        mask.add(cython.address(number), 1, 0)
                        break
            count = conjunction.next(documents)
        return 0

    @cython.cfunc
    @cython.boundscheck(False)
    @cython.wraparound(False)
    def _load(self, cursors: list, ordinal: uint32) -> cython.int:
        index: cython.Py_ssize_t
        for index in range(len(cursors)):
            cursor: Cursor = cython.cast(Cursor, cursors[index])
            buffer: Buffer = cython.cast(Buffer, self._occurrences[index])
            buffer.size = 0
            cursor.occurrences(cursor.index_of(ordinal), 0, POSITIONS, buffer)
        return self._rewind()

    @cython.cfunc
    @cython.boundscheck(False)
    @cython.wraparound(False)
    def _rewind(self) -> cython.int:
        index: uint32
        for index in range(self._count):
            slot: Slots = self._slots + index
            buffer: Buffer = cython.cast(Buffer, self._occurrences[slot.term])
            slot.next = cython.cast(Words, buffer.data)
            slot.end = slot.next + buffer.size // 8
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def _find(self) -> cython.bint:
        """Move the slots on to the next match. None that is left could use what they pass."""
        highest: int64 = -(cython.cast(int64, 1) << 40)
        rising: cython.bint = True
        index: uint32
        while rising:
            rising = False
            for index in range(self._count):
                slot: Slots = self._slots + index
                if slot.twin >= 0 and slot.next <= self._slots[slot.twin].next:
                    slot.next = self._slots[slot.twin].next + 1
                while slot.next < slot.end and _start(slot) < highest - self._slop:
                    slot.next += 1
                if slot.next >= slot.end:
                    return False
                if _start(slot) > highest:
                    highest = _start(slot)
                    rising |= index > 0
        return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _start(slot: Slots) -> int64:
    return cython.cast(int64, slot.next[0]) - cython.cast(int64, slot.offset)
