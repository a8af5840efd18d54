"""The reading calls, which a store and a snapshot share."""

from __future__ import annotations

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.query.nodes import Query
from bm25store.schema.validation import describe, key_of
from bm25store.search.results.hit import Hit, hits_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from bm25store.api.handle import Handle
    from bm25store.api.read_session import ReadSession
    from bm25store.query.filter_tree import Where
    from bm25store.schema.serialization import Document
    from bm25store.schema.vector_input import Vector
    from bm25store.search.explain import Explanation
    from bm25store.search.hybrid.fusion import Fusion
    from bm25store.search.hybrid.retrieval import Rerank
    from bm25store.search.matching.conditions import Condition
    from bm25store.search.planning.plan import Plan
    from bm25store.search.ranking.scorers import Scorer
    from bm25store.search.searcher import Searcher

_MATCHES = ("any", "all", "loose")


class Reader:
    """A string query is plain text, never syntax; `parse` reads syntax. None matches everything."""

    def __init__(self, handle: Handle, session: ReadSession) -> None:
        self._handle, self._session = handle, session

    @property
    def path(self) -> str:
        return self._handle.database.path

    @property
    def fields(self) -> dict[str, float]:
        """The searchable keys and their weights."""
        with self._session.viewing() as view:
            return dict(view.settings.fields)

    @property
    def scorer(self) -> Scorer:
        """The scorer that a search uses if it is given none."""
        with self._session.viewing() as view:
            return self._handle.prepared(view.settings)[2]

    # Documents

    def get(self, id: str | int) -> Document | None:
        """The document as it was given, or None."""
        key = key_of(id)
        with self._session.viewing() as view:
            number = view.number_of(key)
            return None if number is None else view.record(number).document()

    def __contains__(self, id: object) -> bool:
        with self._session.viewing() as view:
            valid = isinstance(id, (str, int)) and not isinstance(id, bool)
            return valid and view.number_of(key_of(id)) is not None

    def __len__(self) -> int:
        with self._session.viewing() as view:
            return int(view.documents)

    def __iter__(self) -> Iterator[Document]:
        return self.documents()

    def documents(self, where: Where | None = None, *, vectors: bool = False) -> Iterator[Document]:
        """The documents of one state, in the order written; with `vectors`, computed ones too."""
        raise NotImplementedError

    # Searching

    def search(
        self,
        query: str | Query | None = None,
        k: int = 10,
        *,
        where: Where | None = None,
        match: str = "any",
        prefix: bool = False,
        fuzzy: bool = False,
        scorer: Scorer | None = None,
        order_by: str | None = None,
        offset: int = 0,
        collapse: str | None = None,
        feedback: bool = False,
        vector: Vector | None = None,
        sparse: Mapping[str, float] | None = None,
        mode: str | None = None,
        fusion: Fusion | None = None,
        rerank: Rerank | None = None,
        candidates: int = 100,
    ) -> list[Hit]:
        """The best `k` hits after the first `offset`. docs/reference.md describes each option."""
        _check(query, match)
        offset = _count("offset", offset)
        end = offset + _count("k", k)
        embed = self._handle.embed if order_by is None else None
        retrieval = None
        if not (
            vector is None and sparse is None and mode is None and rerank is None and embed is None
        ):
            from bm25store.search.hybrid.retrieval import Retrieval

            candidates = _count("candidates", candidates)
            retrieval = Retrieval(query, vector, sparse, mode, embed, fusion, rerank, candidates)
            if retrieval.is_plain:
                retrieval = None
            elif order_by is not None:
                raise QueryError(
                    "order_by cannot be combined with vectors or a reranker; drop one of them"
                )

        with self._session.searching(where, scorer) as searcher:
            plan = searcher.plan(query, match, prefix, fuzzy)
            if feedback or retrieval is not None:
                demands = _widen(searcher, plan, query, match, prefix, fuzzy, feedback)
            if retrieval is None:
                ranking = searcher.ordered(plan, end, order_by, collapse)
                return hits_of(searcher.view, ranking[offset:], plan.highlighter)
            hits = retrieval.hits(searcher, plan, demands, end, collapse)
        return retrieval.finish(hits, searcher.view.settings.fields, collapse)[offset:end]

    def count(
        self,
        query: str | Query | None = None,
        *,
        where: Where | None = None,
        match: str = "any",
        prefix: bool = False,
        fuzzy: bool = False,
        scorer: Scorer | None = None,
    ) -> int:
        """How many documents match."""
        _check(query, match)
        with self._session.searching(where, scorer) as searcher:
            return len(searcher.matches(searcher.plan(query, match, prefix, fuzzy)))

    def facets(
        self,
        key: str,
        query: str | Query | None = None,
        *,
        k: int | None = None,
        where: Where | None = None,
        match: str = "any",
        prefix: bool = False,
        fuzzy: bool = False,
        scorer: Scorer | None = None,
    ) -> list[tuple[Any, int]]:
        """Each value of a metadata key with its number of matches, commonest first."""
        _check(query, match)
        from bm25store.search.metadata.facets import facets

        with self._session.searching(where, scorer) as searcher:
            matches = searcher.matches(searcher.plan(query, match, prefix, fuzzy))
            return facets(searcher.view, matches, key, None if k is None else _count("k", k))

    def explain(
        self,
        query: str | Query | None,
        id: str | int,
        *,
        where: Where | None = None,
        match: str = "any",
        prefix: bool = False,
        fuzzy: bool = False,
        scorer: Scorer | None = None,
        feedback: bool = False,
    ) -> Explanation:
        """Each term's part in the document's keyword score, or why it does not match."""
        _check(query, match)
        from bm25store.search.explain import explain

        with self._session.searching(where, scorer) as searcher:
            plan = searcher.plan(query, match, prefix, fuzzy)
            if feedback:
                _widen(searcher, plan, query, match, prefix, fuzzy, feedback)
            return explain(searcher, plan, id, key_of(id))

    def suggest(self, text: str, k: int = 5, *, where: Where | None = None) -> list[str]:
        """The text with its last word completed, and with unknown words corrected."""
        if not isinstance(text, str):
            raise QueryError(f"suggest takes a string, not {describe(text)}")
        _check(text, "any")
        from bm25store.search.suggest import suggest

        with self._session.searching(where) as searcher:
            return suggest(searcher, text, _count("k", k))

    def keywords(
        self, id: str | int, k: int = 10, *, where: Where | None = None
    ) -> list[tuple[str, float]]:
        """The document's words of highest TF-IDF; none if there is no such document."""
        from bm25store.search.related import keywords

        with self._session.searching(where) as searcher:
            number = searcher.number_of(key_of(id))
            found = [] if number is None else keywords(searcher, number)
            return [(written, score) for _, written, score in found[: _count("k", k)]]

    def similar(
        self,
        id: str | int,
        k: int = 10,
        *,
        where: Where | None = None,
        scorer: Scorer | None = None,
    ) -> list[Hit]:
        """Other documents that share its keywords; none if there is no such document."""
        from bm25store.search.related import similar_plan

        k = _count("k", k)
        with self._session.searching(where, scorer) as searcher:
            number = searcher.number_of(key_of(id))
            if number is None:
                return []
            plan = similar_plan(searcher, number)
            others = [pair for pair in searcher.rank(plan, k + 1) if pair[0] != number]
            return hits_of(searcher.view, others[:k], plan.highlighter)


def _widen(
    searcher: Searcher,
    plan: Plan,
    query: str | Query | None,
    match: str,
    prefix: bool,
    fuzzy: bool,
    feedback: bool,
) -> Condition | None:
    """Look beyond the query's own words: add any feedback, and return what must still hold."""
    from bm25store.search.planning.demands import demands_of, keep_matches

    demands = demands_of(plan, query, match, prefix, fuzzy)
    if feedback:
        from bm25store.search.related import add_feedback

        if demands is not None:
            keep_matches(plan)
        add_feedback(searcher, plan)
    return demands


def _check(query: object, match: str) -> None:
    if isinstance(query, str):
        size = len(query)
    elif isinstance(query, Query):
        size = query.size
    elif query is None:
        size = 0
    else:
        raise QueryError(
            f"{describe(query)} is not a query; give a string, None, or what `parse` returns"
        )
    if size > limits.QUERY_CHARACTERS:
        raise QueryError(
            f"the query has {size:,} characters; shorten it to {limits.QUERY_CHARACTERS:,}"
        )
    if match not in _MATCHES:
        raise QueryError(f"match={describe(match)} is unknown; choose from {_MATCHES}")


def _count(name: str, value: int) -> int:
    if type(value) is int and value >= 0:
        return value
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise QueryError(f"{name}={describe(value)} must be an integer, from 0 up")
    return value.__index__()
