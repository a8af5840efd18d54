"""Choosing the metadata keys that are worth filtering by."""

from collections import Counter
from itertools import islice
from typing import Any

from bm25store import Store
from bm25store.integrations.display import visible

SAMPLE = 200
CANDIDATES = 16
CHOSEN = 4
LONGEST_LABEL = 200
# A passage from a folder has these, and nobody would filter by them.
BOOKKEEPING = frozenset({"line", "page", "anchor", "heading", "stamp"})


def choose_facets(store: Store) -> list[str]:
    """Keys whose values recur and differ, those that make the largest groups first."""
    seen = Counter(
        key
        for doc in islice(store.documents(), SAMPLE)
        for key, value in visible(doc).items()
        if any(map(is_label, value if isinstance(value, list) else [value]))
    )
    skipped = BOOKKEEPING | store.fields.keys()
    keys = [key for key, _ in seen.most_common() if key not in skipped and key[:1] not in "_$"]
    runners_up = {}
    for key in keys[:CANDIDATES]:
        counts = [count for _, count in store.facets(key, k=2)]
        if len(counts) == 2 and counts[0] > 1:
            runners_up[key] = counts[1]
    return sorted(runners_up, key=lambda key: -runners_up[key])[:CHOSEN]


def is_label(value: Any) -> bool:
    """Whether the value is short, and comes back from a browser's JSON as it went."""
    if isinstance(value, str):
        return 0 < len(value) <= LONGEST_LABEL
    return isinstance(value, int) and abs(value) < 2**53
