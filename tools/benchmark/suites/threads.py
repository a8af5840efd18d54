"""Two threads that share one store, against one thread that asks all the same questions."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from tools.benchmark.bench import Bench
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import Entry, Work, race
from tools.benchmark.rows import OURS, Row
from tools.benchmark.workload import calls

ONE = "bm25store on one thread"


def _shared(engine: Ours | Tantivy, threads: int, work: Work) -> list[Any]:
    answers: list[Any] = [None] * len(work)
    waiting = enumerate(work)  # each thread takes the next, so that neither idles at the end

    def drain() -> None:
        for number, arguments in waiting:
            answers[number] = engine.search(*arguments)

    with ThreadPoolExecutor(threads) as pool:
        for future in [pool.submit(drain) for _ in range(threads)]:
            future.result()
    return answers


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.english
    ours, tantivy = bench.engine(Ours, corpus), bench.engine(Tantivy, corpus)
    entries = [
        Entry(OURS, partial(_shared, ours, 2), batch=True),
        Entry(ONE, partial(_shared, ours, 1), batch=True),
        Entry(tantivy.name, partial(_shared, tantivy, 2), batch=True),
    ]
    questions = calls(bench.workload(corpus, 3).questions(), 10)
    row = race("Top 10, questions, on two threads", entries, questions)
    yield row.against(ONE).at_least(1.6)
    yield replace(row.against(tantivy.name), label="The same, both on two threads").no_slower()
