"""What a short-lived program pays: starting Python, importing, opening and the first hits."""

from collections.abc import Iterator
from functools import partial

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.processes import bare_python, command, our_search, tantivy_search
from tools.benchmark.race import Entry, race
from tools.benchmark.rows import OURS, Row
from tools.benchmark.workload import calls


def run(bench: Bench) -> Iterator[Row]:
    return new_processes(bench, bench.english)


def new_processes(bench: Bench, corpus: Corpus) -> Iterator[Row]:
    ours = bench.engine(Ours, corpus)
    queries = calls(bench.workload(corpus, 1 / 30).short())
    pair = [our_search(ours), tantivy_search(bench.engine(Tantivy, corpus))]
    yield race("Import, open, first hits", pair, queries).at_most(2).charted("New process")
    pair = [Entry(OURS, partial(command, "search", ours.path)), bare_python()]
    yield race("`bm25store search`", pair, queries).at_most(8)
