"""Seeded samples of queries and other arguments. Every engine is given the same ones.

English queries are reduced to their words in lower case beforehand, so that no peer has to escape
its syntax and every engine looks up the same terms.
"""

import json
import random
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from tools.benchmark.corpus import BUCKETS, Corpus, Doc
from tools.benchmark.options import Options
from tools.benchmark.race import ROUNDS, Work
from tools.benchmark.vocabulary import WORD

Item = TypeVar("Item")

HAN_RUN = re.compile("[\u4e00-\u9fff]{4}")
TWO_WORDS = re.compile(r"(?<!\S)[A-Za-z]+ [A-Za-z]+(?!\S)")


def plain(text: str) -> str:
    return " ".join(WORD.findall(text.lower()))


def calls(items: Sequence[object], *more: object) -> Work:
    """One call for each item, with the same further arguments."""
    return [(item, *more) for item in items]


@dataclass(frozen=True)
class Workload:
    options: Options
    corpus: Corpus
    size: int

    def random(self, purpose: str) -> random.Random:
        """Its own generator for each purpose, so that no sample depends on which suites ran."""
        return random.Random(f"{self.options.seed} {purpose}")

    def _sample(self, purpose: str, items: Sequence[Item]) -> list[Item]:
        return self.random(purpose).sample(items, min(self.size, len(items)))

    def logged(self, *tags: str) -> list[str]:
        """Web queries of the given kinds, with their search-box syntax."""
        lines = self.options.file("short").read_text(encoding="utf-8").splitlines()
        rows = map(json.loads, lines)
        return self._sample("logged", [row["query"] for row in rows if row["tags"][0] in tags])

    def short(self) -> list[str]:
        """Web queries, or words from the documents where those would find next to nothing."""
        if self.corpus.chinese or self.corpus.tiny:
            return self.drawn()
        return list(map(plain, self.logged("union")))

    def questions(self, purpose: str = "questions") -> list[str]:
        path = self.options.file("zh-questions" if self.corpus.chinese else "questions")
        sample = self._sample(purpose, path.read_text(encoding="utf-8").splitlines())
        return sample if self.corpus.chinese else list(map(plain, sample))

    def documents(self, purpose: str = "documents") -> list[Doc]:
        return [self.corpus[number] for number in self._sample(purpose, range(len(self.corpus)))]

    def ids(self, purpose: str = "documents") -> list[str]:
        return [doc["id"] for doc in self.documents(purpose)]

    def passages(self) -> list[str]:
        return [words for doc in self.documents() if (words := plain(doc["text"]))]

    def drawn_with_ids(self) -> list[tuple[str, str]]:
        """Two neighbouring words (or four Han characters) of a document, and its id."""
        pattern, pick = HAN_RUN if self.corpus.chinese else TWO_WORDS, self.random("drawn").choice
        found = ((pattern.findall(doc["text"]), doc["id"]) for doc in self.documents())
        return [(pick(runs).lower(), doc_id) for runs, doc_id in found if runs]

    def drawn(self) -> list[str]:
        """Phrases that are sure to match, which most web queries are not."""
        return [text for text, _ in self.drawn_with_ids()]

    def spans(self, share: float, purpose: str = "spans") -> list[tuple[int, int]]:
        """Ranges of buckets, ends included, that each hold this share of the documents."""
        width, generator = round(BUCKETS * share), self.random(purpose)
        lows = (generator.randint(0, BUCKETS - width) for _ in range(self.size))
        return [(low, low + width - 1) for low in lows]

    def filtered(self, queries: list[str], share: float) -> list[Work]:
        """Each round's work: the filter changes from query to query and from round to round."""
        return [
            [(text, *span) for text, span in zip(queries, self.spans(share, f"{n}"), strict=False)]
            for n in range(ROUNDS)
        ]

    def unfinished(self) -> list[str]:
        """Short queries, cut after the third letter of the last word."""
        return [re.sub(r"(\w{1,3})\w*$", r"\1", text) for text in self.short()]

    def mistyped(self) -> list[str]:
        """Short queries, with two letters swapped in the first word of five or more."""
        return [re.sub(r"(\w\w)(\w)(\w)(\w)", r"\1\3\2\4", text, count=1) for text in self.short()]

    def keystrokes(self) -> list[str]:
        """Every letter alone, then the search box after each letter of each short query."""
        typed = (text[:end] for text in self.short() for end in range(1, len(text) + 1))
        return [*string.ascii_lowercase, *(text for text in typed if not text.endswith(" "))]

    def new_documents(self) -> Work:
        """Documents to commit, each with a word that no other has."""
        docs = self.random("new").choices(self.corpus.originals, k=self.size)
        words = (f"{7_310_000_000 + number}" for number in range(self.size))
        return [
            ({**doc, "id": f"new-{word}", "text": f"{doc['text']} {word}"}, word)
            for doc, word in zip(docs, words, strict=True)
        ]
