"""A query's term scorers, and which of them can bring a document into the top k in a stretch.

The commonest terms whose ceilings together cannot beat the k-th score so far are *optional*: a
document that has only those cannot enter. The others are *essential*. If some terms are
required, the rarest of those is the only essential one.

A match has a strong term, so weak terms can all be optional. But where the strong ones are common,
it is quicker to let weak ones be essential, and to look for a strong term in the few that pass.
"""

import cython
from cython.cimports.bm25store.index.view import Parts
from cython.cimports.bm25store.search.ranking.formula import Formula, ScoredTerm
from cython.cimports.bm25store.search.ranking.term_scorer import TermScorer
from cython.cimports.bm25store.support.buffer import Buffer
from cython.cimports.bm25store.support.native import uint32
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import qsort

# Optional terms may take only this share of the threshold, or nearly every document is probed.
_OPTIONAL_SHARE = cython.declare(cython.double, 0.8)
# Weak terms are made essential only if that leaves less than this many times the postings.
_WEAK_ADVANTAGE = cython.declare(cython.double, 2)
# The rarest terms have this share of a query's postings or, if that is too few, up to the second.
_RARE_SHARE = cython.declare(cython.double, 0.003)
_UNCOMMON_SHARE = cython.declare(cython.double, 0.03)
# Term scorers are kept for the next query, since making them costs more than a short one.
_idle = cython.declare(list, [])
_MOST_IDLE = cython.declare(cython.Py_ssize_t, 256)


@cython.final
@cython.no_gc
@cython.freelist(4)
@cython.cclass
class TermPartition:
    """The term scorers are in order of what a posting can add, but required ones come last."""

    def fill(self, formula: Formula, terms: list, any_term: cython.bint) -> cython.int:
        """With a scorer for each term that any document has. With `any_term`, none is weak."""
        self._owned, self._memory = [], Buffer.__new__(Buffer)
        size: cython.size_t = 3 * len(terms) * cython.sizeof(cython.p_void)
        self.scorers = cython.cast(cython.pp_void, self._memory.extend(size))
        self.essential, self.optional = self.scorers + len(terms), self.scorers + 2 * len(terms)
        term: ScoredTerm
        for term in terms:
            if term.postings.documents:
                scorer: TermScorer = _idle.pop() if _idle else TermScorer.__new__(TermScorer)
                scorer.take(formula, term, term.strong or any_term)
                self._owned.append(scorer)
                self.scorers[self.count] = cython.cast(cython.p_void, scorer)
                self.count += 1
                self.postings += term.postings.documents
                self.required += term.required
                self.has_zero |= not scorer.utmost
        qsort(self.scorers, self.count, cython.sizeof(cython.p_void), _by_promise)
        return 0

    def release(self) -> cython.int:
        scorer: TermScorer
        for scorer in self._owned:
            scorer.term = None
            if len(_idle) < _MOST_IDLE:
                _idle.append(scorer)
        self.count = 0
        return 0

    def expect(self, index: uint32) -> cython.void:
        scorer: cython.p_void
        for scorer in self.scorers[self.first : self.count]:
            cython.cast(TermScorer, scorer).expect(index)

    def open(self, part: Parts, index: uint32) -> cython.int:
        scorer: cython.p_void
        for scorer in self.scorers[self.first : self.count]:
            cython.cast(TermScorer, scorer).open(part, index)
        return 0

    def may_beat(self, end: uint32, threshold: cython.double) -> cython.bint:
        """A quick look at the stretch before `end`, which reads no ceilings."""
        if self.required and cython.cast(TermScorer, self.scorers[self.count - 1]).next >= end:
            return False
        utmost: cython.double = 0
        any_strong: cython.bint = self.required
        scorer: cython.p_void
        for scorer in self.scorers[self.first : self.count]:
            if cython.cast(TermScorer, scorer).next < end:
                utmost += cython.cast(TermScorer, scorer).utmost
                any_strong |= cython.cast(TermScorer, scorer).strong
        return any_strong and utmost > threshold

    def divide(self, start: uint32, end: uint32, threshold: cython.double) -> cython.bint:
        """Sort a stretch's terms into essential and optional; False if no document can enter."""
        everything: cython.double = 0
        weak: cython.double = 0
        slot: uint32
        for slot in range(self.first, self.count):
            scorer: cython.p_void = self.scorers[slot]
            if cython.cast(TermScorer, scorer).bound(start, end):
                everything += cython.cast(TermScorer, scorer).ceiling
                weak += (
                    0
                    if cython.cast(TermScorer, scorer).strong
                    else cython.cast(TermScorer, scorer).ceiling
                )
            elif slot >= self.count - self.required:
                everything = -INFINITY
        if not everything > threshold:
            return False
        room: cython.double = _OPTIONAL_SHARE * threshold
        if weak and not self.required:
            by_strong: cython.double = self._divide(room - weak, False)
            if self._divide(room, True) < _WEAK_ADVANTAGE * by_strong:
                return self.essentials
        self._divide(room - weak, False)
        return self.essentials

    def _divide(self, room: cython.double, weak_too: cython.bint) -> cython.double:
        """Make optional the terms that fit in `room`; return the density of the essential ones."""
        self.essentials = self.optionals = 0
        self.weak_leads, self.rest = False, 0
        density: cython.double = 0
        slot: uint32
        for slot in range(self.first, self.count):
            scorer: cython.p_void = self.scorers[slot]
            if not cython.cast(TermScorer, scorer).is_present:
                continue
            leads: cython.bint = False
            if self.required:
                leads = slot + 1 == self.count
            elif weak_too or cython.cast(TermScorer, scorer).strong:
                leads = cython.cast(TermScorer, scorer).ceiling > room
                room -= 0 if leads else cython.cast(TermScorer, scorer).ceiling
                self.weak_leads |= leads and not cython.cast(TermScorer, scorer).strong
            if leads:
                self.essential[self.essentials] = scorer
                self.essentials += 1
                density += cython.cast(TermScorer, scorer).density
            else:
                self.make_optional(cython.cast(TermScorer, scorer))
        return density

    def make_optional(self, scorer: TermScorer) -> cython.void:
        """It will be added before those that are optional already."""
        self.optional[self.optionals] = cython.cast(cython.p_void, scorer)
        self.optionals += 1
        scorer.beneath = self.rest
        self.rest += scorer.ceiling

    def has_strong(self, ordinal: uint32) -> cython.int:
        scorer: cython.p_void
        for scorer in self.scorers[self.first : self.count]:
            if cython.cast(TermScorer, scorer).strong and cython.cast(TermScorer, scorer).holds(
                ordinal
            ):
                return True
        return False

    def bench_common(self, wanted: cython.double) -> cython.void:
        """Have all sit out but the rarest terms, which should have `wanted` postings or more."""
        taken: cython.double = 0
        self.first = self.count
        while self.first:
            share: cython.double = _RARE_SHARE if taken >= wanted else _UNCOMMON_SHARE
            taken += cython.cast(TermScorer, self.scorers[self.first - 1]).term.postings.documents
            if taken > share * self.postings:
                break
            self.first -= 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _promise(scorer: TermScorer) -> cython.double:
    postings: cython.double = scorer.term.postings.documents
    if scorer.term.required:
        return 1e100 / postings
    return scorer.term.weight * scorer.term.idf / postings


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_promise(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: cython.double = _promise(cython.cast(TermScorer, cython.cast(cython.pp_void, left)[0]))
    second: cython.double = _promise(cython.cast(TermScorer, cython.cast(cython.pp_void, right)[0]))
    return (first > second) - (first < second)
