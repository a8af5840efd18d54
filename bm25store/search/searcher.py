"""One view and one filter, and the rankings and counts that can be had from them."""

from __future__ import annotations

from bm25store.index import values
from bm25store.query.nodes import Phrase, Term
from bm25store.search import filters
from bm25store.search.columns import first_by_value, in_ranges
from bm25store.search.plan import Plan
from bm25store.search.scorers import Scorer, field_weights
from bm25store.search.scoring import Formula

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from pyroaring import BitMap

    from bm25store.analysis.queries import QueryAnalyzer
    from bm25store.index.view import View
    from bm25store.query.nodes import Query
    from bm25store.search.filters import Where

    Ranking = list[tuple[int, float]]  # numbers with scores, best first


class Searcher:
    """`allowed` is what passes the filter, or None if there is none."""

    __slots__ = ("allowed", "analysis", "formula", "view")

    def __init__(self, formula: Formula, analysis: QueryAnalyzer, where: Where | None) -> None:
        self.formula, self.view, self.analysis = formula, formula.view, analysis
        self.allowed: BitMap | None = None
        if where is not None:
            self.allowed = filters.matching(self.view, where)

    def visible(self) -> BitMap:
        return self.view.live() if self.allowed is None else self.allowed

    def number_of(self, key: bytes) -> int | None:
        """The document under an id's key, if the filter lets it be seen."""
        numbers: list[int] = self.view.holders(key)
        return (
            numbers[0] if numbers and (self.allowed is None or numbers[0] in self.allowed) else None
        )

    def blank_plan(self, scorer: Scorer) -> Plan:
        return Plan(formula_for(self.view, scorer), self.analysis)

    def plan(
        self,
        query: str | Query | None,
        match: str = "any",
        prefix: bool = False,
        fuzzy: bool = False,
    ) -> Plan:
        plan = Plan(self.formula, self.analysis)
        if type(query) is Term and query.field is None and query.boost == 1:
            query = query.text
        if isinstance(query, str) and not (prefix or fuzzy):
            if plan.add_plain(self.analysis.terms(query), match):
                return plan
        elif type(query) is Phrase and query.field is None:
            tests = plan.add_phrase(query.text, query.slop, None, query.boost, True)
            if len(tests) == 1 and plan.demand(tests[0]):
                return plan
            plan = Plan(self.formula, self.analysis)
        from bm25store.search.planner import Planner

        Planner(plan, self.analysis, match, prefix, fuzzy).add(query)
        return plan

    def matches(self, plan: Plan) -> BitMap:
        found: BitMap = plan.matching(self.allowed)
        return found

    def rank(self, plan: Plan, k: int) -> Ranking:
        return plan.rank(k, self.allowed)

    def ordered(self, plan: Plan, k: int, order_by: str | None, collapse: str | None) -> Ranking:
        if collapse is not None:
            return self.collapsed(
                lambda depth: self.ordered(plan, depth, order_by, None), k, collapse
            )
        return plan.rank(k, self.allowed) if order_by is None else self._sorted(plan, k, order_by)

    def _sorted(self, plan: Plan, k: int, order_by: str) -> Ranking:
        descending = isinstance(order_by, str) and order_by.startswith("-")
        prefix = filters.metadata_prefix(
            self.view, order_by[1:] if descending else order_by, "sort by"
        )
        numbers = first_by_value(
            self.view, prefix, self.matches(plan), min(k, self.view.documents), descending
        )
        return list(zip(numbers, plan.scores(numbers), strict=True))

    def collapsed(self, ranked: Callable[[int], Ranking], k: int, key: str) -> Ranking:
        """The best k that share no value of `key` with a better one. It narrows `allowed`."""
        from pyroaring import BitMap

        prefix = filters.metadata_prefix(self.view, key, "collapse on")
        kept: Ranking = []
        seen: set[bytes] = set()
        while len(kept) < k:
            depth = 2 * k + 16
            ranking = ranked(depth)
            before = seen.copy()
            for number, score in ranking:
                if len(kept) < k and claims(self.view.record(number).document(), key, seen):
                    kept.append((number, score))
            if len(ranking) < depth or len(kept) == k:
                break
            ranges = [(value, value + b"\0") for value in seen - before]
            passed = BitMap(number for number, _ in ranking) | in_ranges(self.view, prefix, ranges)
            self.allowed = self.visible() - passed
        return kept


def formula_for(view: View, scorer: Scorer) -> Formula:
    return Formula(view, scorer, field_weights(scorer, view.settings.fields))


def claims(document: dict[str, Any], key: str, seen: set[bytes]) -> bool:
    """Add a document's values to `seen`, unless one is there. None and NaN are no values."""
    own = set(map(values.encode, values.values_at(document, key))) - {values.NONE, values.OTHER}
    if own & seen:
        return False
    seen |= own
    return True
