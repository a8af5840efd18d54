import argparse

import bm25store


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the store's file")


def run(args: argparse.Namespace) -> int:
    bm25store.verify(args.store)
    print("ok")
    return 0
