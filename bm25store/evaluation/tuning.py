"""Choosing k1, b and field weights on some queries, and testing the choice on the others."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Literal

from bm25store import Reader, Scorer
from bm25store.errors import UsageError
from bm25store.evaluation.heat_map import heat_map
from bm25store.evaluation.judgments import (
    JudgedQuery,
    Qrels,
    Queries,
    count_missing,
    judged_queries,
)
from bm25store.evaluation.measuring import Progress, Yardstick, one_state
from bm25store.evaluation.strategies import Trial, Trials, search_bayesian, search_grid


@dataclass(frozen=True)
class Tuning:
    """What `tune` found. `before`, `after` and `margin` come from the held-out queries alone."""

    scorer: Scorer
    baseline: Scorer
    measure: str
    before: float
    after: float
    margin: float  # two standard errors of the gain: a smaller gain may be chance
    trials: Sequence[Trial]  # measured on the queries that were tuned on; the first is the start
    tuned_on: Sequence[str]
    held_out: Sequence[str]

    @property
    def gain(self) -> float:
        return self.after - self.before

    def heat_map(self, *, colour: bool = False) -> str:
        """The trials as a k1 by b table for a terminal."""
        return heat_map(self.trials, colour=colour)

    def __str__(self) -> str:
        return (
            f"before  {self.baseline!r}\n"
            f"after   {self.scorer!r}\n"
            f"{self.measure} on {len(self.held_out)} held-out queries: "
            f"{self.before:.4f} -> {self.after:.4f} ({self.gain:+.4f} +/- {self.margin:.4f})"
        )


def tune(
    store: Reader,
    queries: Queries,
    qrels: Qrels,
    *,
    method: Literal["grid", "bayes"] = "grid",
    measure: str = "nDCG@10",
    trials: int = 60,
    held_out: float = 1 / 3,
    seed: int = 0,
    progress: Progress | None = None,
    **search_options: Any,
) -> Tuning:
    """Search for the best k1, b and field weights. Nothing is reindexed and nothing is saved.

    A random share of the queries, `held_out`, takes no part in the search and measures its gain.
    `trials` is the budget of the Bayesian method. Save with `store.configure(scorer=...)`.
    """
    if method not in ("grid", "bayes"):
        raise UsageError(f"no tuning method {method!r}; choose 'grid' or 'bayes'")
    if trials < 1:
        raise UsageError(f"trials is {trials}; it must be at least 1")
    judged = judged_queries(queries, qrels)
    training, testing = (Yardstick(part, [measure]) for part in _split(judged, held_out, seed))
    options: Mapping[str, Any] = {"mode": "text", **search_options}

    with one_state(store) as reader:
        count_missing(reader, judged)

        def values(yardstick: Yardstick, scorer: Scorer) -> list[float]:
            run = yardstick.run(reader, {**options, "scorer": scorer})
            return list(yardstick.values(run)[measure].values())

        baseline = options.get("scorer") or store.scorer
        tried = Trials(baseline, store.fields, lambda s: fmean(values(training, s)), progress)
        if method == "grid":
            search_grid(tried)
        else:
            search_bayesian(tried, trials, seed)
        best = tried.best().scorer
        before, after = values(testing, baseline), values(testing, best)

    gains = [new - old for old, new in zip(before, after, strict=True)]
    return Tuning(
        scorer=best,
        baseline=baseline,
        measure=measure,
        before=fmean(before),
        after=fmean(after),
        margin=2 * stdev(gains) / math.sqrt(len(gains)),
        trials=tried.done,
        tuned_on=[query.id for query in training.queries],
        held_out=[query.id for query in testing.queries],
    )


def _split(
    judged: Sequence[JudgedQuery], held_out: float, seed: int
) -> tuple[list[JudgedQuery], list[JudgedQuery]]:
    if not 0 < held_out < 1:
        raise UsageError(f"held_out is {held_out}; it is a share of the queries, between 0 and 1")
    if len(judged) < 3:
        raise UsageError(
            f"tuning needs at least 3 judged queries, so that some can be held out, and there "
            f"are {len(judged)}; judge 50 or more for a result worth keeping"
        )
    shuffled = sorted(judged, key=lambda query: query.id)
    random.Random(seed).shuffle(shuffled)
    # A margin needs two queries, and the search needs one.
    cut = min(max(round(held_out * len(judged)), 2), len(judged) - 1)
    return shuffled[cut:], shuffled[:cut]
