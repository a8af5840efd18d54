"""PISA through pyterrier-pisa, with each of its pruning algorithms tried for every row.

All the queries go in one batch on one thread, their data frame made beforehand. A timing holds
`transform`, from the queries' text to a data frame of ids. A build holds indexing on two threads
and making the compressed index and its score bounds, which suit one k1 and b. It keeps no
positions or documents.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from pyterrier_pisa import PisaIndex

from tools.benchmark.corpus import Corpus, body
from tools.benchmark.engines.base import K1, B, Engine
from tools.benchmark.race import Entry, Work


@contextmanager
def _quiet() -> Iterator[None]:
    """Its C++ prints progress, and has no switch for that."""
    sys.stdout.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with open(os.devnull, "wb") as nowhere:
            for stream in saved:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


def _retriever(folder: Path, algorithm: str, *, quantized: bool = False) -> Any:
    with _quiet():
        return PisaIndex(str(folder), stops="none", threads=1).bm25(
            k1=K1,
            b=B,
            query_algorithm=algorithm,
            query_weighted=True,  # a repeated word counts each time, as in the other engines
            precompute_impact=quantized,
        )


def _by_query(result: Any, queries: int) -> list[list[str]]:
    hits: list[list[str]] = [[] for _ in range(queries)]
    for number, doc_id in zip(result["qid"], result["docno"], strict=True):
        hits[number].append(doc_id)
    return hits


class Pisa(Engine):
    name = "PISA"
    modes: ClassVar = {
        "search": ("maxscore", "block_max_maxscore", "block_max_wand"),
        "all_words": ("ranked_and", "block_max_ranked_and"),
    }

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.retriever = cache(partial(_retriever, folder))

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        with _quiet():
            index = PisaIndex(str(folder), text_field="text", stops="none", threads=2)
            index.index({"docno": doc["id"], "text": body(doc)} for doc in corpus)
        _retriever(folder, "maxscore")

    def entries(self, call: str, *, quantized: bool = False) -> list[Entry]:
        """With `quantized`, scores are rounded to 8 bits in advance, so the top k is not exact."""
        return [
            Entry(
                f"{self.name} with 8-bit scores" if quantized else self.name,
                partial(_search_batch, self.retriever(mode, quantized=quantized)),
                mode,
                batch=True,
                arguments=_frame,
                answers=_by_query,
            )
            for mode in self.modes.get(call, ())
        ]


def _frame(work: Work) -> tuple[Any, int]:
    """The queries and k, which is 10 unless the call gives it."""
    frame = pd.DataFrame({"qid": range(len(work)), "query": [call[0] for call in work]})
    return frame, work[0][1] if work[0][1:] else 10


def _search_batch(retriever: Any, batch: tuple[Any, int]) -> Any:
    frame, retriever.num_results = batch
    return retriever.transform(frame)
