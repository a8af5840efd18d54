"""One new document at a time into the English corpus: a durable commit, then a search for it.

Every commit counts, so the merges that an engine does while committing are in its figures.
"""

import statistics
from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.engines.bare_lmdb import BareLmdb
from tools.benchmark.engines.base import entries
from tools.benchmark.engines.fts5 import Fts5
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import Summary, percentile_99, race_once
from tools.benchmark.rows import Row

SUMMARIES: dict[str, Summary] = {
    "Commit and find, mean": statistics.fmean,
    "Commit and find, 99th percentile": percentile_99,
    "Commit and find, slowest": max,
}


def run(bench: Bench) -> Iterator[Row]:
    work = bench.workload(bench.english, 2).new_documents()
    with bench.copies(bench.english, Ours, Tantivy, Fts5, BareLmdb) as engines:
        mean, *tails = race_once(entries(engines, "commit"), work, SUMMARIES)
    yield mean.against(Tantivy.name).at_least(8)
    yield mean.against(Tantivy.name, Fts5.name).no_slower().charted("Durable commit")
    yield mean.against(BareLmdb.name)
    yield from tails
