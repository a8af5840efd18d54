"""A store's saved settings."""

from __future__ import annotations

from bm25store import limits
from bm25store.errors import SettingsError
from bm25store.schema import serialization
from bm25store.schema.validation import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    Fields = Mapping[str, float] | Iterable[str]


class Settings:
    """Never changed in place. The attributes are the keys of the saved msgpack map."""

    # These shape the index.
    fields: dict[str, float] = {"title": 3.0, "text": 1.0}  # noqa: RUF012
    fields_declared = False
    analyzer = "standard"
    language = "english"
    fingerprint = 0
    versions: dict[str, str] | None = None  # of what analysed it; None if that is yet to be done
    dimension: int | None = None
    embedder: str | None = None
    # These apply to queries, though the jieba analyzer indexes with `words` too.
    words: list[str] = []  # noqa: RUF012
    stop_words: list[str] | None = None  # None stands for the analyzer's own
    synonyms: list[list[str]] = []  # noqa: RUF012
    scorer: dict[str, Any] | None = None

    def replace(self, **changes: Any) -> Settings:
        changed = Settings()
        vars(changed).update(vars(self), **changes)
        return changed

    def with_fields(self, fields: Fields | None) -> Settings:
        if fields is None:
            return self
        return self.replace(fields=weighted_fields(fields), fields_declared=True)

    def pack(self) -> bytes:
        names = [
            name for name, value in vars(Settings).items() if name[0] != "_" and not callable(value)
        ]
        return serialization.packer()({name: getattr(self, name) for name in names})

    @staticmethod
    def unpack(data: bytes) -> Settings:
        return Settings().replace(**serialization.unpack(data))


def weighted_fields(fields: Fields) -> dict[str, float]:
    if isinstance(fields, str | bytes) or not hasattr(fields, "__iter__"):
        raise SettingsError(
            f'fields={describe(fields)} must be a list or a dict, such as ["body"] or {{"body": 1}}'
        )
    pairs = list(fields.items()) if hasattr(fields, "items") else [(name, 1.0) for name in fields]
    if not 1 <= len(pairs) <= limits.FIELDS:
        raise SettingsError(f"{len(pairs)} fields were given; name from 1 to {limits.FIELDS}")
    for name, weight in pairs:
        if not isinstance(name, str) or not name or name in limits.RESERVED_KEYS:
            raise SettingsError(
                f"{describe(name)} cannot be a searchable field; "
                f"use a string other than {limits.RESERVED_KEYS}"
            )
        if not is_weight(weight):
            raise SettingsError(
                f"the field {name!r} has the weight {describe(weight)}; give a number from "
                f"{limits.LOWEST_WEIGHT:g} to {limits.HIGHEST_WEIGHT:g}"
            )
    return {name: float(weight) for name, weight in pairs}


def is_number(value: Any, lowest: float, highest: float) -> bool:
    return (
        hasattr(value, "__float__") and not isinstance(value, bool) and lowest <= value <= highest
    )


def is_weight(value: object) -> bool:
    return is_number(value, limits.LOWEST_WEIGHT, limits.HIGHEST_WEIGHT)


def word_list(words: Iterable[str], name: str) -> list[str]:
    listed = None if isinstance(words, str) or not hasattr(words, "__iter__") else list(words)
    if listed is None or not all(isinstance(word, str) for word in listed):
        raise SettingsError(f"{name} must be a list of strings, not {describe(listed or words)}")
    return listed
