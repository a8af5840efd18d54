"""Counting the values of a metadata key."""

from __future__ import annotations

from operator import itemgetter

from bm25store.schema import value_keys
from bm25store.schema.value_keys import NUMBER, STRING, TIME, WHOLE_FLOAT
from bm25store.search.metadata.key_values import KeyValues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pyroaring import BitMap

    from bm25store.index.view import View


def facets(view: View, matches: BitMap, key: str, k: int | None) -> list[tuple[Any, int]]:
    """Commonest first, and then in the order of the values.

    An encoding cannot tell a date from a datetime, 1 from 1.0, the id 1 from "1", or all of a long
    string. The first match that has such a value decides.
    """
    values = KeyValues(view, key, "count the values of")
    floats = values.noted(WHOLE_FLOAT)
    doubtful = NUMBER + STRING if key == "id" else TIME + NUMBER * bool(floats)
    totals, holders = values.counts(matches, doubtful)
    counts = sorted(totals.items())
    counts.sort(key=itemgetter(1), reverse=True)
    is_single = bool(floats) and values.is_single_valued()
    found = []
    for encoded, count in counts[:k]:
        known, value = value_keys.decode(encoded)
        if key == "id":
            value = view.record(holders[encoded]).id()
        elif not known:
            value = _as_stored(view, holders[encoded], key, encoded)
        elif floats and type(value) is int and holders[encoded] in floats:
            is_plain = is_single and value != 0  # zero may have a sign
            value = float(value) if is_plain else _as_stored(view, holders[encoded], key, encoded)
        found.append((value, count))
    return found


def _as_stored(view: View, number: int, key: str, encoded: bytes) -> object:
    return next(
        value
        for value in value_keys.values_at(view.record(number).document(), key)
        if value_keys.encode(value) == encoded
    )
