"""The values that loaders put into metadata, as values that a store holds.

Filters go through the same function, so a value finds the documents that were given it. numpy,
pandas and pydantic are known by their methods, and never imported.
"""

import dataclasses
import os
import sys
from collections.abc import Mapping, Sequence, Set
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any

from bm25store.errors import DocumentError

_PLAIN = frozenset({type(None), bool, int, float, str, bytes})
_FINER_THAN_PYTHON = ("[ns]", "[ps]", "[fs]", "[as]")


def storable(value: Any) -> Any:
    """What has no storable form is left as it is, for the store to refuse by name."""
    try:
        return _converted(value)
    except RecursionError:  # It contains itself.
        return value


def _converted(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if _is_missing(value):
        return None
    match value := _in_microseconds(value):
        case Enum():
            return _converted(value.value)
        case str():
            return str.__str__(value)
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case timedelta():
            return value.total_seconds()
        case Decimal():
            return _number(value)
        case Real() if not isinstance(value, Integral):
            return float(value)
        case os.PathLike():
            return os.fspath(value)
        case Mapping():
            return _with_string_keys(value)
        case Set():
            return _in_order([_converted(item) for item in value])
        case Sequence():
            return [_converted(item) for item in value]
        case int() | date() | type():
            return value
    return _other(value)


def _other(value: Any) -> Any:
    if hasattr(type(value), "tolist"):  # An array, or one number from it.
        return _converted(value.tolist())
    if hasattr(type(value), "model_dump"):
        return _converted(value.model_dump())
    if dataclasses.is_dataclass(value):
        return {f.name: _converted(getattr(value, f.name)) for f in dataclasses.fields(value)}
    # A UUID, a URL or a database's id has a text of its own; other objects have only an address.
    has_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
    return str(value) if has_text else value


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return any(value is getattr(pandas, name, None) for name in ("NA", "NaT"))


def _in_microseconds(value: Any) -> Any:
    """numpy's `tolist` would give a finer time or duration as a bare count."""
    dtype = getattr(value, "dtype", None)
    kind = getattr(dtype, "kind", None)
    if kind in ("M", "m") and str(dtype).endswith(_FINER_THAN_PYTHON):
        return value.astype(f"{kind}8[us]")
    return value


def _number(value: Decimal) -> int | float:
    """A whole number stays exact, since databases give their keys as decimals."""
    is_whole = value.is_finite() and abs(value) < 2**63 and value == int(value)
    return int(value) if is_whole else float(value)


def _with_string_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    converted = {str(_converted(key)): _converted(item) for key, item in mapping.items()}
    if len(converted) < len(mapping):
        raise DocumentError(f"two of the keys {list(mapping)} are the same as strings; rename one")
    return converted


def _in_order(items: list[Any]) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)
