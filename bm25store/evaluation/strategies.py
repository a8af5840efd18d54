"""Which settings to try: a grid, or Optuna's Bayesian search."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping
from typing import Any, Final

from bm25store import BM25, Scorer
from bm25store.evaluation.measuring import Progress
from bm25store.extras import needs_extra

K1_GRID: Final = (0.0, 0.3, 0.6, 0.9, 1.2, 1.5, 1.8, 2.1, 2.4, 2.7, 3.0)
B_GRID: Final = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.0)
# Multiples of the lightest field's weight. None is 0, which would hide a field from search.
WEIGHT_GRID: Final = (0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0)


@dataclasses.dataclass(frozen=True)
class Trial:
    scorer: BM25
    value: float


class Trials:
    """The settings tried so far. The first is the baseline, which is kept unless it is beaten."""

    def __init__(
        self,
        baseline: Scorer,
        fields: Mapping[str, float],
        measure: Callable[[Scorer], float],
        progress: Progress | None,
    ) -> None:
        self._start = baseline if isinstance(baseline, BM25) else BM25()
        self._fields = fields
        self._measure = measure
        self._progress = progress
        self._total = 0
        self.done: list[Trial] = []
        weights = self.weights(self._start)
        searched = [field for field, weight in weights.items() if weight]
        # Scaling all the weights is the same as scaling k1, so the lightest field stays put.
        lightest = min(reversed(searched), key=weights.__getitem__, default=None)
        self.unit = weights[lightest] if lightest else 1.0
        self.free_fields = [field for field in searched if field != lightest]

    def begin(self, further: int) -> None:
        """Measure the baseline, ahead of `further` attempts."""
        self._total = 1 + further
        self._record(self._start)

    def attempt(self, weights: Mapping[str, float], **settings: float) -> float:
        """Measure the best scorer so far with these weights and settings changed."""
        best = self.best().scorer
        changes: dict[str, Any] = {**settings, "weights": {**self.weights(best), **weights}}
        return self._record(type(best)(**vars(best) | changes))

    def best(self) -> Trial:
        return max(self.done, key=lambda trial: trial.value)

    def weights(self, scorer: BM25) -> dict[str, float]:
        return {**self._fields, **(scorer.weights or {})}

    def _record(self, scorer: BM25) -> float:
        self.done.append(Trial(scorer, self._measure(scorer)))
        if self._progress:
            self._progress(len(self.done), self._total)
        return self.done[-1].value


def search_grid(trials: Trials) -> None:
    """Each field's weight in turn, then every k1 with every b: the cost is linear in the fields."""
    trials.begin(len(trials.free_fields) * len(WEIGHT_GRID) + len(K1_GRID) * len(B_GRID))
    for field, multiple in itertools.product(trials.free_fields, WEIGHT_GRID):
        trials.attempt({field: multiple * trials.unit})
    for k1, b in itertools.product(K1_GRID, B_GRID):
        trials.attempt({}, k1=k1, b=b)


def search_bayesian(trials: Trials, budget: int, seed: int) -> None:
    """All the settings at once, by Optuna's tree-structured Parzen estimator."""
    with needs_extra("eval"):
        import optuna

    def objective(trial: optuna.Trial) -> float:
        multiples = {
            field: trial.suggest_float(f"weight {field}", WEIGHT_GRID[0], WEIGHT_GRID[-1], log=True)
            for field in trials.free_fields
        }
        return trials.attempt(
            {field: round(multiple, 2) * trials.unit for field, multiple in multiples.items()},
            k1=round(trial.suggest_float("k1", K1_GRID[0], K1_GRID[-1]), 2),
            b=round(trial.suggest_float("b", B_GRID[0], B_GRID[-1]), 2),
        )

    trials.begin(budget)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)  # it logs every trial
    try:
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32)
        optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, budget)
    finally:
        optuna.logging.set_verbosity(verbosity)
