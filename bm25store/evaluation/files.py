"""The field's file formats: BEIR folders, TREC qrels and TREC runs. Any input may be gzipped."""

import gzip
import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Final, TypeVar

from bm25store.errors import UsageError

Record = TypeVar("Record")
FilePath = str | os.PathLike[str]

_BEIR_HEADER: Final = ["query-id", "corpus-id", "score"]


class Collection:
    """A BEIR folder: `corpus.jsonl`, `queries.jsonl`, and `qrels/SPLIT.tsv` or `qrels.tsv`."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)

    def documents(self) -> Iterator[dict[str, Any]]:
        """The corpus, streamed, with `_id` as `id`: ready for `store.add`."""
        return _records(self._find("corpus.jsonl"), _beir_record, '{"_id": ..., "text": ...}')

    def queries(self) -> dict[str, str]:
        return read_queries(self._find("queries.jsonl"))

    def qrels(self, split: str | None = None) -> dict[str, dict[str, int]]:
        """The judgments of a split; by default those of `test`, or the only ones there are."""
        names = [f"qrels/{split}.tsv"] if split else ["qrels/test.tsv", "qrels.tsv"]
        return read_qrels(self._find(*names))

    def _find(self, *names: str) -> Path:
        for name in names:
            for path in (self.folder / name, self.folder / f"{name}.gz"):
                if path.is_file():
                    return path
        raise UsageError(
            f"no {' or '.join(names)} in {str(self.folder)!r}; a BEIR folder holds corpus.jsonl, "
            "queries.jsonl and qrels/SPLIT.tsv, plain or gzipped"
        )


def read_queries(path: FilePath) -> dict[str, str]:
    """Query texts by id, from a `.jsonl` file or else from lines of an id, a tab and the text."""
    if ".jsonl" in Path(path).suffixes:
        return dict(_records(path, _json_query, '{"_id": ..., "text": "..."}'))
    return dict(_records(path, _tabbed_query, "an id, a tab and the query (or name it .jsonl)"))


def read_qrels(path: FilePath) -> dict[str, dict[str, int]]:
    """Grades by query id and document id, from TREC qrels or BEIR's three columns."""
    qrels: dict[str, dict[str, int]] = {}
    expected = "'QUERY 0 DOCUMENT GRADE', or query, document and grade separated by tabs"
    for query, document, grade in filter(None, _records(path, _judgment, expected)):
        qrels.setdefault(query, {})[document] = grade
    return qrels


def write_run(path: FilePath, run: Mapping[str, Mapping[str, float]]) -> None:
    """Write each query's `{document id: score}`, best first, as a TREC run."""
    for query, scores in run.items():
        for name in (query, *scores):
            if name.split() != [name] or not name.isprintable():
                raise UsageError(
                    f"the id {name!r} cannot go in a TREC run, whose columns are printable text "
                    "separated by spaces; use other ids, or read `Evaluation.run` in Python"
                )
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        for query, scores in run.items():
            for rank, (document, score) in enumerate(scores.items(), 1):
                file.write(f"{query} Q0 {document} {rank} {score!r} bm25store\n")


def _records(path: FilePath, parse: Callable[[str], Record], expected: str) -> Iterator[Record]:
    name = os.fspath(path)
    opener = gzip.open if name.endswith(".gz") else open
    try:
        with opener(name, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    yield parse(line.rstrip("\n"))
                except (ValueError, LookupError, TypeError, RecursionError):
                    raise UsageError(
                        f"{name}, line {number}: expected {expected}, not {line.strip()[:80]!r}"
                    ) from None
    except (UnicodeDecodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(f"{name} must be UTF-8 text, gzipped if named .gz: {error}") from error


def _beir_record(line: str) -> dict[str, Any]:
    record: dict[str, Any] = {**json.loads(line)}
    record["id"] = record.pop("_id" if "_id" in record else "id")
    return record


def _json_query(line: str) -> tuple[str, str]:
    record = _beir_record(line)
    if not isinstance(record["text"], str):
        raise TypeError
    return str(record["id"]), record["text"]


def _tabbed_query(line: str) -> tuple[str, str]:
    query, text = line.split("\t", 1)
    return query, text


def _judgment(line: str) -> tuple[str, str, int] | None:
    columns = line.strip().split("\t")
    if columns == _BEIR_HEADER:
        return None
    if len(columns) == 3:  # BEIR's ids may hold spaces
        query, document, grade = columns
    else:
        query, _iteration, document, grade = line.split()
    return query, document, int(grade)
