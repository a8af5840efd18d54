"""SQLite FTS5, through apsw, which carries a current SQLite.

An external-content index with the porter tokenizer stands over an ordinary table, and is merged
into one segment for searching. The file is memory-mapped, in WAL mode, with `synchronous=FULL` so
that a commit is durable. Ids come from row numbers and a list in memory. A timing runs from the
query's text to Python strings or tuples.
"""

from pathlib import Path
from typing import Any

import apsw

from tools.benchmark.corpus import Corpus, Doc
from tools.benchmark.engines.base import Engine

FILE = "index.sqlite"
SCHEMA = """
    CREATE TABLE docs(row INTEGER PRIMARY KEY, id UNIQUE, title, text, source, bucket);
    CREATE VIRTUAL TABLE fts USING fts5(
        title, text, content=docs, content_rowid=row, tokenize='porter unicode61');
"""
INSERT = "INSERT INTO docs VALUES (?, ?, ?, ?, ?, ?)"
REBUILD = "INSERT INTO fts(fts) VALUES ('rebuild')"
OPTIMIZE = "INSERT INTO fts(fts) VALUES ('optimize')"
JOINED = "FROM fts JOIN docs ON row = fts.rowid WHERE fts MATCH ?"


def connect(path: Path) -> apsw.Connection:
    db = apsw.Connection(str(path))
    db.pragma("mmap_size", 1 << 40)
    db.pragma("cache_size", -262_144)  # in KiB
    db.pragma("synchronous", "FULL")
    return db


def _values(row: int, doc: Doc) -> tuple[Any, ...]:
    return row, doc["id"], doc["title"], doc["text"], doc.get("source"), doc["bucket"]


def _any(text: str) -> str:
    return " OR ".join(text.split())


class Fts5(Engine):
    name = "SQLite FTS5"

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.db = connect(folder / FILE)
        self.db.pragma("journal_mode", "WAL")
        self.ids = list(corpus.ids)
        self.live = len(
            corpus
        )  # counted here, since SQL's count would scan inside a write's timing

    @classmethod
    def build(cls, folder: Path, corpus: Corpus) -> None:
        db = connect(folder / FILE)
        with db:
            db.execute(SCHEMA)
            db.executemany(INSERT, (_values(row, doc) for row, doc in enumerate(corpus)))
            db.execute("CREATE INDEX buckets ON docs(bucket)")
            db.execute(REBUILD)
        db.close()

    @classmethod
    def prepare(cls, folder: Path, corpus: Corpus) -> None:
        cls.build(folder, corpus)
        db = connect(folder / FILE)
        db.execute(OPTIMIZE)
        db.close()

    def close(self) -> None:
        self.db.close()

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self.db.execute(sql, values).fetchall()

    def _ids(self, sql: str, *values: Any) -> list[str]:
        return [self.ids[row[0]] for row in self._rows(sql, *values)]

    def _top(self, match: str, k: int = 10, offset: int = 0) -> list[str]:
        # With no costly column, this is twice as fast as ordering by `rank`.
        sql = "SELECT rowid FROM fts WHERE fts MATCH ? ORDER BY bm25(fts) LIMIT ? OFFSET ?"
        return self._ids(sql, match, k, offset)

    def _top_with(self, columns: str, text: str) -> list[str]:
        # Ordering by `rank` computes the columns for the hits alone.
        sql = f"SELECT rowid, {columns} FROM fts WHERE fts MATCH ? ORDER BY rank LIMIT 10"
        return self._ids(sql, _any(text))

    def search(self, text: str, k: int) -> list[str]:
        return self._top(_any(text), k)

    def with_documents(self, text: str) -> list[str]:
        best = "SELECT rowid FROM fts WHERE fts MATCH ? ORDER BY bm25(fts) LIMIT 10"
        return self._ids(f"SELECT * FROM docs WHERE row IN ({best})", _any(text))

    def page(self, text: str, offset: int) -> list[str]:
        return self._top(_any(text), offset=offset)

    def all_words(self, text: str) -> list[str]:
        return self._top(text)

    def phrase(self, text: str) -> list[str]:
        return self._top(f'"{text}"')

    def prefix(self, text: str) -> list[str]:
        return self._top(f"{_any(text)}*")

    def filtered(self, text: str, low: int, high: int) -> list[str]:
        sql = f"SELECT row {JOINED} AND +bucket BETWEEN ? AND ? ORDER BY bm25(fts) LIMIT 10"
        return self._ids(sql, _any(text), low, high)

    def count(self, text: str) -> Any:
        return self._rows("SELECT count(*) FROM fts WHERE fts MATCH ?", _any(text))[0][0]

    def facets(self, text: str) -> list[Any]:
        return self._rows(
            f"SELECT source, count(*) {JOINED} GROUP BY 1 ORDER BY 2 DESC", _any(text)
        )

    def by_bucket(self, text: str) -> list[str]:
        return self._ids(f"SELECT row {JOINED} ORDER BY +bucket DESC, row LIMIT 10", _any(text))

    def snippets(self, text: str) -> list[str]:
        return self._top_with("snippet(fts, 1, '<mark>', '</mark>', '…', 32)", text)

    def highlights(self, text: str) -> list[str]:
        return self._top_with("highlight(fts, 1, '[', ']')", text)

    def get(self, doc_id: str) -> Any:
        return self._rows("SELECT * FROM docs WHERE id = ?", doc_id)[0][3]

    def contains(self, doc_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM docs WHERE id = ?", doc_id))

    def size(self) -> Any:
        return self._rows("SELECT count(*) FROM docs")[0][0]

    def iterate(self, limit: int) -> int:
        return sum(1 for _ in self.db.execute("SELECT * FROM docs LIMIT ?", (limit,)))

    def _add(self, doc: Doc) -> None:
        row = len(self.ids)
        self.db.execute(INSERT, _values(row, doc))
        sql = "INSERT INTO fts(rowid, title, text) VALUES (?, ?, ?)"
        self.db.execute(sql, (row, doc["title"], doc["text"]))
        self.ids.append(doc["id"])
        self.live += 1

    def _remove(self, column: str, values: list[Any]) -> None:
        sql = f"DELETE FROM docs WHERE {column} = ? RETURNING row, title, text"
        # FTS5 flushes its buffer whenever row numbers go down, so they are sorted.
        gone = sorted(row for value in values for row in self._rows(sql, value))
        sql = "INSERT INTO fts(fts, rowid, title, text) VALUES ('delete', ?, ?, ?)"
        self.db.executemany(sql, gone)
        self.live -= len(gone)

    def commit(self, doc: Doc, word: str) -> list[str]:
        with self.db:
            self._add(doc)
        return self._top(word)

    def replace(self, docs: list[Doc]) -> int:
        with self.db:
            self._remove("id", [doc["id"] for doc in docs])
            for doc in docs:
                self._add(doc)
        return self.live

    def delete(self, doc_id: str) -> int:
        with self.db:
            self._remove("id", [doc_id])
        return self.live

    def delete_bucket(self, bucket: int) -> int:
        with self.db:
            self._remove("bucket", [bucket])
        return self.live

    def backup(self, path: Path) -> None:
        copy = connect(path.with_suffix(".sqlite"))
        with copy.backup("main", self.db, "main") as backup:
            backup.step()
        copy.close()

    def check(self) -> None:
        """The file's structure, and the index against the documents."""
        self.db.execute("INSERT INTO fts(fts, rank) VALUES ('integrity-check', 1)")
        self._rows("PRAGMA integrity_check(docs)")

    def compact(self) -> None:
        self.db.execute(f"{OPTIMIZE}; VACUUM")

    def rebuild(self) -> None:
        self.db.execute(REBUILD)
