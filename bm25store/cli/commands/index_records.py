"""The part of `index` that reads JSONL, JSON, CSV and TSV. All the files go in, or none."""

import argparse
import os
from collections.abc import Callable, Iterator

import bm25store
from bm25store.cli import terminal
from bm25store.errors import DocumentError
from bm25store.ingest.records.reading import Records
from bm25store.ingest.records.source import Record, SourceError

_TITLE_WEIGHT = 3.0


def read(
    paths: list[str],
    args: argparse.Namespace,
    saved_fields: dict[str, float],
    note: Callable[[str], None] = terminal.note,
) -> Records:
    fields = [*saved_fields, *dict(args.field or [])]
    return Records(paths, id_key=args.id, fields=fields, encoding=args.encoding, note=note)


def choose_fields(
    records: Records, args: argparse.Namespace, saved: dict[str, float], has_passages: bool
) -> dict[str, float] | None:
    """The fields to open the store with. None leaves the saved ones, or the default."""
    if args.field:
        spellings = {name.lower(): name for name in saved if name not in dict(args.field)}
        return {
            name if name in saved else spellings.get(name.lower(), records.spelling(name)): weight
            for name, weight in args.field
        }
    if saved or records.has_key("text") or not (keys := records.text_keys()):
        return None
    terminal.note(
        f"there is no 'text' column, so this store searches {', '.join(map(repr, keys))}; "
        "to choose, create it with --field"
    )
    keys += ["title", "text"] if has_passages else []
    return {key: _TITLE_WEIGHT if key.lower() == "title" else 1.0 for key in keys}


def add(
    store: bm25store.Store, records: Records, paths: list[str], args: argparse.Namespace
) -> str:
    """Returns the line that sums the run up."""
    with terminal.progress(total=records.size or None, unit="B") as bar:
        documents = records.documents(store.fields, lambda done: bar.update(done - bar.n))
        if args.jobs or args.scheduler:
            count = _add_sharded(store, documents, paths, args)
        else:
            try:
                count = store.add(documents)
            except DocumentError as error:
                raise records.placed(error, reads_ahead=_embeds(store, args)) from None
    return f"indexed {terminal.counted(count, 'record')}; the store holds {len(store):,}"


def _embeds(store: bm25store.Store, args: argparse.Namespace) -> bool:
    return bool(args.embed or store.stats()["embedder"])


def _add_sharded(
    store: bm25store.Store, documents: Iterator[Record], paths: list[str], args: argparse.Namespace
) -> int:
    from bm25store.sharding import build_sharded, executor

    try:
        with executor(args.jobs, args.scheduler) as workers:
            return build_sharded(store, documents, workers)
    except DocumentError as error:
        if isinstance(error, SourceError) or not all(map(os.path.isfile, paths)):
            raise
        # A worker knows no file or line, so the fault is met again here, and rolled back.
        again = read(paths, args, store.fields, note=lambda message: None)
        with store.transaction() as txn:
            try:
                txn.add(again.documents(store.fields))
            except DocumentError as same:
                raise again.placed(same, reads_ahead=_embeds(store, args)) from None
            raise
