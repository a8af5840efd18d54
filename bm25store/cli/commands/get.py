import argparse

from bm25store.cli import options, stores, terminal
from bm25store.errors import UsageError


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    parser.add_argument("ids", nargs="+", metavar="ID", help="a document's id")


def run(args: argparse.Namespace) -> int:
    with stores.for_reading(args) as store, store.snapshot() as view:
        found = {id: view.get(id) for id in args.ids}
    terminal.print_json(document for document in found.values() if document is not None)
    if missing := [id for id, document in found.items() if document is None]:
        raise UsageError(f"no document has the id {' or '.join(map(repr, missing))}")
    return 0
