"""The running scores of a stretch of documents. Here the scorers' formula meets the postings.

A term's score is single precision, and a document's is their sum in double precision. That
sum is exact, so it does not depend on the order in which pruning happens to visit the terms.
"""

import cython
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.postings import set_bits
from cython.cimports.bm25store.index.view import Parts
from cython.cimports.bm25store.native import Bytes, Floats, Numbers, Words, uint32, uint64
from cython.cimports.bm25store.search.scoring import Curve, Formula
from cython.cimports.bm25store.search.tally import FEW_POSTINGS
from cython.cimports.libc.string import memcpy, memset

_ONE = cython.declare(uint64, 1)
# Cleared tallies, kept because allocating one costs more than a short query.
_idle = cython.declare(list, [])
_MOST_IDLE = 8


@cython.final
@cython.cclass
class Tally:
    """`found` and `frequencies` are scratch space for the lanes."""

    def __cinit__(self) -> None:
        self._spill, self._own_lengths = Buffer(), Buffer()

    def begin(self, part: Parts, start: uint32, end: uint32) -> cython.void:
        """`start` is a multiple of 64, and the tally is clear."""
        self.part, self.start, self.end = part, start, end
        self.scores = cython.address(self._sums[0]) - start
        self._lengths, self.added = cython.NULL, 0

    def add(
        self,
        curve: cython.pointer[Curve],
        documents: Numbers,
        frequencies: Floats,
        needed: cython.double,
    ) -> cython.int:
        """Add postings up to the first beyond the stretch, and return how many that was.

        A document becomes hopeful once its score passes `needed`.
        """
        end: uint32 = self.end
        if documents[0] >= end:
            return 0
        if not self._lengths:
            self._lengths = (
                self.formula.lengths(
                    self.part, self.start, end - self.start, self._spill, self._own_lengths
                )
                - self.start
            )
        shape: Curve = curve[0]
        lengths: Floats = self._lengths
        scores: cython.p_double = self.scores
        passing: Numbers = self._passing
        passing_scores: cython.p_double = self._passing_scores
        keeps_all: cython.bint = not self.last_chance
        count: cython.size_t = 0
        passed: cython.size_t = 0
        document: uint32 = documents[0]
        while document < end:
            tf: cython.float = frequencies[count]
            if tf > 0:  # or it occurs only in fields that have no weight
                factor: cython.float = shape.constant + shape.by_length * lengths[document]
                own: cython.float = shape.floor + shape.gain * (tf / (shape.by_tf * tf + factor))
                score: cython.double = scores[document] + own
                if keeps_all:
                    scores[document] = score
                passing[passed], passing_scores[passed] = document, score
                passed += score > needed
            count += 1
            document = documents[count]

        hopeful: Words = cython.address(self._hopeful[0]) - self.start // 64
        index: cython.size_t
        for index in range(passed):
            document = passing[index]
            scores[document] = passing_scores[index]
            hopeful[document >> 6] |= _ONE << (document & 63)
        self.has_hopeful |= passed > 0
        written: cython.size_t = count if keeps_all else passed
        if written and self.added + written <= FEW_POSTINGS:
            memcpy(self._written + self.added, documents if keeps_all else passing, 4 * written)
        self.added += written
        return count

    def take_hopeful(self, eligible: Words) -> uint32:
        """Make the hopeful documents the candidates; with `eligible`, only those in it."""
        words: uint32 = (self.end - self.start + 63) // 64
        word: uint32
        for word in range(words if eligible else 0):
            self._hopeful[word] &= eligible[word]
        count: uint32 = set_bits(
            cython.cast(Bytes, self._hopeful), words, self.start, self.candidates
        )
        memset(self._hopeful, 0, 8 * words)
        self.has_hopeful = False
        return count

    def prune(self, documents: Numbers, count: uint32, needed: cython.double) -> uint32:
        """Make those of the documents that score above `needed` the candidates."""
        scores: cython.p_double = self.scores
        candidates: Numbers = self.candidates
        kept: cython.size_t = 0
        document: uint32
        for document in documents[:count]:
            candidates[kept] = document
            kept += scores[document] > needed
        return kept

    def clear(self) -> cython.void:
        document: uint32
        if self.added > FEW_POSTINGS:
            memset(self._sums, 0, 8 * (self.end - self.start))
        else:
            for document in self._written[: self.added]:
                self.scores[document] = 0


def borrow(formula: Formula) -> Tally:
    tally: Tally = _idle.pop() if _idle else Tally()
    tally.formula = formula
    return tally


def give_back(tally: Tally) -> cython.int:
    """Only after `clear`: one that an exception interrupted is simply dropped."""
    tally.formula = None
    if len(_idle) < _MOST_IDLE:
        _idle.append(tally)
    return 0
