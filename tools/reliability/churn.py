"""A store that is written to for a long time: its size, its speed and its pauses for merging.

The corpus is JSONL and the queries are one to a line.
"""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import mean, quantiles
from typing import Any
from unittest.mock import patch

import bm25store
from bm25store.index.commit.pending import PendingCommit
from tools.reliability.corpus import documents, milliseconds, questions
from tools.reliability.report import Report

DOCUMENTS_IN_A_COMMIT = 100
SIZE_RATIO, TIME_RATIO, MERGE_MS = 2.5, 2, 50


def run(folder: Path, corpus: Path, queries: Path, rounds: int, commits: int) -> Report:
    report, everything = Report(), list(documents(corpus))
    gc.freeze()  # or collections would walk the corpus, on the store's time
    replace_all(folder, everything, rounds, report)
    _compare_speed(folder, questions(queries, 500), report)
    _commit_singly(folder / "single.bm25", everything, commits, report)
    return report


def replace_all(
    folder: Path, everything: list[dict[str, Any]], rounds: int, report: Report
) -> None:
    """Leaves churned.bm25 and compacted.bm25. The order is random, which is the hardest."""
    churned, compacted = folder / "churned.bm25", folder / "compacted.bm25"
    random = Random(0)
    with bm25store.open(churned) as store:
        store.add(everything)
        start = time.perf_counter()
        for number in range(1, rounds + 1):
            order = random.sample(everything, len(everything))
            for first in range(0, len(order), DOCUMENTS_IN_A_COMMIT):
                store.add(order[first : first + DOCUMENTS_IN_A_COMMIT])
                report.counts[f"commits of {DOCUMENTS_IN_A_COMMIT} replacements"] += 1
            report.figures[f"MB after round {number}"] = churned.stat().st_size / 1e6
        report.figures["seconds to replace"] = time.perf_counter() - start
        report.counts["segments after replacing"] = store.stats()["segments"]
        assert len(store) == len(everything)
        store.check()
        store.backup(compacted)
    with bm25store.open(compacted) as store:
        store.compact()
    sizes = [path.stat().st_size / 1e6 for path in (churned, compacted)]
    report.figures["MB churned"], report.figures["MB compacted"] = sizes
    report.at_most("times the compacted size", sizes[0] / sizes[1], SIZE_RATIO)


def _compare_speed(folder: Path, asked: list[str], report: Report) -> None:
    with (
        bm25store.open(folder / "churned.bm25") as churned,
        bm25store.open(folder / "compacted.bm25") as compacted,
    ):
        for query in asked:
            ranks = [[hit.id for hit in store.search(query)] for store in (churned, compacted)]
            if ranks[0] != ranks[1]:
                report.failures.append(f"compacting changed the hits for {query!r}")
        times = [
            mean(min(milliseconds(store, query) for _ in range(3)) for query in asked)
            for store in (churned, compacted)
        ]
    report.figures["ms a query, churned"], report.figures["ms a query, compacted"] = times
    report.at_most("times the compacted query time", times[0] / times[1], TIME_RATIO)


def _commit_singly(
    path: Path, everything: list[dict[str, Any]], count: int, report: Report
) -> None:
    """Half of the commits replace a document, and half add one."""
    chosen = islice(cycle(Random(1).sample(everything, len(everything))), count)
    commits = []
    with bm25store.open(path) as store:
        store.add(everything)
        with _timing_merges() as merges:
            for number, document in enumerate(chosen):
                start = time.perf_counter()
                store.add({**document, "id": f"new{number}"} if number % 2 else document)
                commits.append(1000 * (time.perf_counter() - start))
        assert len(merges) == count
        report.counts["one-document commits"] = count
        report.counts["segments after one-document commits"] = store.stats()["segments"]
        store.check()
    percentiles = quantiles(commits, n=100)
    report.figures["median ms a commit"] = percentiles[49]
    report.figures["99th percentile ms a commit"] = percentiles[98]
    report.figures["worst ms a commit"] = max(commits)
    report.figures["worst ms of processor time merging"] = max(busy for _, busy in merges)
    report.at_most("worst ms merging", max(elapsed for elapsed, _ in merges), MERGE_MS)


@contextmanager
def _timing_merges() -> Iterator[list[tuple[float, float]]]:
    """Collects each commit's elapsed and processor milliseconds."""
    merge, times = PendingCommit.merge, []

    def timed(pending: PendingCommit, budget: int) -> None:
        start, busy = time.perf_counter(), time.thread_time()
        merge(pending, budget)
        times.append((1000 * (time.perf_counter() - start), 1000 * (time.thread_time() - busy)))

    with patch.object(PendingCommit, "merge", timed):
        yield times
