import argparse
import io
import os
import stat
from typing import Any

import bm25store
from bm25store.cli import options, stores
from bm25store.cli.commands import index_folders, index_records
from bm25store.ingest.decoding import STANDARD_INPUT
from bm25store.ingest.records.reading import holds_records


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a folder, a document, or a file of records, gzipped or not; - is standard input",
    )
    add("--id", metavar="KEY", help="the key or column that names a record (id, or _id)")
    options.add_settings(parser)
    add("--encoding", type=_encoding, metavar="NAME", help="of the text files (detected)")
    add("--watch", action="store_true", help="keep the folders current until interrupted")
    add(
        "--force", action="store_true", help="remove a folder's passages even if every file is gone"
    )
    add("--jobs", type=options.at_least(1), metavar="N", help="index records in N processes")
    add("--scheduler", metavar="ADDRESS", help="index records on this Dask cluster")


def run(args: argparse.Namespace) -> int:
    folders, files, record_paths = _sorted_sources(args)
    settings: dict[str, Any] = {"analyzer": args.analyzer, "language": args.language}
    embedder = stores.chosen_embedder(args)
    saved_fields: dict[str, float] = {}
    lacks_vectors = False
    if not stores.is_missing(args.store):
        with stores.for_writing(args) as store:
            saved_fields = store.fields
            lacks_vectors = len(store) > 0 and store.stats()["dimension"] is None
            embedder = embedder or stores.recorded_embedder(store)
    if embedder and lacks_vectors:
        raise bm25store.SettingsError(
            f"the documents in {args.store!r} have no vectors yet; "
            f"give them some with: bm25store rebuild {args.store} --embed {embedder.model}"
        )
    records = index_records.read(record_paths, args, saved_fields)
    fields = index_records.choose_fields(records, args, saved_fields, bool(folders or files))
    summary = []
    with stores.creating(args, fields=fields, embed=embedder, **settings) as store:
        if args.watch:
            index_folders.prepare_watch(store)
        if record_paths:
            summary.append(index_records.add(store, records, record_paths, args))
        index_folders.update(store, folders, files, args, summary)
    return 0


def _sorted_sources(args: argparse.Namespace) -> tuple[list[str], list[str], list[str]]:
    """Folders, documents and files of records. One that is missing stops all before any write."""
    folders, files, records = [], [], []
    for source in dict.fromkeys(args.sources):
        if source != STANDARD_INPUT and stat.S_ISDIR(os.stat(source).st_mode):
            folders.append(source)
        elif holds_records(source):
            records.append(source)
        else:
            files.append(source)
    if args.watch and not folders:
        raise options.wrong_usage("--watch needs a folder to watch")
    if args.jobs and args.scheduler:
        raise options.wrong_usage("give --jobs or --scheduler, not both")
    return folders, files, records


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise argparse.ArgumentTypeError(
            f"there is no encoding {name!r}; try utf-8, utf-16, gbk, big5 or cp1252"
        ) from None
    return name
