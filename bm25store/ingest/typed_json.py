"""JSON that holds every value a document can. What JSON lacks is an object with one key:

    {"$bytes": "AAE="}    {"$date": "2024-03-01"}    {"$datetime": "2024-03-01T09:30:00+08:00"}
    {"$float": "nan"}     {"$dict": [[key, value]]}  {"$string": base64 of UTF-8 with surrogates}

`$dict` carries a dict that would be taken for one of these, and `$string` a string in which two
lone surrogates meet, which JSON would join into one character.
"""

from __future__ import annotations

import binascii
import json
import re
from datetime import date, datetime

from bm25store.errors import QueryError
from bm25store.support.terminal_text import escaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


def _from_base64(text: str) -> bytes:
    return binascii.a2b_base64(text, strict_mode=True)


def _to_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def _from_pairs(pairs: object) -> dict[str, object]:
    if not isinstance(pairs, list) or not all(isinstance(key, str) for key, _ in pairs):
        raise TypeError("not the pairs of a dict")
    return dict(pairs)


_READERS: dict[str, Callable[[Any], object]] = {
    "$bytes": _from_base64,
    "$date": date.fromisoformat,
    "$datetime": datetime.fromisoformat,
    "$dict": _from_pairs,
    "$float": {"nan": float("nan"), "inf": float("inf"), "-inf": -float("inf")}.__getitem__,
    "$string": lambda text: _from_base64(text).decode("utf-8", "surrogatepass"),
}


def _untagged(value: dict[str, Any]) -> object:
    if len(value) == 1:
        ((key, content),) = value.items()
        if key in _READERS:
            try:
                return _READERS[key](content)
            except (KeyError, TypeError, ValueError):
                pass  # Another program's object, such as {"$date": 1709251200}.
    return value


def _tagged(value: object) -> object:
    if isinstance(value, str):
        if value.isascii() or not _SURROGATE_PAIR.search(value):
            return value
        return {"$string": _to_base64(value.encode("utf-8", "surrogatepass"))}
    if isinstance(value, dict):
        looks_tagged = len(value) == 1 and next(iter(value)) in _READERS
        if looks_tagged or any(_tagged(key) is not key for key in value):
            return {"$dict": [[_tagged(key), _tagged(item)] for key, item in value.items()]}
        return {key: _tagged(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if isinstance(value, float):
        return value if abs(value) < float("inf") else {"$float": repr(value)}
    if isinstance(value, bytes):
        return {"$bytes": _to_base64(value)}
    if isinstance(value, date):
        return {"$datetime" if isinstance(value, datetime) else "$date": value.isoformat()}
    return value


DECODER = json.JSONDecoder(object_hook=_untagged)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def loads(text: str) -> Any:
    return DECODER.decode(text)


def read_filter(text: str) -> dict[str, Any]:
    """A `where`, as the command, the search page and the MCP server all take it."""
    try:
        where = loads(text)
    except (ValueError, RecursionError):
        where = None
    if not isinstance(where, dict):
        raise QueryError(
            f"""the filter {text[:80]!r} is not a JSON object; write it as {{"year": 2024}}"""
        )
    return where


def dumps(value: object) -> str:
    """One line of strict JSON that is safe to print."""
    return escaped(_ENCODER.encode(_tagged(value)), lambda character: f"\\u{ord(character):04x}")
