"""Judged queries, which `eval` and `tune` both take."""

import argparse
import contextlib
from collections.abc import Iterator
from typing import Any

from bm25store.cli import options, terminal
from bm25store.evaluation import Collection, read_qrels, read_queries
from bm25store.evaluation.measuring import Progress


def add_judged(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", metavar="FOLDER", help="a BEIR folder with queries and judgments")
    add("--split", metavar="NAME", help="use the folder's qrels/NAME.tsv (test)")
    add("--queries", metavar="FILE", help="JSONL with _id and text, or lines of id, tab, text")
    add("--qrels", metavar="FILE", help="judgments in TREC's or BEIR's format")
    add("--json", action="store_true", help="print JSON")
    options.add_matching(parser)
    add("--syntax", action="store_false", dest="plain", help="read search-box syntax in queries")
    parser.set_defaults(plain=True)  # A judged question's brackets and dashes are only text.


def read_judged(args: argparse.Namespace) -> tuple[dict[str, Any], dict[str, dict[str, int]]]:
    if not (args.folder or (args.queries and args.qrels)):
        raise options.wrong_usage("give a BEIR FOLDER, or both --queries and --qrels")
    if args.split and args.qrels:
        raise options.wrong_usage("--split and --qrels both choose the judgments; give one")
    texts = read_queries(args.queries) if args.queries else Collection(args.folder).queries()
    qrels = read_qrels(args.qrels) if args.qrels else Collection(args.folder).qrels(args.split)
    return {query: options.query(text, args) for query, text in texts.items()}, qrels


@contextlib.contextmanager
def progress_bar(unit: str) -> Iterator[Progress]:
    with terminal.progress(unit=unit) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
