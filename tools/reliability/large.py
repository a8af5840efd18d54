"""A corpus larger than the heap: each kind of work runs in a process with RLIMIT_DATA set.

The corpus is JSONL with a `bucket` from 0 to 999 and a `source` in each document, as
tools/corpora.py writes it. The queries are one to a line.
"""

import os
import re
import resource
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import Any

import bm25store
from tools.reliability.children import ChildError, in_child
from tools.reliability.corpus import documents, milliseconds, questions
from tools.reliability.report import Report

WRITING_MB, READING_MB = 512, 128
_HARNESS_BYTES = 32 << 20
SLACK = 1.2  # ten times the corpus may take twelve times as long
FILTERS: list[Any] = [
    None,
    {"bucket": 7},
    {"bucket": {"$lt": 100}},
    {"bucket": {"$gte": 100}, "source": {"$exists": True}},
]


def capped(megabytes: int, function: Callable[..., Any], *args: Any) -> tuple[float, Any]:
    """How many seconds the call took, and its result."""

    def call() -> tuple[float, Any]:
        # The harness alone inherits a few MB, which count; a test runner's hundreds do not.
        inherited = _from_proc("status", "VmData") << 10
        limit = (megabytes << 20) + max(inherited - _HARNESS_BYTES, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        start = time.perf_counter()
        result = function(*args)
        return time.perf_counter() - start, result

    return in_child(call, patience=3600)  # type: ignore[no-any-return]


def run(folder: Path, corpus: Path, queries: Path, copies: int) -> Report:
    report, asked = Report(), questions(queries, 300)
    small, large = folder / "small.bm25", folder / "large.bm25"

    def step(name: str, megabytes: int, action: Callable[[bm25store.Store], Any]) -> Any:
        name = f"seconds to {name}, within {megabytes} MB"
        report.figures[name], result = capped(megabytes, _on_store, large, action)
        return result

    try:
        once, count = capped(WRITING_MB, _on_store, small, lambda s: s.add(documents(corpus)))
        report.figures["seconds to add one copy"] = once
        expected = in_child(_on_store, small, lambda store: _answers(store, asked))
        added = step("add all copies", WRITING_MB, lambda s: s.add(documents(corpus, copies)))
        report.at_most("times as long", [*report.figures.values()][-1] / once, SLACK * copies)
        report.counts["documents"] = added
        report.figures["MB in the file"] = large.stat().st_size / 1e6

        answers = step("search, count and facet", READING_MB, lambda s: _answers(s, asked))
        if answers != [copies * answer for answer in expected]:
            report.failures.append("the counts are not those of one copy, multiplied")
        if step("iterate", READING_MB, lambda store: sum(1 for _ in store)) != copies * count:
            report.failures.append("iteration missed documents")
        report.figures |= capped(READING_MB, _latencies, large, asked)[1]
        step("check", WRITING_MB, bm25store.Store.check)
        step("compact", WRITING_MB, bm25store.Store.compact)
        report.figures["MB in the compacted file"] = large.stat().st_size / 1e6
        if capped(READING_MB, _on_store, large, lambda s: _answers(s, asked))[1] != answers:
            report.failures.append("compacting changed the counts")
    except ChildError as error:
        report.failures.append(str(error))
    return report


def _on_store(path: Path, action: Callable[[bm25store.Store], Any]) -> Any:
    with bm25store.open(path) as store:
        return action(store)


def _answers(store: bm25store.Store, asked: list[str]) -> list[int]:
    counts = []
    for query in asked[:50]:
        for where in FILTERS:
            counts.append(store.count(query, where=where))
            assert len(store.search(query, where=where)) == min(counts[-1], 10)
        assert len(store.search(query, order_by="-bucket")) == len(store.search(query))
        counts += [count for _, count in store.facets("source", query)]
    return counts


def _latencies(path: Path, asked: list[str]) -> dict[str, float]:
    figures = {}
    for name, where in (("no filter", None), ("a 10% filter", FILTERS[2])):
        times, reads = [], []
        for query in asked[:20]:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            start, before = time.perf_counter(), _bytes_read()
            with bm25store.open(path) as store:
                milliseconds(store, query, where=where)
                times.append(1000 * (time.perf_counter() - start))
            reads.append((_bytes_read() - before) / 1e6)
        figures[f"median ms to open and search, cold, {name}"] = median(times)
        figures[f"median MB read, cold, {name}"] = median(reads)
        with bm25store.open(path) as store:
            for _ in range(2):
                times = [milliseconds(store, query, where=where) for query in asked]
        figures[f"mean ms to search, warm, {name}"] = mean(times)
    return figures


def _bytes_read() -> int:
    return _from_proc("io", "read_bytes")


def _from_proc(file: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s+(\d+)", Path("/proc/self", file).read_text(), re.M)[0])
