"""A query made ready for one view: what scores, what must match, and what to highlight.

Here and in searcher.py, what a plain search does not need is imported when it is used.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.query_terms import QueryAnalyzer, QueryTerm
from cython.cimports.bm25store.index.codec.bitsets import bitset_of
from cython.cimports.bm25store.index.view import Postings, View
from cython.cimports.bm25store.search.ranking.formula import Formula, ScoredTerm, Weights
from cython.cimports.bm25store.search.ranking.maxscore import scores_of, top_k
from cython.cimports.bm25store.search.ranking.phrases import PhraseMatcher, PhraseTest
from cython.cimports.bm25store.search.results.highlights import Highlighter, new_highlighter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.search.matching.conditions import Condition


def new_plan(formula: Formula, analysis: QueryAnalyzer) -> Plan:
    plan: Plan = Plan.__new__(Plan)
    plan.formula, plan.view, plan.highlighter = formula, formula.view, new_highlighter(analysis)
    plan.terms, plan._postings = {}, {}
    return plan


@cython.final
@cython.freelist(8)
@cython.cclass
class Plan:
    """A match has every required term, and meets `phrase` and `condition` where they are set.

    If there is none of those three, a match has any strong term.
    """

    if TYPE_CHECKING:
        formula: Formula
        view: View
        terms: dict[tuple[Any, str | None], ScoredTerm]
        highlighter: Highlighter
        requires: bool
        phrase: PhraseTest | None
        condition: Condition | None

    def add_phrase(
        self, text: Any, slop: Any, field: Any, boost: Any, scoring: cython.bint
    ) -> list[PhraseTest]:
        """Tests of which a document with the phrase passes at least one."""
        analysis: QueryAnalyzer = self.highlighter.analysis
        units: list = analysis.units(text)
        tests: list = []
        for group in self.spellings(units, slop):
            test: PhraseTest = None
            for spelling in reversed(group):
                test = self.phrase_test(spelling, slop, field, test)
                if scoring:
                    self.highlighter.phrases.append(((spelling, slop), field))
            tests.append(test)
        word: QueryTerm
        term: QueryTerm
        for word in analysis.terms_of(units, False) if scoring else ():
            for term in [word] if word.parts is None else [word, *word.parts]:
                self.score(
                    term.token.key, self.postings(term.token.key), boost * term.weight, field
                )
        return tests

    def demand(self, test: PhraseTest) -> bool:
        """Make a phrase one that every match has, if top k can check it as it goes."""
        if self.phrase is not None:
            return False
        needed: set = set(test.needed)
        term: ScoredTerm
        for term in self.terms.values():
            if not term.weights.has_zero and term.postings in needed:
                term.required = self.requires = True
                self.phrase = test
        return self.phrase is not None

    def spellings(self, units: list, slop: Any) -> list:
        from bm25store.analysis.phrase_spellings import spellings

        return spellings(self.highlighter.analysis, units, slop > 0, self.view.keys_starting)

    def phrase_test(
        self, spelling: list, slop: Any, field: Any, alternative: PhraseTest | None
    ) -> PhraseTest:
        matcher: PhraseMatcher = PhraseMatcher(spelling, slop)
        terms: list = [self.postings(key) for key in matcher.keys]
        return PhraseTest(matcher, terms, self.weights(field), alternative)

    def postings(self, key: bytes) -> Postings:
        """Always the same object for a key, since terms and conditions are compared by it."""
        postings: Postings = self._postings.get(key)
        if postings is None:
            postings = self._postings[key] = self.view.postings(key)
        return postings

    def add_plain(self, words: list, match: Any) -> cython.bint:
        """Take the commonest kind of query without conditions; False if this is not of it."""
        word: QueryTerm
        for word in words:
            if word.parts is not None or word.synonyms is not None:
                return False
        if self.formula.weights.has_zero:
            return False
        every: cython.bint = match == "all"
        loose: cython.bint = match == "loose"
        marked: list = self.highlighter.keys
        for word in words:
            key: bytes = word.token.key
            term: ScoredTerm = self.score(key, self.view.postings(key), word.weight, None)
            if word.required if every else word.strong or loose:
                term.strong, term.required = True, every
                self.requires |= every
                marked.append((key, None))
        return True

    def score(
        self, label: Any, postings: Postings, weight: cython.double, field: Any
    ) -> ScoredTerm:
        """Count a term towards the score, once more. `label` is its key, or a text to show."""
        name: tuple = (label, field)
        term: ScoredTerm = self.terms.get(name)
        if term is None:
            term = self.terms[name] = self.formula.term(postings, label, self.weights(field))
        term.weight += weight
        return term

    def weights(self, field: Any) -> Weights:
        if field is None:
            return self.formula.weights
        return self.formula.weights.only(list(self.view.settings.fields).index(field))

    def matching(self, within: BitMap | None) -> BitMap:
        """The matches among a bitmap, or among all live documents if it is None."""
        from bm25store.search.matching.match_sets import intersection, union

        terms: list = list(self.terms.values())
        if self.requires:
            required: list = [term.postings for term in terms if term.required]
            within = intersection(self.view, required, within, self.phrase)
        elif self.condition is None:
            return union(self.view, [term.postings for term in terms if term.strong], None, within)
        return within if self.condition is None else self.condition.matching(self.view, within)

    def rank(self, k: Any, within: BitMap | None) -> list[tuple[int, float]]:
        """The best k matches among `within`, as numbers and scores."""
        k = min(k, self.view.documents)
        if self.formula.is_constant:
            return [(number, 1.0) for number in self.matching(within)[:k]]
        listed: cython.bint = self.condition is not None
        if listed:
            within = self.condition.matching(self.view, within)
        ranking: list = []
        if self.terms and (within is None or within):
            allowed = None if within is None else bitset_of(within, self.view.size)
            ranking = top_k(
                self.formula, list(self.terms.values()), k, allowed, self.phrase, listed
            )
        if listed and not self.requires:  # some matches may have no term to score
            ranking = [pair for pair in ranking if pair[1]]
            if len(ranking) < k:
                scored = {number for number, _ in ranking}
                ranking += [(number, 0.0) for number in within[:k] if number not in scored]
                del ranking[k:]
        return ranking

    def scores(self, numbers: list) -> list[float]:
        """Of documents that are known to match."""
        if self.formula.is_constant:
            return [1.0] * len(numbers)
        return scores_of(self.formula, list(self.terms.values()), numbers)
