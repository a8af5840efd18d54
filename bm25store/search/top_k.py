"""Exact top k, by windowed block-max MaxScore.

In each window of documents, the commonest terms whose ceilings together cannot beat the k-th
score so far are *optional*: a document that has only those cannot enter. The other, *essential*
terms are added into an array. Their documents are then probed against the optional terms, best
first, and dropped as soon as the remaining ceilings cannot save them.
"""

import cython
from cython.cimports.bm25store.buffer import Buffer
from cython.cimports.bm25store.index.masks import Mask
from cython.cimports.bm25store.index.postings import (
    WINDOW,
    WINDOW_ROOM,
    WINDOW_WORDS,
    Cursor,
    Skips,
    set_bits,
)
from cython.cimports.bm25store.index.view import Parts
from cython.cimports.bm25store.native import (
    Bytes,
    Floats,
    Numbers,
    Words,
    count_ones,
    uint32,
    uint64,
)
from cython.cimports.bm25store.search.best import Best
from cython.cimports.bm25store.search.scoring import Formula, ScoredTerm, ceiling, score_all
from cython.cimports.bm25store.search.top_k import Lane, Lanes
from cython.cimports.libc.string import memset

_NONE = cython.declare(uint32, 0x7FFFFFFF)
_ONE = cython.declare(uint64, 1)
# Probing for a document costs about this many postings scanned.
_PROBE_COST = cython.declare(uint32, 4)


def top_k(
    formula: Formula, terms: list, k: uint32, allowed: Mask | None, all_strong: cython.bint
) -> list[tuple[int, float]]:
    """The best live documents that have a strong term and, unless it is None, are `allowed`."""
    search: _Search = _Search(formula, terms, Best(k), all_strong)
    if allowed is not None:
        search.allowed = allowed.words
    with cython.nogil:
        search.run()
    return search.best.ranking()


def _probing_order(term: ScoredTerm) -> tuple:
    """Weak terms first, then those that add the least for the most postings."""
    return term.strong, (term.weight * term.idf + term.bonus) / term.postings.documents


@cython.final
@cython.no_gc
@cython.cclass
class _Search:
    best: Best
    allowed: Words
    formula: Formula
    cursors: list
    memory: Buffer
    spill: Buffer
    own_lengths: Buffer

    lanes: Lanes
    count: uint32
    essential: cython.pointer[Lanes]
    essentials: uint32
    optional: cython.pointer[Lanes]
    optionals: uint32

    # The window. `scores` and `lengths` are offset so that an ordinal indexes them.
    part: Parts
    start: uint32
    end: uint32
    scores: cython.p_double
    lengths: Floats
    sums: cython.p_double
    touched: uint64[WINDOW_WORDS]
    added: uint32

    def __init__(self, formula: Formula, terms: list, best: Best, all_strong: cython.bint) -> None:
        self.formula, self.best, self.cursors = formula, best, []
        self.memory, self.spill = Buffer.__new__(Buffer), Buffer.__new__(Buffer)
        self.own_lengths = Buffer.__new__(Buffer)
        term: ScoredTerm
        terms = [term for term in terms if term.postings.documents]
        terms.sort(key=_probing_order)
        self.count = len(terms)
        size: cython.size_t = cython.sizeof(Lane) + 2 * cython.sizeof(Lanes)
        self.sums = cython.cast(cython.p_double, self.memory.extend(8 * WINDOW + self.count * size))
        self.lanes = cython.cast(Lanes, self.sums + WINDOW)
        self.essential = cython.cast(cython.pointer[Lanes], self.lanes + self.count)
        self.optional = self.essential + self.count
        lane: Lanes = self.lanes
        for term in terms:
            cursor: Cursor = Cursor.__new__(Cursor)
            self.cursors.append(cursor)
            lane.cursor, lane.lists = cython.cast(cython.p_void, cursor), term.postings.lists
            lane.weights, lane.strong, lane.documents = (
                term.weights.values,
                term.strong or all_strong,
                term.postings.documents,
            )
            lane.curve, lane.ceiling_curve = formula.curve(term), formula.ceiling_curve(term)
            lane += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def run(self) -> cython.int:
        memset(self.sums, 0, 8 * WINDOW)
        index: uint32
        slot: uint32
        for index in range(self.formula.view.count):
            self.part = self.formula.view.parts + index
            for slot in range(self.count):
                lane: Lanes = self.lanes + slot
                cython.cast(Cursor, lane.cursor).open(lane.lists + index)
                lane.next = 0 if lane.lists[index].count else _NONE
                lane.bounded = lane.decoded = _NONE
            self.end = 0
            while self.end < self.part.documents:
                self.start, self.end = self.end, min(self.end + WINDOW, self.part.documents)
                self._window()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _window(self) -> cython.int:
        candidates = cython.declare(uint32[WINDOW_ROOM])
        eligible = cython.declare(uint64[WINDOW_WORDS])
        restricted: cython.bint = self.allowed != cython.NULL or self.part.dead != cython.NULL
        choices: uint32 = self._eligible(eligible) if self.allowed else WINDOW
        if not choices:
            return 0
        rest: cython.double = self._partition()
        if not self.essentials:
            return 0

        self.scores, self.lengths, self.added = self.sums - self.start, cython.NULL, 0
        count: uint32 = 0
        lane: Lanes
        for lane in self.essential[: self.essentials]:
            if self.allowed and self._prefers_probing(lane, choices):
                count = count or set_bits(
                    cython.cast(Bytes, eligible), WINDOW_WORDS, self.start, candidates
                )
                self._probe(lane, candidates, count, True)
            else:
                self._scan(lane)
        if not self.added:
            return 0

        word: uint32
        if restricted and not self.allowed:
            self._eligible(eligible)
        for word in range(WINDOW_WORDS):
            eligible[word] = (
                eligible[word] & self.touched[word] if restricted else self.touched[word]
            )
        count = set_bits(cython.cast(Bytes, eligible), WINDOW_WORDS, self.start, candidates)
        count = self._prune(candidates, count, rest)
        while count and self.optionals:
            self.optionals -= 1
            lane = self.optional[self.optionals]
            self._probe(lane, candidates, count, False)
            rest = self._optional_ceilings()
            count = self._prune(candidates, count, rest)
        document: uint32
        for document in candidates[:count]:
            if self.scores[document] > self.best.threshold:
                self.best.offer(self.scores[document], self.part.base + document)
        self._clear(candidates)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _optional_ceilings(self) -> cython.double:
        total: cython.double = 0
        lane: Lanes
        for lane in self.optional[: self.optionals]:
            total += lane.ceiling
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _eligible(self, out: Words) -> uint32:
        """Mark the window's documents that are live and allowed, and count them."""
        words: uint32 = (self.end - self.start + 63) // 64
        count: uint32 = 0
        word: uint32
        for word in range(WINDOW_WORDS):
            bits: uint64 = ~cython.cast(uint64, 0) if word < words else 0
            if self.allowed:
                bits &= self.allowed[(self.part.base + self.start) // 64 + word]
            if self.part.dead:
                bits &= ~self.part.dead[self.start // 64 + word]
            out[word] = bits
            count += count_ones(bits)
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _partition(self) -> cython.double:
        """Sort the window's terms into essential and optional; return the latter's ceilings."""
        self.essentials = self.optionals = 0
        rest: cython.double = 0
        slot: uint32
        for slot in range(self.count):
            lane: Lanes = self.lanes + slot
            if lane.next >= self.end or not self._bound(lane):
                continue
            if lane.strong and rest + lane.ceiling > self.best.threshold:
                self.essential[self.essentials] = lane
                self.essentials += 1
            else:
                self.optional[self.optionals] = lane
                self.optionals += 1
                rest += lane.ceiling
        return rest

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _bound(self, lane: Lanes) -> cython.bint:
        """Set a term's ceiling for the window; False if its list has ended."""
        skips: Skips = cython.cast(Cursor, lane.cursor).skips
        blocks: uint32 = cython.cast(Cursor, lane.cursor).blocks
        if lane.bounded != _NONE and skips[lane.bounded].last >= self.end - 1:
            lane.ceiling = lane.block_ceiling
            return True
        if not cython.cast(Cursor, lane.cursor).seek(self.start):
            lane.next = _NONE
            return False
        first: uint32 = cython.cast(Cursor, lane.cursor).block
        last: uint32 = first
        while last + 1 < blocks and skips[last].last < self.end - 1:
            last += 1
        lane.ceiling = ceiling(cython.address(lane.ceiling_curve), skips + first, skips + last + 1)
        lane.bounded, lane.block_ceiling = last, lane.ceiling
        if first != last:
            lane.block_ceiling = ceiling(
                cython.address(lane.ceiling_curve), skips + last, skips + last + 1
            )
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _prefers_probing(self, lane: Lanes, choices: uint32) -> cython.bint:
        """Whether so few documents are allowed that they should drive the search."""
        postings: uint64 = cython.cast(Cursor, lane.cursor).list.count
        return cython.cast(uint64, choices) * _PROBE_COST * self.part.documents < postings * WINDOW

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _scan(self, lane: Lanes) -> cython.int:
        """Add all of a term's postings in the window."""
        dense = cython.declare(cython.float[WINDOW_ROOM])
        start: uint32 = self.start
        while cython.cast(Cursor, lane.cursor).seek(start):
            cython.cast(Cursor, lane.cursor).load()
            block: uint32 = cython.cast(Cursor, lane.cursor).block
            count: uint32 = cython.cast(Cursor, lane.cursor).count
            documents: Numbers
            if cython.cast(Cursor, lane.cursor).bits:
                lane.next = cython.cast(Cursor, lane.cursor).window_start()
                if lane.next >= self.end:
                    return 0
                documents = cython.cast(Cursor, lane.cursor).documents()
                cython.cast(Cursor, lane.cursor).frequencies(lane.weights, dense)
                self._add(lane, documents, dense, count, True)
            else:
                documents = cython.cast(Cursor, lane.cursor).documents()
                if lane.decoded != block:
                    cython.cast(Cursor, lane.cursor).frequencies(lane.weights, lane.frequencies)
                    lane.decoded, lane.at = block, 0
                first: uint32 = lane.at
                while documents[first] < start:
                    first += 1
                lane.at = count if documents[count - 1] < self.end else first
                while documents[lane.at] < self.end:
                    lane.at += 1
                self._add(lane, documents + first, lane.frequencies + first, lane.at - first, True)
                if lane.at < count:
                    lane.next = documents[lane.at]
                    return 0
            if block + 1 == cython.cast(Cursor, lane.cursor).blocks:
                break
            start = documents[count - 1] + 1
        lane.next = _NONE
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _probe(
        self, lane: Lanes, candidates: Numbers, count: uint32, marks: cython.bint
    ) -> cython.int:
        """Add a term to those of the candidates that have it."""
        found = cython.declare(uint32[WINDOW_ROOM])
        frequencies = cython.declare(cython.float[WINDOW_ROOM])
        hits: uint32 = cython.cast(Cursor, lane.cursor).probe(
            candidates, count, lane.weights, found, frequencies
        )
        return self._add(lane, found, frequencies, hits, marks)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _add(
        self,
        lane: Lanes,
        documents: Numbers,
        frequencies: Floats,
        count: uint32,
        marks: cython.bint,
    ) -> cython.int:
        if not count:
            return 0
        if not self.lengths:
            size: uint32 = self.end - self.start
            self.lengths = (
                self.formula.lengths(self.part, self.start, size, self.spill, self.own_lengths)
                - self.start
            )
        # Three loops, so that the compiler can vectorise the one that divides.
        values = cython.declare(cython.float[WINDOW_ROOM])
        lengths: Floats = self.lengths
        scores: cython.p_double = self.scores
        touched: Words = self.touched - self.start // 64
        index: cython.size_t
        for index in range(count):
            values[index] = lengths[documents[index]]
        score_all(cython.address(lane.curve), frequencies, values, count)
        for index in range(count):
            document: uint32 = documents[index]
            scores[document] += values[index]
            if marks:
                touched[document >> 6] |= _ONE << (document & 63)
        self.added += count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _prune(self, candidates: Numbers, count: uint32, rest: cython.double) -> uint32:
        """Keep the candidates that `rest` more could lift above the threshold."""
        needed: cython.double = self.best.threshold - rest
        scores: cython.p_double = self.scores
        kept: uint32 = 0
        document: uint32
        for document in candidates[:count]:
            candidates[kept] = document
            kept += scores[document] > needed
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _clear(self, scratch: Numbers) -> cython.void:
        offset: uint32
        if self.added > WINDOW // 16:
            memset(self.sums, 0, 8 * WINDOW)
        else:
            for offset in scratch[
                : set_bits(cython.cast(Bytes, self.touched), WINDOW_WORDS, 0, scratch)
            ]:
                self.sums[offset] = 0
        memset(self.touched, 0, 8 * WINDOW_WORDS)
