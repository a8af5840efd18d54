"""Arguments that several commands share."""

from __future__ import annotations

import argparse

import bm25store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SCORERS = {
    "bm25": "BM25",
    "bm25+": "BM25Plus",
    "bm25l": "BM25L",
    "tfidf": "TfIdf",
    "boolean": "Boolean",
}


def wrong_usage(message: str) -> argparse.ArgumentError:
    return argparse.ArgumentError(None, message)


def add_path(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the store's file")


def add_store(parser: argparse.ArgumentParser, *, writes: bool) -> None:
    add_path(parser)
    if writes:
        parser.add_argument(
            "--timeout",
            type=float,
            default=30.0,
            metavar="SECONDS",
            help="how long to wait for another writer (30)",
        )
    else:
        parser.add_argument(
            "--immutable",
            action="store_true",
            help="read it even on a file system that has no locks",
        )


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where", type=_filter, metavar="JSON", help="""a filter: '{"year": {"$gte": 2020}}'"""
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    """What a store saves when it is created, and `rebuild` changes."""
    parser.add_argument(
        "--field",
        action="append",
        type=_weighted_name,
        metavar="KEY[=WEIGHT]",
        help="a key or column to search; may be repeated (title=3 and text)",
    )
    parser.add_argument(
        "--analyzer", choices=["standard", "jieba", "whitespace"], help="how text becomes terms"
    )
    parser.add_argument("--language", metavar="NAME", help="a Snowball stemmer, or none (english)")
    parser.add_argument(
        "--embed",
        nargs="?",
        const=True,
        metavar="MODEL",
        help="compute vectors with this model, or a multilingual default; search is then hybrid",
    )


def add_matching(parser: argparse.ArgumentParser) -> None:
    """What decides whether a document matches a query, and with which score."""
    add_where(parser)
    add = parser.add_argument
    add("--plain", action="store_true", help="read the query as plain words, with no syntax")
    add("--match", choices=["any", "all", "loose"], default="any", help="which words a hit needs")
    add("--prefix", action="store_true", help="complete the last word")
    add("--fuzzy", action="store_true", help="tolerate typos")
    add("--scorer", choices=SCORERS, help="the ranking formula (the store's own)")
    add("--k1", type=float, help="how slowly repeats of a word stop counting")
    add("--b", type=float, help="how much a long document is discounted, 0 to 1")
    add(
        "--weight",
        action="append",
        type=_weighted_name,
        metavar="FIELD=WEIGHT",
        help="a field's weight for this query; may be repeated",
    )


def add_ranking(parser: argparse.ArgumentParser) -> None:
    """What orders the matches, beyond the scorer."""
    add = parser.add_argument
    add("--collapse", metavar="KEY", help="keep the best hit for each value, as of path")
    add("--feedback", action="store_true", help="expand the query from its best hits")
    add("--mode", choices=["text", "vector", "hybrid"], help="text leaves the store's model out")
    add("--alpha", type=float, help="fuse by score, with this share for BM25, not by rank")
    add("--rerank", nargs="?", const=True, metavar="MODEL", help="rescore with a cross-encoder")
    add("--candidates", type=at_least(1), metavar="N", help="hits to fuse or rerank (100)")


def query(text: str, args: argparse.Namespace) -> str | bm25store.Query:
    return text if args.plain else bm25store.parse(text)


def matching(args: argparse.Namespace) -> dict[str, Any]:
    return {"where": args.where, "match": args.match, "prefix": args.prefix, "fuzzy": args.fuzzy}


def scorer(args: argparse.Namespace, saved: bm25store.Scorer) -> bm25store.Scorer:
    """The saved scorer, with what the options change."""
    given = {"k1": args.k1, "b": args.b, "weights": args.weight and dict(args.weight)}
    given = {name: value for name, value in given.items() if value is not None}
    kind = getattr(bm25store, SCORERS[args.scorer]) if args.scorer else type(saved)
    base: bm25store.Scorer = saved if kind is type(saved) else kind()
    if not given:
        return base
    if unknown := [name for name in given if name not in vars(base)]:
        raise wrong_usage(f"the scorer {kind.__name__} has no {unknown[0]}; add --scorer bm25")
    changed: bm25store.Scorer = kind(**vars(base) | given)
    return changed


def ranking(args: argparse.Namespace, saved: bm25store.Scorer) -> dict[str, Any]:
    chosen = {
        "scorer": scorer(args, saved),
        "collapse": args.collapse,
        "feedback": args.feedback,
        "mode": args.mode,
        "candidates": args.candidates,
    }
    if args.alpha is not None:
        chosen["fusion"] = bm25store.Weighted(args.alpha)
    if args.rerank is not None:
        from bm25store.models import Reranker

        chosen["rerank"] = Reranker() if args.rerank is True else Reranker(args.rerank)
    return {name: value for name, value in chosen.items() if value is not None}


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return whole_number


def _filter(text: str) -> dict[str, Any]:
    from bm25store.ingest.typed_json import read_filter

    try:
        return read_filter(text)
    except bm25store.QueryError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _weighted_name(text: str) -> tuple[str, float]:
    name, has_weight, weight = text.rpartition("=")
    try:
        return (name, float(weight)) if has_weight else (text, 1.0)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{weight!r} is not a weight; write title=3") from None
