import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bm25store


@pytest.mark.parametrize(
    ("argv", "ids"),
    [
        (["照片"], [3]),
        (['"restore photos"'], ["b"]),
        (["photos -drive"], ["a"]),
        (["photos", "-drive"], ["a"]),
        (["-k", "5", "-kernel", "drive"], ["b"]),
        (["photos -drive", "--plain", "--match", "all"], ["b"]),
        (["--verbose"], ["a"]),
        (["photos", "--sort", "year"], ["b", "a"]),
        (["--sort", "-year", "photos", "-k1"], ["a"]),
        (["photos", "--sort=-year", "--offset", "1"], ["b"]),
        (["photos", "--where", '{"year": {"$lt": 2020}}'], ["b"]),
        (["--where", '{"year": 2024}'], ["a", 3]),
        (["--sort", "year", "--collapse", "year"], ["b", "a"]),
        (["dri", "--prefix"], ["b"]),
        (["drvie", "--fuzzy"], ["b"]),
        ([""], []),
        (["--", "--json"], []),
    ],
)
def test_queries_and_options(cli, filled, argv, ids):
    assert cli("search", "s.bm25", "--json", *argv).ids == ids


@pytest.mark.parametrize(
    ("argv", "scorer"),
    [
        ([], bm25store.BM25(k1=2, b=0.3)),
        (["--b", "0", "--weight", "title=9"], bm25store.BM25(k1=2, b=0, weights={"title": 9})),
        (["--scorer", "bm25l", "--k1", "1"], bm25store.BM25L(k1=1)),
        (["--scorer", "tfidf"], bm25store.TfIdf()),
    ],
)
def test_search_and_explain_score_as_the_library_does(cli, filled, argv, scorer):
    with bm25store.open("s.bm25") as store:
        store.configure(scorer=bm25store.BM25(k1=2, b=0.3))
        (hit,) = store.search("restore", scorer=scorer)
    found = cli("search", "s.bm25", "restore", "--json", *argv).objects
    assert found == [{"id": "b", "score": hit.score, "doc": filled[1]}]
    (explanation,) = cli("explain", "s.bm25", "restore", "b", "--json", *argv).objects
    assert explanation["score"] == pytest.approx(hit.score)
    assert f"{hit.score:.3f}" in cli("explain", "s.bm25", "restore", "b", *argv).out


def test_counts_and_facets(cli, filled):
    assert cli("search", "s.bm25", "photos", "--count").out == "2\n"
    assert (
        cli("search", "s.bm25", "--facet", "year", "-k", "0").out
        == "year\n   2  2024\n   1  2019\n\n"
    )
    assert cli("search", "s.bm25", "drive", "--facet", "year", "--json").objects[1:] == [
        {"facet": "year", "value": 2019, "count": 1}
    ]


def test_a_hit_gives_the_line_of_its_match(cli):
    os.mkdir("notes")
    Path("notes/a.md").write_text("intro\n\n# Fruit\n\nFirst line,\nthen a kumquat.\n")
    cli("index", "s.bm25", "notes")
    place, title, snippet, _ = cli("search", "s.bm25", "kumquat").out.splitlines()
    assert place.startswith(f"1. {os.path.join('notes', 'a.md')}:6  ")
    assert (title, snippet) == ("   a › Fruit", "   # Fruit First line, then a kumquat.")


def test_a_match_in_the_title_alone_still_shows_the_text(cli, filled):
    lines = cli("search", "s.bm25", "title:restore").out.splitlines()
    assert lines[1:] == ["   Restore", "   Restore photos from a drive", ""]


def test_no_control_character_of_a_document_is_printed(cli):
    nasty = "\x1b]0;x\x07\x9b2J\r\x08\u202e\ud800"
    with bm25store.open("s.bm25") as store:
        store.add(dict.fromkeys(("id", "title", "text", "path", "tag"), "word " + nasty))
    for argv in (
        ["search", "s.bm25", "word", "--facet", "tag", "--sort", "tag"],
        ["search", "s.bm25", "word", "--json"],
        ["explain", "s.bm25", "word", "word " + nasty],
        ["export", "s.bm25"],
        ["get", "s.bm25", nasty],
        ["stats", nasty[:-1]],
    ):
        _, out, err = cli(*argv)
        assert "2J" in out + err
        assert (out + err).replace("\n", "").isprintable()


@pytest.fixture
def on_terminal(command):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")

    def on_terminal(*argv, **environment):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 40))
        environment = (
            os.environ | {"TERM": "xterm", "NO_COLOR": "", "PYTHONUTF8": "1"} | environment
        )
        with open(ours, "rb", 0) as screen, open(theirs, "wb", 0) as output:
            subprocess.run([*command, *argv], stdout=output, stderr=output, env=environment)
            output.write(b"\0")
            shown = b"".join(iter(lambda: screen.read(1), b"\0"))
        return shown.decode().replace("\r\n", "\n")

    return on_terminal


def test_on_a_terminal_matches_are_marked_and_wide_text_is_wrapped(cli, on_terminal):
    text = "今天天气很好，我们一起去公园散步。" * 2 + "后来去了长城。"
    with bm25store.open("s.bm25") as store:
        store.add({"id": "a", "text": text})
    coloured = on_terminal("search", "s.bm25", "长城")
    assert re.findall("\x1b\\[1;31m(.*?)\x1b", coloured) == ["长城"]
    plain = on_terminal("search", "s.bm25", "长城", NO_COLOR="1")
    assert plain == re.sub("\x1b\\[.*?m", "", coloured)
    assert plain.split()[3:] == [text[:18], text[18:36], text[36:]]


def test_on_a_terminal_there_is_a_progress_bar_and_a_suggestion(filled, on_terminal):
    assert "0%|" in on_terminal("index", "s.bm25", "docs.jsonl")
    assert on_terminal("search", "s.bm25", "phottos").endswith("did you mean 'photos'?\n")


@pytest.mark.parametrize("argv", [["export"], ["search", "word", "-k", "5000"]])
def test_a_reader_that_stops_early_causes_no_complaint(command, argv):
    with bm25store.open("s.bm25") as store:
        store.add({"id": at, "text": "word " * 50} for at in range(5000))
    line = [*command, argv[0], "s.bm25", *argv[1:]]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_search_imports_nothing_slow(command, filled):
    script = (
        "import sys; before = set(sys.modules); from bm25store.cli import main;"
        "main(['search', 's.bm25', 'photos']); print(*set(sys.modules) - before)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "Backup" in done.stdout
    slow = {"numpy", "jieba", "tqdm", "shtab", "json", "bm25store.ingest", "bm25store.models"}
    slow.add("wcwidth")
    assert not slow & set(done.stdout.splitlines()[-1].split())
