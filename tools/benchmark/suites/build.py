"""Bulk builds, from dicts in memory to an index that can be searched, and the size of the result.

bm25store and tantivy-py each keep positions, the documents and one filter key, and sync to disk.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import bm25store
from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.base import folder_bytes
from tools.benchmark.engines.bm25s_numba import Bm25s
from tools.benchmark.engines.fts5 import Fts5
from tools.benchmark.engines.ours import Ours, create
from tools.benchmark.engines.pisa import Pisa
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import Entry, race_rounds
from tools.benchmark.rows import OURS, Row

Builds = dict[str, Callable[[Path, Corpus], None]]

ONE_THREAD = "tantivy-py on one thread"


def race_builds(label: str, builds: Builds, corpus: Corpus, home: Path, rounds: int) -> Row:
    """Each engine builds in `home / round / its name`, and the indexes are left there."""

    def run(name: str, round_folder: Path) -> None:
        (round_folder / name).mkdir(parents=True)
        builds[name](round_folder / name, corpus)

    entries = [Entry(name, partial(run, name)) for name in builds]
    return race_rounds(label, entries, [[(home / str(number),)] for number in range(rounds)])


def _sharded(folder: Path, corpus: Corpus) -> None:
    """Starting the processes is in the timing."""
    with create(folder) as store, ProcessPoolExecutor(2, get_context("spawn")) as pool:
        bm25store.build_sharded(store, corpus, pool)


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.english.without("source")
    builds: Builds = {
        OURS: Ours.build,
        Tantivy.name: Tantivy.build,
        ONE_THREAD: partial(Tantivy.build, threads=1),
    }
    with bench.scratch() as home:
        row = race_builds("Build", builds, corpus, home, rounds=2)
        yield row.against(ONE_THREAD).at_least(1.5)
        yield row.against(Tantivy.name).at_least(2).charted("Build")

        smallest = min(folder_bytes(home / "0" / name) for name in builds if name != OURS)
        with closing(Ours(home / "0" / OURS, corpus)) as ours:
            sizes = {OURS: float(ours.path.stat().st_size), Tantivy.name: smallest}
            yield Row("Size as built", sizes, "B")
            ours.compact()
        sizes = {**sizes, OURS: ours.path.stat().st_size}
        yield Row("Size after `compact`", sizes, "B").at_least(1)

    builds = {OURS: _sharded, "bm25store's `add`": Ours.build}
    with bench.scratch() as home:
        yield race_builds("`build_sharded` on two processes", builds, corpus, home, rounds=1)

    # These are slow to build, so they race once, on a part of the corpus.
    part = corpus.thinned(len(corpus) // 4)
    builds = {kind.name: kind.build for kind in (Ours, Fts5, Pisa, Bm25s)}
    with bench.scratch() as home:
        yield race_builds(f"Build, {len(part):,} documents", builds, part, home, 1).no_slower()
