import argparse
import contextlib
import os

from bm25store.cli import options, stores, terminal
from bm25store.cli.judged import add_judged, progress_bar, read_judged
from bm25store.evaluation import (
    Evaluation,
    evaluate,
    write_run,
)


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
