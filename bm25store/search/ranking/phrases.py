"""Phrases: terms whose positions, less their offsets in the phrase, differ by at most the slop."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.postings import FIELD_SHIFT, POSITIONS, Cursor
from cython.cimports.bm25store.index.view import Postings
from cython.cimports.bm25store.search.ranking.formula import Weights
from cython.cimports.bm25store.search.ranking.phrases import Slot, Slots
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Numbers, Words, int64, uint32


@cython.final
@cython.cclass
class PhraseMatcher:
    """Finds a spelling, a list of (key, offset), in a Buffer of occurrences for each key."""

    def __init__(self, spelling: list, slop: int64) -> None:
        self._slop, self._count, self._memory = slop, len(spelling), Buffer.__new__(Buffer)
        size: cython.size_t = cython.sizeof(Slot) + cython.sizeof(cython.p_void)
        self.slots = cython.cast(Slots, self._memory.extend(self._count * size))
        self.occurrences = cython.cast(cython.pp_void, self.slots + self._count)
        self.keys, self._buffers = [], []
        latest: dict = {}
        index: uint32
        for index in range(self._count):
            key, self.slots[index].offset = spelling[index]
            twin: cython.int = latest.get(key, -1)
            self.slots[index].twin = twin
            self.slots[index].term = self.slots[twin].term if twin >= 0 else len(self.keys)
            if twin < 0:
                buffer: Buffer = Buffer.__new__(Buffer)
                self.occurrences[len(self.keys)] = cython.cast(cython.p_void, buffer)
                self._buffers.append(buffer)
                self.keys.append(key)
            latest[key] = index

    def locate(self, positions: list) -> list[list[int]]:
        """Each match's position for each slot, given each key's positions in one text."""
        buffer: Buffer
        for buffer, listed in zip(self._buffers, positions, strict=True):
            buffer.size = 0
            for position in listed:
                cython.cast(Words, buffer.extend(8))[0] = position
        self.rewind()
        found: list = []
        while self.find():
            found.append([self.slots[index].next[0] for index in range(self._count)])
            self.slots[0].next += 1
        return found

    def rewind(self) -> cython.void:
        index: uint32
        for index in range(self._count):
            slot: Slots = self.slots + index
            slot.next = cython.cast(Words, cython.cast(Buffer, self.occurrences[slot.term]).data)
            slot.end = slot.next + cython.cast(Buffer, self.occurrences[slot.term]).size // 8

    def find(self) -> cython.bint:
        """Move the slots on to the next match. None that is left could use what they pass."""
        highest: int64 = -(cython.cast(int64, 1) << 40)
        rising: cython.bint = True
        index: uint32
        while rising:
            rising = False
            for index in range(self._count):
                slot: Slots = self.slots + index
                if slot.twin >= 0 and slot.next <= self.slots[slot.twin].next:
                    slot.next = self.slots[slot.twin].next + 1
                while slot.next < slot.end and _start(slot) < highest - self._slop:
                    slot.next += 1
                if slot.next >= slot.end:
                    return False
                if _start(slot) > highest:
                    highest = _start(slot)
                    rising |= index > 0
        return True


@cython.final
@cython.cclass
class PhraseTest:
    """Whether a document has a spelling, or else the `alternative`, in a field with a weight.

    `terms` are the postings of the matcher's keys. Any document that passes has all of
    `needed`; an alternative must need no less.
    """

    def __init__(
        self,
        matcher: PhraseMatcher,
        terms: list,
        weights: Weights,
        alternative: PhraseTest | None,
    ) -> None:
        self._matcher, self._weights = matcher, weights
        self.needed, self._alternative = terms, alternative
        self._count, self._memory = len(terms), Buffer.__new__(Buffer)
        self._terms = cython.cast(
            cython.pp_void, self._memory.extend(2 * self._count * cython.sizeof(cython.p_void))
        )
        self._cursors = self._terms + self._count
        self._owned = [Cursor.__new__(Cursor) for _ in terms]
        index: uint32
        for index in range(self._count):
            self._terms[index] = cython.cast(cython.p_void, terms[index])
            self._cursors[index] = cython.cast(cython.p_void, self._owned[index])

    def open(self, part: uint32) -> cython.int:
        self._is_present = True
        index: uint32
        for index in range(self._count):
            self._is_present &= cython.cast(Postings, self._terms[index]).lists[part].count > 0
        for index in range(self._count if self._is_present else 0):
            cython.cast(Cursor, self._cursors[index]).open(
                cython.cast(Postings, self._terms[index]).lists + part
            )
        return self._alternative.open(part) if self._alternative is not None else 0

    def holds(self, ordinal: uint32) -> cython.int:
        if self.frequency(ordinal, False):
            return True
        return self._alternative is not None and self._alternative.holds(ordinal)

    def keep(self, ordinals: Numbers, count: uint32) -> cython.int:
        """Keep those that pass, and return how many."""
        kept: uint32 = 0
        ordinal: uint32
        for ordinal in ordinals[:count]:
            ordinals[kept] = ordinal
            kept += self.holds(ordinal)
        return kept

    def frequency(self, ordinal: uint32, whole: cython.bint) -> cython.float:
        """The weighted number of matches or, unless `whole`, just of the first."""
        if not self._is_present:
            return 0
        index: uint32
        for index in range(self._count):
            if not cython.cast(Cursor, self._cursors[index]).find(ordinal):
                return 0
        for index in range(self._count):
            cython.cast(Buffer, self._matcher.occurrences[index]).size = 0
            cython.cast(Cursor, self._cursors[index]).occurrences(
                cython.cast(Cursor, self._cursors[index]).found,
                0,
                POSITIONS,
                cython.cast(Buffer, self._matcher.occurrences[index]),
            )
        self._matcher.rewind()
        total: cython.float = 0
        while (whole or not total) and self._matcher.find():
            first: Slots = self._matcher.slots
            total += self._weights.values[first.next[0] >> FIELD_SHIFT]
            first.next += 1
        return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _start(slot: Slots) -> int64:
    return cython.cast(int64, slot.next[0]) - cython.cast(int64, slot.offset)
