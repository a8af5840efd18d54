"""What format-1-busy.bm25.xz holds, and the script with which release 0.1.0 wrote it.

It was left in the middle of a merge, with retired segments and deletes. Its analyzer is a function,
and most of its vectors were computed.
"""

import lzma
import sys
import tempfile
from datetime import datetime, timedelta, timezone
from functools import reduce
from pathlib import Path
from random import Random

import bm25store


def by_comma(text):
    return [cell.strip().lower() for cell in text.split(",")]


def embed(texts):
    return [[len(text), 0.1, text.count("7")] for text in texts]


BATCHES = 11
OPTIONS = {"analyzer": by_comma, "embed": embed}
ODD = [
    {"id": "x" * 1024, "text": "longest id", "vector": [0.5, 0.25, 0.0]},
    {"id": -(2**63), "text": "", "vector": [0.1, 0.2, 0.3]},
    {"id": "007", "text": [], "vector": None, "sparse": {"": 0, "tiny": 1e-20}},
    {"id": "zero", "text": "no direction", "vector": [0.0, 0.0, 0.0], "": {"": [[], {}]}},
    {"id": "deep", "text": "nested", "in": reduce(lambda inner, _: [inner], range(64), 1)},
    {"id": "wide", "text": "long key", "k" * 5000: {"\0": float("inf")}},
    {
        "id": "when",
        "text": "first day",
        "at": datetime.min.replace(tzinfo=timezone(timedelta(0, 1))),
    },
    {"id": "big", "text": "a block to itself", "scan": bytes(150_000)},
    {"id": "bulk", "text": "across chunks", "scan": Random(1).randbytes(66_000)},
]
# Only a store with declared fields takes it, and `merge` brought it in from one.
TITLE_ONLY = {"id": "title", "title": "New York, Paris"}


def batch(number):
    """Each replaces a few documents of the one before."""
    ids = range(45 * number, 45 * number + 50)
    return [{"id": id, "text": f"batch {number}, item {id}, shelf {id % 7}"} for id in ids]


def documents():
    latest = {}
    for document in [*ODD, TITLE_ONLY, *(doc for n in range(BATCHES) for doc in batch(n))]:
        latest.pop(document["id"], None)
        latest[document["id"]] = document
    return [document for id, document in latest.items() if id not in (3, 100)]


def write(folder, writer_module):
    with bm25store.open(folder / "part", fields={"title": 3, "text": 1}, **OPTIONS) as part:
        part.add(TITLE_ONLY)
    with bm25store.open(folder / "made", **OPTIONS) as store:
        store.add(ODD)
        store.merge(folder / "part")
        writer_module._MERGE_BUDGET = 3000
        writer_module._MERGE_BUDGET_PER_BYTE = writer_module._MERGE_BUDGET_PER_DELETE = 0
        for number in range(BATCHES - 1):
            store.add(batch(number))
        store.delete([3, 100])
        store.add({"id": "brief", "text": "soon gone"})
        # The snapshot keeps the segment that this retires.
        with store.snapshot(), store.transaction() as transaction:
            transaction.delete("brief")
            transaction.add(batch(BATCHES - 1))
    return folder / "made"


if __name__ == "__main__":
    from bm25store.index import writer

    with tempfile.TemporaryDirectory() as temporary:
        Path(sys.argv[1]).write_bytes(lzma.compress(write(Path(temporary), writer).read_bytes()))
