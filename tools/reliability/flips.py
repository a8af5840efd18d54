"""Flipped bytes in LMDB's own pages of a large store, each followed by reads and writes.

A trial may be refused, but may not crash, give a wrong answer or harm anything. So afterwards the
byte is flipped back, and the store must be whole. If a write has replaced its page, the byte is
gone, unless it is in a value's own size or key, which is then looked for in the new pages.
"""

import os
import shutil
import struct
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import bm25store
from bm25store.storage import keys
from bm25store.storage.btree.pages import HEADER, Pages
from bm25store.storage.btree.survey import values_in
from tools.reliability.children import ChildError, in_child
from tools.reliability.history import WORDS, warm_up
from tools.reliability.report import Report
from tools.reliability.specimen import BODY

_SCAN_BYTES = 10_000


def _document(number: int) -> dict[str, Any]:
    random = Random(number)
    text = " ".join(random.choices(WORDS, k=30))
    return {"id": number, "text": text, "scan": random.randbytes(_SCAN_BYTES)}


def _build(path: Path, megabytes: int) -> None:
    """With many segments, and a free list that has small records and large."""
    count = megabytes * 1_000_000 // _SCAN_BYTES
    with bm25store.open(path) as store:
        for first, end in pairwise(range(0, count + 1, count // 20)):
            store.add(map(_document, range(first, end)))
        for first in range(0, count // 4, count // 100):
            store.add(map(_document, range(first, first + count // 100)))
        store.add(map(_document, range(count - 1, count - 40, -1)))


class Subject:
    def __init__(self, folder: Path, megabytes: int) -> None:
        self._original, self.path = folder / "original.bm25", folder / "flipped.bm25"
        in_child(_build, self._original, megabytes, patience=0)
        shutil.copy(self._original, self.path)
        with bm25store.open(self._original) as store:
            self._count = len(store)
            self._hits = {word: store.search(word) for word in WORDS[:20]}
        self._contents = self._original.read_bytes()
        with self._original.open("rb") as file:
            self._locate(Pages(file.fileno()))

    def _locate(self, pages: Pages) -> None:
        """The bytes in use, by kind and by page."""
        size = self._page_size = pages.page_size
        tree = values_in(pages, pages.latest)
        self._keys = [key for key, _, _ in tree.values if key.startswith(keys.STREAMS)]
        pages.latest.root = pages.latest.free_root
        free = values_in(pages, pages.latest)
        large = [(at, length) for _, at, length in free.values if at % size == BODY]
        assert large
        self.places: dict[str, list[list[int]]] = {
            "header": [list(range(start, start + HEADER.size)) for start in (0, size)],
            "tree": [self._in_use(page, tree.values) for page in tree.tree_pages],
            "head of a value": [
                list(range(at - BODY, at)) for _, at, _ in tree.values if at % size == BODY
            ],
            "free list": [self._in_use(page, []) for page in free.tree_pages]
            + [list(range(at - BODY, at + length)) for at, length in large],
        }

    def _in_use(self, page: int, values: list[tuple[bytes, int, int]]) -> list[int]:
        start = page * self._page_size
        pointers, nodes = struct.unpack_from("=HH", self._contents, start + BODY - 4)
        used = set(range(start, start + self._page_size))
        used -= set(range(start + BODY + pointers, start + BODY + nodes))
        inside = (range(at, at + size) for _, at, size in values if at // self._page_size == page)
        return sorted(used.difference(*inside))

    def trial(self, offset: int, random: Random) -> str:
        mask = random.choice([1 << random.randrange(8), random.randint(1, 255)])
        self._write(offset, bytes([self._contents[offset] ^ mask]))
        page = offset // self._page_size
        flipped, stamp = self._page(page), self.path.stat().st_mtime_ns
        try:
            outcome, changes = in_child(self._use, random)
        except ChildError:
            shutil.copyfile(self._original, self.path)
            raise
        is_untouched = self.path.stat().st_mtime_ns == stamp
        if self._page(page) == flipped:
            self._write(offset, self._contents[offset : offset + 1])
        if changes or not is_untouched:
            try:
                self._mend_entry(offset, mask)
                in_child(self._require_whole, changes)
            finally:
                shutil.copyfile(self._original, self.path)
        return str(outcome)

    def _mend_entry(self, offset: int, mask: int) -> None:
        for key in self._keys:
            start = (
                self._contents.find(key, max(offset - len(key) + 1, 0), offset + 8 + len(key)) - 8
            )
            if start < 0:
                continue
            entry = self._contents[start : start + 8 + len(key)]
            flipped = bytes(byte ^ mask * (at == offset) for at, byte in enumerate(entry, start))
            with self.path.open("rb") as file:
                pages = Pages(file.fileno())
                for page in values_in(pages, pages.latest).tree_pages:
                    if (at := self._page(page).find(flipped)) >= 0:
                        self._write(page * self._page_size + at, entry)

    def _use(self, random: Random) -> tuple[str, dict[int, bool]]:
        """What it refused, and which ids it then added or deleted."""
        refused, changes = set(), {}

        def attempt(kind: str, action: Callable[[], object]) -> bool:
            with suppress(bm25store.CorruptStoreError):
                assert action(), f"a wrong answer to a {kind}"
                return True
            refused.add(kind)
            return False

        try:
            store = bm25store.open(self.path, create=False)
        except bm25store.CorruptStoreError:
            return "refused at open", {}
        for word, hits in self._hits.items():
            attempt("read", lambda: store.search(word) == hits)  # noqa: B023
        attempt("read", lambda: sum(1 for _ in store) == self._count)
        for number in random.sample(range(self._count), 20):
            attempt("read", lambda: store.get(number) == _document(number))  # noqa: B023
        # Enough to merge a segment away, and then to reuse its pages and the free ones.
        first = random.randrange(self._count)
        doomed = range(first, min(first + self._count // 40, self._count))
        if attempt("write", lambda: store.delete(doomed) == len(doomed)):
            changes |= dict.fromkeys(doomed, False)
        for batch in range(4):
            new = range(self._count + 100 * batch, self._count + 100 * batch + 100)
            if attempt("write", lambda: store.add(map(_document, new))):  # noqa: B023
                changes |= dict.fromkeys(new, True)
        return f"refused a {' and a '.join(sorted(refused))}" if refused else "harmless", changes

    def _require_whole(self, changes: dict[int, bool]) -> None:
        """Every value's checksum, LMDB's pages, and which documents there are."""
        live = dict.fromkeys(range(self._count), True) | changes
        with self.path.open("rb") as file:
            pages = Pages(file.fileno())
            for key, offset, size in values_in(pages, pages.latest).values[1:]:
                keys.verified(key, pages.read(offset, size))
        with bm25store.open(self.path, create=False) as store:
            found = [document["id"] for document in store]
            assert sorted(found) == sorted(filter(live.get, live)), "documents were lost"
            store.add(_document(-1))  # which surveys the pages

    def _page(self, number: int) -> bytes:
        with self.path.open("rb") as file:
            return os.pread(file.fileno(), self._page_size, number * self._page_size)

    def _write(self, offset: int, data: bytes) -> None:
        with self.path.open("r+b") as file:
            os.pwrite(file.fileno(), data, offset)
        os.utime(self.path, (0, 0))  # so that any write shows, however coarse the clock


def run(folder: Path, count: int, seed: int, megabytes: int) -> Report:
    report, random = Report(), Random(seed)
    warm_up(folder)
    subject = Subject(folder, megabytes)
    report.figures["MB"] = subject.path.stat().st_size / 1e6
    kinds = ["header", "tree", "tree", "free list", "free list", "head of a value"]
    for number in range(count):
        kind = kinds[number % len(kinds)]
        offset = random.choice(random.choice(subject.places[kind]))
        try:
            report.counts[f"{kind}: {subject.trial(offset, Random(random.random()))}"] += 1
        except ChildError as error:
            report.failures.append(f"{kind} at {offset}: {str(error)[-1000:]}")
    return report
