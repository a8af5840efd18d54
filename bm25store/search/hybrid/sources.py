"""What the lists of a hybrid search are drawn from: a plan for text or sparse, and dense."""

from __future__ import annotations

from bm25store.errors import QueryError
from bm25store.index.batch.batch import sparse_key
from bm25store.schema import vector_input
from bm25store.schema.validation import LEAST_SPARSE_WEIGHT, sparse_weights
from bm25store.schema.value_keys import Unstorable
from bm25store.search.ranking.scorers import DotProduct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Protocol

    from pyroaring import BitMap

    from bm25store.index.view import View
    from bm25store.search.planning.plan import Plan
    from bm25store.search.ranking import Ranking
    from bm25store.search.searcher import Searcher

    class Source(Protocol):
        """`within` is a bitmap of live documents, or None for all of them."""

        def rank(self, k: int, within: BitMap | None) -> Ranking: ...

        def matching(self, within: BitMap | None) -> BitMap: ...


def sparse_plan(searcher: Searcher, sparse: Mapping[str, float]) -> Plan:
    try:
        weights = {sparse_key(token): weight for token, weight in sparse_weights(sparse).items()}
    except Unstorable as problem:
        raise QueryError(f"the query has a sparse vector {problem}") from None
    plan: Plan = searcher.blank_plan(DotProduct())
    for key, weight in weights.items():
        if weight >= LEAST_SPARSE_WEIGHT:
            plan.score(key, searcher.view.postings(key), weight, None).strong = True
    return plan


class Nearest:
    """Every document, by its cosine with a vector."""

    def __init__(self, view: View, vector: vector_input.Vector) -> None:
        dimension = view.settings.dimension
        try:
            self._view, self._row = view, vector_input.row_of(vector, dimension)
        except Unstorable as problem:
            raise QueryError(f"the query has a vector {problem}") from None
        if dimension is None and view.documents:
            raise QueryError(
                "this store has no vectors; open it with embed= and call rebuild(), "
                'or pass mode="text"'
            )

    def rank(self, k: int, within: BitMap | None) -> Ranking:
        from bm25store.search.hybrid.dense import nearest

        return nearest(self._view, self._row, k, self.matching(within))

    def matching(self, within: BitMap | None) -> BitMap:
        return self._view.live() if within is None else within
