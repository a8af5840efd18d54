"""The answers of the JSON API. Each comes from one snapshot of the store."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from bm25store import Hit, Reader, Scorer, Store, TfIdf
from bm25store.errors import QueryError
from bm25store.integrations.display import visible
from bm25store.web.facets import choose_facets
from bm25store.web.parameters import Search, nearest_bm25, read_search

Json = dict[str, Any]
# Text in runs, each marked or not. Offsets would differ between Python and JavaScript.
Runs = list[tuple[str, bool]]

COMPARED_DEPTH = 100
FACET_VALUES = 8
TITLE_SIZE = 120
SNIPPET_SIZE = 190


class NoSuchDocumentError(QueryError):
    pass


class Api:
    def __init__(self, store: Store, facet_keys: Sequence[str] | None) -> None:
        self._store = store
        self._named_keys = facet_keys
        self._facet_keys = facet_keys or choose_facets(store)
        for key in facet_keys or ():
            store.facets(key, k=1)  # Refuses a reserved key now, not in the browser.

    def describe(self, given: Mapping[str, str]) -> Json:
        # The page asks once as it loads, and the store may have grown since the last time.
        self._facet_keys = self._named_keys or choose_facets(self._store)
        stats, sliders = self._store.stats(), nearest_bm25(self._store.scorer)
        return {
            "name": PurePath(self._store.path).name,
            **{key: stats[key] for key in ("documents", "fields", "average_length", "scorer")},
            "k1": sliders.k1,
            "b": sliders.b,
            "facets": self._facet_keys,
        }

    def search(self, given: Mapping[str, str]) -> Json:
        saved = self._store.scorer
        asked = read_search(given, saved)
        with self._store.snapshot() as view:
            start = time.perf_counter()
            hits = _hits(view, asked, asked.scorer, asked.k, asked.offset)
            elapsed = time.perf_counter() - start
            total = view.count(asked.query, where=asked.where, **asked.matching)
            ranks = {"saved": _ranks(view, asked, saved), "tfidf": _ranks(view, asked, TfIdf())}
            wants_help = total == 0 and asked.query is not None
            return {
                "total": total,
                "milliseconds": elapsed * 1000,
                "hits": [
                    self._summary(hit)
                    | {"ranks": {name: ranking.get(hit.id) for name, ranking in ranks.items()}}
                    | {"explanation": _explanation(view, asked, hit)}
                    for hit in hits
                ],
                "suggestions": view.suggest(asked.text, where=asked.where) if wants_help else [],
            }

    def facets(self, given: Mapping[str, str]) -> Json:
        asked = read_search(given, self._store.scorer)
        groups = []
        with self._store.snapshot() as view:
            for key in self._facet_keys:
                # Leaving out the key's own condition keeps its other values on offer.
                others = {name: test for name, test in (asked.where or {}).items() if name != key}
                values = view.facets(
                    key, asked.query, k=FACET_VALUES, where=others or None, **asked.matching
                )
                groups.append({"key": key, "values": values})
        return {"facets": groups}

    def document(self, given: Mapping[str, str]) -> Json:
        asked = read_search(given, self._store.scorer)
        if "id" not in given:
            raise QueryError("no id was given; add id=... from a hit")
        only = {"id": given["id"]}
        with self._store.snapshot() as view:
            hits = view.search(asked.query, 1, where=only, scorer=asked.scorer, **asked.matching)
            hits = hits or view.search(None, 1, where=only)
            if not hits:
                raise NoSuchDocumentError(f"no document has the id {given['id']!r}")
            explanation = _explanation(view, asked, hits[0])
        hit, fields = hits[0], self._store.fields
        return self._summary(hit) | {
            "fields": {key: _field_runs(hit, key) for key in fields if hit.doc.get(key)},
            "metadata": {key: item for key, item in visible(hit.doc).items() if key not in fields},
            "explanation": explanation,
        }

    def _summary(self, hit: Hit) -> Json:
        doc, fields = hit.doc, self._store.fields
        present = [key for key in fields if doc.get(key)]
        if "title" in present:
            present.sort(key=lambda key: key != "title")
        if present[:1] == ["title"] or (len(present) > 1 and present[0] != "text"):
            title = _runs(*hit.passage(present.pop(0), size=TITLE_SIZE))
        else:
            name = doc.get("title") or doc.get("heading") or doc.get("path") or hit.id
            title = [(str(name)[:TITLE_SIZE], False)]
        passages = [hit.passage(key, size=SNIPPET_SIZE) for key in present]
        text, marks = max(passages, key=lambda passage: len(passage[1]), default=("", []))
        return {
            "id": str(hit.id),
            "score": hit.score,
            "title": title,
            "place": _place(doc),
            "snippet": _runs(text, marks),
        }


def _hits(view: Reader, asked: Search, scorer: Scorer, k: int, offset: int = 0) -> list[Hit]:
    return view.search(
        asked.query, k, offset=offset, where=asked.where, scorer=scorer, **asked.matching
    )


def _ranks(view: Reader, asked: Search, scorer: Scorer) -> dict[str | int, int]:
    return {hit.id: n for n, hit in enumerate(_hits(view, asked, scorer, COMPARED_DEPTH), 1)}


def _explanation(view: Reader, asked: Search, hit: Hit) -> Json | None:
    if asked.query is None:
        return None
    return asdict(view.explain(asked.query, hit.id, scorer=asked.scorer, **asked.matching))


def _place(doc: Mapping[str, Any]) -> str | None:
    path = doc.get("path")
    if not isinstance(path, str):
        return None
    if isinstance(folder := doc.get("folder"), str) and PurePath(path).is_relative_to(folder):
        path = str(PurePath(path).relative_to(PurePath(folder).parent))
    if doc.get("page"):
        return f"{path}, page {doc['page']}"
    return f"{path}:{doc['line']}" if doc.get("line") else path


def _field_runs(hit: Hit, key: str) -> Runs:
    value = hit.doc[key]
    return _runs("\n".join(value) if isinstance(value, list) else value, hit.highlights(key))


def _runs(text: str, marks: Iterable[tuple[int, int]]) -> Runs:
    runs, done = [], 0
    for start, end in marks:
        runs += [(text[done:start], False), (text[start:end], True)]
        done = end
    return [run for run in [*runs, (text[done:], False)] if run[0]]
