import argparse

from bm25store.cli import options, stores, terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    parser.add_argument(
        "sources", nargs="+", metavar="OTHER", help="a store to take in; of one id, the last wins"
    )


def run(args: argparse.Namespace) -> int:
    with stores.creating(args, like=args.sources[0]) as store:
        count = store.merge(args.sources)
        print(f"merged {terminal.counted(count, 'document')}; the store holds {len(store):,}")
    return 0
