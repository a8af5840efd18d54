"""Reading the API's query string."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from bm25store import BM25, Query, Scorer, TfIdf, parse
from bm25store.errors import QueryError
from bm25store.ingest.typed_json import read_filter

Number = TypeVar("Number", int, float)

NAMES = ("q", "where", "match", "prefix", "fuzzy", "scorer", "k1", "b", "k", "offset", "id")
MAX_HITS = 100
MAX_OFFSET = 10_000
MAX_K1 = 100.0


@dataclass(frozen=True)
class Search:
    text: str
    query: Query | None
    where: Any
    matching: dict[str, Any]
    """The options that decide which documents match: `match`, `prefix` and `fuzzy`."""
    scorer: Scorer
    k: int
    offset: int


def read_search(given: Mapping[str, str], saved: Scorer) -> Search:
    if unknown := sorted(set(given) - set(NAMES)):
        raise QueryError(f"unknown parameter {unknown[0]!r}; choose from {', '.join(NAMES)}")
    text, where = given.get("q", ""), given.get("where", "null")
    return Search(
        text=text,
        query=parse(text) if text.strip() else None,
        where=None if where.strip() == "null" else read_filter(where),
        matching={
            "match": _choice(given, "match", "any", "all", "loose"),
            "prefix": _choice(given, "prefix", "false", "true") == "true",
            "fuzzy": _choice(given, "fuzzy", "false", "true") == "true",
        },
        scorer=_scorer(given, saved),
        k=_number(given, "k", 10, MAX_HITS),
        offset=_number(given, "offset", 0, MAX_OFFSET),
    )


def nearest_bm25(scorer: Scorer) -> BM25:
    """BM25 with whichever of its settings the scorer has."""
    names = [name for name in ("k1", "b", "weights") if hasattr(scorer, name)]
    return BM25(**{name: getattr(scorer, name) for name in names})


def _scorer(given: Mapping[str, str], saved: Scorer) -> Scorer:
    name = _choice(given, "scorer", "saved", "bm25", "tfidf")
    if name == "tfidf":
        return TfIdf()
    if name == "saved" and "k1" not in given and "b" not in given:
        return saved
    start = nearest_bm25(saved)
    k1 = _number(given, "k1", float(start.k1), MAX_K1)
    return BM25(k1=k1, b=_number(given, "b", float(start.b), 1.0), weights=start.weights)


def _choice(given: Mapping[str, str], name: str, *choices: str) -> str:
    value = given.get(name, choices[0])
    if value not in choices:
        raise QueryError(f"{name} is {value!r}; choose from {', '.join(choices)}")
    return value


def _number(given: Mapping[str, str], name: str, default: Number, highest: Number) -> Number:
    try:
        value = type(default)(given.get(name, default))
        if 0 <= value <= highest:
            return value
    except ValueError:
        pass
    kind = "a whole number" if isinstance(default, int) else "a number"
    raise QueryError(f"{name} is {given.get(name)!r}; give {kind} from 0 to {highest:g}")
