"""The part of `index` that reads folders and single documents."""

import argparse
import importlib
from collections.abc import Iterable

import bm25store
from bm25store.cli import terminal
from bm25store.errors import DocumentError, StorageError, StoreBusyError
from bm25store.ingest.folders.file_documents import File
from bm25store.ingest.folders.sync import (
    FolderReport,
    index_files,
    index_folder,
    is_store_file,
    try_sample,
)


def prepare_watch(store: bm25store.Store) -> None:
    """What would end the watch at its first change, perhaps hours later, fails now."""
    importlib.import_module("bm25store.ingest.folders.watching")
    try_sample(store)


def update(
    store: bm25store.Store,
    folders: list[str],
    files: list[str],
    args: argparse.Namespace,
    summary: list[str],
) -> None:
    """Ends by printing `summary`, with its own lines added. Fails if a file named is unreadable."""
    skipped: dict[str, str] = {}
    unread = 0
    try:
        if files:
            report = index_files(store, files, encoding=args.encoding, progress=_bar)
            _name_skipped(report, skipped)
            summary.append(f"files: {report}")
            unread = len(report.skipped)
        for folder in folders:
            summary.append(f"{folder}: {_update_folder(store, folder, args, skipped)}")
    finally:
        for line in summary:
            print(terminal.printable(line), flush=True)
    if args.watch:
        _watch(store, folders, args, skipped)
    elif unread:
        raise DocumentError(f"{unread:,} of the files named could not be read")


def _bar(files: list[File]) -> Iterable[File]:
    return terminal.progress(files, unit=" files") if files else files


def _update_folder(
    store: bm25store.Store, folder: str, args: argparse.Namespace, skipped: dict[str, str]
) -> FolderReport:
    report = index_folder(store, folder, encoding=args.encoding, force=args.force, progress=_bar)
    _name_skipped(report, skipped)
    return report


def _name_skipped(report: FolderReport, named: dict[str, str]) -> None:
    for path, reason in report.skipped.items():
        if named.get(path) != reason:
            terminal.note(f"skipped {path}: {reason}")
    named.update(report.skipped)


def _watch(
    store: bm25store.Store, folders: list[str], args: argparse.Namespace, skipped: dict[str, str]
) -> None:
    from bm25store.ingest.folders.watching import changes

    args.force = False  # It confirmed what was gone at the start, not a drive that goes later.
    terminal.note("watching for changes; Ctrl-C ends it")
    try:
        for _ in changes(folders, lambda path: is_store_file(path, store)):
            for folder in folders:
                try:
                    report = _update_folder(store, folder, args, skipped)
                except (StorageError, StoreBusyError) as error:  # The drive or writer may return.
                    terminal.note(f"bm25store: {error}")
                    continue
                if report.added or report.changed or report.removed:
                    print(terminal.printable(f"{folder}: {report}"), flush=True)
    except KeyboardInterrupt:
        pass
