import argparse

import bm25store
from bm25store.cli import options


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(parser)


def run(args: argparse.Namespace) -> int:
    bm25store.verify(args.store)
    print("ok")
    return 0
