"""Queries paired with their judgments, checked before any search is run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Final

from bm25store import Reader
from bm25store.errors import UsageError

# Ids are strings or integers. A query is what `search` takes first, or a dict of its arguments.
Queries = Mapping[Any, Any]
Qrels = Mapping[Any, Mapping[Any, int] | Iterable[str | int]]

# trec_eval allocates a slot for every grade up to the highest.
HIGHEST_GRADE: Final = 10_000


@dataclass(frozen=True)
class JudgedQuery:
    id: str
    arguments: Mapping[str, Any]
    grades: Mapping[str, int]


def judged_queries(queries: Queries, qrels: Qrels) -> list[JudgedQuery]:
    """The queries that have judgments, in the order given."""
    for name, value in (("queries", queries), ("qrels", qrels)):
        if not isinstance(value, Mapping):
            raise UsageError(
                f"{name} must be a dict keyed by query id, not a {type(value).__name__}; "
                f"bm25store.evaluation.read_{name}(path) reads one from a file"
            )
    grades = {str(query): _grades(query, judged) for query, judged in qrels.items()}
    by_id = {str(query): value for query, value in queries.items()}
    paired = [
        JudgedQuery(query, value if isinstance(value, Mapping) else {"query": value}, grades[query])
        for query, value in by_id.items()
        if grades.get(query)
    ]
    if not paired:
        raise UsageError(
            f"no query has judgments: the queries' ids begin {list(by_id)[:3]} and the qrels' "
            f"{list(grades)[:3]}; both must use the same ids"
        )
    return paired


def count_missing(reader: Reader, judged: Iterable[JudgedQuery]) -> int:
    """How many relevant documents the store lacks. If it lacks all, it is the wrong store."""
    relevant = {id for query in judged for id, grade in query.grades.items() if grade}
    if not relevant:
        raise UsageError("the qrels call no document relevant; a relevant grade is 1 or more")
    missing = sum(id not in reader for id in relevant)
    if missing == len(relevant):
        raise UsageError(
            f"none of the relevant documents, such as {min(relevant)!r}, is in the store; "
            "index the corpus with the ids that the qrels use"
        )
    return missing


def _grades(query: object, judged: object) -> dict[str, int]:
    if isinstance(judged, str | bytes) or not isinstance(judged, Iterable):
        raise UsageError(
            f"the qrels of query {query!r} are {judged!r}; "
            "give {document id: grade} or a list of the relevant ids"
        )
    given = judged if isinstance(judged, Mapping) else dict.fromkeys(judged, 1)
    for document, grade in given.items():
        if not isinstance(grade, Integral) or int(grade) > HIGHEST_GRADE:
            raise UsageError(
                f"query {query!r} gives document {document!r} the grade {grade!r}; "
                f"a grade is an integer up to {HIGHEST_GRADE}"
            )
    # TREC marks spam with negative grades, which count as not relevant.
    return {str(document): max(int(grade), 0) for document, grade in given.items()}
