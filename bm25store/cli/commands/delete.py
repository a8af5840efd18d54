import argparse

from bm25store.cli import options, stores, terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    parser.add_argument("ids", nargs="*", default=[], metavar="ID", help="a document's id")
    options.add_where(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.ids) == (args.where is not None):
        raise options.wrong_usage("give either ids or --where")
    with stores.for_writing(args) as store:
        count = store.delete(args.ids) if args.ids else store.delete(where=args.where)
    print("deleted", terminal.counted(count, "document"))
    return 0
