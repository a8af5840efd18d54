"""Ranked search for any of the words, on the English corpus."""

from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.engines.base import entries
from tools.benchmark.engines.bm25s_numba import Bm25s
from tools.benchmark.engines.fts5 import Fts5
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.pisa import Pisa
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import race
from tools.benchmark.rows import Row
from tools.benchmark.workload import calls


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.english
    engines = bench.engines(corpus, Ours, Pisa, Bm25s, Tantivy)
    ours, pisa, *_, tantivy = engines
    assert isinstance(pisa, Pisa)
    peers = [engine.name for engine in engines[1:]]
    samples = {
        "short queries": bench.workload(corpus).short(),
        "questions": bench.workload(corpus).questions(),
        "passages as queries": bench.workload(corpus, 1 / 3).passages(),
    }
    for kind, queries in samples.items():
        for k in (10, 100):
            rounded = pisa.entries("search", quantized=True)
            row = race(f"Top {k}, {kind}", entries(engines, "search") + rounded, calls(queries, k))
            yield row.against(*peers).at_least(2).charted(row.label if k == 10 else "")
            if k == 10:
                yield row.against(tantivy.name).at_least(4)
            yield row.against(rounded[0].engine)

    for kind, queries in samples.items():
        pair = entries([ours, tantivy], "with_documents")
        yield race(f"Top 10 with documents, {kind}", pair, calls(queries)).at_least(5)

    # Shows what a cache of terms, warmed by the repeats above, is worth.
    unseen = calls(bench.workload(corpus).questions("unseen"), 10)
    fixed = [engine.entries("search")[0] for engine in engines]  # a trial would be a first asking
    yield race("Top 10, other questions, each asked once", fixed, unseen, rounds=1)

    pair = entries([ours, bench.engine(Fts5, corpus)], "search")
    for (kind, queries), few in zip(samples.items(), (20, 3, 1), strict=True):
        yield race(f"Top 10, {kind} (a sample of {few})", pair, calls(queries[:few], 10))
