"""A search result."""

from __future__ import annotations

import cython
from cython.cimports.bm25store.index.codec.stored_documents import Record
from cython.cimports.bm25store.index.view import View
from cython.cimports.bm25store.search.results.highlights import Highlighter
from cython.cimports.bm25store.support.buffer import Buffer

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.schema.validation import field_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Cython would take `str` and `int` themselves to exclude subclasses, such as a StrEnum.
    Field = str
    Size = int


@cython.final
@cython.freelist(128)
@cython.cclass
class Hit:
    """It has its own copy of the document, so it stays usable after the store changes or closes."""

    _record: Record
    _score: cython.double
    _highlighter: Highlighter
    _ranks: Any
    _document: Any

    @property
    def id(self) -> str | int:
        return self._record.id()

    @property
    def score(self) -> float:
        return self._score

    @property
    def doc(self) -> dict[str, Any]:
        return self._decoded()

    @property
    def ranks(self) -> dict[str, tuple[int, float]]:
        """For a fused or reranked hit: its rank, from 1, and its score in each list that had it."""
        return self._ranks or {}

    def highlights(self, field: Field = "text") -> list[tuple[int, int]]:
        """Where the query matches. A list is indexed as its items joined by newlines."""
        return [mark[:2] for mark in self._marks_in(field)]

    def passage(
        self, field: Field | None = None, *, size: Size = 200
    ) -> tuple[str, list[tuple[int, int]]]:
        """The snippet, and the highlights as indices into it."""
        return self._passage(field, size)

    def snippet(self, field: Field | None = None, *, size: Size = 200, html: bool = False) -> str:
        """The best passage of about `size` characters; with `html`, escaped and with <mark>."""
        from bm25store.search.results.snippets import as_html

        text, spans = self._passage(field, size)
        return as_html(text, spans) if html else text

    @cython.cfunc
    def _decoded(self) -> dict:
        if self._document is None:
            self._document = self._record.document()
        return self._document

    @cython.cfunc
    def _passage(self, field: Any, size: Any) -> tuple:
        from bm25store.search.results.snippets import passage

        if size < 1:
            raise QueryError(f"size={size!r} must be at least 1")
        size = min(size, limits.DOCUMENT_BYTES)
        fields = list(self._highlighter.analysis.settings.fields) if field is None else [field]
        texts = [field_text(self._searchable(name)) for name in fields]
        # The longest field with a match, so that a title does not crowd out the text.
        longest_first = sorted([(-len(texts[index]), index) for index in range(len(fields))])
        for _, index in longest_first:
            marks = self._marks_in(fields[index])
            if marks:
                return passage(texts[index], marks, size)
        return passage(texts[longest_first[0][1]], [], size)

    @cython.cfunc
    def _searchable(self, field: Any) -> Any:
        fields: dict = self._highlighter.analysis.settings.fields
        if field not in fields:
            raise QueryError(f"{field!r} is not a searchable field; choose from {list(fields)}")
        return self._decoded().get(field) or ""

    @cython.cfunc
    def _marks_in(self, field: Any) -> list:
        value = self._searchable(field)
        if not isinstance(value, list):
            return self._highlighter.find(value, field)
        marks: list = []
        offset = 0
        for item in value:
            marks += [
                (start + offset, end + offset, key)
                for start, end, key in self._highlighter.find(item, field)
            ]
            offset += len(item) + 1
        return marks

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"


def hits_of(view: View, ranking: list, highlighter: Highlighter) -> list[Hit]:
    spill: Buffer = Buffer.__new__(Buffer)
    hits: list = []
    view.prefetch_records(ranking, spill)
    for number, score in ranking:
        hit: Hit = Hit.__new__(Hit)
        hit._record, hit._score, hit._highlighter = (
            view.record_with(number, spill),
            score,
            highlighter,
        )
        hits.append(hit)
    return hits


def rescore(hit: Hit, score: cython.double, ranks: dict) -> None:
    hit._score, hit._ranks = score, ranks
