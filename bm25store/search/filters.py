"""`where`: each comparison is a roaring bitmap of live documents, combined by set algebra."""

from __future__ import annotations

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.index import values
from bm25store.index.rules import describe
from bm25store.search.columns import in_ranges, is_single_valued

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.view import View

    Where = Mapping[str, Any]
    Range = tuple[bytes, bytes]  # encoded values, from the first up to the second

_OPERATORS = "$eq $ne $gt $gte $lt $lte $in $nin $all $exists $prefix $not"
_COMPARISONS = {"$gt", "$gte", "$lt", "$lte"}
_END = b"\xff"


def metadata_prefix(view: View, key: object, purpose: str) -> bytes:
    """Where a key's values are in the dictionary, if it is one that has them."""
    if not isinstance(key, str) or not 0 < len(key) <= limits.KEY_CHARACTERS:
        raise QueryError(
            f"cannot {purpose} {describe(key)}; "
            f"a key is a string of 1 to {limits.KEY_CHARACTERS:,} characters"
        )
    if key in view.settings.fields:
        raise QueryError(
            f"cannot {purpose} {key!r}, which is a searchable field; copy it to a metadata key"
        )
    if key in ("vector", "sparse") or key.startswith("sparse."):
        raise QueryError(f"cannot {purpose} {key!r}, which is reserved; use a metadata key")
    prefix: bytes = values.path_prefix(key)
    return prefix


def matching(view: View, where: Where, place: str = "where", depth: int = 0) -> BitMap:
    """The result may be the view's own bitmap: do not change it in place."""
    if not hasattr(where, "items"):
        raise QueryError(f'{place} must be a dict such as {{"year": 2024}}, not {describe(where)}')
    if depth > limits.NESTING:
        raise QueryError(f"the filter is nested more than {limits.NESTING} deep; flatten it")
    return _all(
        view,
        [
            _entry(view, key, test, f"{place}[{describe(key)}]", depth)
            for key, test in where.items()
        ],
    )


def _entry(view: View, key: object, test: Any, place: str, depth: int) -> BitMap:
    if key == "$not":
        return view.live() - matching(view, test, place, depth + 1)
    if key in ("$and", "$or"):
        found = (
            matching(view, child, f"{place}[{index}]", depth + 1)
            for index, child in enumerate(_listed(test, place))
        )
        return _all(view, found) if key == "$and" else _any(view, found)
    if isinstance(key, str) and key.startswith("$"):
        raise QueryError(f"{place}: only $and, $or and $not stand in the place of a key")
    return _Key(view, key).passing(test, place, depth)


def _all(view: View, bitmaps: Iterable[BitMap]) -> BitMap:
    common = None
    for bitmap in bitmaps:
        common = bitmap if common is None else common & bitmap
    return view.live() if common is None else common


def _any(view: View, bitmaps: Iterable[BitMap]) -> BitMap:
    from pyroaring import BitMap

    joined = BitMap()
    for bitmap in bitmaps:
        joined |= bitmap
    return joined


def _listed(operand: Any, place: str) -> list[Any]:
    if isinstance(operand, str | bytes | dict) or not hasattr(operand, "__len__"):
        raise QueryError(f"{place} must be a list, not {describe(operand)}")
    return list(operand)


class _Key:
    def __init__(self, view: View, key: object) -> None:
        self._view, self._is_id = view, key == "id"
        self._prefix = metadata_prefix(view, key, "filter on")

    def passing(self, test: Any, place: str, depth: int) -> BitMap:
        if not isinstance(test, dict):
            return self._equal([test], place)
        if not test or depth > limits.NESTING:
            raise QueryError(
                f"{place} must have an operator, and not be nested over {limits.NESTING} deep"
            )
        places = {name: f"{place}[{describe(name)}]" for name in test}
        # In a list, each bound may be met by another item. Otherwise they make one range.
        if (
            len(test) > 1
            and test.keys() <= _COMPARISONS
            and is_single_valued(self._view, self._prefix)
        ):
            lows, highs = zip(*(self._compared(n, test[n], places[n]) for n in test), strict=True)
            return self._within([(max(lows), min(highs))])
        return _all(
            self._view, [self._operator(name, test[name], places[name], depth) for name in test]
        )

    def _operator(self, name: object, operand: Any, place: str, depth: int) -> BitMap:
        match name:
            case "$eq":
                return self._equal([operand], place)
            case "$in":
                return self._equal(_listed(operand, place), place)
            case "$ne" | "$nin":
                return self._view.live() - self._operator(
                    "$eq" if name == "$ne" else "$in", operand, place, depth
                )
            case "$not":
                return self._view.live() - self.passing(operand, place, depth + 1)
            case "$all":  # of no values, it matches nothing, as `$in` does
                each = [self._equal([item], place) for item in _listed(operand, place)]
                return _all(self._view, each) if each else self._equal([], place)
            case "$gt" | "$gte" | "$lt" | "$lte":
                return self._within([self._compared(str(name), operand, place)])
            case "$prefix":
                return self._within(self._starting(operand, place))
            case "$exists":
                if not isinstance(operand, bool):
                    raise QueryError(f"{place} must be True or False, not {describe(operand)}")
                present = self._within([(b"", values.OTHER), (values.OTHER, _END)])
                return present if operand else self._view.live() - present
        raise QueryError(
            f'{place} is not an operator; choose from {_OPERATORS}, or reach into a dict with "a.b"'
        )

    def _within(self, ranges: list[Range]) -> BitMap:
        found: BitMap = in_ranges(self._view, self._prefix, ranges)
        return found

    def _equal(self, operands: list[Any], place: str) -> BitMap:
        encoded = sorted({self._encoded(operand, place) for operand in operands} - {values.OTHER})
        return self._within([(value, value + b"\0") for value in encoded])

    def _encoded(self, operand: Any, place: str) -> bytes:
        if isinstance(operand, list | tuple | set | dict):
            raise QueryError(
                f"{place} must be one value, not {describe(operand)}; for several use $in or $all"
            )
        try:
            if self._is_id and isinstance(operand, float):
                return values.OTHER  # ids have an equality of their own
            return (
                values.id_key(operand)[len(values.ID_PREFIX) :]
                if self._is_id
                else values.encode(operand)
            )
        except values.Unstorable as problem:
            raise QueryError(f"{place} has a value {problem}") from None

    def _ordered(self, encoded: bytes, place: str) -> bytes:
        if len(encoded) > limits.ORDERED_BYTES:
            raise QueryError(
                f"{place} is too long to compare; keep it under {limits.ORDERED_BYTES:,} bytes"
            )
        return encoded

    def _compared(self, name: str, operand: Any, place: str) -> Range:
        value = self._ordered(self._encoded(operand, place), place)
        if value == values.NONE:
            raise QueryError(f"{place} is None, which has no order; use $exists or $eq")
        if value == values.OTHER:  # nothing is above or below NaN
            return value, value
        bound = value + b"\0" if name in ("$gt", "$lte") else value
        return (bound, bytes([value[0] + 1])) if name.startswith("$g") else (value[:1], bound)

    def _starting(self, operand: Any, place: str) -> list[Range]:
        if not isinstance(operand, str | bytes):
            raise QueryError(f"{place} must be a string, not {describe(operand)}")
        value = self._ordered(values.encode(operand), place)
        stem = value.rstrip(_END)
        ranges = [(value, stem[:-1] + bytes([stem[-1] + 1]))]
        if self._is_id and isinstance(operand, str):
            ranges += [
                (values.encode(low), values.encode(high) + b"\0")
                for low, high in _integers_starting(operand)
            ]
        return ranges


def _integers_starting(text: str) -> list[tuple[int, int]]:
    """The closed ranges of integer ids whose digits start with the text."""
    lowest, highest = values.LOWEST_INTEGER, values.HIGHEST_INTEGER
    if text in ("", "-", "0"):
        return [{"": (lowest, highest), "-": (lowest, -1), "0": (0, 0)}[text]]
    digits = text.removeprefix("-")
    if not (digits.isascii() and digits.isdigit()) or digits[0] == "0" or len(digits) > 20:
        return []
    spans = [(int(digits) * 10**more, (int(digits) + 1) * 10**more - 1) for more in range(20)]
    if digits != text:
        spans = [(-high, -low) for low, high in spans]
    return [
        (max(low, lowest), min(high, highest))
        for low, high in spans
        if low <= highest and high >= lowest
    ]
