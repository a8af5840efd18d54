"""ENOSPC and EIO, injected by strace at each write, flush and rename in turn."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import bm25store
from tools.reliability.history import History
from tools.reliability.report import Report
from tools.reliability.traced import BACKUP, STORE, trace

CALLS = "write,writev,pwrite64,pwritev,fsync,fdatasync,fallocate,ftruncate,/^rename"
ERRORS = ("ENOSPC", "EIO")
_HISTORY = History(seed=3)


def run(folder: Path, steps: int, errors: tuple[str, ...] = ERRORS) -> Report:
    report = Report()
    # strace counts each thread's calls apart, so the nth call fails in every thread that has one.
    log = _attempt(folder / "clean", ["-e", f"trace={CALLS}"], steps)
    made: dict[str, int] = {}
    for (_, call), count in Counter(re.findall(r"^(\d+) +(\w+)\(", log, re.MULTILINE)).items():
        made[call] = max(made.get(call, 0), count)
    for call, count in made.items():
        for nth in range(1, count + 1):
            for error in errors:
                options = ["-e", f"trace={call}", "-e", f"inject={call}:error={error}:when={nth}"]
                try:
                    assert "(INJECTED)" in _attempt(folder / "faulty", options, steps)
                except subprocess.CalledProcessError as failure:
                    report.failures.append(f"{error} at {call} {nth}: {failure.stderr or failure}")
                report.counts[f"{error} at {call}"] += 1
    return report


def _attempt(folder: Path, options: list[str], steps: int) -> str:
    folder.mkdir()
    try:
        log = trace(folder, options, _HISTORY, steps)
        left = {path.name for path in folder.iterdir()} - {"strace.log"}
        assert left == {STORE, BACKUP}, left
        for name in left:
            step = steps - (name == BACKUP)
            with bm25store.open(folder / name, immutable=True) as store:
                _HISTORY.verify(store, step, step)
                store.check()
        return log
    finally:
        shutil.rmtree(folder)
