"""The documents that are raced on, and the other shapes that are made from them."""

import gc
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

Doc = dict[str, Any]

BUCKETS = 1000  # every document has a pseudo-random `bucket` below this
BOOKS = 60
PASSAGES_IN_A_BOOK = 1400  # about 500 KB


def body(doc: Doc) -> str:
    """Title and text as the one field that peers search."""
    return f"{doc['title']}\n{doc['text']}"


@dataclass(frozen=True)
class Corpus:
    name: str
    originals: list[Doc]
    chinese: bool = False
    copies: int = 1

    @classmethod
    def load(cls, path: Path, limit: int | None, *, chinese: bool = False) -> "Corpus":
        with path.open(encoding="utf-8") as lines:
            docs = [json.loads(line) for line in islice(lines, limit)]
        gc.freeze()  # or every engine's collections would walk the corpus
        return cls("zh" if chinese else "en", docs, chinese)

    def __len__(self) -> int:
        return len(self.originals) * self.copies

    def __iter__(self) -> Iterator[Doc]:
        yield from self.originals
        for copy in range(1, self.copies):
            for doc in self.originals:
                yield {**doc, "id": f"{doc['id']}-{copy}"}

    def __str__(self) -> str:
        return f"{self.name}, {len(self):,} documents"

    @property
    def tiny(self) -> bool:
        return self.name != "books" and len(self) <= 100

    @cached_property
    def ids(self) -> list[str]:
        return [doc["id"] for doc in self]

    @cached_property
    def key(self) -> str:
        """A file name that changes with the content, so that no stale index is reused."""
        checksum = 0
        for doc in self.originals:
            checksum = zlib.crc32(repr(doc).encode(), checksum)
        return f"{self.name}-{len(self)}-{checksum:08x}"

    def thinned(self, size: int) -> "Corpus":
        """Documents taken evenly from the whole, so that every source is there."""
        step = max(1, len(self.originals) // size)
        return replace(self, originals=self.originals[::step][:size])

    def repeated(self, copies: int) -> "Corpus":
        return replace(self, copies=copies)

    def without(self, key: str) -> "Corpus":
        docs = [{name: doc[name] for name in doc if name != key} for doc in self.originals]
        return replace(self, originals=docs)

    def books(self) -> "Corpus":
        """Runs of neighbouring passages, joined into book-length documents."""
        step = max(1, len(self.originals) // BOOKS)
        length = min(step, PASSAGES_IN_A_BOOK)
        runs = (self.originals[at : at + length] for at in range(0, len(self.originals), step))
        docs = [{**run[0], "text": "\n\n".join(doc["text"] for doc in run)} for run in runs]
        return replace(self, name="books", originals=docs[:BOOKS])
