import argparse

import bm25store
from bm25store.cli import options, stores, terminal
from bm25store.ingest import decoding


def arguments(parser: argparse.ArgumentParser) -> None:
    options.add_store(parser, writes=True)
    options.add_settings(parser)
    parser.add_argument("--words", metavar="FILE", help="a user dictionary, one word a line")


def run(args: argparse.Namespace) -> int:
    words = None
    if args.words:
        with decoding.open_bytes(args.words) as file:
            lines = decoding.decode(file.read(), None).splitlines()
        # jieba's own dictionaries put a frequency and a tag after the word.
        words = [line.split()[0] for line in lines if line.strip()]
    # By path, because opening an outdated store would analyse it a first time.
    bm25store.rebuild(
        args.store,
        fields=args.field and dict(args.field),
        analyzer=args.analyzer,
        language=args.language,
        words=words,
        embed=stores.chosen_embedder(args),
        timeout=args.timeout,
        progress=lambda documents, total, desc: terminal.progress(documents, total=total),
    )
    print("rebuilt")
    return 0
