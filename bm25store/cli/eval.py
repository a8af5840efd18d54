"""The `eval` command, and the arguments that `tune` shares with it."""

import argparse
import contextlib
import os
from collections.abc import Iterator
from typing import Any

from bm25store.cli import options, stores, terminal
from bm25store.evaluation import (
    Collection,
    Evaluation,
    evaluate,
    read_qrels,
    read_queries,
    write_run,
)
from bm25store.evaluation.measuring import Progress


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    add_judged(parser)
    add = parser.add_argument
    add("-k", type=options.at_least(1), default=10, metavar="N", help="the measures' cutoff (10)")
    add("--measure", action="append", metavar="NAME", help="as in MAP@1000; may be repeated")
    add("--run", metavar="FILE", help="write the hits as a TREC run")
    add("--per-query", action="store_true", help="print each query's values, not the means")
    options.add_ranking(parser)


def run(args: argparse.Namespace) -> int:
    queries, qrels = read_judged(args)
    if args.run:
        _refuse_to_overwrite(args)
    with (
        stores.for_searching(args, wants_model=args.mode != "text") as store,
        progress_bar(" queries") as progress,
    ):
        search = options.matching(args) | options.ranking(args, store.scorer)
        result = evaluate(
            store, queries, qrels, k=args.k, measures=args.measure, progress=progress, **search
        )
    if result.missing:
        terminal.note(f"the store lacks {terminal.counted(result.missing, 'relevant document')}")
    if args.per_query:
        _print_each_query(result, args.json)
    elif args.json:
        terminal.print_json([{"queries": len(result.run), **result}])
    else:
        print(f"{result}\nmeans over {len(result.run):,} of {len(queries):,} queries")
    if args.run:
        write_run(args.run, result.run)
    return 0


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


def _refuse_to_overwrite(args: argparse.Namespace) -> None:
    for source in filter(None, [args.store, args.queries, args.qrels]):
        with contextlib.suppress(FileNotFoundError):
            if os.path.samefile(args.run, source):
                raise options.wrong_usage(f"--run would overwrite {source}; name a new file")


def _print_each_query(result: Evaluation, as_json: bool) -> None:
    rows = {
        query: {measure: values[query] for measure, values in result.per_query.items()}
        for query in result.run
    }
    if as_json:
        terminal.print_json({"query": query, **row} for query, row in rows.items())
        return
    print("query", *result, sep="\t")
    for query, row in rows.items():
        print(terminal.printable(query), *(f"{value:.4f}" for value in row.values()), sep="\t")
