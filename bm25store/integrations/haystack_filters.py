"""Haystack's filters as the store's own, so that they apply before the top k is chosen."""

import operator
from datetime import UTC, date, datetime
from typing import Any

from bm25store import Store
from bm25store.extras import needs_extra
from bm25store.integrations.haystack_documents import MULTIVECTOR
from bm25store.integrations.records import filter_key
from bm25store.integrations.storable import storable

with needs_extra("haystack"):
    from haystack.errors import FilterError

Filter = dict[str, Any]

NOTHING: Filter = {"$or": []}
RANGES = {">": "$gt", ">=": "$gte", "<": "$lt", "<=": "$lte"}
NEGATIONS = {"!=": "==", "not in": "in"}
TESTS = {
    "$eq": operator.eq,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
UNFILTERABLE = frozenset({"content", "blob", "score", "embedding", "sparse_embedding", MULTIVECTOR})


def to_where(store: Store, condition: Filter) -> Filter:
    if "field" in condition:
        field, name, value = _parts(condition, "field", "operator", "value")
        return _comparison(store, _key(field), name, value)
    name, conditions = _parts(condition, "operator", "conditions")
    parts = [to_where(store, part) for part in conditions]
    match name:
        case "AND":
            return {"$and": parts}
        case "OR":
            return {"$or": parts}
        case "NOT":
            return {"$not": {"$and": parts}}
    raise FilterError(f"unknown logical operator {name!r}; use AND, OR or NOT")


def _parts(condition: Filter, *names: str) -> list[Any]:
    if not all(name in condition for name in names):
        raise FilterError(f"the filter {condition!r} needs the keys {list(names)}")
    return [condition[name] for name in names]


def _key(field: str) -> str:
    if field in UNFILTERABLE:
        raise FilterError(f"cannot filter on {field!r}; use 'id' or a key of meta")
    return "id" if field == "id" else filter_key(field.removeprefix("meta."))


def _comparison(store: Store, key: str, name: str, value: Any) -> Filter:
    if name in NEGATIONS:
        return {"$not": _comparison(store, key, NEGATIONS[name], value)}
    if name in RANGES:
        return _range(store, key, RANGES[name], storable(value))
    if name == "==":
        return _one_of(store, key, [storable(value)])
    if name != "in":
        raise FilterError(f"unknown operator {name!r}; use ==, !=, >, >=, <, <=, in or not in")
    if not isinstance(value, list):
        raise FilterError(f"'in' and 'not in' take a list, not {value!r}")
    return _one_of(store, key, storable(value)) if value else NOTHING


def _one_of(store: Store, key: str, values: list[Any]) -> Filter:
    options: list[Filter] = [{key: {"$in": values}}]
    if key != "id":
        options += [_dated(store, key, "$eq", moment) for moment in map(_moment, values) if moment]
    if None in values:  # Haystack does not tell a missing key from one that holds None.
        options.append({key: {"$exists": False}})
    return {"$or": options}


def _range(store: Store, key: str, test: str, value: Any) -> Filter:
    if value is None:
        return NOTHING
    if moment := _moment(value):
        return _dated(store, key, test, moment)
    if isinstance(value, str | list):
        raise FilterError(f"cannot order {key!r} by {value!r}; give a number or an ISO date")
    return {key: {test: value}}


def _dated(store: Store, key: str, test: str, moment: datetime) -> Filter:
    """Haystack compares ISO strings as the instants they name.

    They sort as text except where time zones blur the order, so only the values within two
    days of the moment are parsed.
    """
    day = moment.toordinal()
    first = date.fromordinal(max(day - 2, 1)).isoformat()
    last = date.fromordinal(min(day + 2, date.max.toordinal())).isoformat() + "~"
    near = [value for value, _ in store.facets(key, where={key: {"$gte": first, "$lte": last}})]
    passing = [value for value in near if (when := _moment(value)) and TESTS[test](when, moment)]
    options: list[Filter] = [{key: {"$in": passing}}, {key: {test: moment}}]
    if test in ("$gt", "$gte"):
        options.append({key: {"$gt": last, "$lte": f"{date.max}~"}})
    if test in ("$lt", "$lte"):
        options.append({key: {"$gte": str(date.min), "$lt": first}})
    return {"$or": options}


def _moment(value: Any) -> datetime | None:
    # Without the dash, an order number such as "20240101" would be read as a date.
    if isinstance(value, str) and value[4:5] == "-":
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    return value.replace(tzinfo=value.tzinfo or UTC) if isinstance(value, datetime) else None
