"""bm25s on its numba back end, with the index in memory and the code already compiled.

All the queries go in one batch on one thread. A timing holds tokenising (jieba on Chinese, its
dictionary already loaded) and retrieval, and ends at an array of ids. A build holds tokenising and
indexing in memory; saving is left out. It keeps no positions or documents, and its scores are
computed in advance for one k1 and b.
"""

from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import Stemmer

from tools.benchmark.corpus import Corpus, body
from tools.benchmark.engines.base import K1, B, Engine, cut_chinese
from tools.benchmark.race import Entry, Work
from tools.benchmark.vocabulary import WORD

STEMMER = Stemmer.Stemmer("english")


def _tokenize(texts: list[str], chinese: bool, *, ids: bool) -> Any:
    if chinese:
        return [cut_chinese(text) for text in texts]
    return bm25s.tokenize(
        texts,
        token_pattern=WORD.pattern,  # its default would skip words of one letter
        stopwords=[],
        stemmer=STEMMER,
        return_ids=ids,
        show_progress=False,
    )


def _index(corpus: Corpus) -> Any:
    retriever = bm25s.BM25(k1=K1, b=B, method="lucene", backend="numba")
    tokens = _tokenize([body(doc) for doc in corpus], corpus.chinese, ids=True)
    retriever.index(tokens, show_progress=False)
    return retriever


def _matches(result: Any, _: int) -> list[list[str]]:
    """It fills k with documents that score 0, which are not hits."""
    return [ids[scores > 0].tolist() for ids, scores in zip(*result, strict=True)]


class Bm25s(Engine):
    name = "bm25s"

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.retriever = bm25s.BM25.load(folder, show_progress=False)
        self.ids = np.array(corpus.ids, dtype=object)
        self._search_batch([(corpus.originals[0]["text"], 1)])

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        _index(corpus)

    @classmethod
    def prepare(cls, folder: Path, corpus: Corpus) -> None:
        _index(corpus).save(folder, show_progress=False)

    def entries(self, call: str) -> list[Entry]:
        if call != "search":
            return []
        return [Entry(self.name, self._search_batch, batch=True, answers=_matches)]

    def _search_batch(self, work: Work) -> Any:
        tokens = _tokenize([text for text, _ in work], self.corpus.chinese, ids=False)
        k = min(work[0][1], len(self.ids))
        return self.retriever.retrieve(tokens, self.ids, k=k, n_threads=1, show_progress=False)
