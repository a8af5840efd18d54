"""What a query requires and excludes, which holds however else a document is found.

A bare word only says what is looked for, and a vector or feedback may find that without it. So
the demands are the query's own condition, with every bare word taken as met.
"""

from __future__ import annotations

from bm25store.query.nodes import And, Leaf, Or, Phrase, Query
from bm25store.search.matching.conditions import AllOf, AnyOf, Condition, Has
from bm25store.search.planning.plan import condition_of
from bm25store.search.planning.planner import Planner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bm25store.search.planning.plan import Clause, Plan


def demands_of(
    plan: Plan, query: str | Query | None, match: str, prefix: bool, fuzzy: bool
) -> Condition | None:
    """None if the query, whose plan this is, demands nothing."""
    if query is None or (isinstance(query, str) and match != "all"):
        return None
    clause = _Demands(plan.blank(), match, prefix, fuzzy).read(query)
    if clause is None:
        return None
    condition: Condition = condition_of(clause)
    return None if _is_always_met(condition) else condition


def keep_matches(plan: Plan) -> None:
    """Have the terms that are added from now on reorder a plan's matches, and add none."""
    if plan.condition is None and not plan.requires:
        plan.condition = AnyOf([Has(t.postings, None) for t in plan.terms.values() if t.strong])


class _Demands(Planner):
    _inside_a_demand = False

    def visit(self, node: str | Query, boost: float, match: str) -> Clause | None:
        if self._inside_a_demand or self.match == "all" or _passes_on(node):
            return super().visit(node, boost, match)
        if isinstance(node, Leaf) and self._is_bare(node):
            return AllOf([]) if self.analysis.units(node.text) else None
        self._inside_a_demand = True
        clause = super().visit(node, boost, match)
        self._inside_a_demand = False
        return clause

    def _is_bare(self, node: Leaf) -> bool:
        return not isinstance(node, Phrase) and node.field not in self.plan.view.settings.fields


def _passes_on(node: str | Query) -> bool:
    """Whether a node demands only what its children do."""
    return isinstance(node, Or) or (
        isinstance(node, And) and (node.only_excludes() or not node.children)
    )


def _is_always_met(condition: Condition) -> bool:
    if isinstance(condition, AnyOf):
        return any(map(_is_always_met, condition.children))
    return isinstance(condition, AllOf) and all(map(_is_always_met, condition.children))
