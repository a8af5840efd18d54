import argparse
import gzip
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import bm25store
from bm25store.cli import options, stores, terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=False)
    parser.add_argument(
        "output",
        nargs="?",
        default="-",
        metavar="FILE",
        help="a new file, gzipped if it ends in .gz (standard output)",
    )
    options.add_where(parser)
    parser.add_argument(
        "--salvage", action="store_true", help="write what is still readable in a damaged store"
    )


def run(args: argparse.Namespace) -> int:
    if not args.salvage:
        with stores.for_reading(args) as store, store.snapshot() as view:
            total = view.count(where=args.where)
            _write(view.documents(args.where, vectors=True), args.output, total)
        return 0
    if args.where is not None:
        raise options.wrong_usage("--salvage takes no filter, since it does not trust the index")
    salvage = bm25store.salvage(args.store)
    count = _write(salvage, args.output, None)
    terminal.note(f"salvaged {terminal.counted(count, 'document')}; {salvage.lost:,} unreadable")
    if salvage.maybe_outdated:
        terminal.note("the damage hides which commit was the last; this may be an earlier one")
    return 0


def _write(documents: Iterable[dict[str, Any]], output: str, total: int | None) -> int:
    count = 0

    def counting(documents: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        nonlocal count
        for document in documents:
            count += 1
            yield document

    if output == "-":
        bar = documents if sys.stdout.isatty() else terminal.progress(documents, total=total)
        terminal.print_json(counting(bar))
    else:
        with _new_file(output) as file:
            terminal.print_json(counting(terminal.progress(documents, total=total)), file)
    return count


@contextmanager
def _new_file(path: str) -> Iterator[TextIO]:
    """As private as a store, and removed after a failure, lest a part pass for the whole."""
    raw = open(path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
    try:
        packed = gzip.GzipFile(None, "wb", 6, raw) if path.endswith(".gz") else raw
        with raw, io.TextIOWrapper(packed, "utf-8") as file:
            yield file
    except BaseException:
        os.remove(path)
        raise
