"""Retrieval in stages: text, vector and sparse lists; their fusion; and a reranker."""

from __future__ import annotations

from math import isfinite

from bm25store.errors import QueryError
from bm25store.query.nodes import Query
from bm25store.schema import vector_input
from bm25store.schema.validation import describe, searchable_text
from bm25store.search.hybrid.joined import JoinedRanking
from bm25store.search.hybrid.sources import Nearest, sparse_plan
from bm25store.search.metadata.collapse import collapsed, collapsed_hits
from bm25store.search.results.hit import Hit, hits_of, rescore

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from pyroaring import BitMap

    from bm25store.search.hybrid.fusion import Fusion
    from bm25store.search.hybrid.sources import Source
    from bm25store.search.matching.conditions import Condition
    from bm25store.search.planning.plan import Plan
    from bm25store.search.ranking import Ranking
    from bm25store.search.searcher import Searcher

    Rerank = Callable[[str, list[str]], Iterable[float]]

_MODES = (None, "text", "vector", "hybrid")


class Retrieval:
    """Models are called outside the reading: the embedder on creation, the reranker in `finish`."""

    def __init__(
        self,
        query: str | Query | None,
        vector: vector_input.Vector | None,
        sparse: Mapping[str, float] | None,
        mode: str | None,
        embed: vector_input.Embed | None,
        fusion: Fusion | None,
        rerank: Rerank | None,
        candidates: int,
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
        self._fusion, self._rerank, self._candidates = fusion, rerank, candidates
        self._text = query.plain_text() if isinstance(query, Query) else query or ""
        self._vector, self._sparse = (None, None) if mode == "text" else (vector, sparse)
        if self._vector is None and embed is not None and mode != "text" and self._text.strip():
            row = vector_input.embedded(
                getattr(embed, "queries", embed), [self._text], None, QueryError
            )[0]
            self._vector = row[:-1]
        if mode == "vector" and self._vector is not None:
            self._sparse = None
        others = (self._vector is not None) + (self._sparse is not None)
        self._uses_text = mode != "vector" and not (query is None and others)
        self.is_plain = self._uses_text and not others and rerank is None

    def hits(
        self,
        searcher: Searcher,
        plan: Plan,
        demands: Condition | None,
        k: int,
        collapse: str | None,
    ) -> list[Hit]:
        """Enough hits for `finish` to give the best k.

        Each list is filtered as it is made, so no later stage sees a forbidden document.
        """
        sources = self._sources(searcher, plan)
        if not sources:
            return []
        if demands is not None and sources.keys() != {"text"}:
            searcher.allowed = demands.matching(searcher.view, searcher.allowed)
        if len(sources) == 1 and self._rerank is None:
            [only] = sources.values()
            ranking = _best(searcher, only.rank, k, collapse, [])
            return hits_of(searcher.view, ranking, plan.highlighter)

        joined = JoinedRanking(sources, searcher.allowed, self._fusion, self._candidates, k)
        unsettled = [] if self._rerank is None else joined.best(self._candidates)
        ranking = _best(searcher, joined.best, k, collapse, unsettled)
        hits: list[Hit] = hits_of(searcher.view, ranking, plan.highlighter)
        for hit, ranks in zip(hits, joined.ranks([number for number, _ in ranking]), strict=True):
            rescore(hit, hit.score, ranks)
        return hits

    def _sources(self, searcher: Searcher, plan: Plan) -> dict[str, Source]:
        sources: dict[str, Source] = {"text": plan} if self._uses_text else {}
        if self._sparse is not None:
            sources["sparse"] = sparse_plan(searcher, self._sparse)
        if self._vector is not None:
            sources["vector"] = Nearest(searcher.view, self._vector)
        return sources

    def finish(self, hits: list[Hit], fields: Iterable[str], collapse: str | None) -> list[Hit]:
        """Rerank the candidates. The rest keep their order, and take the lowest of those scores."""
        candidates = hits[: self._candidates]
        if self._rerank is None or not candidates:
            return hits
        scores = _scores_from(
            self._rerank, self._text, [searchable_text(hit.doc, fields) for hit in candidates]
        )
        scores += [min(scores)] * (len(hits) - len(candidates))
        for hit, score in zip(hits, scores, strict=True):
            rescore(hit, score, hit.ranks)
        hits.sort(key=lambda hit: -hit.score)
        return hits if collapse is None else collapsed_hits(hits, collapse)


def _best(
    searcher: Searcher,
    rank: Callable[[int, BitMap | None], Ranking],
    k: int,
    collapse: str | None,
    unsettled: Ranking,
) -> Ranking:
    if collapse is None:
        return rank(max(k, len(unsettled)), searcher.allowed)
    return collapsed(searcher.view, rank, k, searcher.allowed, collapse, unsettled)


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
