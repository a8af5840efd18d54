"""Dense vectors on their way in. Either every document of a store has one, or none has.

A document's row in the vector stream is its f32 values as given, then 1 / their norm.
"""

from __future__ import annotations

from array import array
from math import dist, hypot

from bm25store import limits
from bm25store.errors import DocumentError, MissingExtraError, SettingsError
from bm25store.schema.validation import describe
from bm25store.schema.value_keys import Unstorable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    Vector = Sequence[float] | Any  # or a numpy array
    Embed = Callable[[list[str]], Sequence[Vector] | Any]

# Outside this range a dot product in single precision would overflow or vanish.
_LEAST_NORM, _GREATEST_NORM = 1e-30, 1e30


def row_of(vector: Vector, dimension: int | None) -> array[float]:
    """Raises `Unstorable`, whose message completes "a vector ..."."""
    numbers = vector.tolist() if hasattr(vector, "tolist") else vector
    try:
        if not isinstance(numbers, list | tuple):
            raise TypeError
        row = array("f", numbers)
    except (TypeError, OverflowError):
        raise Unstorable(f"{describe(numbers)}; give a flat list or array of numbers") from None
    if dimension is not None and len(row) != dimension:
        raise Unstorable(
            f"of {len(row)} dimensions, but the store's have {dimension}; use one model throughout"
        )
    if not 1 <= len(row) <= limits.VECTOR_DIMENSION:
        raise Unstorable(f"of {len(row)} dimensions; give from 1 to {limits.VECTOR_DIMENSION:,}")
    norm = hypot(*row)
    if norm and not _LEAST_NORM <= norm <= _GREATEST_NORM:
        raise Unstorable(f"whose norm is {norm:g}; it must have no NaN, infinite or extreme values")
    row.append(1 / norm if norm else 0)
    return row


def has_own_name(embed: Embed) -> bool:
    return isinstance(getattr(embed, "name", None), str)


def embedder_name(embed: Embed) -> str:
    if has_own_name(embed):
        return embed.name  # type: ignore[attr-defined, no-any-return]
    return getattr(embed, "__qualname__", type(embed).__qualname__)


def gives(embed: Embed, sample: list[tuple[str, bytes]]) -> bool:
    """Whether it embeds each text as the row beside it, but for a model's rounding."""
    rows = embedded(embed, [text for text, _ in sample], None) if sample else []
    pairs = [(new[:-1], array("f", old)[:-1]) for new, (_, old) in zip(rows, sample, strict=True)]
    return all(len(new) == len(old) and dist(new, old) <= 0.01 * hypot(*old) for new, old in pairs)


def embedded(
    embed: Embed, texts: list[str], dimension: int | None, error: type[Exception] = DocumentError
) -> list[array[float]]:
    """The rows for some texts."""
    name = embedder_name(embed)
    try:
        vectors = list(embed(texts))
    except (MissingExtraError, SettingsError):
        raise  # The model cannot run at all, which is no fault of these texts.
    except Exception as failure:
        raise error(
            f"the embedder {name!r} failed: {type(failure).__name__}: {failure}"
        ) from failure
    if len(vectors) != len(texts):
        raise error(
            f"the embedder {name!r} returned {len(vectors)} vectors for {len(texts)} texts; "
            "it must return one for each"
        )
    try:
        return [
            row_of(vector, dimension or len(row_of(vectors[0], None)) - 1) for vector in vectors
        ]
    except Unstorable as problem:
        raise error(f"the embedder {name!r} returned a vector {problem}") from None
