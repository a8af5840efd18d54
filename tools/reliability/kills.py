"""SIGKILL at random moments: among writers and readers, while creating, and while compacting."""

import mmap
import time
from collections.abc import Callable, MutableSequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random

import bm25store
from bm25store.storage.platform.locks import wait_until
from tools.reliability.children import Child, ChildError, in_child
from tools.reliability.history import History, stage_early, warm_up
from tools.reliability.report import Report

WRITERS, READERS = 3, 2
KILLS_IN_A_CROWD, KILLS_ALONE = 20, 5
PATIENCE = 60


class Round:
    """One store's life. `acknowledged` is each writer's last step, in memory that outlives it."""

    def __init__(self, path: Path, seed: int, report: Report) -> None:
        self.path, self.random, self.report = path, Random(seed), report
        self.histories = [History(seed, writer) for writer in range(WRITERS)]
        self.acknowledged: MutableSequence[int] = memoryview(mmap.mmap(-1, 8 * WRITERS)).cast("q")  # type: ignore[assignment]

    def write(self, history: History, *, compacting: bool = False) -> None:
        stage_early()
        with bm25store.open(self.path, timeout=PATIENCE) as store:
            step = history.verify(store, self.acknowledged[history.writer])
            while step := step + 1:
                history.apply(store, step)
                self.acknowledged[history.writer] = step
                if compacting:
                    store.compact()

    def read(self) -> None:
        with bm25store.open(self.path) as store:
            while True:
                for history in self.histories:
                    history.verify(store, self.acknowledged[history.writer])
                time.sleep(0.002)

    def audit(self) -> None:
        """Beside whichever processes are left."""
        with bm25store.open(self.path, timeout=PATIENCE) as store:
            for history in self.histories:
                history.verify(store, self.acknowledged[history.writer])
            store.check()

    def kill_alone(self) -> None:
        for kill in range(KILLS_ALONE):
            with Child(partial(self.write, self.histories[0], compacting=True)):
                if kill:
                    self.await_a_commit()
                else:
                    wait_until(self.path.exists, PATIENCE)
                time.sleep(self.random.uniform(0, 0.03 if kill else 0.003))
            self.report.counts[
                f"kills while {'compacting or writing' if kill else 'creating'}"
            ] += 1
            in_child(self.audit)

    def kill_in_a_crowd(self) -> None:
        roles: list[Callable[[], None]] = [partial(self.write, each) for each in self.histories]
        roles += [self.read] * READERS
        with ExitStack() as stack:
            children = [stack.enter_context(Child(role, patience=0)) for role in roles]
            for _ in range(KILLS_IN_A_CROWD):
                self.await_a_commit()
                time.sleep(self.random.uniform(0, 0.02))
                victim = self.random.choices(range(len(roles)), [3] * WRITERS + [1] * READERS)[0]
                children[victim].kill()
                self.report.counts[f"kills of a {'writer' if victim < WRITERS else 'reader'}"] += 1
                in_child(self.audit)
                children[victim] = stack.enter_context(Child(roles[victim], patience=0))
        in_child(self.audit)

    def await_a_commit(self) -> None:
        before = sum(self.acknowledged)
        if not wait_until(lambda: sum(self.acknowledged) > before, PATIENCE):
            raise ChildError(f"no writer committed for {PATIENCE} seconds")


def run(folder: Path, count: int, seed: int) -> Report:
    report = Report()
    warm_up(folder)
    for number in range(count // (KILLS_ALONE + KILLS_IN_A_CROWD)):
        life = Round(folder / f"{number}.bm25", seed * 1000 + number, report)
        try:
            life.kill_alone()
            life.kill_in_a_crowd()
        except ChildError as error:
            report.failures.append(f"round {number}: {error}")
        report.counts["acknowledged commits"] += sum(life.acknowledged)
        life.path.unlink()
    return report
