"""One query term's progress through a segment, a stretch of documents at a time."""

import cython
from cython.cimports.bm25store.index.codec.bitsets import keep_nonzero
from cython.cimports.bm25store.index.codec.postings import BLOCK, Cursor, Lists, Skip, Skips
from cython.cimports.bm25store.index.view import Parts
from cython.cimports.bm25store.search.ranking.accumulator import Accumulator
from cython.cimports.bm25store.search.ranking.formula import Curve, Formula, ScoredTerm, ceiling
from cython.cimports.bm25store.storage.stream import expect
from cython.cimports.bm25store.support.native import Floats, Numbers, uint32, uint64
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy, memmove

_NONE = cython.declare(uint32, 0x7FFFFFFF)


@cython.final
@cython.no_gc
@cython.cclass
class TermScorer:
    def __cinit__(self) -> None:
        self.cursor = Cursor.__new__(Cursor)

    def take(self, formula: Formula, term: ScoredTerm, strong: cython.bint) -> cython.void:
        self.term, self.strong = term, strong
        self._curve, self._ceiling_curve = formula.curve(term), formula.ceiling_curve(term)
        unbounded: Skip = Skip(0, 0, 0, 0, 0, 0)
        self.utmost = ceiling(
            cython.address(self._curve), cython.address(unbounded), cython.address(unbounded) + 1
        )

    def expect(self, index: uint32) -> cython.void:
        """Fetch the start of a segment's list, and of its skips, ahead of need."""
        ahead: Lists = self.term.postings.lists + index
        if ahead.count:
            skips: uint64 = ahead.skips * cython.sizeof(Skip)
            expect(ahead.postings, ahead.start, min(ahead.size, 256))
            expect(ahead.postings, ahead.start + ahead.size - skips, min(skips, 384))

    def open(self, part: Parts, index: uint32) -> cython.int:
        self.cursor.open(self.term.postings.lists + index)
        self.density = self.cursor.list.count / cython.cast(cython.float, part.documents)
        self.next = 0 if self.cursor.list.count else _NONE
        self._bounded, self._run_block, self._weighed = 0, _NONE, _NONE
        return 0

    def bound(self, start: uint32, end: uint32) -> cython.bint:
        """Set `ceiling` for a stretch after the last; False if the term is surely not in it."""
        self.is_present = False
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
        self._bounded, self.is_present = last, True
        return True

    def scan(
        self, accumulator: Accumulator, needed: cython.double, alone: cython.bint, last: cython.bint
    ) -> cython.int:
        """Enter its postings in the stretch. `alone`, it skips blocks that fall short."""
        while self._next_run(accumulator, needed if alone else -INFINITY):
            frequencies: Floats = accumulator.frequencies
            if self.cursor.bits:
                self.cursor.frequencies(self.term.weights.values, frequencies)
            else:  # it may go on into the next stretch
                if self._weighed != self.cursor.block:
                    self.cursor.frequencies(self.term.weights.values, self._frequencies)
                frequencies, self._weighed = self._frequencies + self._first, self.cursor.block
            documents: Numbers = self.cursor.documents() + self._first
            count: uint32 = self._end - self._first
            if self.term.weights.has_zero:
                memmove(accumulator.frequencies, frequencies, 4 * count)
                memcpy(accumulator.found, documents, 4 * count)
                self.enter_found(accumulator, self._weighty(accumulator, count), needed, last)
            else:
                accumulator.enter(
                    cython.address(self._curve), documents, frequencies, count, needed, last
                )
        return 0

    def sift(self, accumulator: Accumulator, least: cython.double) -> cython.int:
        """Add it to the stretch's documents that score above `least` so far."""
        scores: cython.p_double = accumulator.scores
        indexes: Numbers = accumulator.listed
        total: uint32 = 0
        index: cython.size_t
        while self._next_run(accumulator, -INFINITY):
            documents: Numbers = self.cursor.documents()
            hits: cython.size_t = 0
            for index in range(self._first, self._end):
                indexes[hits] = index
                hits += scores[documents[index]] > least
            self.cursor.weigh(
                indexes, hits, self.term.weights.values, accumulator.frequencies + total
            )
            for index in range(hits):
                accumulator.found[total + index] = documents[indexes[index]]
            total += hits
        return self.add_found(accumulator, self._weighty(accumulator, total))

    def list_into(self, accumulator: Accumulator) -> cython.int:
        """Make candidates of its documents in the stretch, unscored, and count them."""
        count: uint32 = 0
        while self._next_run(accumulator, -INFINITY):
            size: uint32 = self._end - self._first
            memcpy(accumulator.candidates + count, self.cursor.documents() + self._first, 4 * size)
            count += size
        return count

    def probe(self, accumulator: Accumulator, documents: Numbers, count: uint32) -> cython.int:
        """Put its postings for these sorted documents in `accumulator.found`, and count them."""
        weights: Floats = self.term.weights.values
        return self._weighty(
            accumulator,
            self.cursor.probe(
                documents, count, weights, accumulator.found, accumulator.frequencies
            ),
        )

    def holds(self, ordinal: uint32) -> cython.int:
        return (
            self.is_present
            and self.cursor.find(ordinal)
            and self.cursor.frequency(self.term.weights.values) > 0
        )

    def add_found(self, accumulator: Accumulator, count: uint32) -> cython.int:
        if count:
            accumulator.add(
                cython.address(self._curve), accumulator.found, accumulator.frequencies, count
            )
        return 0

    def enter_found(
        self, accumulator: Accumulator, count: uint32, needed: cython.double, last: cython.bint
    ) -> cython.int:
        curve: cython.pointer[Curve] = cython.address(self._curve)
        return accumulator.enter(
            curve, accumulator.found, accumulator.frequencies, count, needed, last
        )

    def _weighty(self, accumulator: Accumulator, count: uint32) -> uint32:
        """Drop the found postings that are only in fields with no weight; count the others."""
        if not self.term.weights.has_zero:
            return count
        return keep_nonzero(accumulator.found, accumulator.frequencies, count)

    def _next_run(self, accumulator: Accumulator, needed: cython.double) -> cython.int:
        """Find its next postings in the stretch, in a block that may add more than `needed`."""
        self.next = max(self.next, accumulator.start)
        while True:
            if self.next >= accumulator.end:
                return False
            if not self.cursor.seek(self.next):
                self.next = _NONE
                return False
            skip: Skips = self.cursor.skips + self.cursor.block
            if needed < 0 or ceiling(cython.address(self._ceiling_curve), skip, skip + 1) > needed:
                break
            self.next = min(
                skip.last + 1, accumulator.end
            )  # in the next stretch, less may be needed
        self.cursor.load()
        if self.cursor.bits and self.cursor.window_start() >= accumulator.end:
            self.next = self.cursor.window_start()
            return False
        documents: Numbers = self.cursor.documents()
        first: uint32 = self._end if self._run_block == self.cursor.block else 0
        while documents[first] < self.next:
            first += 1
        end: uint32 = self.cursor.count
        self.next = skip.last + 1
        if documents[end - 1] >= accumulator.end:
            end = first
            while documents[end] < accumulator.end:
                end += 1
            self.next = documents[end]
        self._run_block, self._first, self._end = self.cursor.block, first, end
        return first < end
