"""Documents as a person or a model is shown them, in strict JSON."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

from bm25store.integrations.records import HAYSTACK, LLAMAINDEX
from bm25store.limits import RESERVED_KEYS

HIDDEN = frozenset({*RESERVED_KEYS, HAYSTACK, LLAMAINDEX})


def visible(doc: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in doc.items() if key not in HIDDEN}


def plain(value: Any) -> Any:
    """Describes in text whatever JSON cannot hold."""
    match value:
        case dict():
            return {plain(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case str():
            return value.encode(errors="replace").decode()  # A lone surrogate is not UTF-8.
        case bytes():
            return f"({len(value):,} bytes)"
        case date():
            return value.isoformat()
        case float() if not math.isfinite(value):
            return str(value)
    return value
