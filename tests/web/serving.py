"""Runs `bm25store serve` as a user does, and a small store to run it on."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import date

import bm25store

MARKUP = "<script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"
DOCUMENTS = [
    {"id": "short", "text": "An otter.", "kind": "note", "tags": ["river"]},
    {
        "id": "long",
        "text": "An otter met an otter and a third otter. " + "The reeds bent in the wind. " * 12,
        "kind": "story",
        "tags": ["river", "wind"],
    },
    {"id": "zh", "title": "备份", "text": "🙂𠮷 如何备份手机里的照片", "kind": "note"},
    {
        "id": f"</li>{MARKUP}",
        "title": f"Markup {MARKUP}",
        "text": f"A hostile page: {MARKUP}",
        "kind": MARKUP,
        "path": MARKUP,
        MARKUP: MARKUP,
    },
    {
        "id": 2**60 + 1,
        "text": ["Awkward values", "in a list"],
        "day": date(2024, 5, 17),
        "raw": b"\xff\x00",
        "ratio": float("inf"),
    },
    *(
        {"id": f"log-{n}", "text": f"Harbour log {n}", "kind": "log", "path": "a.md", "line": n}
        for n in range(1, 26)
    ),
]


def write_store(path, documents=DOCUMENTS, **options):
    with bm25store.open(path, **options) as store:
        store.add(documents)
    return path


def serve_command(*arguments):
    return [sys.executable, "-m", "bm25store", "serve", *map(str, arguments)]


@contextmanager
def serving(*arguments):
    """Gives the URL that the command prints."""
    with subprocess.Popen(serve_command(*arguments), stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            yield url
        finally:
            server.terminate()
