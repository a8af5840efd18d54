"""The `bm25store` command.

Each subcommand is a module here with `arguments(parser)` and `run(args)`. Only the one that is
called is imported, because start-up is most of the time that a search takes.
"""

from __future__ import annotations

import argparse
import importlib
import sys

from bm25store import __version__
from bm25store.cli import terminal
from bm25store.cli.parser import Parser
from bm25store.errors import StoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

COMMANDS = {
    "index": "add folders, documents, or JSONL, JSON, CSV and TSV records to a store",
    "search": "print the best hits for a query",
    "get": "print documents by id",
    "delete": "remove documents by id or by filter",
    "export": "write the documents as JSONL that index reads back",
    "explain": "show how a document gets its score for a query",
    "stats": "show a store's size and settings",
    "check": "verify every byte of a store",
    "compact": "shrink a store, leaving no trace of deleted text",
    "backup": "copy a store's live documents, even while it is being written",
    "restore": "put a backup in a store's place, even while it is open",
    "rebuild": "analyse the stored documents again with other settings",
    "merge": "take in the documents of other stores",
    "eval": "measure ranking against judged queries",
    "tune": "find the k1, b and field weights that rank judged queries best",
    "serve": "open a search page for a store",
    "mcp": "serve search and get to an MCP client on standard input and output",
    "completion": "print a completion script for a shell",
}
INTERRUPTED = 130
# The library's errors give their remedies in Python.
_REMEDIES = {
    "store.rebuild": "bm25store rebuild",
    "fields=": "--field",
    "embed=": "--embed",
    "immutable=True": "--immutable",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command and returns its status: 0 done, 1 failed, 2 wrong usage."""
    terminal.prepare_streams()
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        terminal.silence(sys.stdout)
        return 0
    except KeyboardInterrupt:
        terminal.note("bm25store: interrupted")
        return INTERRUPTED
    except (StoreError, OSError) as error:
        terminal.note(f"bm25store: {_described(error)}")
        terminal.flush_or_silence(sys.stdout)
        return 1
    return status


def command(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.commands.{name}")


def overview(*, with_arguments: bool = False) -> Parser:
    """The parser that lists every command."""
    parser = Parser(prog="bm25store", description="Exact BM25 search in one crash-safe file.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND", dest="command")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary)
        if with_arguments:
            command(name).arguments(subparser)
    return parser


def _run(argv: list[str]) -> int:
    try:
        if not argv or argv[0] not in COMMANDS:
            return _without_command(argv)
        name, module = argv[0], command(argv[0])
        parser = Parser(prog=f"bm25store {name}", description=COMMANDS[name])
        module.arguments(parser)
        try:
            return int(module.run(parser.parse_anywhere(argv[1:])))
        except argparse.ArgumentError as error:
            parser.error(str(error))
    except SystemExit as stop:  # How argparse ends after --help or wrong usage.
        if isinstance(stop.code, int):
            return stop.code
        raise


def _without_command(argv: list[str]) -> int:
    parser = overview()
    if not parser.parse_args(argv).version:
        parser.print_help(sys.stderr)
        return 2
    print("bm25store", __version__)
    return 0


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    remedy = " ".join(option for python, option in _REMEDIES.items() if python in str(error))
    return f"{error} (on the command line: {remedy})" if remedy else str(error)
