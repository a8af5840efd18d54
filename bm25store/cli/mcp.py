"""`bm25store mcp`: search and get as tools for a model, on standard input and output."""

import argparse

import bm25store
from bm25store.cli.serve import store_arguments as arguments

__all__ = ["arguments", "run"]


def run(args: argparse.Namespace) -> int:
    from bm25store.integrations.mcp import create_server

    with bm25store.open(args.store, readonly=True, immutable=args.immutable) as store:
        create_server(store).run("stdio")
    return 0
