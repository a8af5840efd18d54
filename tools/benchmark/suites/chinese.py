"""The Chinese corpus. Peers index and search jieba's words; bm25store uses its own analyzer.

The terms differ, so the results are expected to agree less than in English.
"""

import statistics
from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.engines.base import entries
from tools.benchmark.engines.bm25s_numba import Bm25s
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.processes import python
from tools.benchmark.race import ROUNDS, race
from tools.benchmark.rows import OURS, Row
from tools.benchmark.suites.build import Builds, race_builds
from tools.benchmark.workload import calls

FIRST_SEARCH = """
import sys, time, jieba
start = time.perf_counter()
import bm25store
store = bm25store.open(sys.argv[1], readonly=True)
ids = [hit.id for hit in store.search(sys.argv[2])]
print(time.perf_counter() - start)
"""


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.chinese
    engines = bench.engines(corpus, Ours, Bm25s, Tantivy)
    questions = bench.workload(corpus).questions()
    row = race("Top 10, questions", entries(engines, "search"), calls(questions, 10))
    yield row.at_least(2).charted("Top 10, Chinese questions")

    builds: Builds = {OURS: Ours.build, "jieba and bm25s": Bm25s.build}
    with bench.scratch() as home:
        yield race_builds("Build", builds, corpus, home, rounds=1).at_least(10)

    path = bench.engine(Ours, corpus).path
    times = [
        min(float(python("-c", FIRST_SEARCH, path, question)) for _ in range(ROUNDS))
        for question in questions[:4]
    ]
    label = "After `import jieba` in a new process: import, open, first hits"
    yield Row(label, {OURS: statistics.fmean(times)}, calls=len(times)).under(0.100)
