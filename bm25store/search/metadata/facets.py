"""Counting the values of a metadata key."""

from __future__ import annotations

from operator import itemgetter

from bm25store.schema import value_keys
from bm25store.search.metadata.columns import float_holders, value_counts
from bm25store.search.metadata.filters import metadata_prefix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.view import View


def facets(view: View, matches: BitMap, key: str, k: int | None) -> list[tuple[Any, int]]:
    """Commonest first, and then in the order of the values."""
    prefix = metadata_prefix(view, key, "count the values of")
    totals, holders = value_counts(view, prefix, matches)
    counts = sorted(totals.items())
    counts.sort(key=itemgetter(1), reverse=True)
    counts = counts[:k]
    numbers = [holders[encoded] for encoded, _ in counts if encoded in holders]
    only_floats = float_holders(view, prefix, key, numbers) if numbers and key != "id" else {}
    found = []
    for encoded, count in counts:
        # An encoding cannot tell a date from a datetime, 1 from 1.0, or all of a long string.
        known, value = value_keys.decode(encoded)
        if not known or key == "id":
            candidates = view.holders(view.look_up(prefix + encoded))
            value = _as_stored(view, next(filter(matches.__contains__, candidates)), key, encoded)
        elif only_floats and type(value) is int and (holder := holders[encoded]) in only_floats:
            is_plain = only_floats[holder] and value != 0  # zero may have a sign
            value = float(value) if is_plain else _as_stored(view, holder, key, encoded)
        found.append((value, count))
    return found


def _as_stored(view: View, number: int, key: str, encoded: bytes) -> object:
    record = view.record(number)
    if key == "id":
        return record.id()
    return next(
        value
        for value in value_keys.values_at(record.document(), key)
        if value_keys.encode(value) == encoded
    )
