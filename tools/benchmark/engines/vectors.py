"""The peers for exact vector search and hybrid search.

Vectors have length 1, so cosine, dot product and Euclidean distance rank alike, and a peer may use
a cheaper one than cosine. Neither has an approximate index. Every engine may use all the
cores. A timing runs from the query's vector and text to a list of ids. Filters apply before the
top 10 is chosen. `span` is a range of buckets, or None for no filter.
"""

from pathlib import Path
from typing import Any, ClassVar

import apsw
import lancedb
import numpy as np
import pyarrow as pa
import sqlite_vec
from lancedb.index import FTS, BTree

from tools.benchmark.corpus import Corpus, body
from tools.benchmark.engines.base import Engine
from tools.benchmark.engines.fts5 import FILE, connect

Span = tuple[int, int] | None

DIMENSION = 384


def unit_vectors(count: int, seed: int = 0) -> Any:
    """Random ones: an exact search costs the same whatever the vectors mean."""
    vectors = np.random.default_rng(seed).standard_normal((count, DIMENSION), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _connect(folder: Path) -> apsw.Connection:
    db = connect(folder / FILE)
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    return db


class SqliteVec(Engine):
    """A memory-mapped vec0 table for each distance, with the bucket as a metadata column."""

    name = "sqlite-vec"
    modes: ClassVar = {"nearest": ("l2", "cosine")}

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.db = _connect(folder)

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        vectors = unit_vectors(len(corpus))
        db = _connect(folder)
        with db:
            for metric in cls.modes["nearest"]:
                columns = f"vector float[{DIMENSION}] distance_metric={metric}, bucket integer"
                db.execute(f"CREATE VIRTUAL TABLE {metric} USING vec0({columns})")
                db.executemany(
                    f"INSERT INTO {metric}(rowid, vector, bucket) VALUES (?, ?, ?)",
                    (
                        (row, vectors[row].tobytes(), doc["bucket"])
                        for row, doc in enumerate(corpus)
                    ),
                )
        db.close()

    def close(self) -> None:
        self.db.close()

    def nearest(self, vector: Any, span: Span, mode: str) -> list[str]:
        sql = f"SELECT rowid FROM {mode} WHERE vector MATCH ? AND k = 10"
        if span:
            sql += " AND bucket >= ? AND bucket <= ?"
        rows = self.db.execute(sql, (vector.tobytes(), *(span or ())))
        return [self.corpus.ids[row] for (row,) in rows]


class LanceDb(Engine):
    """One fragment, with a full-text index and a B-tree on the bucket; only ids are read."""

    name = "LanceDB"

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.table = lancedb.connect(folder).open_table("docs")

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        vectors = pa.FixedSizeListArray.from_arrays(unit_vectors(len(corpus)).ravel(), DIMENSION)
        columns = {
            "id": corpus.ids,
            "body": [body(doc) for doc in corpus],
            "bucket": [doc["bucket"] for doc in corpus],
            "vector": vectors,
        }
        table = lancedb.connect(folder).create_table("docs", pa.table(columns))
        table.optimize()
        table.create_index("body", config=FTS(stem=True, remove_stop_words=False))
        table.create_index("bucket", config=BTree())

    def nearest(self, vector: Any, span: Span) -> Any:
        return _top(self.table.search(vector), span)

    def hybrid(self, text: str, vector: Any, span: Span) -> Any:
        """Reciprocal rank fusion of the two top tens, which is its default."""
        return _top(self.table.search(query_type="hybrid").vector(vector).text(text), span)


def _top(query: Any, span: Span) -> Any:
    if span:
        query = query.where("bucket BETWEEN {} AND {}".format(*span), prefilter=True)
    return query.distance_type("dot").select(["id"]).limit(10).to_arrow()["id"].to_pylist()
