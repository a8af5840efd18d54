"""SIGKILL at moments spread over an upgrade, which must leave the whole old store or the new."""

import lzma
import time
from multiprocessing import Semaphore
from pathlib import Path
from random import Random

import bm25store
from bm25store.analysis import analyzers
from tools.reliability.children import Child, ChildError, in_child
from tools.reliability.history import stage_early
from tools.reliability.report import Report

KEPT = Path(__file__).parents[2] / "tests/format/format-1.bm25.xz"
QUERIES = ("common sometimes", "长城 dogs", "电脑")
PATIENCE = 60


def answers(store: bm25store.Store) -> object:
    hits = [[(hit.id, hit.score) for hit in store.search(query)] for query in QUERIES]
    return list(store.documents(vectors=True)), hits, store.fields, store.scorer


def analysed_otherwise(path: Path) -> None:
    """Call it in a child."""
    analyzers.VERSION -= 1
    bm25store.open(path).close()


class Trials:
    def __init__(self, path: Path, old: bytes, report: Report, name: str) -> None:
        self.path, self.old, self.report, self.name = path, old, report, name
        path.write_bytes(old)
        with bm25store.open(path, readonly=True) as store:
            self.expected = answers(store)

    def upgrade(self, kill_after: float | None) -> float:
        """Returns how long it ran."""
        begun = Semaphore(0)

        def act() -> None:
            stage_early()
            begun.release()
            bm25store.open(self.path).close()

        self.path.write_bytes(self.old)
        with Child(act) as child:
            assert begun.acquire(timeout=PATIENCE)
            start = time.monotonic()
            child.result() if kill_after is None else time.sleep(kill_after)
            return time.monotonic() - start

    def audit(self) -> str:
        """What the kill left; it must answer as it is, and the next open must finish the work."""
        upgrades = []

        def noting(documents: object, **_: object) -> object:
            upgrades.append(True)
            return documents

        is_untouched = self.path.read_bytes() == self.old
        had_draft = len(list(self.path.parent.iterdir())) > 1
        bm25store.verify(self.path)
        with bm25store.open(self.path, readonly=True) as store:
            assert answers(store) == self.expected
            assert is_untouched or store.stats()["format"] != 1
        with bm25store.open(self.path, timeout=0, progress=noting) as store:
            assert answers(store) == self.expected
            assert store.stats()["format"] != 1
            store.check()
        assert list(self.path.parent.iterdir()) == [self.path]
        if not upgrades:
            return "the new store"
        return "the old store" + " and unfinished work" * (had_draft or not is_untouched)

    def run(self, count: int, random: Random) -> None:
        for number in range(count):
            if number % 10 == 0:  # again and again, since the machine's load may change
                duration = 1.2 * self.upgrade(None)
            moment = (number + random.random()) / count * duration
            try:
                self.upgrade(moment)
                self.report.counts[f"kills that left {in_child(self.audit)} ({self.name})"] += 1
            except ChildError as error:
                self.report.failures.append(f"{self.name}, after {moment:.4f} s: {error}")


def run(folder: Path, count: int, seed: int) -> Report:
    """`count` kills for each kind of upgrade."""
    report, path = Report(), folder / "kept.bm25"
    format_1 = lzma.decompress(KEPT.read_bytes())
    path.write_bytes(format_1)
    in_child(analysed_otherwise, path)
    for name, old in {"format 1": format_1, "another analyzer": path.read_bytes()}.items():
        Trials(path, old, report, name).run(count, Random(seed))
    return report
