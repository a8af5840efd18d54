"""Everyday acts on the file, at random moments among writers and readers (crowd.py).

A call that is under way at the instant that its file is cut may die, and is counted. Anything else
that goes wrong is a failure: a lost commit, a wrong hit, a crash or an unsound file.
"""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import bm25store
from bm25store.storage.platform.locks import wait_until
from tools.reliability.children import Child, ChildError, in_child
from tools.reliability.crowd import MEMBERS, WRITERS, Crowd, ledger_in
from tools.reliability.history import warm_up
from tools.reliability.report import Report

ACTS_IN_A_ROUND = 50
PATIENCE = 60
ACTS_WITH_NO_RACE = (
    "copy_the_folder",
    "delete_its_neighbours",
    "use_a_hard_link",
    "rename",
    "copy_a_backup_over_it_between_calls",
    "restore",
    "compact",
)
RACE = "copy_a_backup_over_it_at_any_instant"


class Round:
    def __init__(self, folder: Path, seed: int, report: Report) -> None:
        self.folder, self.random, self.report = folder, Random(seed), report
        self.path = folder / "app" / "store.bm25"
        self.crowd = Crowd(self.path)
        for made in (self.path.parent, self.crowd.links):
            made.mkdir(parents=True)
        bm25store.open(self.path).close()
        self.members = list(map(self._start, range(MEMBERS)))
        self.backups: list[tuple[Path, list[int]]] = []

    def _start(self, member: int) -> Child:
        return Child(self.crowd.join, member, self.random.getrandbits(32), patience=0)

    def act(self, act: str) -> None:
        if not self.backups or self.random.random() < 0.3:
            self._back_up()
        time.sleep(self.random.uniform(0, 0.02))
        self.report.counts[act.replace("_", " ")] += 1
        getattr(self, act)()
        self._await_everyone(act == RACE)
        in_child(self.crowd.audit)

    def end(self) -> None:
        self.crowd.dismiss()
        self.report.counts["commits that returned"] += sum(self.crowd.commits)
        self.report.counts["members with a namespace of their own"] += sum(self.crowd.isolated)
        for member in self.members:
            if member.is_running():
                member.result()

    def _await_everyone(self, may_have_died: bool = False) -> None:
        before = list(self.crowd.rounds)

        def all_went_on() -> bool:
            for number, member in enumerate(self.members):
                if member.has_ended():
                    self._replace(number, may_have_died)
            return all(now > then + 1 for now, then in zip(self.crowd.rounds, before, strict=True))

        if not wait_until(all_went_on, PATIENCE):
            raise ChildError(f"someone has done nothing for {PATIENCE} seconds")

    def _replace(self, number: int, may_have_died: bool) -> None:
        try:
            self.members[number].result()
        except ChildError as error:
            signal = str(error).split()[-1]
            if not (may_have_died and signal in ("SIGBUS", "SIGSEGV")):
                raise
            self.report.counts[f"  calls that died of {signal} as their file was cut"] += 1
        self.crowd.calling[number] = False
        self.members[number] = self._start(number)

    def _back_up(self) -> None:
        """By the store's own call, or as a plain copy while no writer can commit."""
        backup = self.folder / f"backup{len(self.backups)}.bm25"

        def make(plain: bool) -> list[int]:
            with bm25store.open(self.path) as store:
                if plain:
                    with store.transaction():
                        shutil.copy(self.path, backup)
                else:
                    store.backup(backup)
            with bm25store.open(backup, immutable=True) as copy:
                return [ledger_in(copy, writer)["step"] for writer in range(WRITERS)]

        self.backups.append((backup, in_child(make, self.random.random() < 0.5)))

    def _visit(self, path: Path) -> None:
        """A process adds a document under another name of the file, and it must stay."""
        note = {"id": "visitor", "text": f"visit {self.random.random()}"}
        in_child(lambda: bm25store.open(path, create=False).add(note))
        self._visited = note

    def _require_the_visit(self) -> None:
        self._await_everyone()
        assert in_child(lambda: bm25store.open(self.path).get("visitor")) == self._visited

    # The acts

    def copy_the_folder(self) -> None:
        member = self.random.randrange(MEMBERS)
        self.crowd.copying[member] = True
        assert wait_until(lambda: not self.crowd.copying[member], PATIENCE)

    def delete_its_neighbours(self) -> None:
        for neighbour in set(self.path.parent.iterdir()) - {self.path}:
            neighbour.unlink()
        self._visit(self.path)
        self._require_the_visit()

    def use_a_hard_link(self) -> None:
        link = self.crowd.links / "link.bm25"
        if not link.exists():
            os.link(self.path, link)
        self._visit(link)
        self._require_the_visit()

    def rename(self) -> None:
        moved = self.path.rename(self.path.with_name("moved.bm25"))
        self._visit(moved)
        moved.rename(self.path)
        self._require_the_visit()

    def copy_a_backup_over_it_between_calls(self) -> None:
        """Only the cut is between calls. New ones begin while the rest is slowly written."""
        backup, steps = self.random.choice(self.backups)
        with self.crowd.putting_back(steps), backup.open("rb") as source:
            with self.crowd.between_calls():
                target = self.path.open("wb", buffering=0)
            with target:
                while piece := source.read(self.random.randint(1, 400_000)):
                    time.sleep(self.random.uniform(0, 0.003))
                    target.write(piece)

    def copy_a_backup_over_it_at_any_instant(self) -> None:
        backup, steps = self.random.choice(self.backups)
        with self.crowd.putting_back(steps):
            shutil.copyfile(backup, self.path)
            time.sleep(0.02)
            in_child(self._require_sound)

    def _require_sound(self) -> None:
        with bm25store.open(self.path) as store, store.transaction():
            store.check()

    def restore(self) -> None:
        self._remove_the_link()
        backup, steps = self.random.choice(self.backups)
        with self.crowd.putting_back(steps):
            in_child(bm25store.restore, self.path, backup)

    def compact(self) -> None:
        self._remove_the_link()
        in_child(lambda: bm25store.open(self.path).compact())

    def _remove_the_link(self) -> None:
        """Those who have it open must then move, or they would go on reading the old file."""
        if (self.crowd.links / "link.bm25").exists():
            (self.crowd.links / "link.bm25").unlink()
            self._await_everyone()


def run(
    folder: Path, count: int, seed: int, acts: Sequence[str] = (*ACTS_WITH_NO_RACE, RACE)
) -> Report:
    report = Report()
    warm_up(folder)
    done = number = 0
    while done < count:
        number += 1
        life = Round(folder / str(number), seed * 1000 + number, report)
        chosen = life.random.choices(acts, k=min(ACTS_IN_A_ROUND, count - done))
        try:
            try:
                for act in chosen:
                    done += 1
                    life.act(act)
            finally:
                life.end()
        except (ChildError, AssertionError) as error:
            report.failures.append(f"round {number}, {act}: {str(error)[-1500:]}")
        shutil.rmtree(life.folder, ignore_errors=True)
    return report
