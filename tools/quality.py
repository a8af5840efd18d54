"""Print the nDCG@10 tables of docs/ranking.md.

    python tools/quality.py FOLDER [--feedback NAME... | --hybrid NAME]

FOLDER holds one BEIR collection in each of its subfolders.
"""

import argparse
import contextlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import bm25store
from bm25store import BM25L, BM25Plus, Store, TfIdf, Weighted
from bm25store.evaluation import Collection, evaluate
from bm25store.models import Embedder, Reranker

KEYWORD_OPTIONS: dict[str, dict[str, Any]] = {
    "Defaults": {},
    '`match="loose"`': {"match": "loose"},
    "`BM25Plus()`": {"scorer": BM25Plus()},
    "`BM25L()`": {"scorer": BM25L()},
    "`TfIdf()`": {"scorer": TfIdf()},
}
FEEDBACK_OPTIONS: dict[str, dict[str, Any]] = {
    "Defaults": {},
    "`feedback=True`": {"feedback": True},
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure ranking on judged collections.")
    parser.add_argument("folder", type=Path, help="a folder of BEIR folders")
    parser.add_argument("--feedback", nargs="+", metavar="NAME", help="measure feedback on these")
    parser.add_argument("--hybrid", metavar="NAME", help="measure models on this collection")
    parser.add_argument("--embedder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--reranker", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    parser.add_argument("--candidates", type=int, default=10, help="how many hits to rerank")
    args = parser.parse_args()
    if args.hybrid:
        models = Embedder(args.embedder), Reranker(args.reranker)
        hybrid_table(Collection(args.folder / args.hybrid), *models, args.candidates)
    elif args.feedback:
        keyword_table([args.folder / name for name in args.feedback], FEEDBACK_OPTIONS)
    else:
        keyword_table(filter(Path.is_dir, sorted(args.folder.iterdir())), KEYWORD_OPTIONS)


def keyword_table(folders: Iterable[Path], columns: Mapping[str, Mapping[str, Any]]) -> None:
    print_header("Collection", "Documents", "Queries", *columns)
    for collection in map(Collection, folders):
        with indexed(collection) as (store, ndcg):
            sizes = f"{len(store):,}", f"{len(collection.qrels()):,}"
            print_row(collection.folder.name, *sizes, *map(ndcg, columns.values()))


def hybrid_table(
    collection: Collection, embed: Embedder, rerank: Reranker, candidates: int
) -> None:
    searches: dict[str, dict[str, Any]] = {
        "BM25": {"mode": "text"},
        "BM25 with feedback": {"mode": "text", "feedback": True},
        "Vectors": {"mode": "vector"},
        "Hybrid, `RRF()` (the default)": {},
        "Hybrid, `Weighted(0.5)`": {"fusion": Weighted(0.5)},
        "Hybrid with feedback": {"feedback": True},
        f"Hybrid, `candidates={candidates}`": {"candidates": candidates},
        f"Hybrid, `candidates={candidates}`, reranked": {
            "candidates": candidates,
            "rerank": rerank,
        },
    }
    print_header("Search", "nDCG@10")
    with indexed(collection, embed=embed) as (_, ndcg):
        for name, options in searches.items():
            print_row(name, ndcg(options))


@contextlib.contextmanager
def indexed(
    collection: Collection, **settings: Any
) -> Iterator[tuple[Store, Callable[[Mapping[str, Any]], str]]]:
    """A temporary store of the collection, and a function from search options to their figure."""
    queries, qrels = collection.queries(), collection.qrels()
    with (
        tempfile.TemporaryDirectory() as folder,
        bm25store.open(Path(folder, "judged.bm25"), **settings) as store,
    ):

        def ndcg(options: Mapping[str, Any]) -> str:
            return (
                f"{evaluate(store, queries, qrels, measures='nDCG@10', **options)['nDCG@10']:.4f}"
            )

        store.add(collection.documents())
        yield store, ndcg


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
