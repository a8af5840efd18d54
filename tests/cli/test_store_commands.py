import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import bm25store
from bm25store.cli import COMMANDS, overview

MANUAL = Path(__file__).parents[2] / "docs"


def test_get(cli, filled):
    assert cli("get", "s.bm25", "3", "a").objects == [filled[2], filled[0]]
    status, out, err = cli("get", "s.bm25", "a", "z")
    assert (status, out.count("\n"), err) == (1, 1, "bm25store: no document has the id 'z'\n")


def test_delete(cli, filled):
    assert cli("delete", "s.bm25", "--where", "{}").status == 1
    assert cli("delete", "s.bm25", "3", "z").out == "deleted 1 document\n"
    assert cli("delete", "s.bm25", "--where", '{"year": 2019}').out == "deleted 1 document\n"
    assert cli("export", "s.bm25").ids == ["a"]


def test_export_filters_and_overwrites_nothing(cli, filled):
    assert cli("export", "s.bm25", "--where", '{"year": 2019}').ids == ["b"]
    assert cli("export", "s.bm25", "s.bm25") == (1, "", "bm25store: s.bm25: File exists\n")


def test_stats(cli, filled):
    assert re.search(r"^documents +3$", cli("stats", "s.bm25").out, re.MULTILINE)


def test_compact_and_backup(cli, filled):
    cli("delete", "s.bm25", "b")
    assert cli("compact", "s.bm25").status == 0
    assert b"drive" not in Path("s.bm25").read_bytes()
    assert cli("backup", "s.bm25", "copy.bm25").status == 0
    assert cli("export", "copy.bm25", "--immutable").ids == ["a", 3]


def test_rebuild(cli, filled):
    assert cli("rebuild", "s.bm25", "--field", "title", "--language", "none").status == 0
    assert cli("search", "s.bm25", "photos backup restoring", "--json").ids == ["a"]


def test_a_store_made_by_merge_has_the_settings_of_the_first(cli, filled):
    Path("more.jsonl").write_text('{"id": "z", "text": "mehr"}')
    cli("index", "a.bm25", "docs.jsonl", "--language", "german")
    cli("index", "b.bm25", "more.jsonl", "--language", "german")
    assert cli("merge", "all.bm25", "a.bm25", "b.bm25").status == 0
    assert cli("export", "all.bm25").ids == ["a", "b", 3, "z"]
    assert cli("merge", "mixed.bm25", "a.bm25", "s.bm25").status == 1
    assert not os.path.exists("mixed.bm25")


def test_a_user_dictionary_shapes_the_jieba_analyzer_and_survives_a_merge(cli):
    Path("a.jsonl").write_text('{"id": "a", "text": "刘慈欣写了三体问题"}', "utf-8")
    Path("words.txt").write_text("三体问题 100 n\n\n", "utf-8")
    cli("index", "a.bm25", "a.jsonl")
    assert cli("rebuild", "a.bm25", "--analyzer", "jieba", "--words", "words.txt").status == 0
    assert cli("merge", "b.bm25", "a.bm25").status == 0
    assert cli("search", "b.bm25", "三体问题", "--count").out == "1\n"
    assert cli("search", "b.bm25", "问题", "--count").out == "0\n"


def test_a_damaged_store_fails_its_check_and_can_be_salvaged(cli):
    noise = random.Random(0)
    with bm25store.open("whole.bm25") as store:
        store.add(
            {"id": at, "text": "word", "data": [{"x": [noise.randbytes(2000)]}]}
            for at in range(500)
        )
        store.compact()
    assert cli("check", "whole.bm25") == (0, "ok\n", "")
    with bm25store.open("whole.bm25") as store:
        marker = store.get(250)["data"][0]["x"][0][1900:1920]
    Path("damaged").write_bytes(Path("whole.bm25").read_bytes().replace(marker, bytes(20)))
    assert cli("check", "damaged").status == 1
    assert cli("export", "damaged", "part.jsonl").status == 1
    assert not os.path.exists("part.jsonl")
    salvaged = cli("export", "damaged", "--salvage")
    count = len(salvaged.ids)
    assert 400 < count < 500
    assert salvaged.err == f"salvaged {count} documents; {500 - count} unreadable\n"


def test_salvage_says_when_it_may_have_found_an_earlier_commit(cli, filled):
    data = Path("s.bm25").read_bytes()
    Path("damaged").write_bytes(bytes(512) + data[512:])
    assert "may be an earlier one" in cli("export", "damaged", "--salvage").err


@pytest.mark.parametrize(
    "line",
    [
        *("search S x", "get S x", "delete S x", "export S", "export S out --salvage"),
        *("explain S x y", "stats S", "check S", "compact S", "backup S out", "rebuild S"),
        "merge new S",
    ],
)
def test_a_missing_store_is_one_line_and_creates_nothing(cli, line):
    status, out, err = cli(*line.split())
    assert (status, out, err.count("\n"), os.listdir()) == (1, "", 1, [])


@pytest.mark.parametrize(
    "line",
    [
        *("serach", "search", "search s.bm25", "search s.bm25 x --jsno", "search s.bm25 x -k -1"),
        *("search s.bm25 x --where year=1", "search s.bm25 x --scorer tfidf --k1 2"),
        *("delete s.bm25", "delete s.bm25 a --wher", "delete s.bm25 a --where {}"),
        *("index s.bm25 docs.jsonl --watch", "index s.bm25 docs.jsonl --encoding hex"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(cli, filled, line):
    status, out, err = cli(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_covers_every_command_and_option(cli, name):
    status, out, _ = cli(name, "--help")
    assert status == 0
    assert f"`{name}" in (MANUAL / "command-line.md").read_text("utf-8")
    manual = "".join(page.read_text("utf-8") for page in MANUAL.glob("*.md"))
    options = re.findall(r"^  (--[\w-]+)", out, re.MULTILINE)
    assert [option for option in options if option not in manual] == []
    assert name in overview().format_help()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "completed"), [("sea", "search"), ("search s.b", "s.bm25"), ("index --wa", "--watch")]
)
def test_completion_in_bash(cli, filled, typed, completed):
    words = f"COMP_WORDS=(bm25store {typed}); COMP_CWORD={len(typed.split())}"
    script = f'{cli("completion", "bash").out}\n{words}; _shtab_bm25store; echo "${{COMPREPLY[@]}}"'
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True)
    assert completed in done.stdout.split()
