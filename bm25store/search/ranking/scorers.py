"""Ranking formulas, chosen per query.

Each scores a term by a case of one form, which is all that top k and `explain` know:

    score = weight * idf * (floor + gain * tf / (by_tf * tf + constant + by_length * length))
"""

from __future__ import annotations

from math import log

from bm25store import limits
from bm25store.errors import QueryError
from bm25store.schema.settings import is_number, is_weight

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Curve = tuple[float, float, float, float, float]  # floor, gain, by_tf, constant, by_length


class Scorer:
    """The base of the scorers. They compare by value; treat them as immutable."""

    weights: dict[str, float] | None = None

    def idf(self, df: int, documents: int) -> float:
        """Never negative, or top k would prune wrongly."""
        raise NotImplementedError

    def curve(self, average_length: float) -> Curve:
        raise NotImplementedError

    def length_factor(self, length: float, average_length: float) -> float:
        """What the document's length divides tf by."""
        return 1.0

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


class BM25(Scorer):
    """Okapi BM25, and BM25F across fields. `weights` overrides the saved weights that it names."""

    def __init__(
        self, k1: float = 1.2, b: float = 0.75, weights: Mapping[str, float] | None = None
    ) -> None:
        self.k1 = _within("k1", k1, limits.HIGHEST_WEIGHT)
        self.b = _within("b", b, 1)
        if weights is not None and not (
            hasattr(weights, "items")
            and all(weight == 0 or is_weight(weight) for weight in weights.values())
        ):
            raise QueryError(
                f"weights={weights!r} must map fields to 0, or to numbers from "
                f"{limits.LOWEST_WEIGHT:g} to {limits.HIGHEST_WEIGHT:g}"
            )
        self.weights = (
            {field: float(weight) for field, weight in weights.items()} if weights else None
        )

    def idf(self, df: int, documents: int) -> float:
        return log(1 + (documents - df + 0.5) / (df + 0.5))

    def curve(self, average_length: float) -> Curve:
        return (0, self.k1 + 1, *self._saturation(self.k1, average_length))

    def _saturation(self, k1: float, average_length: float) -> tuple[float, float, float]:
        return 1, k1 * (1 - self.b), k1 * self.b / (average_length or 1)

    def length_factor(self, length: float, average_length: float) -> float:
        return 1 - self.b + self.b * length / (average_length or 1)


class BM25Plus(BM25):
    """Lv and Zhai's BM25+: a term that occurs earns at least `delta`, however long the text."""

    def __init__(
        self,
        k1: float = 1.2,
        b: float = 0.75,
        delta: float = 1.0,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(k1, b, weights)
        self.delta = _within("delta", delta, limits.HIGHEST_WEIGHT)

    def idf(self, df: int, documents: int) -> float:
        return log((documents + 1) / df)

    def curve(self, average_length: float) -> Curve:
        return (self.delta, *super().curve(average_length)[1:])


class BM25L(BM25):
    """Lv and Zhai's BM25L: (k1 + 1)(c + delta) / (k1 + c + delta), c being tf / length factor."""

    def __init__(
        self,
        k1: float = 1.2,
        b: float = 0.75,
        delta: float = 0.5,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(k1, b, weights)
        self.delta = _within("delta", delta, limits.HIGHEST_WEIGHT)

    def curve(self, average_length: float) -> Curve:
        shifted = self.k1 + self.delta
        floor = (self.k1 + 1) * self.delta / shifted if shifted else 0
        return (floor, self.k1 + 1 - floor, *self._saturation(shifted, average_length))


class TfIdf(Scorer):
    """tf / length * ln(N / df). A term that is in every document scores 0."""

    def idf(self, df: int, documents: int) -> float:
        return log(documents / df)

    def curve(self, average_length: float) -> Curve:
        return 0, 1, 0, 0, 1

    def length_factor(self, length: float, average_length: float) -> float:
        return length


class DotProduct(Scorer):
    """For sparse vectors, whose weights stand in the place of tf."""

    def idf(self, df: int, documents: int) -> float:
        return 1

    def curve(self, average_length: float) -> Curve:
        return 0, 1, 0, 1, 0


class Boolean(Scorer):
    """Every match scores 1."""

    def idf(self, df: int, documents: int) -> float:
        return 0

    def curve(self, average_length: float) -> Curve:
        return 0, 0, 1, 0, 0


_SAVABLE = {scorer.__name__: scorer for scorer in (BM25, BM25Plus, BM25L, TfIdf, Boolean)}


def saved_form(scorer: Scorer) -> dict[str, Any]:
    if type(scorer) not in _SAVABLE.values():
        raise not_a_scorer(scorer)
    return {"name": type(scorer).__name__, "arguments": vars(scorer)}


def from_saved(saved: Mapping[str, Any] | None) -> Scorer:
    return BM25() if saved is None else _SAVABLE[saved["name"]](**saved["arguments"])


def not_a_scorer(value: object) -> QueryError:
    return QueryError(
        f"scorer={value!r} must be one of {', '.join(f'{name}()' for name in _SAVABLE)}"
    )


def field_weights(scorer: Scorer, fields: dict[str, float]) -> list[float]:
    if scorer.weights is None:
        return list(fields.values())
    for name in scorer.weights:
        if name not in fields:
            raise QueryError(f"there is no field {name!r} to weigh; choose from {list(fields)}")
    return list((fields | scorer.weights).values())


def _within(name: str, value: float, highest: float) -> float:
    if not is_number(value, 0, highest):
        raise QueryError(f"{name}={value!r} is out of range; give a number from 0 to {highest:g}")
    return float(value)
