"""The running scores of a stretch of documents. Here the scorers' formula meets the postings.

A term's score is single precision, and a document's is their sum in double precision. That
sum is exact, so it does not depend on the order in which pruning happens to visit the terms.
"""

import cython
from cython.cimports.bm25store.index.codec.bitpacking import list_word
from cython.cimports.bm25store.index.view import Parts
from cython.cimports.bm25store.search.ranking.accumulator import FEW_POSTINGS, STRETCH
from cython.cimports.bm25store.search.ranking.formula import Curve, Formula
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import (
    Floats,
    Numbers,
    Words,
    trailing_zeros,
    uint32,
    uint64,
)
from cython.cimports.libc.string import memcpy, memset

_ONE = cython.declare(uint64, 1)
# Cleared tallies, kept because allocating one costs more than a short query.
_idle = cython.declare(list, [])
_MOST_IDLE = 8


@cython.final
@cython.cclass
class Accumulator:
    """The `candidates` may yet be among the best. Until `sort`, they repeat and are in any order.

    `listed`, `found` and `frequencies` are scratch space for the term scorers.
    """

    def __cinit__(self) -> None:
        self._spill, self._own_lengths = Buffer(), Buffer()

    def begin(self, part: Parts, start: uint32, end: uint32) -> cython.void:
        """`start` is a multiple of 64, and the accumulator is clear."""
        self.part, self.start, self.end = part, start, end
        self.scores = cython.address(self._sums[0]) - start
        self._lengths, self._added, self.count, self._is_sorted = cython.NULL, 0, 0, True

    def add(
        self, curve: cython.pointer[Curve], documents: Numbers, frequencies: Floats, count: uint32
    ) -> cython.int:
        """Add some of a term's postings, to documents that were entered or noted."""
        self._score(curve, documents, frequencies, count)
        scores: cython.p_double = self.scores
        shares: Floats = self._shares
        index: cython.size_t
        for index in range(count):
            scores[documents[index]] += shares[index]
        return 0

    def enter(
        self,
        curve: cython.pointer[Curve],
        documents: Numbers,
        frequencies: Floats,
        count: uint32,
        needed: cython.double,
        last: cython.bint,
    ) -> cython.int:
        """`add`, making candidates of the documents that now score above `needed`.

        If it is the `last` term that can, the other documents' scores are not worth keeping.
        """
        self._score(curve, documents, frequencies, count)
        if self.count > STRETCH:
            self.sort()
        scores: cython.p_double = self.scores
        shares: Floats = self._shares
        entering: Numbers = self.candidates + self.count
        out: Numbers = entering
        first: uint32 = 0
        index: cython.size_t
        while first < count:
            end: uint32 = min(first + 64, count)
            passing: uint64 = 0
            if last:
                for index in range(end, first, -1):
                    passing += passing + (scores[documents[index - 1]] + shares[index - 1] > needed)
            else:
                for index in range(end, first, -1):
                    score: cython.double = scores[documents[index - 1]] + shares[index - 1]
                    scores[documents[index - 1]] = score
                    passing += passing + (score > needed)
            out = list_word(passing, first, out)
            first = end
        entered: cython.size_t = out - entering
        for index in range(entered):
            document: uint32 = documents[entering[index]]
            if last:
                scores[document] += shares[entering[index]]
            entering[index] = document
        self.note(entering if last else documents, entered if last else count)
        if entered and self.count:
            self._is_sorted &= entering[-1] < entering[0]
        self.count += entered
        return 0

    def _score(
        self,
        curve: cython.pointer[Curve],
        documents: Numbers,
        frequencies: Floats,
        count: cython.size_t,
    ) -> cython.int:
        """Put what each posting adds in `_shares`. Apart, the second loop is vectorised."""
        if not self._lengths:
            size: uint32 = self.end - self.start
            self._lengths = (
                self.formula.lengths(self.part, self.start, size, self._spill, self._own_lengths)
                - self.start
            )
        shape: Curve = curve[0]
        lengths: Floats = self._lengths
        shares: Floats = self._shares
        index: cython.size_t
        for index in range(count):
            shares[index] = lengths[documents[index]]
        for index in range(count):
            tf: cython.float = frequencies[index]
            factor: cython.float = shape.constant + shape.by_length * shares[index]
            shares[index] = shape.floor + shape.gain * (tf / (shape.by_tf * tf + factor))
        return 0

    def note(self, documents: Numbers, count: cython.size_t) -> cython.void:
        """Remember which scores `clear` must reset."""
        if count and self._added + count <= FEW_POSTINGS:
            memcpy(self._written + self._added, documents, 4 * count)
        self._added += count

    def prune(self, documents: Numbers, count: uint32, needed: cython.double) -> cython.void:
        """Make those of the documents that score above `needed` the candidates."""
        scores: cython.p_double = self.scores
        candidates: Numbers = self.candidates
        kept: cython.size_t = 0
        document: uint32
        for document in documents[:count]:
            candidates[kept] = document
            kept += scores[document] > needed
        self.count = kept

    def sort(self) -> cython.void:
        """By way of a bit for each document, and a bit for each word of those that is in use."""
        if self._is_sorted:
            return
        bits: Words = self._bits
        start: uint32 = self.start
        used = cython.declare(uint64[4], [0, 0, 0, 0])
        offset: uint32
        for offset in self.candidates[: self.count]:
            offset -= start
            bits[offset >> 6] |= _ONE << (offset & 63)
            used[offset >> 12] |= _ONE << ((offset >> 6) & 63)
        out: Numbers = self.candidates
        group: uint32
        for group in range(4):
            while used[group]:
                word: uint32 = 64 * group + trailing_zeros(used[group])
                used[group] &= used[group] - 1
                out = list_word(bits[word], start + 64 * word, out)
                bits[word] = 0
        self.count, self._is_sorted = out - self.candidates, True

    def clear(self) -> cython.void:
        scores: cython.p_double = self.scores
        document: uint32
        if self._added > FEW_POSTINGS:
            memset(self._sums, 0, 8 * (self.end - self.start))
        else:
            for document in self._written[: self._added]:
                scores[document] = 0


def borrow(formula: Formula) -> Accumulator:
    accumulator: Accumulator = _idle.pop() if _idle else Accumulator()
    accumulator.formula = formula
    return accumulator


def give_back(accumulator: Accumulator) -> cython.int:
    """Only after `clear`: one that an exception interrupted is simply dropped."""
    accumulator.formula = None
    if len(_idle) < _MOST_IDLE:
        _idle.append(accumulator)
    return 0
