"""A seeded history of transactions, in which every state is known without looking at a store.

Each writer owns some ids. Its transaction number `step` replaces and deletes a few of them,
and records `step` in its ledger document. Anything but the ledger's state is half a transaction.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

import bm25store
from bm25store.index.commit import writer as index_writer
from bm25store.storage.write import staging

Document = dict[str, Any]

SLOTS = 24
WORDS = [str(1000 + number) for number in range(200)] + ["备份", "照片", "长城", "天气"]


def stage_early() -> None:
    """In this process, spread small writes over LMDB transactions, and merges over commits."""
    assert staging._FLUSH_BYTES
    assert index_writer._MERGE_BUDGET
    staging._FLUSH_BYTES = 32 << 10
    index_writer._MERGE_BUDGET = 30_000
    index_writer._MERGE_BUDGET_PER_BYTE = index_writer._MERGE_BUDGET_PER_DELETE = 1


@dataclass(frozen=True)
class History:
    seed: int
    writer: int = 0

    @property
    def ledger(self) -> str:
        return f"ledger{self.writer}"

    def apply(self, store: bm25store.Store, step: int) -> None:
        changes = _changes(self, step)
        with store.transaction() as transaction:
            transaction.delete([name for name, document in changes.items() if document is None])
            transaction.add(filter(None, changes.values()))

    def state(self, step: int) -> dict[str, Document]:
        """This writer's documents after `step` transactions."""
        latest: dict[str, Document | None] = {}
        while step and len(latest) <= SLOTS:
            latest = _changes(self, step) | latest
            step -= 1
        return {name: document for name, document in latest.items() if document}

    def verify(self, store: bm25store.Store, lowest: int, highest: float = float("inf")) -> int:
        """Require the store to be at one whole step within these, and return which."""
        with store.snapshot() as view:
            step = (view.get(self.ledger) or {"step": 0})["step"]
            assert step >= lowest, f"step {lowest} was acknowledged, but the store is at {step}"
            assert step <= highest, f"the store is at step {step}, which did not commit"
            expected, mine = self.state(step), {"writer": self.writer}
            found = {document["id"]: document for document in view.documents(mine)}
            assert found == expected, f"the documents are not those of step {step}"
            word = WORDS[step % 200]
            hits = {hit.id for hit in view.search(word, 2 * SLOTS, where=mine)}
            holders = {name for name in found if word in found[name]["text"].split()}
            assert hits == holders, f"the hits are not those of step {step}"
        return int(step)


@lru_cache(512)
def _changes(history: History, step: int) -> dict[str, Document | None]:
    random = Random(f"{history} {step}")
    common = {"writer": history.writer, "step": step}
    changes: dict[str, Document | None] = {}
    for slot in random.sample(range(SLOTS), random.choice([1, 1, 2, 3, 5, 8])):
        name = f"{history.writer}-{slot}"
        text = " ".join(random.choices(WORDS, k=random.randint(1, 40)))
        payload = random.randbytes(random.choice([0, 0, 0, 0, 100, 100, 3000, 70_000]))
        document = {"id": name, "text": text, "payload": payload, **common}
        changes[name] = document if random.random() < 0.8 else None
    return changes | {history.ledger: {"id": history.ledger, "text": "ledger", **common}}


def warm_up(folder: Path) -> None:
    """Import all that a child will need, so that its time goes into the store."""
    with bm25store.open(folder / "warm.bm25") as store:
        History(0).apply(store, 1)
        History(0).verify(store, 1)
        store.compact()
        store.check()
