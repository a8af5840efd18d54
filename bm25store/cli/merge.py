import argparse

import bm25store
from bm25store.cli import options, stores, terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    parser.add_argument(
        "sources", nargs="+", metavar="OTHER", help="a store to take in; of one id, the last wins"
    )


def run(args: argparse.Namespace) -> int:
    settings = {}
    if stores.is_missing(args.store):
        with bm25store.open(args.sources[0], readonly=True) as first:
            stats = first.stats()
        settings = {name: stats[name] for name in ("fields", "analyzer", "language")}
    with stores.creating(args, **settings) as store:
        count = store.merge(args.sources)
        print(f"merged {terminal.counted(count, 'document')}; the store holds {len(store):,}")
    return 0
