"""The YAML or TOML at the top of a Markdown file."""

import re
import tomllib
from datetime import date
from typing import Any

from bm25store.extras import needs_extra

# Every passage carries a copy, so more than this is left to be searched as text.
_LONGEST = 16_384
_FENCED = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?\n)(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)


def read(text: str) -> tuple[dict[str, Any], int]:
    """The metadata and how many lines it takes. What is not a sound mapping stays text."""
    found = _FENCED.match(text[:_LONGEST])
    if not found:
        return {}, 0
    try:
        values = _yaml(found[2]) if found[1] == "---" else tomllib.loads(found[2])
        metadata = _storable(values)
    except (ValueError, RecursionError):
        return {}, 0
    return (metadata, found[0].count("\n") + 1) if isinstance(metadata, dict) else ({}, 0)


def _yaml(text: str) -> object:
    with needs_extra("files"):
        import yaml
    try:
        # A few lines of aliases can stand for gigabytes.
        if "*" in text and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            return None
        return yaml.safe_load(text)
    except (yaml.YAMLError, LookupError, AttributeError) as error:  # The last two: `!!bool x`.
        raise ValueError(error) from error


def _storable(value: object) -> Any:
    if isinstance(value, dict):
        return {str(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_storable(item) for item in value]
    if isinstance(value, int):
        return value if abs(value) < 2**63 else str(value)
    return value if isinstance(value, str | float | bytes | date | None) else str(value)
