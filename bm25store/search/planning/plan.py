"""A query made ready for one view: what scores, what must match, and what to highlight.

What must match is given as a *clause*: a `ScoredTerm`, met where it counts; `Postings`, met in any
field; a `PhraseTest`; a `Condition`; or a `Group` of clauses. Top k applies scored terms and a
phrase as it goes, which beats listing every match first, so only the rest become conditions.

Here, in planner.py and in searcher.py, what a plain search does not need is imported on use.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.query_terms import QueryAnalyzer
from cython.cimports.bm25store.index.codec.bitsets import bitset_of
from cython.cimports.bm25store.index.view import Postings
from cython.cimports.bm25store.search.ranking.formula import Formula, ScoredTerm, Weights
from cython.cimports.bm25store.search.ranking.maxscore import scores_of, top_k
from cython.cimports.bm25store.search.ranking.phrases import PhraseMatcher, PhraseTest
from cython.cimports.bm25store.search.results.highlights import new_highlighter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from pyroaring import BitMap

    from bm25store.analysis.query_terms import QueryTerm
    from bm25store.search.matching.conditions import Condition
    from bm25store.search.ranking import Ranking

    Clause: TypeAlias = "ScoredTerm | Postings | PhraseTest | Condition | Group"


@cython.final
@cython.no_gc
@cython.freelist(16)
@cython.cclass
class Group:
    """Two clauses or more, of which a match meets `every` one, or else any."""

    if TYPE_CHECKING:
        clauses: list[Clause]


def combined(clauses: list, every: cython.bint) -> Clause | None:
    """One clause for several, leaving out each None. It may keep the list."""
    for clause in clauses:
        if clause is None or _is_group(clause, every):
            clauses = _flattened(clauses, every)
            break
    if len(clauses) < 2:
        return clauses[0] if clauses else None
    group: Group = Group.__new__(Group)
    group.clauses, group.every = clauses, every
    return group


@cython.cfunc
def _flattened(clauses: list, every: cython.bint) -> list:
    flat: list = []
    for clause in clauses:
        if _is_group(clause, every):
            flat += cython.cast(Group, clause).clauses
        elif clause is not None:
            flat.append(clause)
    return flat


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_group(clause: Any, every: cython.bint) -> cython.bint:
    return type(clause) is Group and cython.cast(Group, clause).every == every


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _counts_in_every_field(clause: Any) -> cython.bint:
    return type(clause) is ScoredTerm and not cython.cast(ScoredTerm, clause).weights.has_zero


def condition_of(clause: Clause) -> Condition:
    from bm25store.search.matching import conditions

    return _converted(clause, conditions)


@cython.cfunc
def _converted(clause: Any, conditions: Any) -> Any:
    if type(clause) is ScoredTerm:
        term: ScoredTerm = clause
        return conditions.Has(term.postings, term.weights if term.weights.has_zero else None)
    if type(clause) is Postings:
        return conditions.Has(clause, None)
    if type(clause) is PhraseTest:
        return conditions.HasPhrase(clause)
    if type(clause) is Group:
        group: Group = clause
        kind = conditions.AllOf if group.every else conditions.AnyOf
        return kind([_converted(child, conditions) for child in group.clauses])
    return clause


def new_plan(formula: Formula, analysis: QueryAnalyzer) -> Plan:
    plan: Plan = Plan.__new__(Plan)
    plan.formula, plan.view, plan.highlighter = formula, formula.view, new_highlighter(analysis)
    plan.terms = {}
    return plan


@cython.final
@cython.freelist(8)
@cython.cclass
class Plan:
    """A match has every required term, and meets `phrase` and `condition` where they are set.

    If there is none of those three, a match has any strong term. `words` are the query's words
    in the order typed, with stop words and repeats but without what it excludes; None if it has
    no text.
    """

    if TYPE_CHECKING:
        words: list[QueryTerm] | None
        terms: dict[tuple[Any, str | None], ScoredTerm]
        phrase: PhraseTest | None
        condition: Condition | None

    def blank(self) -> Plan:
        """An empty plan for the same view and scorer."""
        return new_plan(self.formula, self.highlighter.analysis)

    def postings(self, key: bytes) -> Postings:
        """A phrase and a scored term share one object for a key, since they are compared by it."""
        if self._in_phrases is not None and key in self._in_phrases:
            return self._in_phrases[key]
        return self.view.postings(key)

    def weights(self, field: Any) -> Weights:
        if field is None:
            return self.formula.weights
        return self.formula.weights.only(list(self.view.settings.fields).index(field))

    def phrase_test(
        self, spelling: list, slop: Any, field: Any, alternative: PhraseTest | None
    ) -> PhraseTest:
        matcher: PhraseMatcher = PhraseMatcher(spelling, slop)
        terms: list = [self._for_phrase(key) for key in matcher.keys]
        return PhraseTest(matcher, terms, self.weights(field), alternative)

    def _for_phrase(self, key: bytes) -> Postings:
        if self._in_phrases is None:
            self._in_phrases = {}
        term: ScoredTerm = self.terms.get((key, None))
        postings: Postings = self.postings(key) if term is None else term.postings
        self._in_phrases[key] = postings
        return postings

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

    def match_any(self, clauses: list) -> cython.int:
        """Once every term is scored: have a match be what meets any of these."""
        others: list = None
        has_term: cython.bint = False
        can_be_listed: cython.bint = True
        for clause in clauses:
            if _counts_in_every_field(clause):
                has_term = True
            elif not (type(clause) is Postings and clause.is_empty()):
                others = others or []
                others.append(clause)
                can_be_listed &= type(clause) is Group or type(clause) is PhraseTest
        if not (has_term and can_be_listed):
            self.condition = condition_of(combined(clauses, False))
            return 0
        for clause in clauses:
            if type(clause) is ScoredTerm:
                cython.cast(ScoredTerm, clause).strong = True
        if others:  # their matches are listed, as a term that scores nothing
            from bm25store.search.expansion.merged_postings import postings_of

            matches = condition_of(combined(others, False)).matching(self.view, None)
            self.score(None, postings_of(self.view, matches), 0, None).strong = True
        return 0

    def match_all(self, clauses: list) -> cython.int:
        """Once every term is scored: have a match be what meets all of these."""
        others: list = None
        for clause in clauses:
            if _counts_in_every_field(clause):
                cython.cast(ScoredTerm, clause).required = self.requires = True
            elif not (type(clause) is PhraseTest and self._require_phrase(clause)):
                others = others or []
                others.append(clause)
        if others:
            self.condition = condition_of(combined(others, True))
        return 0

    def _require_phrase(self, test: PhraseTest) -> cython.bint:
        """False if top k cannot check it: it checks one phrase, by that phrase's own terms."""
        if self.phrase is not None:
            return False
        needed: set = set(test.needed)
        term: ScoredTerm
        for term in self.terms.values():
            if not term.weights.has_zero and term.postings in needed:
                term.required = self.requires = True
                self.phrase = test
        return self.phrase is not None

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

    def rank(self, k: Any, within: BitMap | None) -> Ranking:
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
