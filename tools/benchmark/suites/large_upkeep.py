"""The writing calls on ten times the English corpus."""

from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.rows import Row
from tools.benchmark.suites.sweep import in_section
from tools.benchmark.suites.upkeep import building, writing


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.large
    yield from in_section(str(corpus), building(bench, corpus))
    yield from in_section(str(corpus), writing(bench, corpus))
