"""`bm25store serve`: a search page for this computer's browser."""

import argparse
import contextlib

from bm25store.cli import options, stores


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    parser.add_argument("--port", type=port, default=0, help="default: any free port")
    parser.add_argument(
        "--facet",
        action="append",
        metavar="KEY",
        help="a metadata key to filter by; may be repeated (default: chosen from the documents)",
    )


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; give a number up to 65535")
    return int(text)


def run(args: argparse.Namespace) -> int:
    from bm25store.web.server import serve

    with stores.for_reading(args) as store, contextlib.suppress(KeyboardInterrupt):
        serve(store, args.port, args.facet, announce=lambda url: print(url, flush=True))
    return 0
