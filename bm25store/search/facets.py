"""Counting the values of a metadata key."""

from __future__ import annotations

from operator import itemgetter

from bm25store.index import values
from bm25store.search.columns import value_counts
from bm25store.search.filters import metadata_prefix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.view import View


def facets(view: View, matches: BitMap, key: str, k: int | None) -> list[tuple[Any, int]]:
    """Commonest first, and then in the order of the values."""
    prefix = metadata_prefix(view, key, "count the values of")
    counts = sorted(value_counts(view, prefix, matches).items())
    counts.sort(key=itemgetter(1), reverse=True)
    found = []
    for encoded, count in counts[:k]:
        known, value = values.decode(encoded)
        if not known or key == "id":
            value = _as_written(view, matches, key, prefix, encoded)
        found.append((value, count))
    return found


def _as_written(view: View, matches: BitMap, key: str, prefix: bytes, encoded: bytes) -> object:
    """A key cannot tell a date from a datetime, an id's type, or all of a long string."""
    holders = view.holders(view.look_up(prefix + encoded))
    record = view.record(next(number for number in holders if number in matches))
    if key == "id":
        return record.id()
    return next(
        value
        for value in values.values_at(record.document(), key)
        if values.encode(value) == encoded
    )
