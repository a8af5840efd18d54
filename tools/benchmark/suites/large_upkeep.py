"""The writing calls on the English corpus repeated ten times under new ids."""

from collections.abc import Iterator

from tools.benchmark.bench import Bench
from tools.benchmark.rows import Row
from tools.benchmark.suites.large import COPIES
from tools.benchmark.suites.sweep import in_section
from tools.benchmark.suites.upkeep import building, writing


def run(bench: Bench) -> Iterator[Row]:
    corpus = bench.english.repeated(COPIES)
    yield from in_section(str(corpus), building(bench, corpus))
    yield from in_section(str(corpus), writing(bench, corpus))
