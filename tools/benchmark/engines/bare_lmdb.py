"""LMDB with no index at all: the least that a durable commit can cost on this disk.

A timing holds packing the document, one synced transaction that puts it, and reading it back.
"""

from pathlib import Path
from typing import Any

import lmdb
import msgpack

from tools.benchmark.corpus import Corpus, Doc
from tools.benchmark.engines.base import Engine
from tools.benchmark.rows import BARE_LMDB


def _open(folder: Path) -> Any:
    return lmdb.open(str(folder), map_size=1 << 36)


class BareLmdb(Engine):
    name = BARE_LMDB

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.env = _open(folder)

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        with _open(folder) as env, env.begin(write=True) as txn:
            for doc in corpus:
                txn.put(doc["id"].encode(), msgpack.packb(doc))

    def close(self) -> None:
        self.env.close()

    def commit(self, doc: Doc, word: str) -> list[str]:
        key = doc["id"].encode()
        with self.env.begin(write=True) as txn:
            txn.put(key, msgpack.packb(doc))
        with self.env.begin() as txn:
            return [msgpack.unpackb(txn.get(key))["id"]]
