"""Between a store's flat documents and the id, text and metadata that frameworks keep apart."""

from collections.abc import Iterable, Mapping
from typing import Any

from bm25store import Store
from bm25store.errors import SettingsError
from bm25store.integrations.storable import storable
from bm25store.limits import RESERVED_KEYS

# Holds the metadata whose names already mean something in a document, such as "id".
SHADOWED = "_meta"
# What only one framework understands rides along under that framework's key.
HAYSTACK = "_haystack"
LLAMAINDEX = "_llamaindex"
RESERVED = frozenset({*RESERVED_KEYS, "text", SHADOWED, HAYSTACK, LLAMAINDEX})


def to_record(store: Store, id: str, text: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
    if "text" not in store.fields:
        raise SettingsError(
            f"the store searches {list(store.fields)}, but a framework's documents are written "
            "to 'text'; add that field with store.rebuild(fields=...)"
        )
    record: dict[str, Any] = {"id": id, "text": text}
    for key, value in storable(metadata).items():
        holder = record.setdefault(SHADOWED, {}) if key in RESERVED else record
        holder[key] = value
    return record


def text_of(store: Store, record: Mapping[str, Any]) -> str:
    """The `text` field or, for a record without one, all that is searchable."""
    values = [record.get(key) for key in (["text"] if "text" in record else store.fields)]
    return "\n".join("\n".join(v) if isinstance(v, list) else str(v) for v in values if v)


def metadata_of(record: Mapping[str, Any]) -> dict[str, Any]:
    metadata = {key: value for key, value in record.items() if key not in RESERVED}
    shadowed = record.get(SHADOWED, {})
    return metadata | (shadowed if isinstance(shadowed, dict) else {SHADOWED: shadowed})


def filter_key(name: str) -> str:
    """Where `to_record` puts the metadata of this name."""
    return f"{SHADOWED}.{name}" if name.partition(".")[0] in RESERVED else name


def all_of(filters: Iterable[Mapping[str, Any] | None]) -> dict[str, Any] | None:
    given = [storable(where) for where in filters if where not in (None, {})]
    return {"$and": given} if given else None
