"""`bm25store mcp`: search and get as tools for a model, on standard input and output."""

import argparse

from bm25store.cli import options, stores


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)


def run(args: argparse.Namespace) -> int:
    from bm25store.integrations.mcp import create_server

    with stores.for_reading(args) as store:
        create_server(store).run("stdio")
    return 0
