"""One view and one filter, and the rankings and counts that can be had from them."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.analysis.query_terms import QueryAnalyzer
from cython.cimports.bm25store.search.planning.plan import Plan, new_plan
from cython.cimports.bm25store.search.planning.planner import new_planner
from cython.cimports.bm25store.search.ranking.formula import Formula

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.query.nodes import Query
    from bm25store.search.ranking import Ranking
    from bm25store.search.ranking.scorers import Scorer


def new_searcher(formula: Formula, analysis: QueryAnalyzer, where: Any) -> Searcher:
    searcher: Searcher = Searcher.__new__(Searcher)
    searcher.formula, searcher.view, searcher.analysis = formula, formula.view, analysis
    if where is not None:
        from bm25store.search.metadata.filters import matching

        searcher.allowed = matching(searcher.view, where)
    return searcher


@cython.final
@cython.freelist(8)
@cython.cclass
class Searcher:
    """`allowed` is what passes the filter, or None if there is none."""

    if TYPE_CHECKING:
        allowed: BitMap | None

    def number_of(self, key: bytes) -> int | None:
        """The document under an id's key, if the filter lets it be seen."""
        number = self.view.number_of(key)
        return number if number is None or self.allowed is None or number in self.allowed else None

    def blank_plan(self, scorer: Scorer) -> Plan:
        return new_plan(Formula(self.view, scorer), self.analysis)

    def plan(
        self,
        query: str | Query | None,
        match: Any = "any",
        prefix: cython.bint = False,
        fuzzy: cython.bint = False,
    ) -> Plan:
        plan: Plan = new_plan(self.formula, self.analysis)
        new_planner(plan, match, prefix, fuzzy).add(query)
        return plan

    def matches(self, plan: Plan) -> BitMap:
        return plan.matching(self.allowed)

    def rank(self, plan: Plan, k: int) -> Ranking:
        return plan.rank(k, self.allowed)

    def ordered(self, plan: Plan, k: int, order_by: Any, collapse: Any) -> Ranking:
        if collapse is not None:
            from functools import partial

            from bm25store.search.metadata.collapse import collapsed

            rank = partial(self._first, plan, order_by)
            return collapsed(self.view, rank, k, self.allowed, collapse)
        if order_by is None:  # a plain search, spared a call
            return plan.rank(k, self.allowed)
        return self._first(plan, order_by, k, self.allowed)

    def _first(self, plan: Plan, order_by: Any, k: int, within: BitMap | None) -> Ranking:
        if order_by is None:
            return plan.rank(k, within)
        from bm25store.search.metadata.key_values import KeyValues

        descending = isinstance(order_by, str) and order_by.startswith("-")
        values = KeyValues(self.view, order_by[1:] if descending else order_by, "sort by")
        numbers = values.first(plan.matching(within), min(k, self.view.documents), descending)
        return list(zip(numbers, plan.scores(numbers), strict=True))
