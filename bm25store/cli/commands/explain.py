import argparse
import dataclasses

from bm25store.cli import options, stores, terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    parser.add_argument("query", metavar="QUERY", help="as for search")
    parser.add_argument("id", metavar="ID", help="the document's id")
    parser.add_argument("--json", action="store_true", help="print the figures as one object")
    options.add_matching(parser)


def run(args: argparse.Namespace) -> int:
    with stores.for_reading(args) as store:
        explanation = store.explain(
            options.query(args.query, args),
            args.id,
            scorer=options.scorer(args, store.scorer),
            **options.matching(args),
        )
    if args.json:
        terminal.print_json([dataclasses.asdict(explanation)])
    else:
        for line in str(explanation).split("\n"):
            print(terminal.printable(line))
    return 0
