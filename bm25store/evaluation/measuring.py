"""Running judged queries, and scoring the results with ir-measures."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Final

from bm25store import Hit, Reader, Store
from bm25store.errors import UsageError
from bm25store.evaluation.judgments import (
    JudgedQuery,
    Qrels,
    Queries,
    count_missing,
    judged_queries,
)
from bm25store.extras import needs_extra

# Told how many steps are done, and how many there are.
Progress = Callable[[int, int], object]
Run = dict[str, dict[str, float]]

# How many hits a measure with no cutoff sees.
DEPTH: Final = 100

_MEASURE: Final = re.compile(
    r"(?P<name>nDCG|MRR|MAP|(?:Recall|Precision)(?=@))(?:@(?P<cutoff>[1-9][0-9]{0,5}))?"
)


class Evaluation(Mapping[str, float]):
    """Each measure's mean over the queries, by the measure's name.

    `per_query[measure][query id]` has the values behind the means, `run[query id]` the hits as
    `{document id: score}`, and `missing` the number of relevant documents that the store lacks.
    """

    def __init__(self, per_query: dict[str, dict[str, float]], run: Run, missing: int) -> None:
        self.per_query = per_query
        self.run = run
        self.missing = missing

    def __getitem__(self, measure: str) -> float:
        return fmean(self.per_query[measure].values())

    def __iter__(self) -> Iterator[str]:
        return iter(self.per_query)

    def __len__(self) -> int:
        return len(self.per_query)

    def __repr__(self) -> str:
        return f"Evaluation({dict(self)})"

    def __str__(self) -> str:
        width = max(map(len, self))
        return "\n".join(f"{measure:{width}}  {mean:.4f}" for measure, mean in self.items())


def evaluate(
    store: Reader,
    queries: Queries,
    qrels: Qrels,
    *,
    k: int = 10,
    measures: str | Sequence[str] | None = None,
    progress: Progress | None = None,
    **search_options: Any,
) -> Evaluation:
    """Search for every query that has judgments, and measure the hits against them.

    `queries` is `{query id: text}` and `qrels` is `{query id: {document id: grade}}`. The default
    measures are nDCG@k, Recall@k, Recall@100, MRR and MAP.
    """
    if not measures:
        measures = [f"nDCG@{k}", f"Recall@{k}", f"Recall@{DEPTH}", "MRR", "MAP"]
    elif isinstance(measures, str):
        measures = [measures]
    yardstick = Yardstick(judged_queries(queries, qrels), measures)
    with one_state(store) as reader:
        missing = count_missing(reader, yardstick.queries)
        run = yardstick.run(reader, search_options, progress)
    return Evaluation(yardstick.values(run), run, missing)


def one_state(store: Reader) -> contextlib.AbstractContextManager[Reader]:
    """Writes that land meanwhile must not move the figures."""
    return store.snapshot() if isinstance(store, Store) else contextlib.nullcontext(store)


class Yardstick:
    """Judged queries and measures, ready to be held against any number of rankings."""

    def __init__(self, queries: Sequence[JudgedQuery], measures: Iterable[str]) -> None:
        with needs_extra("eval"):
            import ir_measures

        self.queries = queries
        self._measures = {}
        self._depth = 0
        for name in measures:
            kind, cutoff = _parse_measure(name)
            measure = getattr(ir_measures, kind)
            self._measures[name] = measure @ cutoff if cutoff else measure
            self._depth = max(self._depth, cutoff or DEPTH)
        self._evaluator = ir_measures.evaluator(
            set(self._measures.values()), _escaped({query.id: query.grades for query in queries})
        )

    def run(
        self, reader: Reader, options: Mapping[str, Any], progress: Progress | None = None
    ) -> Run:
        run = {}
        for query in self.queries:
            arguments = {**options, **query.arguments, "k": self._depth}
            run[query.id] = _falling_scores(reader.search(**arguments))
            if progress:
                progress(len(run), len(self.queries))
        return run

    def values(self, run: Run) -> dict[str, dict[str, float]]:
        """Each measure's value for each query. A query with no hits scores 0."""
        found = {
            (metric.measure, metric.query_id): metric.value
            for metric in self._evaluator.iter_calc(_escaped(run))
        }
        return {
            name: {query: float(found[measure, ascii(query)]) for query in run}
            for name, measure in self._measures.items()
        }


def _parse_measure(name: str) -> tuple[str, int | None]:
    parts = _MEASURE.fullmatch(str(name))
    if not parts:
        raise UsageError(
            f"no measure {name!r}; choose from nDCG@k, Recall@k, Precision@k, MRR@k and MAP@k, "
            f"with k from 1 to 999999; nDCG, MRR and MAP alone see {DEPTH} hits"
        )
    return parts["name"], int(parts["cutoff"]) if parts["cutoff"] else None


def _falling_scores(hits: Iterable[Hit]) -> dict[str, float]:
    """trec_eval sorts hits again, by single-precision score and then by id. Lowering each tied
    score a little makes it measure the order that users see."""
    scores = {}
    ceiling = math.inf
    for hit in hits:
        score = scores[str(hit.id)] = min(hit.score, ceiling)
        ceiling = score - 1e-6 * max(abs(score), 1e-3)
    return scores


def _escaped(table: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """trec_eval holds ids as C strings, which have no room for a NUL or a lone surrogate."""
    return {
        ascii(query): {ascii(document): value for document, value in row.items()}
        for query, row in table.items()
    }
