"""Documents and queries from files, streamed so that they take none of a capped heap."""

import json
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import bm25store


def documents(corpus: Path, copies: int = 1) -> Iterator[dict[str, Any]]:
    """A JSONL file's documents, repeated under new ids."""
    for copy in range(copies):
        with corpus.open(encoding="utf-8") as lines:
            for document in map(json.loads, lines):
                yield {**document, "id": f"{document['id']}-{copy}"}


def questions(queries: Path, count: int) -> list[str]:
    with queries.open(encoding="utf-8") as lines:
        return [line.strip() for line in islice(lines, count)]


def milliseconds(store: bm25store.Store, query: str, **options: Any) -> float:
    """To search and to read the hits' documents."""
    start = time.perf_counter()
    for hit in store.search(query, **options):
        assert hit.doc
    return 1000 * (time.perf_counter() - start)
