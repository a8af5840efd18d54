import argparse
import os

from bm25store.cli import options, stores
from bm25store.cli.terminal import megabytes, printable


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    parser.add_argument("output", metavar="FILE", help="the copy to make")


def run(args: argparse.Namespace) -> int:
    with stores.for_reading(args) as store:
        store.backup(args.output)
    print(f"wrote {printable(args.output)}, {megabytes(os.path.getsize(args.output))}")
    return 0
