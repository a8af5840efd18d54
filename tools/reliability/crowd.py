"""Writers and readers that keep one store busy, each checking all that it sees.

A writer's ledger document lists its other documents, each by the seed that it was made from. So
any state can be verified by itself, even after a backup has been put back and history has forked.
"""

import ctypes
import mmap
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import bm25store
from tools.reliability.children import in_child
from tools.reliability.history import SLOTS, WORDS, stage_early

WRITERS, READERS = 3, 2
MEMBERS = WRITERS + READERS
_NEW_USERS_AND_PROCESS_IDS = 0x1000_0000 | 0x2000_0000
T = TypeVar("T")


def _shared(count: int) -> MutableSequence[int]:
    return memoryview(mmap.mmap(-1, 8 * count)).cast("q")  # type: ignore[return-value]


def document(writer: int, slot: str, seed: int) -> dict[str, Any]:
    random = Random(seed)
    text = " ".join(random.choices(WORDS, k=random.randint(1, 40)))
    payload = random.randbytes(random.choice([0, 0, 0, 100, 3000, 70_000]))
    return {"id": f"{writer}-{slot}", "text": text, "payload": payload, "writer": writer}


def ledger_in(reader: bm25store.Reader | bm25store.Transaction, writer: int) -> dict[str, Any]:
    blank = {"id": f"ledger{writer}", "text": "ledger", "step": 0, "seeds": {}}
    return reader.get(f"ledger{writer}") or blank


def verify(view: bm25store.Snapshot, writer: int, word: str) -> int:
    """Require one whole step of this writer's, and return which."""
    ledger, mine = ledger_in(view, writer), {"writer": writer}
    due = [document(writer, *entry) for entry in ledger["seeds"].items()]
    expected = {each["id"]: each for each in due}
    assert {each["id"]: each for each in view.documents(mine)} == expected, "wrong documents"
    hits = {hit.id: hit.doc for hit in view.search(word, SLOTS, where=mine)}
    assert hits == {each["id"]: each for each in due if word in each["text"].split()}, "wrong hits"
    return int(ledger["step"])


class Crowd:
    """`era` is odd while a backup is being put back, and that alone may undo a commit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.links = path.parent.with_name("links")  # other names for it, which come and go
        self._era, self._orders = _shared(1), _shared(2)
        self.restored = _shared(WRITERS)  # each writer's step in the last backup put back
        self._acknowledged = _shared(WRITERS)  # a step and, above bit 32, its era
        self.calling, self.rounds = _shared(MEMBERS), _shared(MEMBERS)
        self.copying, self.isolated = _shared(MEMBERS), _shared(MEMBERS)
        self.commits = _shared(WRITERS)

    @property
    def era(self) -> int:
        return self._era[0]

    @contextmanager
    def putting_back(self, steps: list[int]) -> Iterator[None]:
        self._era[0] += 1
        yield
        for writer, step in enumerate(steps):
            self.restored[writer] = step
        self._era[0] += 1

    @contextmanager
    def between_calls(self) -> Iterator[None]:
        """No call is under way, though transactions and snapshots stay open."""
        self._orders[0] = True
        while any(self.calling):
            time.sleep(0.0005)
        yield
        self._orders[0] = False

    def dismiss(self) -> None:
        self._orders[1] = True

    def lowest_step(self, writer: int) -> int:
        era, step = divmod(self._acknowledged[writer], 1 << 32)
        return step if era == self.era else self.restored[writer]

    def audit(self) -> list[int]:
        """From a new process, which also writes."""
        lowest = list(map(self.lowest_step, range(WRITERS)))
        with bm25store.open(self.path, create=False) as store:
            store.add({"id": "auditor", "text": "audit"})
            store.check()
            with store.snapshot() as view:
                steps = [verify(view, writer, WORDS[0]) for writer in range(WRITERS)]
        assert all(map(int.__ge__, steps, lowest)), f"{lowest} were acknowledged; found {steps}"
        return steps

    def join(self, member: int, seed: int) -> None:
        """Each is process 1 of its own namespace, as in a container, if the system allows that."""
        user, group = os.geteuid(), os.getegid()
        if not ctypes.CDLL(None).unshare(_NEW_USERS_AND_PROCESS_IDS):
            for name, line in (("setgroups", "deny"), ("uid_map", user), ("gid_map", group)):
                Path("/proc/self", name).write_text(f"{line} {line} 1" if line != "deny" else line)
            self.isolated[member] = True
        in_child(_Member(self, member, Random(seed)).run, patience=0)


class _Member:
    def __init__(self, crowd: Crowd, number: int, random: Random) -> None:
        self._crowd, self._number, self._random = crowd, number, random

    def run(self) -> None:
        crowd = self._crowd
        stage_early()
        threading.Thread(target=self._back_up_the_folder, daemon=True).start()
        work = self._write if self._number < WRITERS else self._read
        while not crowd._orders[1]:
            path = self._random.choice([crowd.path, *crowd.links.iterdir()])
            with suppress(bm25store.StorageError, bm25store.StoreBusyError):
                opener = partial(bm25store.open, path, create=False, timeout=0.02)
                with self._call(opener) as store:
                    self._work_with(store, work)

    def _work_with(self, store: bm25store.Store, work: Callable[[bm25store.Store], None]) -> None:
        crowd = self._crowd
        while not crowd._orders[1] and self._random.random() > 0.005:
            if store.path != str(crowd.path) and not os.path.exists(store.path):
                return  # its link has been removed
            era = crowd.era
            try:
                work(store)
                crowd.rounds[self._number] += 1
            except (bm25store.StoreBusyError, bm25store.StoreNotFoundError):
                pass  # another writer has it, or it has been renamed
            except bm25store.StoreError:
                if era == crowd.era and not era % 2:
                    raise AssertionError("a call failed, and no backup was being put back")  # noqa: B904

    def _call(self, call: Callable[..., T], *arguments: object) -> T:
        crowd = self._crowd
        while True:
            crowd.calling[self._number] = True
            time.sleep(0)  # a barrier, or the flags might pass each other
            if not crowd._orders[0]:
                break
            crowd.calling[self._number] = False
            time.sleep(0.0005)
        try:
            return call(*arguments)
        finally:
            crowd.calling[self._number] = False

    def _write(self, store: bm25store.Store) -> None:
        crowd, writer, random = self._crowd, self._number, self._random
        era, lowest = crowd.era, crowd.lowest_step(writer)
        with ExitStack() as stack:
            transaction = self._call(stack.enter_context, store.transaction())
            ledger = self._call(ledger_in, transaction, writer)
            self._require(ledger["step"] >= lowest, era)
            for slot in map(str, random.sample(range(SLOTS), random.choice([1, 1, 2, 5]))):
                if random.random() < 0.8:
                    seed = ledger["seeds"][slot] = random.getrandbits(60)
                    self._call(transaction.add, document(writer, slot, seed))
                elif ledger["seeds"].pop(slot, None):
                    self._call(transaction.delete, f"{writer}-{slot}")
            if random.random() < 0.3:  # puts what it has so far into the file
                self._call(partial(transaction.delete, where={"absent": 1}))
            self._call(transaction.add, ledger | {"step": ledger["step"] + 1})
            self._call(stack.close)
        crowd.commits[writer] += 1
        if era == crowd.era and not era % 2:
            crowd._acknowledged[writer] = era << 32 | ledger["step"] + 1

    def _read(self, store: bm25store.Store) -> None:
        crowd, random = self._crowd, self._random
        era, lowest = crowd.era, list(map(crowd.lowest_step, range(WRITERS)))
        with self._call(store.snapshot) as view:
            for writer in range(WRITERS):
                time.sleep(random.choice([0, 0, 0.002, 0.02]))
                step = self._call(verify, view, writer, random.choice(WORDS))
                self._require(step >= lowest[writer], era)
        word = random.choice(WORDS)
        for hit in self._call(store.search, word):
            assert word in hit.doc["text"].split(), "a wrong hit"

    def _require(self, is_recent: bool, era: int) -> None:
        assert is_recent or era != self._crowd.era or era % 2, "an acknowledged commit is missing"

    def _back_up_the_folder(self) -> None:
        crowd, folder = self._crowd, self._crowd.path.parent
        copy = folder.with_name(f"copy{self._number}")
        while True:
            if crowd.copying[self._number]:
                if self._random.random() < 0.5:
                    shutil.copytree(folder, copy, dirs_exist_ok=True)
                else:
                    shutil.make_archive(str(copy), "tar", folder)
                crowd.copying[self._number] = False
            time.sleep(0.005)
