"""Reading calls on ten times the English corpus.

A text's ten copies differ only in rare words, so they mostly tie. Engines break ties differently,
which lowers agreement. bm25s sits this out: it builds in memory, and would need about 13 GB.
"""

from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.engines.fts5 import Fts5
from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.pisa import Pisa
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.processes import our_search
from tools.benchmark.race import race
from tools.benchmark.rows import Row
from tools.benchmark.suites.fronts import fronts
from tools.benchmark.suites.startup import new_processes
from tools.benchmark.suites.sweep import in_section, reading
from tools.benchmark.workload import calls

# "No longer", with room for the noise in starting a process.
SAME_TIME = 1.1


def run(bench: Bench) -> Iterator[Row]:
    return in_section(str(bench.large), _rows(bench))


def _rows(bench: Bench) -> Iterator[Row]:
    corpus, tiny = bench.large, bench.english.thinned(100)
    yield from reading(bench, bench.engines(corpus, Ours, Tantivy, Fts5, Pisa), 1 / 20)
    yield from fronts(bench, corpus)
    yield from new_processes(bench, corpus)

    # A word that no document has leaves the query nothing to do, so what remains is the opening.
    pair = [
        our_search(bench.engine(Ours, corpus)),
        our_search(bench.engine(Ours, tiny), f"bm25store on {len(tiny)} documents"),
    ]
    absent = calls([f"{letter}zqxjv" for letter in "adgkmpsw"])
    yield race("Import, open, search for an absent word", pair, absent).at_most(SAME_TIME)
