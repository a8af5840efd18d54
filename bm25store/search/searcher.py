"""One view and one filter, and the rankings and counts that can be had from them."""

from __future__ import annotations

from bm25store.index import values
from bm25store.index.masks import mask_of
from bm25store.search.plan import Plan
from bm25store.search.scorers import Boolean, Scorer, field_weights
from bm25store.search.scoring import Formula
from bm25store.search.top_k import top_k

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

    __slots__ = ("allowed", "analysis", "scorer", "view")

    def __init__(
        self, view: View, analysis: QueryAnalyzer, scorer: Scorer, where: Where | None
    ) -> None:
        self.view, self.analysis, self.scorer = view, analysis, scorer
        self.allowed: BitMap | None = None
        if where is not None:
            from bm25store.search.filters import matching

            self.allowed = matching(view, where)

    def visible(self) -> BitMap:
        return self.view.live() if self.allowed is None else self.allowed

    def number_of(self, key: bytes) -> int | None:
        """The document under an id's key, if the filter lets it be seen."""
        numbers: list[int] = self.view.holders(key)
        return (
            numbers[0] if numbers and (self.allowed is None or numbers[0] in self.allowed) else None
        )

    def blank_plan(
        self, scorer: Scorer, match: str = "any", prefix: bool = False, fuzzy: bool = False
    ) -> Plan:
        formula = Formula(self.view, scorer, field_weights(scorer, self.view.settings.fields))
        return Plan(formula, self.analysis, match, prefix, fuzzy)

    def plan(
        self,
        query: str | Query | None,
        match: str = "any",
        prefix: bool = False,
        fuzzy: bool = False,
    ) -> Plan:
        plan = self.blank_plan(self.scorer, match, prefix, fuzzy)
        plan.add(query)
        return plan

    def matches(self, plan: Plan) -> BitMap:
        return plan.matcher().matching(self.view, self.allowed)

    def rank(self, plan: Plan, k: int, among: BitMap | None = None) -> Ranking:
        """The best k matches. `among` narrows them to some that are known to match."""
        k = min(k, self.view.documents)
        constant = type(plan.formula.scorer) is Boolean
        if among is None and (constant or plan.condition is not None):
            among = self.matches(plan)
        terms = [] if constant else list(plan.terms.values())
        if among is None:
            allowed = None if self.allowed is None else mask_of(self.allowed, self.view.size)
            return top_k(plan.formula, terms, k, allowed, False)

        ranking: Ranking = []
        if terms and among:
            ranking = top_k(plan.formula, terms, k, mask_of(among, self.view.size), True)
        while ranking and not ranking[-1][1]:
            ranking.pop()
        if len(ranking) < min(k, len(among)):  # the others match with no term to score
            scored = {number for number, _ in ranking}
            rest = [number for number in among[:k] if number not in scored]
            ranking += [(number, float(constant)) for number in rest[: k - len(ranking)]]
        return ranking

    def ordered(self, plan: Plan, k: int, order_by: str | None, collapse: str | None) -> Ranking:
        if collapse is not None:
            return self.collapsed(
                lambda depth: self.ordered(plan, depth, order_by, None), k, collapse
            )
        return self.rank(plan, k) if order_by is None else self._sorted(plan, k, order_by)

    def _sorted(self, plan: Plan, k: int, order_by: str) -> Ranking:
        from pyroaring import BitMap

        from bm25store.search.columns import first_by_value
        from bm25store.search.filters import metadata_prefix

        descending = isinstance(order_by, str) and order_by.startswith("-")
        prefix = metadata_prefix(self.view, order_by[1:] if descending else order_by, "sort by")
        numbers = first_by_value(
            self.view, prefix, self.matches(plan), min(k, self.view.documents), descending
        )
        scores = dict(self.rank(plan, k, BitMap(numbers)))
        return [(number, scores[number]) for number in numbers]

    def collapsed(self, ranked: Callable[[int], Ranking], k: int, key: str) -> Ranking:
        """The best k that share no value of `key` with a better one. It narrows `allowed`."""
        from pyroaring import BitMap

        from bm25store.search.columns import in_ranges
        from bm25store.search.filters import metadata_prefix

        prefix = metadata_prefix(self.view, key, "collapse on")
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


def claims(document: dict[str, Any], key: str, seen: set[bytes]) -> bool:
    """Add a document's values to `seen`, unless one is there. None and NaN are no values."""
    own = set(map(values.encode, values.values_at(document, key))) - {values.NONE, values.OTHER}
    if own & seen:
        return False
    seen |= own
    return True
