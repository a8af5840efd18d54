"""Exact top k, by windowed block-max MaxScore.

In each stretch of documents, the commonest terms whose ceilings together cannot beat the k-th
score so far are *optional*: a document that has only those cannot enter. The other, *essential*
terms are added into a tally. Their documents are then probed for the optional terms, best
first, and dropped as soon as the remaining ceilings cannot save them. If some terms are
required, the rarest of those is the only essential one.
"""

import cython
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.masks import Mask, keep
from cython.cimports.bm25store.index.postings import WINDOW, set_bits
from cython.cimports.bm25store.index.view import Parts, View
from cython.cimports.bm25store.native import Bytes, Numbers, Words, count_ones, uint32, uint64
from cython.cimports.bm25store.search.best import Best, Scored
from cython.cimports.bm25store.search.lanes import Lane
from cython.cimports.bm25store.search.phrases import PhraseTest
from cython.cimports.bm25store.search.scoring import Formula, ScoredTerm
from cython.cimports.bm25store.search.tally import STRETCH, STRETCH_WORDS, Tally, borrow, give_back
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import qsort

# Probing for a document costs about this many postings scanned.
_PROBE_COST = cython.declare(cython.float, 3)
# Optional terms may take only this share of the threshold, or nearly every document is probed.
_OPTIONAL_SHARE = cython.declare(cython.double, 0.8)
# A first pass over the terms that have this share of the postings finds a threshold to start at.
_RARE_SHARE = cython.declare(cython.double, 0.003)
_LEAST_TERMS_TO_PRIME = cython.declare(uint32, 3)
# It keeps more than k hits, since the best by a few terms are not quite the best by all.
_SPARE_PER_TERM = cython.declare(cython.double, 0.5)
_MOST_SPARE = cython.declare(uint32, 20)
# A required term in fewer than this share of documents rules out more than pruning would.
_SELECTIVE = cython.declare(cython.float, 0.25)


def top_k(
    formula: Formula,
    terms: list,
    k: uint32,
    allowed: Mask | None,
    phrase: PhraseTest | None,
    any_term: cython.bint,
) -> list[tuple[int, float]]:
    """The best live documents that are `allowed` and have the `phrase`, if those are given.

    A match has every required term; if none is, a strong term or, with `any_term`, any.
    """
    search: _Search = _Search(formula, terms, any_term)
    if not search.count or not k:
        return []
    search.best, search.phrase = Best(k + _MOST_SPARE), phrase
    search.best.limit = k
    if allowed is not None:
        search.allowed = allowed.words
    with cython.nogil:
        search.run()
    give_back(search.tally)
    return search.best.ranking()


def scores_of(formula: Formula, terms: list, numbers: list) -> list[float]:
    """The score of each of these documents, whether it matches or not."""
    search: _Search = _Search(formula, terms, True, conjunctive=False)
    if not search.count:
        return [0.0] * len(numbers)
    scores = {number: search.score_of(number) for number in sorted(numbers)}
    give_back(search.tally)
    return [scores[number] for number in numbers]


@cython.final
@cython.no_gc
@cython.cclass
class _Search:
    view: View
    tally: Tally
    best: Best
    phrase: PhraseTest
    allowed: Words
    part: Parts
    eligible: uint64[STRETCH_WORDS]

    # Weak terms first and required ones last; within those, by what a posting can add.
    owned: list
    memory: Buffer
    lanes: cython.pp_void
    count: uint32
    first: uint32  # the lanes before this sit out
    required: uint32
    essential: cython.pp_void
    essentials: uint32
    optional: cython.pp_void
    optionals: uint32

    def __init__(
        self, formula: Formula, terms: list, any_term: cython.bint, conjunctive: cython.bint = True
    ) -> None:
        self.view, self.owned, self.memory = formula.view, [], Buffer.__new__(Buffer)
        self.lanes = cython.cast(
            cython.pp_void, self.memory.extend(3 * len(terms) * cython.sizeof(cython.p_void))
        )
        self.essential, self.optional = self.lanes + len(terms), self.lanes + 2 * len(terms)
        term: ScoredTerm
        for term in terms:
            if term.postings.documents:
                self.owned.append(Lane(formula, term, term.strong or any_term))
                self.required += term.required
            elif term.required and conjunctive:
                return
        for lane in self.owned:
            self.lanes[self.count] = cython.cast(cython.p_void, lane)
            self.count += 1
        qsort(self.lanes, self.count, cython.sizeof(cython.p_void), _by_promise)
        if self.count:
            self.tally = borrow(formula)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def run(self) -> cython.int:
        if self.count >= _LEAST_TERMS_TO_PRIME and not self.required:
            self._prime()
        return self._pass()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _prime(self) -> cython.int:
        """Rank by the rarest terms alone. The k-th full score among those hits is a safe start."""
        postings: cython.double = 0
        slot: uint32
        for slot in range(self.count):
            postings += cython.cast(Lane, self.lanes[slot]).term.postings.documents
        postings *= _RARE_SHARE
        self.first = self.count
        while self.first and cython.cast(Lane, self.lanes[self.first - 1]).strong:
            postings -= cython.cast(Lane, self.lanes[self.first - 1]).term.postings.documents
            if postings < 0:
                break
            self.first -= 1
        wanted: uint32 = self.best.limit
        self.best.limit += min(cython.cast(uint32, self.count * _SPARE_PER_TERM), _MOST_SPARE)
        if self.first < self.count:
            self._pass()
        self.first, self.part, self.best.limit = 0, cython.NULL, wanted
        found: uint32 = self.best.count if self.best.count >= wanted else 0
        hits: cython.pointer[Scored] = self.best.heap
        qsort(hits, found, cython.sizeof(Scored), _by_number)
        self.best.clear(-INFINITY)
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
        self.tally.begin(self.part, ordinal // 64 * 64, ordinal + 1)
        slot: uint32
        for slot in range(self.count):
            cython.cast(Lane, self.lanes[slot]).probe(
                self.tally, cython.address(ordinal), 1, INFINITY
            )
        score: cython.double = self.tally.scores[ordinal]
        self.tally.clear()
        return score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _open(self, index: uint32) -> cython.int:
        self.part = self.view.parts + index
        slot: uint32
        for slot in range(self.first, self.count):
            cython.cast(Lane, self.lanes[slot]).open(self.part, index)
        return self.phrase.open(index) if self.phrase is not None else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _pass(self) -> cython.int:
        size: uint32 = WINDOW  # short at first, so that a threshold comes early
        index: uint32
        for index in range(self.view.count):
            self._open(index)
            start: uint32 = 0
            while start < self.part.documents:
                end: uint32 = min(
                    start + size, (start // STRETCH + 1) * STRETCH, self.part.documents
                )
                self.tally.begin(self.part, start, end)
                self._stretch()
                self.tally.clear()
                start, size = end, min(2 * size, STRETCH)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _stretch(self) -> cython.int:
        if self.required and cython.cast(Lane, self.lanes[self.count - 1]).next >= self.tally.end:
            return 0
        size: uint32 = self.tally.end - self.tally.start
        choices: uint32 = self._find_eligible() if self.allowed else size
        if not choices:
            return 0
        rest: cython.double = self._partition()
        needed: cython.double = self.best.threshold - rest
        if (
            self.essentials
            and self.required > 1
            and cython.cast(Lane, self.lanes[self.count - 2]).density < _SELECTIVE
        ):
            return self._intersect(rest)
        count: uint32 = 0
        alone: cython.bint = self.essentials == 1
        while self.essentials:  # the commonest last, since most of what it scores is not kept
            self.essentials -= 1
            self.tally.last_chance = not self.essentials
            lane: cython.p_void = self.essential[self.essentials]
            if choices * _PROBE_COST < cython.cast(Lane, lane).density * size:  # the filter drives
                if not count:
                    bits: Bytes = cython.cast(Bytes, self.eligible)
                    count = set_bits(
                        bits, (size + 63) // 64, self.tally.start, self.tally.candidates
                    )
                cython.cast(Lane, lane).probe(self.tally, self.tally.candidates, count, needed)
            else:
                cython.cast(Lane, lane).scan(self.tally, needed, alone)
        self.tally.last_chance = False
        if not self.tally.has_hopeful:
            return 0
        if not self.allowed and not self.part.dead:
            return self._complete(self.tally.take_hopeful(cython.NULL))
        if not self.allowed:
            self._find_eligible()
        return self._complete(self.tally.take_hopeful(self.eligible))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _intersect(self, rest: cython.double) -> cython.int:
        """Find the documents that have every required term first, and score only those."""
        candidates: Numbers = self.tally.candidates
        lead: cython.p_void = self.essential[0]
        count: uint32 = cython.cast(Lane, lead).list_into(self.tally)
        if self.allowed:
            count = keep(candidates, count, self.allowed + self.part.base // 64, True)
        if self.part.dead:
            count = keep(candidates, count, self.part.dead, False)
        slot: uint32
        for slot in range(2, self.required + 1):
            count = cython.cast(Lane, self.lanes[self.count - slot]).cursor.probe(
                candidates, count, cython.NULL, candidates, cython.NULL
            )
        cython.cast(Lane, lead).beneath, self.optional[self.optionals] = rest, lead
        self.optionals += 1
        return self._complete(count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _complete(self, count: uint32) -> cython.int:
        """Add the optional terms to the candidates, and offer those that survive."""
        size: uint32 = self.tally.end - self.tally.start
        while count and self.optionals:
            self.optionals -= 1
            lane: cython.p_void = self.optional[self.optionals]
            density: cython.float = cython.cast(Lane, lane).density
            needed: cython.double = self.best.threshold - cython.cast(Lane, lane).beneath
            if cython.cast(Lane, lane).term.required:
                count = cython.cast(Lane, lane).probe(
                    self.tally, self.tally.candidates, count, INFINITY
                )
                count = self.tally.prune(self.tally.found, count, needed)
                continue
            if (
                count * _PROBE_COST > density * size and density < 1 / 16.0
            ):  # bits are cheap to probe
                cython.cast(Lane, lane).scan(self.tally, INFINITY, False)
            else:
                cython.cast(Lane, lane).probe(self.tally, self.tally.candidates, count, INFINITY)
            count = self.tally.prune(self.tally.candidates, count, needed)

        ordinal: uint32
        for ordinal in self.tally.candidates[:count]:
            score: cython.double = self.tally.scores[ordinal]
            if score > self.best.threshold and (self.phrase is None or self.phrase.holds(ordinal)):
                self.best.offer(score, self.part.base + ordinal)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _find_eligible(self) -> uint32:
        """Mark the stretch's documents that are live and allowed, and count them."""
        first: uint32 = self.tally.start // 64
        allowed: Words = (
            self.allowed + self.part.base // 64 + first if self.allowed else self.allowed
        )
        dead: Words = self.part.dead + first if self.part.dead else self.part.dead
        eligible: Words = self.eligible
        count: uint32 = 0
        word: cython.size_t
        for word in range((self.tally.end - self.tally.start + 63) // 64):
            bits: uint64 = allowed[word] if allowed else ~cython.cast(uint64, 0)
            if dead:
                bits &= ~dead[word]
            eligible[word] = bits
            count += count_ones(bits)
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _partition(self) -> cython.double:
        """Sort the stretch's terms into essential and optional; return the latter's ceilings."""
        self.essentials = self.optionals = 0
        room: cython.double = _OPTIONAL_SHARE * self.best.threshold
        rest: cython.double = 0
        everything: cython.double = 0
        slot: uint32
        for slot in range(self.first, self.count):
            lane: cython.p_void = self.lanes[slot]
            if not cython.cast(Lane, lane).bound(self.tally.start, self.tally.end):
                if slot >= self.count - self.required:
                    everything = -INFINITY
                continue
            ceiling: cython.double = cython.cast(Lane, lane).ceiling
            everything += ceiling
            leads: cython.bint = cython.cast(Lane, lane).strong and rest + ceiling > room
            if slot + 1 == self.count if self.required else leads:
                self.essential[self.essentials] = lane
                self.essentials += 1
            else:
                self.optional[self.optionals] = lane
                self.optionals += 1
                cython.cast(Lane, lane).beneath = rest
                rest += ceiling
        if not everything > self.best.threshold:
            self.essentials = 0
        return rest


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _promise(lane: cython.p_void) -> cython.double:
    postings: cython.double = cython.cast(Lane, lane).term.postings.documents
    if cython.cast(Lane, lane).term.required:
        return 1e100 / postings
    worth: cython.double = cython.cast(Lane, lane).term.weight * cython.cast(Lane, lane).term.idf
    return worth / postings if cython.cast(Lane, lane).strong else -1 / (1e-30 + worth / postings)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_promise(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: cython.double = _promise(cython.cast(cython.pp_void, left)[0])
    second: cython.double = _promise(cython.cast(cython.pp_void, right)[0])
    return (first > second) - (first < second)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_number(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    first: uint32 = cython.cast(cython.pointer[Scored], left).number
    second: uint32 = cython.cast(cython.pointer[Scored], right).number
    return (first > second) - (first < second)
