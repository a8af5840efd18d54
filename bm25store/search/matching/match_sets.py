"""The live documents that have any, or all, of some terms.

`scope` is None, or weights under which a term counts only in the fields that have one.
`within` is None, or a bitmap of live documents to stay inside.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitsets import Bitset, bitset_of, keep
from cython.cimports.bm25store.index.codec.postings import WINDOW_ROOM, Cursor
from cython.cimports.bm25store.index.view import Parts, Postings, View
from cython.cimports.bm25store.search.ranking.formula import Weights
from cython.cimports.bm25store.search.ranking.phrases import PhraseTest
from cython.cimports.bm25store.support.native import Floats, Numbers, Words, uint32
from cython.cimports.libc.string import memcpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyroaring import BitMap


# For so few documents, looking each one up beats reading the lists.
_FEW_DOCUMENTS = 16


def union(view: View, terms: list, scope: Weights | None, within: BitMap | None) -> BitMap:
    if within is not None and len(within) <= _FEW_DOCUMENTS:
        return type(within)([number for number in within if _held(view, terms, scope, number)])
    bitset: Bitset = Bitset(view.size)
    cursor: Cursor = Cursor()
    weights: Floats = cython.NULL
    if scope is not None:
        weights = scope.values
    postings: Postings
    index: uint32
    for postings in terms:
        for index in range(view.count):
            cursor.open(postings.lists + index)
            bitset.add_list(cursor, view.parts[index].base, weights)
    remove_dead(view, bitset)
    return bitset.bitmap() if within is None else bitset.bitmap() & within


def intersection(
    view: View, terms: list, within: BitMap | None, phrase: PhraseTest | None = None
) -> BitMap:
    if phrase is None and within is not None and len(within) <= _FEW_DOCUMENTS:
        return type(within)([n for n in within if _held(view, terms, None, n) == len(terms)])
    bitset: Bitset = Bitset(view.size)
    conjunction: Conjunction = Conjunction(view, terms, within, phrase)
    documents = cython.declare(uint32[WINDOW_ROOM])
    count: uint32 = conjunction.next(documents)
    while count:
        bitset.add(documents, count, view.parts[conjunction.part].base)
        count = conjunction.next(documents)
    return bitset.bitmap()


@cython.cfunc
def _held(view: View, terms: list, scope: Weights | None, number: uint32) -> cython.int:
    """How many of the terms a document has."""
    part: uint32 = view.part_of(number)
    ordinal: uint32 = number - view.parts[part].base
    cursor: Cursor = Cursor.__new__(Cursor)
    held: cython.int = 0
    postings: Postings
    for postings in terms:
        cursor.open(postings.lists + part)
        held += cursor.find(ordinal) and (scope is None or cursor.frequency(scope.values) > 0)
    return held


def remove_dead(view: View, bitset: Bitset) -> cython.int:
    index: uint32
    word: uint32
    for index in range(view.count):
        part: Parts = view.parts + index
        words: Words = bitset.words + part.base // 64
        for word in range((part.documents + 63) // 64 if part.dead else 0):
            words[word] &= ~part.dead[word]
    return 0


@cython.final
@cython.cclass
class Conjunction:
    """Takes the rarest term's documents a block at a time, and probes the other terms for them.

    With a `phrase`, a document must have that too, and the test is left open on the last `part`.
    """

    def __init__(
        self, view: View, terms: list, within: BitMap | None, phrase: PhraseTest | None
    ) -> None:
        self._view, self._postings, self._phrase = view, terms, phrase
        self._within = None if within is None else bitset_of(within, view.size)
        self._cursors = [Cursor.__new__(Cursor) for _ in terms]
        counts = [cython.cast(Postings, postings).documents for postings in terms]
        self._order = [
            self._cursors[index] for index in sorted(range(len(terms)), key=counts.__getitem__)
        ]

    def next(self, out: Numbers) -> cython.int:
        """Put some more ordinals in `out` and return how many; 0 at the end."""
        lead: Cursor = self._order[0]
        count: uint32 = 0
        while not count and (self._lead_block < lead.blocks or self._open_next_part()):
            part: Parts = self._view.parts + self.part
            lead.block = self._lead_block
            self._lead_block += 1
            documents: Numbers = lead.documents()
            count = lead.count
            memcpy(out, documents, 4 * count)
            if part.dead:
                count = keep(out, count, part.dead, False)
            if self._within is not None:
                count = keep(out, count, self._within.words + part.base // 64, True)
            cursor: Cursor
            for cursor in self._order:
                if count and cursor is not lead:
                    count = cursor.probe(out, count, cython.NULL, out, cython.NULL)
            if self._phrase is not None:
                count = self._phrase.keep(out, count)
        return count

    def _open_next_part(self) -> cython.int:
        while self._opened < self._view.count:
            self.part = self._opened
            self._opened += 1
            present: cython.bint = True
            postings: Postings
            for postings in self._postings:
                present &= postings.lists[self.part].count > 0
            if present:
                index: cython.Py_ssize_t
                for index in range(len(self._postings)):
                    postings = self._postings[index]
                    cython.cast(Cursor, self._cursors[index]).open(postings.lists + self.part)
                if self._phrase is not None:
                    self._phrase.open(self.part)
                self._lead_block = 0
                return True
        return False
