"""Power cuts: record a writer's system calls, then rebuild what the disk might hold after each."""

from collections import Counter
from pathlib import Path
from random import Random

import bm25store
from tools.reliability.children import ChildError, in_child
from tools.reliability.disk import STRACE_OPTIONS, Disk, calls_in
from tools.reliability.history import History, warm_up
from tools.reliability.report import Report
from tools.reliability.traced import BACKUP, STORE, trace

STEPS = 30
CUTS_IN_A_HISTORY = 250
# What a control run switches off: LMDB's flush of data or of its header, or our own flushes.
SYNCS = ("sync", "metasync", "fsync")


def run(folder: Path, count: int, seed: int) -> Report:
    report = cut_power(folder, count, seed)
    for without in SYNCS:
        failures = len(cut_power(folder, CUTS_IN_A_HISTORY, seed, without).failures)
        report.counts[f"control: of {CUTS_IN_A_HISTORY} cuts without {without}, failed"] = failures
        if not failures:
            report.failures.append(f"the harness did not notice that {without} was off")
    return report


def cut_power(folder: Path, count: int, seed: int, without: str = "") -> Report:
    report = Report()
    warm_up(folder)
    for first in range(0, count, CUTS_IN_A_HISTORY):
        recorded = folder / f"recorded-{without}-{first}"
        recorded.mkdir()
        cuts = min(count - first, CUTS_IN_A_HISTORY)
        _cut_one_history(recorded, History(seed + first), cuts, without, report)
    return report


def _cut_one_history(
    folder: Path, history: History, cuts: int, without: str, report: Report
) -> None:
    calls = calls_in(trace(folder, STRACE_OPTIONS, history, STEPS, without))
    disk = Disk(folder)
    moments = [index for index, call in enumerate(calls) if disk.replay(call)]
    for name in (STORE, BACKUP):
        assert disk.cached(name) == (folder / name).read_bytes(), "the log missed a write"

    random = Random(history.seed)
    rounds, rest = divmod(cuts, len(moments))
    chosen = Counter(moments * rounds + random.sample(moments, rest))
    disk = Disk(folder)
    for index, call in enumerate(calls):
        disk.replay(call)
        for _ in range(chosen[index]):
            report.counts["power cuts"] += 1
            images = {name: disk.after_a_cut(name, random) for name in (STORE, BACKUP)}
            try:
                report.counts[in_child(_restart, folder, images, history, disk.acknowledged)] += 1
            except ChildError as error:
                report.failures.append(f"{history}, after call {index} ({call.name}): {error}")


def _restart(
    folder: Path, images: dict[str, bytearray | None], history: History, told: dict[str, int]
) -> str:
    path = folder / "restarted.bm25"
    backup = images[BACKUP]
    assert backup or BACKUP not in told, "an acknowledged backup is missing"
    if backup:
        path.write_bytes(backup)
        with bm25store.open(path, immutable=True) as store:
            history.verify(store, STEPS - 1, STEPS - 1)
            store.check()

    path.write_bytes(images[STORE] or b"")
    acknowledged = told.get(STORE, 0)
    with bm25store.open(path, create=STORE not in told) as store:
        step = history.verify(store, acknowledged, acknowledged + 1)
        store.check()
        history.apply(store, step + 1)
        history.verify(store, step + 1)
        store.check()
    return f"reopened at the commit {'in flight' if step > acknowledged else 'acknowledged'}"
