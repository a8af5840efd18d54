"""Measuring a store's ranking against judged queries, and tuning it."""

from bm25store.evaluation.files import Collection, read_qrels, read_queries, write_run
from bm25store.evaluation.measuring import Evaluation, evaluate
from bm25store.evaluation.strategies import Trial
from bm25store.evaluation.tuning import Tuning, tune

__all__ = [
    "Collection",
    "Evaluation",
    "Trial",
    "Tuning",
    "evaluate",
    "read_qrels",
    "read_queries",
    "tune",
    "write_run",
]
