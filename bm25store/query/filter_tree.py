"""`where`, read once into a tree that searching and deleting share."""

from __future__ import annotations

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.schema import value_keys
from bm25store.schema.validation import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Where = Mapping[str, Any]
    Range = tuple[bytes, bytes]  # encoded values, from the first up to the second

_OPERATORS = "$eq $ne $gt $gte $lt $lte $in $nin $all $exists $prefix $not"
_COMPARISONS = {"$gt", "$gte", "$lt", "$lte"}


class Filter:
    """`verdict` is what it says whatever a value is, because some part of it is empty; or None."""

    verdict: bool | None


class Within(Filter):
    """A key has a value in one of the ranges."""

    def __init__(self, key: str, ranges: list[Range], verdict: bool | None = None) -> None:
        self.key, self.ranges, self.verdict = key, ranges, verdict


class Every(Filter):
    def __init__(self, children: list[Filter]) -> None:
        self.children, self.verdict = children, _joint_verdict(children, decisive=False)


class Between(Every):
    """Its children each compare one key, so where that holds no list they make one range."""

    children: list[Within]  # type: ignore[assignment]


class Some(Filter):
    def __init__(self, children: list[Filter]) -> None:
        self.children, self.verdict = children, _joint_verdict(children, decisive=True)


class Without(Filter):
    def __init__(self, child: Filter) -> None:
        self.child, self.verdict = child, None if child.verdict is None else not child.verdict


def _joint_verdict(children: list[Filter], decisive: bool) -> bool | None:
    verdicts = [child.verdict for child in children]
    return decisive if decisive in verdicts else None if None in verdicts else not decisive


def parse_filter(where: Where, place: str = "where", depth: int = 0) -> Filter:
    if not hasattr(where, "items"):
        raise QueryError(f'{place} must be a dict such as {{"year": 2024}}, not {describe(where)}')
    if depth > limits.NESTING:
        raise QueryError(f"the filter is nested more than {limits.NESTING} deep; flatten it")
    return _every(
        [_entry(key, test, f"{place}[{describe(key)}]", depth) for key, test in where.items()]
    )


def require_key(key: object, purpose: str) -> str:
    if not isinstance(key, str) or not 0 < len(key) <= limits.KEY_CHARACTERS:
        raise QueryError(
            f"cannot {purpose} {describe(key)}; "
            f"a key is a string of 1 to {limits.KEY_CHARACTERS:,} characters"
        )
    if (key != "id" and key in limits.RESERVED_KEYS) or key.startswith("sparse."):
        raise QueryError(f"cannot {purpose} {key!r}, which is reserved; use a metadata key")
    return key


def _every(children: list[Filter]) -> Filter:
    return children[0] if len(children) == 1 else Every(children)


def _entry(key: object, test: Any, place: str, depth: int) -> Filter:
    if key == "$not":
        return Without(parse_filter(test, place, depth + 1))
    if key in ("$and", "$or"):
        children = [
            parse_filter(child, f"{place}[{index}]", depth + 1)
            for index, child in enumerate(_listed(test, place))
        ]
        return _every(children) if key == "$and" else Some(children)
    if isinstance(key, str) and key.startswith("$"):
        raise QueryError(f"{place}: only $and, $or and $not stand in the place of a key")
    return _Key(require_key(key, "filter on")).passing(test, place, depth)


def _listed(operand: Any, place: str) -> list[Any]:
    if isinstance(operand, str | bytes | dict) or not hasattr(operand, "__len__"):
        raise QueryError(f"{place} must be a list, not {describe(operand)}")
    return list(operand)


class _Key:
    def __init__(self, key: str) -> None:
        self._key, self._is_id = key, key == "id"

    def passing(self, test: Any, place: str, depth: int) -> Filter:
        if not hasattr(test, "items"):
            return self._equal([test], place)
        operators = dict(test.items())
        if not operators or depth > limits.NESTING:
            raise QueryError(
                f"{place} must have an operator, and not be nested over {limits.NESTING} deep"
            )
        children = [
            self._operator(name, operand, f"{place}[{describe(name)}]", depth)
            for name, operand in operators.items()
        ]
        is_between = len(children) > 1 and operators.keys() <= _COMPARISONS
        return Between(children) if is_between else _every(children)

    def _operator(self, name: object, operand: Any, place: str, depth: int) -> Filter:
        match name:
            case "$eq":
                return self._equal([operand], place)
            case "$in":
                return self._equal(_listed(operand, place), place)
            case "$ne" | "$nin":
                opposite = "$eq" if name == "$ne" else "$in"
                return Without(self._operator(opposite, operand, place, depth))
            case "$not":
                return Without(self.passing(operand, place, depth + 1))
            case "$all":  # of no values, it matches nothing, as `$in` does
                each = [self._equal([item], place) for item in _listed(operand, place)]
                return _every(each) if each else self._equal([], place)
            case "$gt" | "$gte" | "$lt" | "$lte":
                ranges = [self._compared(str(name), operand, place)]
                is_empty = isinstance(operand, str | bytes) and not operand
                return Within(self._key, ranges, self._verdict_of(name) if is_empty else None)
            case "$prefix":
                return Within(self._key, self._starting(operand, place), None if operand else True)
            case "$exists":
                if not isinstance(operand, bool):
                    raise QueryError(f"{place} must be True or False, not {describe(operand)}")
                present = Within(self._key, value_keys.EVERY_VALUE)
                return present if operand else Without(present)
        raise QueryError(
            f'{place} is not an operator; choose from {_OPERATORS}, or reach into a dict with "a.b"'
        )

    def _equal(self, operands: list[Any], place: str) -> Filter:
        impossible = (
            {value_keys.OTHER, value_keys.STRING} if self._is_id else {value_keys.OTHER}
        )  # NaN, ""
        encoded = sorted({self._encoded(operand, place) for operand in operands} - impossible)
        ranges = [(value, value + b"\0") for value in encoded]
        return Within(self._key, ranges, None if ranges else False)

    def _verdict_of(self, comparison: object) -> bool | None:
        """With an empty string, which a value may be, but no id."""
        if self._is_id or comparison in ("$gte", "$lt"):
            return comparison in ("$gte", "$gt")
        return None

    def _encoded(self, operand: Any, place: str) -> bytes:
        if isinstance(operand, list | tuple | set | dict):
            raise QueryError(
                f"{place} must be one value, not {describe(operand)}; for several use $in or $all"
            )
        try:
            if self._is_id and isinstance(operand, float):
                return value_keys.OTHER  # ids have an equality of their own
            return (
                value_keys.id_key(operand)[len(value_keys.ID_PREFIX) :]
                if self._is_id
                else value_keys.encode(operand)
            )
        except value_keys.Unstorable as problem:
            raise QueryError(f"{place} has a value {problem}") from None

    def _ordered(self, encoded: bytes, place: str) -> bytes:
        if len(encoded) > limits.ORDERED_BYTES:
            raise QueryError(
                f"{place} is too long to compare; keep it under {limits.ORDERED_BYTES:,} bytes"
            )
        return encoded

    def _compared(self, name: str, operand: Any, place: str) -> Range:
        value = self._ordered(self._encoded(operand, place), place)
        if value == value_keys.NONE:
            raise QueryError(f"{place} is None, which has no order; use $exists or $eq")
        if value == value_keys.OTHER:  # nothing is above or below NaN
            return value, value
        bound = value + b"\0" if name in ("$gt", "$lte") else value
        return (bound, bytes([value[0] + 1])) if name.startswith("$g") else (value[:1], bound)

    def _starting(self, operand: Any, place: str) -> list[Range]:
        if not isinstance(operand, str | bytes):
            raise QueryError(f"{place} must be a string, not {describe(operand)}")
        value = self._ordered(value_keys.encode(operand), place)
        stem = value.rstrip(value_keys.END)
        ranges = [(value, stem[:-1] + bytes([stem[-1] + 1]))]
        if self._is_id and isinstance(operand, str):
            ranges += [
                (value_keys.encode(low), value_keys.encode(high) + b"\0")
                for low, high in _integers_starting(operand)
            ]
        return ranges


def _integers_starting(text: str) -> list[tuple[int, int]]:
    """The closed ranges of integer ids whose digits start with the text."""
    lowest, highest = value_keys.LOWEST_INTEGER, value_keys.HIGHEST_INTEGER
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
