"""One query term's progress through a segment, a stretch of documents at a time."""

import cython
from cython.cimports.bm25store.index.postings import BLOCK, Cursor, Skips
from cython.cimports.bm25store.index.view import Parts
from cython.cimports.bm25store.native import Floats, Numbers, uint32
from cython.cimports.bm25store.search.scoring import Formula, ScoredTerm, ceiling
from cython.cimports.bm25store.search.tally import Tally

_NONE = cython.declare(uint32, 0x7FFFFFFF)


@cython.final
@cython.no_gc
@cython.cclass
class Lane:
    def __init__(self, formula: Formula, term: ScoredTerm, strong: cython.bint) -> None:
        self.term, self.strong, self.cursor = term, strong, Cursor.__new__(Cursor)
        self._curve, self._ceiling_curve = formula.curve(term), formula.ceiling_curve(term)

    def open(self, part: Parts, index: uint32) -> cython.int:
        self.cursor.open(self.term.postings.lists + index)
        self.density = self.cursor.list.count / cython.cast(cython.float, part.documents)
        self.next = 0 if self.cursor.list.count else _NONE
        self._bounded, self._decoded = 0, _NONE
        return 0

    def bound(self, start: uint32, end: uint32) -> cython.bint:
        """Set `ceiling` for a stretch after the last; False if the term is surely not in it."""
        if self.next >= end:
            return False
        skips: Skips = self.cursor.skips
        first: uint32 = self._bounded
        while skips[first].last < start:
            first += 1
            if first == self.cursor.blocks:
                self.next = _NONE
                return False
        last: uint32 = first
        while last + 1 < self.cursor.blocks and skips[last].last < end - 1:
            last += 1
        if last > first and skips[last].count > BLOCK and skips[last].last >= end:
            last -= 1  # a dense block lies within one window, so this one is beyond
        self.ceiling = ceiling(cython.address(self._ceiling_curve), skips + first, skips + last + 1)
        self._bounded = last
        return True

    def scan(self, tally: Tally, needed: cython.double, alone: cython.bint) -> cython.int:
        """Add its postings in the tally's stretch. `alone`, it skips blocks that fall short."""
        start: uint32 = tally.start
        while self.cursor.seek(start):
            if alone and self._is_hopeless(needed):
                start = self.cursor.skips[self.cursor.block].last + 1
                if start >= tally.end:
                    return 0
                continue
            self.cursor.load()
            frequencies: Floats = self._frequencies
            first: uint32 = 0
            if self.cursor.bits:
                self.next = self.cursor.window_start()
                if self.next >= tally.end:
                    return 0
                frequencies = tally.frequencies
                self.cursor.frequencies(self.term.weights.values, frequencies)
            elif self._decoded == self.cursor.block:
                first = self._at
            else:
                self.cursor.frequencies(self.term.weights.values, frequencies)
                self._decoded = self.cursor.block
            documents: Numbers = self.cursor.documents()
            while documents[first] < start:
                first += 1
            first += tally.add(
                cython.address(self._curve), documents + first, frequencies + first, needed
            )
            if first < self.cursor.count:
                self.next, self._at = documents[first], first
                return 0
            self._decoded = _NONE
            if self.cursor.block + 1 == self.cursor.blocks:
                break
            start = documents[first - 1] + 1
        self.next = _NONE
        return 0

    def list_into(self, tally: Tally) -> cython.int:
        """Make its documents in the stretch the candidates, unscored, and count them."""
        out: Numbers = tally.candidates
        start: uint32 = tally.start
        self.next = _NONE
        while self.cursor.seek(start):
            self.cursor.load()
            if self.cursor.bits and self.cursor.window_start() >= tally.end:
                self.next = tally.end
                break
            documents: Numbers = self.cursor.documents()
            end: Numbers = documents + self.cursor.count
            while documents[0] < start:
                documents += 1
            while documents[0] < tally.end:
                out[0] = documents[0]
                out += 1
                documents += 1
            if documents < end:
                self.next = documents[0]
                break
            start = self.cursor.skips[self.cursor.block].last + 1
        return out - tally.candidates

    def _is_hopeless(self, needed: cython.double) -> cython.bint:
        skip: Skips = self.cursor.skips + self.cursor.block
        return ceiling(cython.address(self._ceiling_curve), skip, skip + 1) <= needed

    def probe(
        self, tally: Tally, candidates: Numbers, count: uint32, needed: cython.double
    ) -> cython.int:
        """Add it to the candidates that have it; they are listed in `tally.found`, and counted."""
        hits: uint32 = self.cursor.probe(
            candidates, count, self.term.weights.values, tally.found, tally.frequencies
        )
        tally.found[hits] = _NONE
        return tally.add(cython.address(self._curve), tally.found, tally.frequencies, needed)
