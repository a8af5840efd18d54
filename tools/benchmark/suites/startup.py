"""What a short-lived program pays: starting Python, importing, opening and the first hits."""

import json
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.ours import Ours, between
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.processes import bare_python, command, our_search, python, tantivy_search
from tools.benchmark.race import ROUNDS, Entry, race
from tools.benchmark.rows import OURS, Row
from tools.benchmark.workload import calls

SECOND = f"{OURS}'s second"
ABOUT_THE_SAME = 2
WIDE = 0.5  # the share of the documents that a wide range keeps

# The call on a tiny store pays for the imports, and the plain search for reading the query's words.
FIRST_AND_SECOND = """
import json, sys, time, bm25store
tiny_path, tiny_query, path, query, method, options = json.loads(sys.argv[1])
with bm25store.open(tiny_path, readonly=True) as tiny:
    getattr(tiny, method)(query=tiny_query, **options[0])
with bm25store.open(path, readonly=True) as store:
    store.search(query)
    seconds = []
    for own in options:
        start = time.perf_counter()
        getattr(store, method)(query=query, **own)
        seconds.append(time.perf_counter() - start)
print(json.dumps(seconds))
"""


def run(bench: Bench) -> Iterator[Row]:
    yield from new_processes(bench, bench.english)
    yield from _first_calls(bench, bench.english)


def _first_calls(bench: Bench, corpus: Corpus) -> Iterator[Row]:
    load, tiny = bench.workload(corpus, 1 / 30), corpus.thinned(100)
    warm_up = [str(bench.engine(Ours, tiny).path), bench.workload(tiny).drawn()[0]]
    path = str(bench.engine(Ours, corpus).path)
    kinds: dict[str, tuple[str, list[dict[str, Any]]]] = {
        "sort": ("search", [{"order_by": "-bucket"}] * 2),
        "facet": ("facets", [{"key": "source"}] * 2),
        "wide range": ("search", [{"where": between(*span)} for span in load.spans(WIDE)[:2]]),
    }
    for kind, call in kinds.items():
        bests = [_first_and_second([*warm_up, path, query, *call]) for query in load.short()]
        first, second = map(statistics.fmean, zip(*bests, strict=True))
        row = Row(f"First {kind} in a process", {OURS: first, SECOND: second}, calls=len(bests))
        yield row.at_most(ABOUT_THE_SAME)


def _first_and_second(arguments: list[Any]) -> list[float]:
    """The best seconds of each, over a new process for every round."""
    printed = (python("-c", FIRST_AND_SECOND, json.dumps(arguments)) for _ in range(ROUNDS))
    return [min(times) for times in zip(*map(json.loads, printed), strict=True)]


def new_processes(bench: Bench, corpus: Corpus) -> Iterator[Row]:
    ours = bench.engine(Ours, corpus)
    queries = calls(bench.workload(corpus, 1 / 30).short())
    pair = [our_search(ours), tantivy_search(bench.engine(Tantivy, corpus))]
    yield race("Import, open, first hits", pair, queries).at_most(2).charted("New process")
    pair = [Entry(OURS, partial(command, "search", ours.path)), bare_python()]
    yield race("`bm25store search`", pair, queries).at_most(8)
