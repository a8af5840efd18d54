import argparse
import os

from bm25store.cli import options, stores
from bm25store.cli.terminal import megabytes


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)


def run(args: argparse.Namespace) -> int:
    with stores.for_writing(args) as store:
        before = os.path.getsize(store.path)
        store.compact()
        print(f"compacted from {megabytes(before)} to {megabytes(os.path.getsize(store.path))}")
    return 0
