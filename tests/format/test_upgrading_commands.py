"""What the commands do and say when a store is outdated."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from format_fixture import DOCUMENTS
from format_support import kept_bytes, require_whole

import bm25store
from bm25store.cli import main


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.bm25").write_bytes(kept_bytes())
    return tmp_path / "old.bm25"


@pytest.mark.parametrize("command", ["search 电脑", "get pc", "stats", "export", "backup copy"])
def test_a_command_that_reads_leaves_the_file_and_says_how_to_upgrade_it(old, capsys, command):
    name, *arguments = command.split()
    assert main([name, old.name, *arguments]) == 0
    out, err = capsys.readouterr()
    assert out
    assert (err.count("\n"), err.endswith("bm25store rebuild old.bm25\n")) == (1, True)
    assert old.read_bytes() == kept_bytes()


@pytest.mark.parametrize("command", ["rebuild", "compact", "delete nothing"])
def test_a_command_that_writes_upgrades(old, capsys, command):
    name, *arguments = command.split()
    main([name, old.name, *arguments])
    assert capsys.readouterr().err == f"upgrading {old}\n" * (name != "rebuild")
    assert main(["search", old.name, "--count"]) == 0
    assert capsys.readouterr() == (f"{len(DOCUMENTS)}\n", "")


@pytest.mark.parametrize("name", ["merge", "restore"])
def test_a_source_is_upgraded_once_and_left_as_it_is(old, capsys, open_store, name):
    assert main(["check", old.name]) == main([name, "new.bm25", old.name]) == 0
    assert capsys.readouterr().err.count("upgrading") == 1
    assert old.read_bytes() == kept_bytes()
    store = open_store("new.bm25")
    store.configure(synonyms=[["电脑", "计算机"]])
    require_whole(store)


@pytest.mark.parametrize("name", ["rebuild", "compact", "stats"])
def test_a_terminal_shows_progress(old, name):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    root = Path(bm25store.__file__).parents[1]
    run = [sys.executable, "-m", "bm25store", name, old]
    subprocess.run(run, cwd=root, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # as Linux ends it
        while piece := terminal.read(4096):
            shown += piece
    assert b"/%d " % len(DOCUMENTS) in shown
