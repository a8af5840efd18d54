"""A small store with one of everything, and a trial of what a damaged copy of it answers."""

import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import bm25store
from bm25store.storage.btree.pages import Pages
from bm25store.storage.btree.survey import values_in
from tools.reliability.children import ChildError, in_child
from tools.reliability.history import WORDS
from tools.reliability.report import Report

BODY = 24  # where a page's head ends
HARMLESS = "answered rightly, and check passed"
NOTICED = "answered rightly, and check refused"
REFUSED = "refused a read, and check refused"
REFUSED_AT_OPEN = "refused at open"

_QUESTIONS: list[Callable[[bm25store.Store], Any]] = [
    len,
    lambda store: store.get("7"),
    lambda store: store.get("13"),  # deleted
    lambda store: _hits(store.search("1001 1002 1150", 20)),
    lambda store: _hits(store.search(bm25store.parse('"1003 1004"~20 105*'), 20)),
    lambda store: _hits(store.search("1005", where={"year": {"$gte": 2010}}, order_by="-year")),
    lambda store: store.facets("tag", "1006"),
    lambda store: store.count("1007 1008", match="all"),
    list,
]


def _hits(hits: list[bm25store.Hit]) -> list[Any]:
    return [(hit.id, hit.score, hit.doc) for hit in hits]


class Specimen:
    def __init__(self, folder: Path, seed: int) -> None:
        random = Random(seed)

        def document(number: int) -> dict[str, Any]:
            text = " ".join(random.choices(WORDS, k=random.randint(5, 100)))
            year, tag = random.randint(2000, 2020), random.choice("abc")
            return {"id": str(number), "text": text, "year": year, "tag": tag}

        self._copy, path = folder / "damaged.bm25", folder / "specimen.bm25"
        with bm25store.open(path) as store:
            store.add(map(document, range(1200)))
            store.configure(synonyms=[["1001", "1100"]])
            for first in range(1000, 1300, 20):
                store.add(map(document, range(first, first + random.choice([1, 5, 40]))))
            self._before = {each["id"]: each for each in store}
            store.delete(["13", "14", "1100"])
            self._answers = [question(store) for question in _QUESTIONS]
            store.check()
        self.contents = path.read_bytes()
        self._documents = {each["id"]: each for each in self._answers[-1]}
        self._locate(path)
        self._copy.write_bytes(self.contents)
        self._salvage()  # so that no child has to import it
        assert self.trial(self.contents, "nothing", 0, Report()) == HARMLESS

    def _locate(self, path: Path) -> None:
        """Find the bytes of each value, and the bytes in use on each page of the tree."""
        with path.open("rb") as file:
            found = Pages(file.fileno())
            survey = values_in(found, found.latest)
            self.values = [range(at, at + size) for _, at, size in survey.values]
        self.page_size = size = found.page_size
        self.tree = []
        for start in sorted(number * size for number in survey.tree_pages):
            gap = struct.unpack_from("=HH", self.contents, start + BODY - 4)
            used = set(range(start, start + size))
            used.difference_update(range(start + BODY + gap[0], start + BODY + gap[1]))
            used.difference_update(*(v for v in self.values if 0 <= v.start - start < size))
            self.tree.append(sorted(used))

    def trial(self, contents: bytes | bytearray, kind: str, offset: int, report: Report) -> str:
        """Count the outcome. A crash or a wrong answer is a failure."""
        self._copy.write_bytes(contents)
        outcome = "failed"
        try:
            outcome = in_child(self._ask)
        except ChildError as error:
            report.failures.append(f"{kind} at {offset}: {error}")
        report.counts[f"{kind}: {outcome}"] += 1
        return outcome

    def _ask(self) -> str:
        self._salvage()
        try:
            store = bm25store.open(self._copy, create=False)
        except bm25store.CorruptStoreError:
            return REFUSED_AT_OPEN
        refused = False
        for number, (question, answer) in enumerate(zip(_QUESTIONS, self._answers, strict=True)):
            try:
                assert question(store) == answer, f"a wrong answer to question {number}"
            except bm25store.CorruptStoreError:
                refused = True
        try:
            store.check()
        except bm25store.CorruptStoreError:
            return REFUSED if refused else NOTICED
        assert not refused, "check passed a store that cannot be read"
        store.add({"id": "new", "text": "what passes check can be written to"})
        store.check()
        return HARMLESS

    def _salvage(self) -> None:
        with suppress(bm25store.CorruptStoreError):
            rescue = bm25store.salvage(self._copy)
            rescued = list(rescue)
            # The last commit only deleted, so the one before it has every document.
            known = self._before if rescue.maybe_outdated else self._documents
            for document in rescued:
                assert document == known.get(document["id"]), "salvaged a wrong document"
            total = len(rescued) + rescue.lost
            assert total in (len(known), len(self._documents)), "salvage miscounted"


def flipped(contents: bytes, offset: int, random: Random) -> bytearray:
    """With one bit of a byte flipped, or any number of them."""
    damaged = bytearray(contents)
    damaged[offset] ^= random.choice([1 << random.randrange(8), random.randint(1, 255)])
    return damaged
