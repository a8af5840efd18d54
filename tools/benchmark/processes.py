"""Entries that start a new Python process. A timing is the whole process, with its files cached."""

import subprocess
import sys
from pathlib import Path

from tools.benchmark.engines.ours import Ours
from tools.benchmark.engines.tantivy_py import Tantivy
from tools.benchmark.race import Entry
from tools.benchmark.rows import BARE_PYTHON, OURS

OUR_SEARCH = """
import sys, bm25store
with bm25store.open(sys.argv[1], readonly=True) as store:
    for hit in store.search(sys.argv[2]):
        print(hit.id)
"""
# With no list of ids in memory, it has to read them from the documents.
TANTIVY_SEARCH = """
import sys, tantivy
index = tantivy.Index.open(sys.argv[1])
searcher = index.searcher()
for _, address in searcher.search(index.parse_query(sys.argv[2], ["body"]), count=False).hits:
    print(searcher.doc(address).get_first("id"))
"""


def python(*arguments: str | Path) -> str:
    """Run this interpreter and give what it printed."""
    done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"{done.args} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def command_line(*arguments: str | Path) -> list[str]:
    """The `bm25store` command of the package under test, installed or not."""
    return [sys.executable, "-m", "bm25store", *map(str, arguments)]


def command(*arguments: str | Path) -> None:
    python(*command_line(*arguments)[1:])


def bare_python() -> Entry:
    def run(*_: object) -> None:
        python("-c", "pass")

    return Entry(BARE_PYTHON, run)


def our_search(ours: Ours, name: str = OURS) -> Entry:
    return Entry(name, lambda text: python("-c", OUR_SEARCH, ours.path, text).split())


def tantivy_search(tantivy: Tantivy) -> Entry:
    folder = tantivy.folder
    return Entry(tantivy.name, lambda text: python("-c", TANTIVY_SEARCH, folder, text).split())
