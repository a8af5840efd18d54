import argparse

import bm25store
from bm25store.cli import options, stores
from bm25store.cli.terminal import printable


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    parser.add_argument("backup", metavar="FILE", help="the backup to take its place")


def run(args: argparse.Namespace) -> int:
    # By path, because the store may be too damaged to open.
    bm25store.restore(args.store, args.backup, timeout=args.timeout, progress=stores.upgrading)
    print(f"restored {printable(args.store)} from {printable(args.backup)}")
    return 0
