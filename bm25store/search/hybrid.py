"""Retrieval in stages: text, vector and sparse lists; their fusion; and a reranker."""

from __future__ import annotations

from math import isfinite

from bm25store.errors import QueryError
from bm25store.index import vectors
from bm25store.index.batch import sparse_key
from bm25store.index.rules import LEAST_SPARSE_WEIGHT, describe, searchable_text, sparse_weights
from bm25store.index.values import Unstorable
from bm25store.query.nodes import Query
from bm25store.search.filters import metadata_prefix
from bm25store.search.fusion import Fusion, fuse
from bm25store.search.hit import Hit, hits_of, rescore
from bm25store.search.planner import Planner
from bm25store.search.scorers import DotProduct
from bm25store.search.searcher import claims

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from bm25store.search.plan import Plan
    from bm25store.search.searcher import Ranking, Searcher

    Rerank = Callable[[str, list[str]], Iterable[float]]

_MODES = (None, "text", "vector", "hybrid")


class Retrieval:
    """Models are called outside the reading: the embedder on creation, the reranker in `finish`."""

    def __init__(
        self,
        query: str | Query | None,
        vector: vectors.Vector | None,
        sparse: Mapping[str, float] | None,
        mode: str | None,
        embed: vectors.Embed | None,
        fusion: Fusion | None,
        rerank: Rerank | None,
        depth: int,
    ) -> None:
        if mode not in _MODES:
            raise QueryError(f"mode={describe(mode)} is unknown; choose from {_MODES[1:]}")
        if mode in ("vector", "hybrid") and vector is None and sparse is None and embed is None:
            raise QueryError(
                f"mode={mode!r} needs a vector; pass vector=, or open the store with embed="
            )
        if rerank is not None and not callable(rerank):
            raise QueryError(
                f"rerank={describe(rerank)} must be a function of a query and a list of texts"
            )
        self._query, self._fusion, self._rerank, self._depth = query, fusion, rerank, depth
        self._text = query.plain_text() if isinstance(query, Query) else query or ""
        self._vector, self._sparse = (None, None) if mode == "text" else (vector, sparse)
        if self._vector is None and embed is not None and mode != "text" and self._text.strip():
            row = vectors.embedded(
                getattr(embed, "queries", embed), [self._text], None, QueryError
            )[0]
            self._vector = row[:-1]
        if mode == "vector" and self._vector is not None:
            self._sparse = None
        others = (self._vector is not None) + (self._sparse is not None)
        self._uses_text = mode != "vector" and not (query is None and others)
        self._fuses = self._uses_text + others > 1
        self.is_plain = self._uses_text and not others and rerank is None

    def candidates(self, searcher: Searcher, plan: Plan, k: int, collapse: str | None) -> list[Hit]:
        """Each list is filtered as it is made, so no later stage sees a forbidden document."""
        if isinstance(self._query, Query):
            exclusions = Planner(plan, searcher.analysis, "any", False, False).exclusions(
                self._query
            )
            if exclusions is not None:
                searcher.allowed = exclusions.matching(searcher.view, searcher.allowed)
        places: dict[int, dict[str, tuple[int, float]]] = {}

        def ranked(depth: int) -> Ranking:
            lists = self._lists(searcher, plan, max(depth, self._depth) if self._fuses else depth)
            for name, listed in lists.items():
                for rank, (number, score) in enumerate(listed, 1):
                    places.setdefault(number, {})[name] = (rank, score)
            if not self._fuses:
                return next(iter(lists.values()), [])
            return sorted(fuse(lists.values(), self._fusion), key=lambda pair: (-pair[1], pair[0]))

        if self._rerank is not None:
            if collapse is not None:
                metadata_prefix(searcher.view, collapse, "collapse on")
            ranking = ranked(self._depth)[: self._depth]
        else:
            ranking = ranked(k)[:k] if collapse is None else searcher.collapsed(ranked, k, collapse)
        hits: list[Hit] = hits_of(searcher.view, ranking, plan.marks)
        for rank, (hit, (number, score)) in enumerate(zip(hits, ranking, strict=True), 1):
            if self._fuses or self._rerank:
                rescore(
                    hit, score, places[number] | ({"fused": (rank, score)} if self._fuses else {})
                )
        return hits

    def _lists(self, searcher: Searcher, plan: Plan, depth: int) -> dict[str, Ranking]:
        lists = {"text": searcher.rank(plan, depth)} if self._uses_text else {}
        if self._sparse is not None:
            lists["sparse"] = searcher.rank(_sparse_plan(searcher, self._sparse), depth)
        if self._vector is not None:
            lists["vector"] = _nearest(searcher, self._vector, depth)
        return lists

    def finish(self, hits: list[Hit], fields: Iterable[str], collapse: str | None) -> list[Hit]:
        if self._rerank is None or not hits:
            return hits
        scores = _scores_from(
            self._rerank, self._text, [searchable_text(hit.doc, fields) for hit in hits]
        )
        for hit, score in zip(hits, scores, strict=True):
            rescore(hit, score, hit.ranks)
        hits.sort(key=lambda hit: -hit.score)
        seen: set[bytes] = set()
        return (
            hits if collapse is None else [hit for hit in hits if claims(hit.doc, collapse, seen)]
        )


def _scores_from(rerank: Rerank, query: str, texts: list[str]) -> list[float]:
    given = rerank(query, texts)
    try:
        scores = list(map(float, given))
    except (TypeError, ValueError):
        scores = []
    if len(scores) != len(texts) or not all(map(isfinite, scores)):
        raise QueryError(
            f"the reranker returned {describe(given)} for {len(texts)} texts; "
            "it must return a finite number for each"
        )
    return scores


def _sparse_plan(searcher: Searcher, sparse: Mapping[str, float]) -> Plan:
    try:
        weights = {sparse_key(token): weight for token, weight in sparse_weights(sparse).items()}
    except Unstorable as problem:
        raise QueryError(f"the query has a sparse vector {problem}") from None
    plan: Plan = searcher.blank_plan(DotProduct())
    for key, weight in weights.items():
        if weight >= LEAST_SPARSE_WEIGHT:
            plan.score(key, searcher.view.postings(key), weight, None).strong = True
    return plan


def _nearest(searcher: Searcher, vector: vectors.Vector, depth: int) -> Ranking:
    dimension = searcher.view.settings.dimension
    try:
        row = vectors.row_of(vector, dimension)
    except Unstorable as problem:
        raise QueryError(f"the query has a vector {problem}") from None
    if dimension is None and searcher.view.documents:
        raise QueryError(
            'this store has no vectors; open it with embed= and call rebuild(), or pass mode="text"'
        )
    from bm25store.search.dense import nearest

    return nearest(searcher.view, row, depth, searcher.visible())
