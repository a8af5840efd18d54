"""Joining several rankings into one."""

from __future__ import annotations

from math import fsum, isfinite, sqrt

from bm25store.errors import QueryError
from bm25store.schema.settings import is_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import TypeVar

    Id = TypeVar("Id", bound=Hashable)

_NORMALIZATIONS = ("minmax", "zscore", "rank")


class Fusion:
    """The base of the ways to fuse."""

    def shares(self, scores: list[float], index: int, lists: int) -> tuple[list[float], float]:
        """What each entry of the `index`th list earns, and what one that it lacks earns."""
        raise NotImplementedError

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"


class RRF(Fusion):
    """Reciprocal rank fusion: rank r, counted from 1, earns 1 / (k + r)."""

    def __init__(self, k: float = 60) -> None:
        if not is_number(k, 0, 1e9):
            raise QueryError(f"k={k!r} is out of range for RRF; give a number from 0 up")
        self.k = k

    def shares(self, scores: list[float], index: int, lists: int) -> tuple[list[float], float]:
        return [1 / (self.k + rank) for rank in range(1, len(scores) + 1)], 0


class Weighted(Fusion):
    """A sum of normalised scores. The first list, BM25's, weighs `alpha`; others share the rest."""

    def __init__(self, alpha: float = 0.5, normalize: str = "minmax") -> None:
        if not is_number(alpha, 0, 1):
            raise QueryError(f"alpha={alpha!r} is out of range; give a number from 0 to 1")
        if normalize not in _NORMALIZATIONS:
            raise QueryError(f"normalize={normalize!r} is unknown; choose from {_NORMALIZATIONS}")
        self.alpha, self.normalize = alpha, normalize

    def shares(self, scores: list[float], index: int, lists: int) -> tuple[list[float], float]:
        if not scores:
            return [], 0
        weight = (1 - self.alpha) / (lists - 1) if index else self.alpha
        count, lowest, highest = len(scores), min(scores), max(scores)
        if self.normalize == "rank":
            return [weight * (count - rank) / count for rank in range(count)], 0
        if lowest == highest:  # being in the list is all that can be said
            return [weight] * count, 0
        if self.normalize == "minmax":
            return [weight * (score - lowest) / (highest - lowest) for score in scores], 0
        mean = fsum(scores) / count
        deviation = sqrt(fsum((score - mean) ** 2 for score in scores) / count) or 1
        shares = [weight * (score - mean) / deviation for score in scores]
        return shares, min(shares)  # or being absent would beat being below average


def fuse(
    rankings: Iterable[Iterable[tuple[Id, float]]], fusion: Fusion | None = None
) -> list[tuple[Id, float]]:
    """One list of (id, score), best first, from several. A tie goes to the id that came first."""
    fusion = RRF() if fusion is None else fusion
    if not isinstance(fusion, Fusion):
        raise QueryError(f"fusion={fusion!r} must be RRF() or Weighted(alpha)")
    lists = [_distinct(ranking) for ranking in rankings]
    earned = []
    for index, scores in enumerate(lists):
        shares, absent = fusion.shares(list(scores.values()), index, len(lists))
        earned.append((dict(zip(scores, shares, strict=True)), absent))
    totals = {
        name: fsum([shares.get(name, absent) for shares, absent in earned])
        for scores in lists
        for name in scores
    }
    return sorted(totals.items(), key=lambda pair: -pair[1])


def _distinct(ranking: Iterable[tuple[Id, float]]) -> dict[Id, float]:
    scores: dict[Id, float] = {}
    try:
        for name, score in ranking:
            if not isfinite(score):
                raise ValueError(f"{name!r} has the score {score}")
            scores.setdefault(name, float(score))
    except (TypeError, ValueError) as error:
        raise QueryError(
            f"each ranking must be a list of (id, finite score) pairs: {error}"
        ) from None
    return scores
