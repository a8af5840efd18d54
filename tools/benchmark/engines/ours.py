"""bm25store, through its public interface only.

Title and text weigh the same and no word is a stop word, so it ranks by the peers' formula. The
store is searched as `add` left it. A timing runs from the query's text to Python strings or dicts.
"""

from itertools import islice
from pathlib import Path
from typing import Any

import bm25store
from tools.benchmark.corpus import Corpus, Doc
from tools.benchmark.engines.base import Engine
from tools.benchmark.rows import OURS

FILE = "store.bm25"


def create(folder: Path) -> bm25store.Store:
    store = bm25store.open(folder / FILE, fields={"title": 1, "text": 1})
    store.configure(stop_words=[])
    return store


def between(low: int, high: int) -> dict[str, Any]:
    return {"bucket": low if low == high else {"$gte": low, "$lte": high}}


class Ours(Engine):
    name = OURS

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.path = folder / FILE
        self.store = bm25store.open(self.path, create=False)

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        with create(folder) as store:
            store.add(corpus)

    def close(self) -> None:
        self.store.close()

    def search(self, text: str, k: int) -> list[Any]:
        return [hit.id for hit in self.store.search(text, k)]

    def with_documents(self, text: str) -> list[Any]:
        return [hit.doc["id"] for hit in self.store.search(text)]

    def page(self, text: str, offset: int) -> list[Any]:
        return [hit.id for hit in self.store.search(text, offset=offset)]

    def all_words(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(text, match="all")]

    def phrase(self, text: str) -> list[Any]:
        return self.syntax(f'"{text}"')

    def syntax(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(bm25store.parse(text))]

    def filtered(self, text: str, low: int, high: int) -> list[Any]:
        return [hit.id for hit in self.store.search(text, where=between(low, high))]

    def count(self, text: str) -> int:
        return self.store.count(text)

    def facets(self, text: str) -> list[Any]:
        return self.store.facets("source", text)

    def by_bucket(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(text, order_by="-bucket")]

    def collapsed(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(text, collapse="source")]

    def feedback(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(text, feedback=True)]

    def prefix(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(text, prefix=True)]

    def fuzzy(self, text: str) -> list[Any]:
        return [hit.id for hit in self.store.search(text, fuzzy=True)]

    def suggest(self, start: str) -> list[str]:
        return self.store.suggest(start)

    def snippets(self, text: str, *, prefix: bool = False) -> list[Any]:
        hits = self.store.search(text, prefix=prefix)
        for hit in hits:
            hit.snippet(html=True)
        return [hit.id for hit in hits]

    def keystroke(self, text: str) -> list[Any]:
        return self.snippets(text, prefix=True)

    def highlights(self, text: str) -> list[Any]:
        hits = self.store.search(text)
        for hit in hits:
            hit.highlights("text")
        return [hit.id for hit in hits]

    def explain(self, text: str, doc_id: str) -> None:
        self.store.explain(text, doc_id)

    def similar(self, doc_id: str) -> list[Any]:
        return [hit.id for hit in self.store.similar(doc_id)]

    def keywords(self, doc_id: str) -> None:
        self.store.keywords(doc_id)

    def get(self, doc_id: str) -> Any:
        doc = self.store.get(doc_id)
        return doc and doc["text"]

    def contains(self, doc_id: str) -> bool:
        return doc_id in self.store

    def size(self) -> int:
        return len(self.store)

    def iterate(self, limit: int) -> int:
        return sum(1 for _ in islice(self.store, limit))

    def stats(self) -> None:
        self.store.stats()

    def snapshot(self) -> None:
        with self.store.snapshot():
            pass

    def commit(self, doc: Doc, word: str) -> list[Any]:
        """Add a new document durably, then find it by a word that only it has."""
        self.store.add(doc)
        return self.search(word, 10)

    def replace(self, docs: list[Doc]) -> int:
        self.store.add(docs)
        return self.size()

    def delete(self, doc_id: str) -> int:
        self.store.delete(doc_id)
        return self.size()

    def delete_bucket(self, bucket: int) -> int:
        self.store.delete(where={"bucket": bucket})
        return self.size()

    def backup(self, path: Path) -> None:
        self.store.backup(path.with_suffix(".bm25"))

    def check(self) -> None:
        self.store.check()

    def compact(self) -> None:
        self.store.compact()

    def rebuild(self) -> None:
        self.store.rebuild()
