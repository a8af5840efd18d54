import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import bm25store
from bm25store.cli import main

DOCS = [
    {"id": "a", "title": "Backup", "text": "Back up photos with --verbose", "year": 2024},
    {"id": "b", "title": "Restore", "text": "Restore photos from a drive", "year": 2019},
    {"id": 3, "title": "备份", "text": "如何备份手机里的照片", "year": 2024},
]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def objects(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def ids(self):
        return [value["id"] for value in self.objects]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and at the end checks every store there."""
    monkeypatch.chdir(tmp_path)

    def cli(*argv):
        status = main(argv)
        return Outcome(status, *capsys.readouterr())

    yield cli
    for path in tmp_path.glob("*.bm25"):
        bm25store.verify(path)


@pytest.fixture
def filled(cli):
    """`s.bm25`, made from `docs.jsonl`."""
    Path("docs.jsonl").write_text("".join(json.dumps(doc) + "\n" for doc in DOCS))
    assert cli("index", "s.bm25", "docs.jsonl") == (0, "indexed 3 records; the store holds 3\n", "")
    return DOCS


@pytest.fixture
def command(cli, monkeypatch):
    """The start of a command line for a process of its own."""
    monkeypatch.setenv("PYTHONPATH", str(Path(bm25store.__file__).parent.parent), os.pathsep)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return [sys.executable, "-m", "bm25store"]
