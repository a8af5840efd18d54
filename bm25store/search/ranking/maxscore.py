"""Exact top k, by windowed block-max MaxScore.

In each stretch of documents, the essential terms (term_partition.py) are added into an accumulator.
The optional ones are then added to its candidates, best first, and a candidate is dropped as soon
as the remaining ceilings cannot save it.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.bitpacking import set_bits
from cython.cimports.bm25store.index.codec.bitsets import Bitset, keep
from cython.cimports.bm25store.index.codec.postings import WINDOW
from cython.cimports.bm25store.index.view import Parts, View
from cython.cimports.bm25store.search.ranking.accumulator import (
    STRETCH,
    Accumulator,
    borrow,
    give_back,
)
from cython.cimports.bm25store.search.ranking.formula import Formula, ScoredTerm
from cython.cimports.bm25store.search.ranking.phrases import PhraseTest
from cython.cimports.bm25store.search.ranking.term_partition import TermPartition
from cython.cimports.bm25store.search.ranking.term_scorer import TermScorer
from cython.cimports.bm25store.search.ranking.top_heap import Scored, TopHeap
from cython.cimports.bm25store.support.native import Bytes, Numbers, Words, count_ones, uint32

# Probing for a document costs about this many postings scanned, or this many sifted.
_PROBE_COST = cython.declare(cython.float, 3)
_SIFT_COST = cython.declare(cython.float, 16)
# From this density a list is mostly bits, which are cheap to probe.
_DENSE = cython.declare(cython.float, 1 / 16.0)
# A first pass over the rarest terms finds a threshold to start at. For each term and each hit, it
# costs about what it saves on this many postings.
_PRIMING_COST = cython.declare(cython.double, 15)
# It keeps more than k hits, since the best by a few terms are not quite the best by all.
_SPARE_PER_TERM = cython.declare(cython.double, 0.5)
_MOST_SPARE = cython.declare(uint32, 20)
# A required term in fewer than this share of documents rules out more than pruning would.
_SELECTIVE = cython.declare(cython.float, 0.25)


def top_k(
    formula: Formula,
    terms: list,
    k: uint32,
    allowed: Bitset | None,
    phrase: PhraseTest | None,
    any_term: cython.bint,
) -> list[tuple[int, float]]:
    """The best live documents that are `allowed` and have the `phrase`, if those are given.

    A match has every required term; if none is, a strong term or, with `any_term`, any.
    """
    term: ScoredTerm
    for term in terms:
        if term.required and not term.postings.documents:
            return []
    search: _Search = _begin(formula, terms, any_term)
    search.best, search.phrase = TopHeap(k + _MOST_SPARE), phrase
    search.best.limit = k
    if allowed is not None:
        search.allowed = allowed.words
    if search.partition.count and k:
        with cython.nogil:
            search.run()
    search.finish()
    return search.best.ranking()


def scores_of(formula: Formula, terms: list, numbers: list) -> list[float]:
    """The score of each of these documents, whether it matches or not."""
    search: _Search = _begin(formula, terms, True)
    scores = {number: search.score_of(number) for number in sorted(numbers)}
    search.finish()
    return [scores[number] for number in numbers]


@cython.cfunc
def _begin(formula: Formula, terms: list, any_term: cython.bint) -> _Search:
    search: _Search = _Search.__new__(_Search)
    search.view, search.accumulator, search.partition = (
        formula.view,
        borrow(formula),
        TermPartition.__new__(TermPartition),
    )
    search.partition.fill(formula, terms, any_term)
    return search


@cython.final
@cython.no_gc
@cython.freelist(4)
@cython.cclass
class _Search:
    view: View
    partition: TermPartition
    accumulator: Accumulator
    best: TopHeap
    phrase: PhraseTest
    allowed: Words
    part: Parts

    @cython.cfunc
    def finish(self) -> cython.int:
        give_back(self.accumulator)
        return self.partition.release()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def run(self) -> cython.int:
        scored: cython.double = self.partition.count * cython.cast(cython.double, self.best.limit)
        if self.partition.postings > _PRIMING_COST * scored and not self.partition.required:
            self._prime()
        return self._pass()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _prime(self) -> cython.int:
        """Rank by the rarest terms alone. The k-th full score among those hits is a safe start."""
        wanted: uint32 = self.best.limit
        spare: uint32 = cython.cast(uint32, self.partition.count * _SPARE_PER_TERM)
        self.best.limit += min(spare, _MOST_SPARE)
        self.partition.bench_common(2 * self.best.limit)
        if self.partition.first < self.partition.count:
            self._pass()
        self.partition.first, self.part, self.best.limit = 0, cython.NULL, wanted
        found: uint32 = self.best.count if self.best.count >= wanted else 0
        hits: cython.pointer[Scored] = self.best.by_number()
        slot: uint32
        for slot in range(found):  # the heap grows over the hits no faster than they are read
            number: uint32 = hits[slot].number
            score: cython.double = self.score_of(number)
            if score > self.best.threshold:
                self.best.offer(score, number)
        self.best.clear(self.best.threshold * 0.999999 - 1e-30)  # those hits must enter again
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def score_of(self, number: uint32) -> cython.double:
        index: uint32 = self.view.part_of(number)
        if self.part != self.view.parts + index:
            self._open(index)
        ordinal: uint32 = number - self.part.base
        self.accumulator.begin(self.part, ordinal // 64 * 64, ordinal + 1)
        self.accumulator.note(cython.address(ordinal), 1)
        scorer: cython.p_void
        for scorer in self.partition.scorers[: self.partition.count]:
            found: uint32 = cython.cast(TermScorer, scorer).probe(
                self.accumulator, cython.address(ordinal), 1
            )
            cython.cast(TermScorer, scorer).add_found(self.accumulator, found)
        score: cython.double = self.accumulator.scores[ordinal]
        self.accumulator.clear()
        return score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _open(self, index: uint32) -> cython.int:
        self.part = self.view.parts + index
        self.partition.open(self.part, index)
        return self.phrase.open(index) if self.phrase is not None else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _pass(self) -> cython.int:
        size: uint32 = WINDOW  # short at first, so that a threshold comes early
        index: uint32
        self.partition.expect(0)
        for index in range(self.view.count):
            self._open(index)
            if index + 1 < self.view.count:
                self.partition.expect(index + 1)
            start: uint32 = 0
            while start < self.part.documents:
                end: uint32 = min(
                    start + size, (start // STRETCH + 1) * STRETCH, self.part.documents
                )
                if self.partition.may_beat(end, self.best.threshold):
                    self.accumulator.begin(self.part, start, end)
                    self._stretch()
                    self.accumulator.clear()
                start, size = end, min(2 * size, STRETCH)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _stretch(self) -> cython.int:
        choices: uint32 = self._count_allowed()
        if not (
            choices
            and self.partition.divide(
                self.accumulator.start, self.accumulator.end, self.best.threshold
            )
        ):
            return 0
        if (
            self.partition.required > 1
            and cython.cast(TermScorer, self.partition.scorers[self.partition.count - 2]).density
            < _SELECTIVE
        ):
            self._intersect(cython.cast(TermScorer, self.partition.essential[0]))
        else:
            self._add_essential(choices, self.best.threshold - self.partition.rest)
        while self.accumulator.count and self.partition.optionals:
            self.partition.optionals -= 1
            self._add_optional(
                cython.cast(TermScorer, self.partition.optional[self.partition.optionals])
            )
        self.accumulator.prune(
            self.accumulator.candidates, self.accumulator.count, self.best.threshold
        )
        self.accumulator.sort()
        ordinal: uint32
        for ordinal in self.accumulator.candidates[: self.accumulator.count]:
            score: cython.double = self.accumulator.scores[ordinal]
            if (
                score > self.best.threshold
                and (not self.partition.weak_leads or self.partition.has_strong(ordinal))
                and (self.phrase is None or self.phrase.holds(ordinal))
            ):
                self.best.offer(score, self.part.base + ordinal)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_essential(self, choices: uint32, needed: cython.double) -> cython.int:
        """The commonest comes last, since most of what it scores is not kept."""
        size: uint32 = self.accumulator.end - self.accumulator.start
        listed: uint32 = 0
        alone: cython.bint = self.partition.essentials == 1
        while self.partition.essentials:
            self.partition.essentials -= 1
            last: cython.bint = not self.partition.essentials
            scorer: cython.p_void = self.partition.essential[self.partition.essentials]
            if (
                not self.allowed
                or choices * _PROBE_COST >= cython.cast(TermScorer, scorer).density * size
            ):
                cython.cast(TermScorer, scorer).scan(self.accumulator, needed, alone, last)
                continue
            if not listed:  # the filter drives
                bits: Bytes = cython.cast(
                    Bytes, self._allowed_here() + self.accumulator.start // 64
                )
                listed = set_bits(
                    bits, (size + 63) // 64, self.accumulator.start, self.accumulator.listed
                )
            found: uint32 = cython.cast(TermScorer, scorer).probe(
                self.accumulator, self.accumulator.listed, listed
            )
            cython.cast(TermScorer, scorer).enter_found(self.accumulator, found, needed, last)
        self.accumulator.count = self._eligible(self.accumulator.count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _intersect(self, lead: TermScorer) -> cython.int:
        """Make candidates of the documents that have every required term, before any is scored."""
        candidates: Numbers = self.accumulator.candidates
        count: uint32 = self._eligible(lead.list_into(self.accumulator))
        slot: uint32
        for slot in range(2, self.partition.required + 1):
            count = cython.cast(
                TermScorer, self.partition.scorers[self.partition.count - slot]
            ).cursor.probe(candidates, count, cython.NULL, candidates, cython.NULL)
        self.accumulator.count = count
        self.accumulator.note(candidates, count)
        self.partition.make_optional(lead)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add_optional(self, scorer: TermScorer) -> cython.int:
        needed: cython.double = self.best.threshold - scorer.beneath
        least: cython.double = (needed - scorer.ceiling) * 0.999999  # what every candidate is above
        postings: cython.float = scorer.density * (self.accumulator.end - self.accumulator.start)
        # Sifting knows a candidate by its score, so it cannot see one that has earned nothing.
        siftable: cython.bint = (
            least >= 0 or not self.partition.has_zero
        ) and not scorer.term.required
        if siftable and scorer.density < _DENSE and self.accumulator.count * _SIFT_COST > postings:
            scorer.sift(self.accumulator, max(least, 0))
        else:
            self.accumulator.sort()
            found: uint32 = scorer.probe(
                self.accumulator, self.accumulator.candidates, self.accumulator.count
            )
            scorer.add_found(self.accumulator, found)
            if scorer.term.required:
                self.accumulator.prune(self.accumulator.found, found, needed)
                return 0
        self.accumulator.prune(self.accumulator.candidates, self.accumulator.count, needed)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _eligible(self, count: uint32) -> uint32:
        """Keep those of the first candidates that are live and allowed, and count them."""
        if self.allowed:
            count = keep(self.accumulator.candidates, count, self._allowed_here(), True)
        if self.part.dead:
            count = keep(self.accumulator.candidates, count, self.part.dead, False)
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count_allowed(self) -> uint32:
        """How many of the stretch's documents pass the filter."""
        if not self.allowed:
            return self.accumulator.end - self.accumulator.start
        words: Words = self._allowed_here()
        count: uint32 = 0
        word: cython.size_t
        for word in range(self.accumulator.start // 64, (self.accumulator.end + 63) // 64):
            count += count_ones(words[word])
        return count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _allowed_here(self) -> Words:
        """The filter's bits, by ordinal."""
        return self.allowed + self.part.base // 64
