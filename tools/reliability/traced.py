"""The process that runs under strace: it creates a store, writes, compacts and backs it up.

If the system refuses a call, the store must be as it was, and the same handle must then work.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import TypeVar

import lmdb

import bm25store
from bm25store.index import manifest
from tools.reliability.history import History, stage_early

STORE, BACKUP = "store.bm25", "backup.bm25"
T = TypeVar("T")


def trace(folder: Path, options: list[str], history: History, steps: int, without: str = "") -> str:
    """Run this module under `strace` with these options, and return the log."""
    log = folder / "strace.log"
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "-qq", "-o", str(log), *options]
    python = [sys.executable, "-B", "-m", __name__, str(folder), f"{history.seed}", f"{steps}"]
    subprocess.run(
        [*strace, *python, without],
        cwd=Path(__file__).parents[2],
        check=True,
        capture_output=True,
        text=True,
        timeout=300,
    )
    return log.read_text()


def main(folder: Path, history: History, steps: int, without: str) -> None:
    def announce(what: str) -> None:
        os.close(os.memfd_create(f"acknowledged {what}"))  # shows in the log, and is no write

    def persevere(action: Callable[[], T], step: int | None) -> T:
        try:
            return action()
        except bm25store.StorageError:
            if step is not None:
                history.verify(store, step, step)
                store.check()
            return action()

    if without == "fsync":
        os.fsync = lambda descriptor: None
    elif without:
        opener = lmdb.open
        lmdb.open = lambda path, **options: opener(path, **options | {without: False})
    stage_early()
    manifest.urandom = Random(0).randbytes  # the sizes of ids decide how many writes there are
    with persevere(lambda: bm25store.open(folder / STORE), None) as store:
        announce(f"{STORE} 0")
        for step in range(1, steps + 1):
            persevere(partial(history.apply, store, step), step - 1)
            announce(f"{STORE} {step}")
            if step == steps // 2:
                persevere(store.compact, step)
            if step == steps - 1:
                persevere(partial(store.backup, folder / BACKUP), step)
                announce(f"{BACKUP} {step}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), History(int(sys.argv[2])), int(sys.argv[3]), sys.argv[4])
