"""The one way from a query to its plan: from nodes to their words, and from each word to the
terms that it scores and the clause (plan.py) that a match must meet.

A string is read as a `Term` is. Whatever has no words gives None for a clause, and is passed over.
"""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis import scanner
from cython.cimports.bm25store.analysis.query_terms import QueryTerm
from cython.cimports.bm25store.index.view import Postings
from cython.cimports.bm25store.search.planning.plan import Group, Plan, combined, condition_of
from cython.cimports.bm25store.search.ranking.formula import ScoredTerm
from cython.cimports.bm25store.search.ranking.phrases import PhraseTest

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.query.nodes import And, Fuzzy, Leaf, Not, Or, Phrase, Prefix, Term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bm25store.query.nodes import Query
    from bm25store.search.planning.plan import Clause
    from bm25store.search.planning.stand_ins import StandIns

# Completions and corrections together count as one term of this weight. Words that only begin
# nearly as typed are many, so they are a term apart, which ranks below.
_TIER_WEIGHTS = (0.5, 0.25)
_LOWEST_WEIGHT = cython.declare(cython.double, limits.LOWEST_WEIGHT)
_HIGHEST_WEIGHT = cython.declare(cython.double, limits.HIGHEST_WEIGHT)
_NOWHERE = cython.declare(cython.Py_ssize_t, -1)


def new_planner(plan: Plan, match: Any, prefix: cython.bint, fuzzy: cython.bint) -> Planner:
    planner: Planner = Planner.__new__(Planner)
    planner._begin(plan, match, prefix, fuzzy)
    return planner


@cython.freelist(4)
@cython.cclass
class Planner:
    if TYPE_CHECKING:
        match: str

    def __init__(self, plan: Plan, match: Any, prefix: cython.bint, fuzzy: cython.bint) -> None:
        self._begin(plan, match, prefix, fuzzy)

    def _begin(self, plan: Plan, match: Any, prefix: cython.bint, fuzzy: cython.bint) -> cython.int:
        self.plan, self.analysis, self._scoring = plan, plan.highlighter.analysis, True
        self.match, self._prefix, self._fuzzy = match, prefix, fuzzy
        return 0

    def add(self, query: Any) -> cython.int:
        """Fill the plan."""
        if query is None:
            from bm25store.search.matching.conditions import AllOf

            self.plan.condition = AllOf([])
            return 0
        clause = self.read(query)
        if clause is None:
            return 0
        if type(clause) is Group:
            clauses: list = cython.cast(Group, clause).clauses
            every: cython.bint = cython.cast(Group, clause).every
        else:  # a lone word is not required, so feedback can find documents without it
            clauses, every = [clause], self.match == "all" or type(clause) is not ScoredTerm
        return self.plan.match_all(clauses) if every else self.plan.match_any(clauses)

    def read(self, query: str | Query) -> Clause | None:
        """What a match must meet. The query's terms join the plan."""
        if self._prefix:
            self._last_leaf = _last_leaf(query)
        return self.visit(query, 1, self.match)

    # Nodes

    def visit(self, node: str | Query, boost: cython.double, match: Any) -> Clause | None:
        if isinstance(node, str):
            words: list = self._in_order(self.analysis.terms(node))
            return self._words(node, words, None, boost, match, self._prefix, self._usual_edits())
        if isinstance(node, Leaf):
            return self._leaf(node, _boosted(boost, node.boost), match)
        if isinstance(node, Not):
            scoring: cython.bint = self._scoring
            self._scoring = False
            child = self.visit(node.child, boost, "all")
            self._scoring = scoring
            return None if child is None else _without(child)
        if not isinstance(node, (And, Or)):
            raise QueryError(
                f"{node!r} is not a query; give a string, None, or what `parse` returns"
            )
        boost = _boosted(boost, node.boost)
        if isinstance(node, And):
            required = combined([self.visit(child, boost, "all") for child in node.children], True)
            optional = self._side_by_side(node.optional, boost, required is None)
            return optional if required is None else required
        if node.implicit:
            return self._side_by_side(node.children, boost, True)
        return combined([self.visit(child, boost, self.match) for child in node.children], False)

    def _side_by_side(self, nodes: Any, boost: cython.double, alone: cython.bint) -> Clause | None:
        """As in plain text, stop words make a match only if there is nothing else."""
        found: list = [self.visit(node, boost, self.match) for node in nodes]
        if not alone:
            return None
        if self.match != "loose" and len(found) > 1:
            found = [
                clause
                for clause, node in zip(found, nodes, strict=True)
                if clause is not None and not self._only_stop_words(node)
            ] or found
        return combined(found, self.match == "all")

    def _only_stop_words(self, node: Any) -> cython.bint:
        if type(node) is not Term or node.field or node is self._last_leaf:
            return False
        word: QueryTerm
        for word in self.analysis.terms(node.text):  # noqa: SIM110
            if word.strong and not word.stop:
                return False
        return True

    def _leaf(self, node: Any, boost: cython.double, match: Any) -> Clause | None:
        text, field = node.text, node.field
        if field is not None and field not in self.plan.view.settings.fields:
            text, field = f"{field}:{text}", None  # not a field after all, so it is text
        is_term: cython.bint = type(node) is Term  # as most are; a failing isinstance is slow
        if not is_term and isinstance(node, Phrase):
            return self._phrase(text, node.slop, field, boost)
        words: list = self._in_order(self.analysis.terms(text, is_term))
        completing: cython.bint = node is self._last_leaf
        edits = self._usual_edits()
        if not is_term:
            completing |= isinstance(node, Prefix)
            edits = node.edits if isinstance(node, Fuzzy) else edits
        return self._words(text, words, field, boost, match, completing, edits)

    # Words

    def _in_order(self, words: list) -> list:
        """Note a leaf's words in the plan, after those of the leaves before it."""
        if self._scoring:
            if self.plan.words is None:
                self.plan.words = words
            else:
                self.plan.words += words
        return words

    def _phrase(self, text: Any, slop: Any, field: Any, boost: cython.double) -> Clause | None:
        from bm25store.analysis.phrase_spellings import spellings

        units: list = self.analysis.units(text)
        tests: list = []
        for group in spellings(self.analysis, units, slop > 0, self.plan.view.keys_starting):
            test: PhraseTest = None
            for spelling in reversed(group):
                test = self.plan.phrase_test(spelling, slop, field, test)
                if self._scoring:
                    self.plan.highlighter.phrases.append(((spelling, slop), field))
            tests.append(test)
        if self._scoring:
            for word in self._in_order(self.analysis.terms_of(units, False)):
                self._word(word, field, boost, _NOWHERE, 0, False)
        return combined(tests, False)

    def _words(
        self,
        text: Any,
        words: list,
        field: Any,
        boost: cython.double,
        match: Any,
        completing: cython.bint,
        edits: Any,
    ) -> Clause | None:
        """All of them score, but only those that `count` under `match` make a match."""
        every: cython.bint = match == "all"
        loose: cython.bint = match == "loose"
        end: cython.Py_ssize_t = _NOWHERE
        word: QueryTerm
        if completing:
            for word in words:
                end = max(end, word.end)
        clauses: list = []
        for word in words:
            kind: cython.int = word.token.kind  # a name such as C++ is finished
            completes: cython.bint = (
                word.end == end and kind <= scanner.COMPOUND and kind != scanner.SUFFIXED
            )
            counts: cython.bint = word.required if every else word.strong or loose
            counts |= completes and not (every and kind == scanner.COMPOUND)
            if word.synonyms is not None and word.end > word.token.end:
                clause = self._word(word, field, boost, _NOWHERE, 0, counts)  # not its first word's
                if completes:  # new york may be on its way to new yorker
                    typed = text[word.start : word.end]
                    parts: list = self.analysis.terms(typed, False)
                    less: cython.double = boost * _TIER_WEIGHTS[0]
                    begun = self._words(typed, parts, field, less, "all", True, self._usual_edits())
                    clause = combined([clause, begun], False)
            else:
                clause = self._word(
                    word,
                    field,
                    boost,
                    end if completes else _NOWHERE,
                    edits if counts else 0,
                    counts,
                )
            if counts:
                clauses.append(clause)
        return combined(clauses, every)

    def _word(
        self,
        word: QueryTerm,
        field: Any,
        boost: cython.double,
        end: cython.Py_ssize_t,
        edits: Any,
        marked: cython.bint,
    ) -> Clause:
        """`end` is where the word to complete ends in the text. `edits` is as `Fuzzy` takes it."""
        plan: Plan = self.plan
        marked &= self._scoring
        exact: Postings
        label: Any
        if word.synonyms is not None:
            label, exact = self.stand_ins().synonyms(word.synonyms, field, marked)
        else:
            label, exact = word.token.key, plan.postings(word.token.key)
            if marked:
                plan.highlighter.keys.append((label, field))
        term: ScoredTerm = (
            plan.score(label, exact, boost * word.weight, field)
            if self._scoring
            else plan.formula.term(exact, label, plan.weights(field))
        )
        clause: Any = term
        if word.end == end or edits is None or edits:
            tiers: list = self.stand_ins().tiers(
                word.token, field, exact, word.end == end, edits, marked
            )
            weight: cython.double = boost * (word.weight if word.strong else 1)
            clause = self._with_tiers(term, tiers, weight, field)
        if word.parts is not None:
            if marked:  # only together, so that JavaScript does not mark Java
                spelling = [(part.token.key, offset) for offset, part in enumerate(word.parts)]
                plan.highlighter.phrases.append(((spelling, 0), field))
            parts: list = [self._word(part, field, boost, end, 0, False) for part in word.parts]
            clause = combined([clause, combined(parts, True)], False)
        return clause

    def _with_tiers(
        self, exact: ScoredTerm, tiers: list, weight: cython.double, field: Any
    ) -> Clause:
        """Each term earns all that the tiers after it ever could, and its own score too."""
        clauses: list = [exact]
        above: list = [exact]
        better: ScoredTerm
        for (name, postings), share in zip(tiers, _TIER_WEIGHTS, strict=False):
            if not self._scoring or postings.is_empty():
                clauses.append(postings)
                continue
            term: ScoredTerm = self.plan.score(name, postings, weight * share, field)
            most = self.plan.formula.highest_score(term) * (weight * share) / term.weight
            for better in above:
                better.bonus += most
            above.append(term)
            # A merged list holds only the fields that count, and no longer tells them apart.
            clauses.append(postings if term.weights.has_zero else term)
        return combined(clauses, False)

    def _usual_edits(self) -> Any:
        return None if self._fuzzy and self._scoring else 0

    def stand_ins(self) -> StandIns:
        if self._stand_ins is None:
            from bm25store.search.planning import stand_ins

            self._stand_ins = stand_ins.StandIns(self.plan)
        return self._stand_ins


@cython.cfunc
@cython.exceptval(check=False)
def _boosted(boost: cython.double, by: cython.double) -> cython.double:
    return min(max(boost * by, _LOWEST_WEIGHT), _HIGHEST_WEIGHT)


@cython.cfunc
def _without(clause: Any) -> Any:
    from bm25store.search.matching.conditions import Without

    return Without(condition_of(clause))


@cython.cfunc
def _last_leaf(node: Any) -> Any:
    """The words still being typed, as far as the nodes can tell."""
    while isinstance(node, (And, Or)):
        children = (node.optional if isinstance(node, And) else ()) or node.children
        wanted: list = [child for child in children if not isinstance(child, Not)]
        if not wanted:
            return None
        node = wanted[-1]
    return node
