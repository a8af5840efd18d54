"""Exact vector search and hybrid search, on 100,000 English passages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.base import entries
from tools.benchmark.engines.ours import Ours, between, create
from tools.benchmark.engines.vectors import LanceDb, Span, SqliteVec, unit_vectors
from tools.benchmark.race import ROUNDS, Work, race_rounds
from tools.benchmark.rows import Row


class OursWithVectors(Ours):
    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        pairs = zip(corpus, unit_vectors(len(corpus)), strict=True)
        with create(folder) as store:
            store.add({**doc, "vector": vector} for doc, vector in pairs)

    def nearest(self, vector: Any, span: Span) -> list[Any]:
        hits = self.store.search(None, vector=vector, where=span and between(*span))
        return [hit.id for hit in hits]

    def hybrid(self, text: str, vector: Any, span: Span) -> list[Any]:
        """Fuses two top tens, as the peer does."""
        hits = self.store.search(text, vector=vector, where=span and between(*span), candidates=10)
        return [hit.id for hit in hits]


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.english.thinned(100_000)
    engines = bench.engines(corpus, OursWithVectors, SqliteVec, LanceDb)
    load = bench.workload(corpus, 1 / 30)
    vectors = unit_vectors(load.size, seed=load.random("vectors").getrandbits(32))
    for kind, share in {"no filter": None, "filter that keeps 10%": 0.1}.items():
        spans = [load.spans(share, f"{n}") if share else [None] * load.size for n in range(ROUNDS)]
        rounds: list[Work] = [list(zip(vectors, own, strict=True)) for own in spans]
        row = race_rounds(f"Exact vector search, {kind}", entries(engines, "nearest"), rounds)
        yield row.against(SqliteVec.name).at_least(2)
        yield row.no_slower()

        rounds = [list(zip(load.questions(), vectors, own, strict=False)) for own in spans]
        row = race_rounds(f"Hybrid search, {kind}", entries(engines, "hybrid"), rounds)
        yield row.at_least(2).charted("" if share else "Hybrid search")
