"""The documents that are raced on, and the other shapes that are made from them."""

import gc
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tools.benchmark.vocabulary import Vocabulary

Doc = dict[str, Any]

BUCKETS = 1000  # every document has a pseudo-random `bucket` below this
COPIES = 10  # in the large corpus
BOOKS = 60
PASSAGES_IN_A_BOOK = 1400  # about 500 KB


def body(doc: Doc) -> str:
    """Title and text as the one field that peers search."""
    return f"{doc['title']}\n{doc['text']}"


def _copied(doc: Doc, copy: int, text: str) -> Doc:
    return {**doc, "id": f"{doc['id']}-{copy}", "text": text}


@dataclass(frozen=True)
class Corpus:
    name: str
    originals: list[Doc]
    chinese: bool = False
    further_copies: list[list[str]] = field(default_factory=list)  # the texts of each

    @classmethod
    def load(cls, path: Path, limit: int | None, *, chinese: bool = False) -> "Corpus":
        with path.open(encoding="utf-8") as lines:
            docs = [json.loads(line) for line in islice(lines, limit)]
        gc.freeze()  # or every engine's collections would walk the corpus
        return cls("zh" if chinese else "en", docs, chinese)

    def __len__(self) -> int:
        return len(self.originals) * (1 + len(self.further_copies))

    def __getitem__(self, number: int) -> Doc:
        copy, place = divmod(number, len(self.originals))
        doc = self.originals[place]
        return _copied(doc, copy, self.further_copies[copy - 1][place]) if copy else doc

    def __iter__(self) -> Iterator[Doc]:
        yield from self.originals
        for copy, texts in enumerate(self.further_copies, 1):
            for doc, text in zip(self.originals, texts, strict=True):
                yield _copied(doc, copy, text)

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
        for text in chain(map(repr, self.originals), *self.further_copies):
            checksum = zlib.crc32(text.encode(), checksum)
        return f"{self.name}-{len(self)}-{checksum:08x}"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """That of the originals."""
        return Vocabulary([doc["text"] for doc in self.originals])

    def thinned(self, size: int) -> "Corpus":
        """Documents taken evenly from the whole, so that every source is there."""
        step = max(1, len(self.originals) // size)
        return replace(self, originals=self.originals[::step][:size])

    def grown(self, copies: int = COPIES) -> "Corpus":
        """Copies under new ids, with new rare words. They are made now, outside any build."""
        return replace(self, further_copies=list(self.vocabulary.further_copies(copies)))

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
