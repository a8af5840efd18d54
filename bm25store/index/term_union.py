"""Walks several segments' dictionaries as one, and uses that to find replaced documents."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitsets import Bitset
from cython.cimports.bm25store.index.codec.postings import Cursor
from cython.cimports.bm25store.index.codec.term_dictionary import TermCursor, head_of
from cython.cimports.bm25store.index.view import View, add_live
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import Bytes, Numbers, Words, uint32
from cython.cimports.libc.string import memcmp

from bm25store.schema.value_keys import ID_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap


@cython.final
@cython.cclass
class TermUnion:
    """After `advance`, `holding` lists the `holders` parts that stand on the next key, in order.

    Parts before `first` have a cursor too, but take no part.
    """

    def __init__(self, view: View, first: uint32, start: bytes) -> None:
        self.cursors, self._memory = [], Buffer()
        self._heads = cython.cast(Words, self._memory.extend(20 * view.count))
        self._heap = cython.cast(Numbers, self._heads + view.count)
        self.holding, self._sizes = self._heap + view.count, self._heap + 2 * view.count
        part: uint32
        for part in range(view.count):
            cursor: TermCursor = TermCursor.__new__(TermCursor)
            self.cursors.append(cursor)
            cursor.open(view.parts[part].dictionary)
            if part >= first and cursor.seek(
                cython.cast(Bytes, cython.cast(cython.p_char, start)), len(start)
            ):
                self._push(part)

    @cython.boundscheck(False)
    def cursor(self, part: uint32) -> TermCursor:
        return cython.cast(TermCursor, self.cursors[part])

    def advance(self) -> cython.int:
        index: uint32
        for index in range(self.holders):
            if self.cursor(self.holding[index]).advance():
                self._push(self.holding[index])
        self.holders = 0
        if not self._size:
            return False
        lowest: uint32 = self._heap[0]
        while self._size and not (self.holders and self._compare(self._heap[0], lowest)):
            self.holding[self.holders] = self._pop()
            self.holders += 1
        return True

    def _precedes(self, left: uint32, right: uint32) -> cython.bint:
        order: cython.int = self._compare(left, right)
        return order < 0 if order else left < right

    def _compare(self, left: uint32, right: uint32) -> cython.int:
        if self._heads[left] != self._heads[right]:
            return -1 if self._heads[left] < self._heads[right] else 1
        if self._sizes[left] <= 8 or self._sizes[right] <= 8:
            return cython.cast(cython.int, self._sizes[left] - self._sizes[right])
        other: TermCursor = self.cursor(right)
        return self.cursor(left).compare(other.key, other.size)

    def _push(self, part: uint32) -> cython.void:
        cursor: TermCursor = self.cursor(part)
        self._heads[part], self._sizes[part] = head_of(cursor.key, cursor.size), cursor.size
        place: uint32 = self._size
        self._size += 1
        while place and self._precedes(part, self._heap[(place - 1) // 2]):
            self._heap[place] = self._heap[(place - 1) // 2]
            place = (place - 1) // 2
        self._heap[place] = part

    def _pop(self) -> uint32:
        top: uint32 = self._heap[0]
        self._size -= 1
        sinking: uint32 = self._heap[self._size]
        place: uint32 = 0
        while 2 * place + 1 < self._size:
            child: uint32 = 2 * place + 1
            child += child + 1 < self._size and self._precedes(
                self._heap[child + 1], self._heap[child]
            )
            if self._precedes(sinking, self._heap[child]):
                break
            self._heap[place] = self._heap[child]
            place = child
        self._heap[place] = sinking
        return top


def superseded(view: View, first_new: uint32) -> BitMap | None:
    """The live documents whose id a later live one has, or None. Old segments are free of them."""
    prefix: bytes = ID_PREFIX
    merged: TermUnion = TermUnion(view, first_new, prefix)
    cursor: Cursor = Cursor()
    copies: Buffer = Buffer()
    memory: Buffer = Buffer()
    exhausted: cython.p_uchar = memory.zeroed(first_new)
    found: Bitset = None
    part: uint32
    while merged.advance():
        new: TermCursor = merged.cursor(merged.holding[0])
        if new.size < len(prefix) or memcmp(
            new.key, cython.cast(cython.p_char, prefix), len(prefix)
        ):
            break
        copies.size = 0
        for part in range(first_new):
            old: TermCursor = merged.cursor(part)
            if exhausted[part] or (old.valid and old.compare(new.key, new.size) > 0):
                continue
            if old.find(new.key, new.size):
                add_live(view.parts + part, cython.address(old.list), cursor, copies, view.size)
            exhausted[part] = not old.valid
        if not copies.size and merged.holders == 1 and new.list.count == 1:
            continue
        for part in merged.holding[: merged.holders]:
            new = merged.cursor(part)
            add_live(view.parts + part, cython.address(new.list), cursor, copies, view.size)
        if copies.size > 4:
            if found is None:
                found = Bitset(view.size)
            found.add(cython.cast(Numbers, copies.data), copies.size // 4 - 1, 0)
    return found.bitmap() if found is not None else None
