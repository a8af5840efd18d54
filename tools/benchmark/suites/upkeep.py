"""The calls that write, and those that go through a whole store. Each runs once, on a copy."""

import statistics
from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus
from tools.benchmark.engines.base import entries
from tools.benchmark.engines.fts5 import Fts5
from tools.benchmark.engines.ours import Ours, create
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import Entry, Work, race, race_once
from tools.benchmark.rows import OURS, Row
from tools.benchmark.suites.build import Builds, race_builds
from tools.benchmark.suites.sweep import in_section, sizes
from tools.benchmark.workload import calls


def run(bench: Bench) -> Iterator[Row]:
    for corpus in [*sizes(bench), bench.english.books()]:
        if corpus is not bench.english:  # which has a suite of its own
            yield from in_section(str(corpus), building(bench, corpus))
        yield from in_section(str(corpus), writing(bench, corpus))


def building(bench: Bench, corpus: Corpus) -> Iterator[Row]:
    builds: Builds = {OURS: Ours.build, Tantivy.name: Tantivy.build}
    if len(corpus) <= 10_000:
        builds[Fts5.name] = Fts5.build
    with bench.scratch() as home:
        yield race_builds("`add` all", builds, corpus, home, rounds=1).no_slower()


def writing(bench: Bench, corpus: Corpus) -> Iterator[Row]:
    load = bench.workload(corpus, 1 / 20)
    buckets = [doc["bucket"] for doc in load.documents("buckets")[:3]]
    with bench.copies(corpus, Ours, Tantivy, Fts5) as engines, bench.scratch() as scratch:
        steps: dict[str, tuple[str, Work]] = {
            "`add` one, and find it": ("commit", load.new_documents()),
            "Replace one": ("replace", calls([[doc] for doc in load.documents()])),
            "`delete` one": ("delete", calls(load.ids("deleted"))),
            "`delete(where=)`, one bucket": ("delete_bucket", calls(buckets)),
            "`backup`": ("backup", [(scratch / "backup",)]),
            "`check`": ("check", [()]),
            "`compact`": ("compact", [()]),
            "`rebuild`": ("rebuild", [()]),
        }
        for label, (call, work) in steps.items():
            for row in race_once(entries(engines, call), work, {label: statistics.fmean}):
                yield row.no_slower()

        with create(scratch) as empty:
            merge = Entry(OURS, empty.merge)
            source = bench.engine(Ours, corpus).path
            yield race("`merge` into an empty store", [merge], [([source],)], rounds=1)
