import gzip
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pytest

import bm25store

GOOD = '{"id": "x", "text": "fine"}\n'


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"id": "y", "text": ', "not JSON"),
        ('{"id": "y", "body": "words"}', "body"),
        ('{"id": 1.5, "text": "words"}', "id"),
        ('{"id": "y", "text": 7}', "text"),
        ('{"id": "y", "text": "words", "n": 1' + "0" * 30 + "}", "'y'"),
    ],
)
@pytest.mark.parametrize("before", [1, 300])
def test_a_bad_record_names_its_line_and_changes_nothing(cli, filled, line, problem, before):
    Path("bad.jsonl").write_text(GOOD * before + line + "\n" + GOOD * 3)
    Path("good.jsonl").write_text(GOOD)
    files = sorted(os.listdir())
    for store in "s.bm25", "new.bm25":
        status, out, err = cli("index", store, "good.jsonl", "bad.jsonl")
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert err.startswith(f"bm25store: bad.jsonl, line {before + 1}: ")
        assert problem in err
    assert cli("export", "s.bm25").objects == filled
    assert sorted(os.listdir()) == files


def test_a_missing_source_stops_everything(cli):
    Path("good.jsonl").write_text(GOOD)
    status, _, err = cli("index", "s.bm25", "good.jsonl", "nowhere")
    assert (status, err) == (1, "bm25store: nowhere: No such file or directory\n")
    assert os.listdir() == ["good.jsonl"]


def test_swapped_arguments_harm_neither_file(cli, filled):
    before = Path("docs.jsonl").read_bytes()
    assert cli("index", "docs.jsonl", "s.bm25").status == 1
    assert Path("docs.jsonl").read_bytes() == before


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out"])
def test_export_then_index_keeps_every_value(cli, name):
    zone = timezone(timedelta(hours=8))
    values = [
        *(None, True, 2**64 - 1, 1.0, -0.0, float("nan"), float("-inf"), b"\0\xff", [], {}),
        *(date(2024, 3, 1), datetime(2024, 3, 1, 9), datetime(2024, 3, 1, 9, 0, 0, 5, zone)),
        *("\ud800", "\ud83d\ude00", {"$date": "2024-03-01"}, {"$dict": [{"$bytes": b""}]}),
    ]
    docs = [
        {"id": at, "_id": "kept", "text": ["长城 \udc80"], "value": value, "vector": [at, 0.5]}
        for at, value in enumerate(values)
    ]
    docs.append({"id": "007", "text": "", "sparse": {"wall": 0.25}, "vector": [1.0, 2.0]})
    with bm25store.open("a.bm25") as store:
        store.add(docs)
    assert cli("export", "a.bm25", name) == (0, "", "")
    assert cli("index", "b.bm25", name).err == ""
    with bm25store.open("a.bm25") as first, bm25store.open("b.bm25") as second:
        assert repr(list(second)) == repr(list(first))
        assert repr([doc["value"] for doc in second if "value" in doc]) == repr(values)


def test_export_includes_computed_vectors(cli):
    with bm25store.open("a.bm25", embed=lambda texts: [[0.0, 1.0]] * len(texts)) as store:
        store.add({"id": "a", "text": "x"})
    assert cli("export", "a.bm25").objects == [{"id": "a", "text": "x", "vector": [0.0, 1.0]}]


def test_with_no_text_column_a_new_store_searches_them_all(cli):
    Path("a.csv").write_text("SKU;Name;Notes;Price\n007;Kettle;for tea;12,5\n008;Lamp;;30\n")
    assert "searches 'name', 'notes'" in cli("index", "s.bm25", "a.csv", "--id", "Sku").err
    where = '{"price": {"$lt": 20}}'
    assert cli("search", "s.bm25", "tea lamp", "--where", where, "--json").ids == ["007"]
    assert cli("index", "s.bm25", "a.csv", "--id", "sku").err == ""


def test_fields_are_chosen_once(cli):
    Path("a.csv").write_text("id,Name,Notes\n1,Kettle,for tea\n")
    for _ in range(2):
        assert cli("index", "s.bm25", "--field", "NAME=2", "a.csv").status == 0
    assert cli("stats", "s.bm25", "--json").objects[0]["fields"] == {"name": 2}
    assert "bm25store rebuild --field" in cli("index", "s.bm25", "a.csv", "--field", "notes").err


def test_jsonl_needs_no_extra_and_other_files_say_which(cli, monkeypatch):
    for name in "charset_normalizer", "yaml", "pathspec", "selectolax.lexbor", "pypdfium2", "docx":
        monkeypatch.setitem(sys.modules, name, None)
    Path("a.jsonl").write_text('{"_id": "x", "text": "长城"}', encoding="utf-8-sig")
    Path("a.html").write_text("<p>words")
    assert 'pip install "bm25store[files]"' in cli("index", "s.bm25", "a.html").err
    assert not os.path.exists("s.bm25")
    assert cli("index", "s.bm25", "a.jsonl").status == 0
    assert cli("get", "s.bm25", "x").objects == [{"id": "x", "text": "长城"}]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(cli, command, pack):
    subprocess.run([*command, "index", "s.bm25", "-"], input=pack(GOOD.encode()), check=True)
    assert cli("export", "s.bm25").ids == ["x"]


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_closed_streams_are_no_failure(cli, command):
    closing = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh"]
    Path("a.jsonl").write_text(GOOD)
    subprocess.run([*closing, *command, "index", "s.bm25", "a.jsonl", "-"], check=True)
    assert cli("export", "s.bm25").ids == ["x"]


def test_jobs_build_the_same_store_and_name_a_bad_line(cli, filled):
    assert cli("index", "jobs.bm25", "docs.jsonl", "--jobs", "1").status == 0
    assert cli("search", "jobs.bm25", "photos") == cli("search", "s.bm25", "photos")
    Path("bad.jsonl").write_text(GOOD + json.dumps({"id": "y", "text": 7}) + "\n" + GOOD)
    assert "bad.jsonl, line 2: " in cli("index", "jobs.bm25", "bad.jsonl", "--jobs", "1").err
    assert cli("export", "jobs.bm25").objects == filled


def test_a_folder_run_names_what_it_skips_and_ends_with_counts(cli):
    os.mkdir("notes")
    Path("notes/a.md").write_text("apple")
    Path("notes/b.pdf").write_text("not a PDF")
    status, out, err = cli("index", "s.bm25", "notes")
    assert (status, out) == (0, "notes: 1 added, 0 changed, 0 removed, 1 skipped, 0 unchanged\n")
    assert err.startswith(f"skipped {Path('notes/b.pdf').resolve()}: damaged")
    assert cli("index", "s.bm25", "notes/b.pdf").status == 1
    assert cli("index", "new.bm25", "notes/b.pdf").status == 1
    assert not os.path.exists("new.bm25")

    os.remove("notes/a.md")
    assert cli("index", "s.bm25", "notes").status == 1
    assert "1 removed" in cli("index", "s.bm25", "notes", "--force").out


@pytest.mark.parametrize(
    "sources",
    [["notes"], ["notes/a.md"], ["a.jsonl"], ["a.jsonl", "--jobs", "1"], ["empty", "--watch"]],
    ids=" ".join,
)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("ModuleNotFoundError(name='torch')", "this needs the package 'torch'"),
        ("OSError('libtorch.so is gone')", "the packages for models are installed but do not load"),
    ],
    ids=["missing", "broken"],
)
def test_models_that_cannot_be_imported_stop_the_run(cli, command, sources, fault, cause):
    for folder in "notes", "empty":
        os.mkdir(folder)
    Path("notes/a.md").write_text("apple")
    Path("a.jsonl").write_text(GOOD)
    Path("sentence_transformers.py").write_text(f"raise {fault}")  # Workers import it too.
    arguments = [*command, "index", "s.bm25", *sources, "--embed"]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith(f"bm25store: {cause}")
    assert not os.path.exists("s.bm25")


@pytest.mark.parametrize("sources", [["notes"], ["a.jsonl"], ["a.jsonl", "--jobs", "1"]])
def test_a_store_that_needs_vectors_and_has_no_model_stops_the_run(cli, sources):
    with bm25store.open("s.bm25") as store:
        store.add({"id": "old", "text": "x", "vector": [1.0]})
    os.mkdir("notes")
    Path("notes/a.md").write_text("apple")
    Path("a.jsonl").write_text(GOOD)
    status, out, err = cli("index", "s.bm25", *sources)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "has no vector" in err


def test_a_watch_that_cannot_begin_writes_nothing(cli, command):
    os.mkdir("notes")
    Path("notes/a.md").write_text("apple")
    Path("watchfiles.py").write_text("raise ModuleNotFoundError(name='watchfiles')")
    done = subprocess.run([*command, "index", "s.bm25", "notes", "--watch"], capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"bm25store[files]" in done.stderr
    assert not os.path.exists("s.bm25")


@contextmanager
def watching(command, *arguments):
    """Gives a function that reads the next line of the output. The watch must end with Ctrl-C."""
    with subprocess.Popen(
        [*command, "index", "s.bm25", *arguments, "--watch"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as watcher:
        try:
            yield watcher.stdout.readline
        finally:
            watcher.send_signal(signal.SIGINT)
    assert watcher.returncode == 0


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_watch_follows_changes_until_interrupted(cli, command):
    os.mkdir("notes")
    Path("notes/a.md").write_text("apple")
    with watching(command, "notes", "--force") as next_line:
        assert "1 added" in next_line()
        assert "watching" in next_line()
        Path("b.md").write_text("berry")
        os.rename("b.md", "notes/b.md")
        assert "1 added" in next_line()
        os.remove("notes/a.md")
        assert "1 removed" in next_line()
        os.remove("notes/b.md")
        assert "vanished" in next_line()
    assert [doc["text"] for doc in cli("export", "s.bm25").objects] == ["berry"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
@pytest.mark.parametrize("folder", ["notes", "caf\udce9"], ids=ascii)
def test_watch_outlasts_names_that_are_not_utf_8(cli, command, folder):
    os.mkdir(folder)
    with watching(command, folder) as next_line:
        assert next_line().startswith(f"{ascii(folder)[1:-1]}: 0 added")
        assert "watching" in next_line()
        for name in "a.md", "th\udce9.md", "z.md":
            Path("new.md").write_text("tea")
            os.rename("new.md", Path(folder, name))
            assert "1 added" in next_line()
